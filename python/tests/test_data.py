"""Data as people have it."""

import _thread
import pickle
import signal
import subprocess
import sys
import threading
from datetime import date, time, timedelta
from decimal import Decimal
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import profit
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

PRICES = [1.1, 3.3, None, 2.2, 8.8, 4.4]
DAYS = pd.date_range("2025-01-29 23:00", periods=6, tz="America/New_York")


def walk(seed, length):
    return 1000.0 + np.random.default_rng(seed).integers(-5, 6, length).cumsum()


def best_with_fee(prices, fee):
    hold, release = -np.inf, 0
    for price in prices:
        release = max(release, hold + price - fee)
        hold = max(hold, release - price)
    return release


FORMS = [
    list,
    lambda prices: [price and Decimal(str(price)) for price in prices],
    lambda prices: np.array(prices, float),
    lambda prices: np.array(prices, np.float32),
    lambda prices: np.array(prices, ">f8").repeat(2)[::2],
    lambda prices: np.ma.masked_equal([price or 0 for price in prices], 0),
    *(
        lambda prices, dtype=dtype: pd.Series(prices, dtype=dtype)
        for dtype in ["float32", "Float32", "Float64", "double[pyarrow]", "float[pyarrow]", object]
    ),
    lambda prices: pd.DataFrame({"Open": 1, "Close": prices}),
    lambda prices: pd.DataFrame({("Open", "A"): 1, ("Close", "A"): prices}),
    lambda prices: pl.Series(prices, dtype=pl.Float32),
    lambda prices: pl.Series(prices).cast(pl.Decimal(9, 1)),
    lambda prices: pl.LazyFrame({"price": prices}),
    pa.array,
    lambda prices: pa.table({"last": pa.chunked_array([prices[:2], prices[2:]])}),
]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_plan_and_aligned_labels(form):
    solution = profit.solve(form(PRICES))
    trades, labels = (pl.DataFrame(frame) for frame in (solution.trades, profit.label(form(PRICES))))
    assert solution.profit == Decimal("8.8")
    assert trades.select("side", "entry_index", "exit_index", "settled_index").rows() == [
        ("long", 0, 1, 3),
        ("long", 3, 4, 5),
    ]
    assert labels["position"].to_list() == [1, 0, None, 1, 0, 0]
    assert labels["known_at"].to_list()[2::3] == [None, None]


def test_frames_come_in_the_callers_library_and_arrays_need_none():
    for data, kind in [
        ([1], pd.DataFrame),
        (pl.Series([1]), pl.DataFrame),
        (pa.array([1]), pa.Table),
        ([], pd.DataFrame),
    ]:
        assert isinstance(profit.solve(data).trades, kind) and isinstance(profit.label(data), kind)
    hidden = "import sys; sys.modules.update(pandas=None, polars=None, grpc=None); import profit"
    script = hidden + "; assert profit.solve([1, 4]).trades['profit'].tolist() == [3]"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
@pytest.mark.parametrize("days", [DAYS, DAYS.tz_localize(None)])
def test_times_come_back_as_they_were_given(place, unit, days):
    days, zone = days.as_unit(unit), "America/New_York"
    prices = pd.Series(PRICES, days)
    solution = place.solve(prices, periods="1mo", time_zone=zone)
    assert solution.trades.exit_time.tolist() == [days[1], days[4]]
    assert solution.periods.profit.tolist() == [2.2, 6.6] and solution.periods.start_time[1] == days[3].normalize()
    labels = place.label(prices, time_zone=zone)
    assert labels.index.equals(days) and labels.known_at.dtype == days.dtype and labels.known_at.iloc[1] == days[3]
    frame = pl.from_pandas(prices.rename("close").reset_index())
    assert place.label(frame, time_zone=zone)["known_at"][1] == frame["index"][3]


def test_text_and_numbers_as_times_and_newest_first():
    for times in [DAYS.strftime("%Y-%m-%dT%H:%M%z"), DAYS.as_unit("s").asi8, DAYS.as_unit("ms").asi8 * 1.0, DAYS.date]:
        frame = pd.DataFrame({"timestamp": times, "close": PRICES})
        assert profit.solve(frame, min_hold_time=timedelta(days=2)).profit == Decimal("7.7")
        assert profit.solve(frame[::-1]).trades.entry_index.tolist() == [5, 2]
    compact = pd.DataFrame({"date": DAYS.strftime("%Y%m%d").astype(int), "close": PRICES})
    to_the_minute = compact.assign(date=compact.date * 10_000 + 930)
    for data in [
        compact,
        compact.astype(float),
        to_the_minute,
        pd.Series(PRICES, DAYS.date),
        pd.Series(PRICES, DAYS.strftime("%Y-%m-%d")),
    ]:
        assert profit.solve(data[::-1]).trades.exit_time.dt.day.tolist() == [30, 2]


def test_a_zone_without_a_name_comes_back():
    days = DAYS.tz_convert("dateutil/Europe/Paris")
    assert profit.solve(pd.Series(PRICES, days)).trades.exit_time.dtype == days.dtype


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
def test_interleaved_groups_are_solved_apart(place, library):
    keys, prices = np.random.default_rng(1).choice(["b", "a", "c"], 900), walk(2, 900)
    frame = library({"symbol": keys, "close": prices})
    solutions, labels = place.solve(frame, by="symbol", fee=3), pl.DataFrame(place.label(frame, by="symbol", fee=3))
    summary, trades = pl.DataFrame(solutions.summary), pl.DataFrame(solutions.trades)
    assert summary["profit"].to_list() == [best_with_fee(prices[keys == key], 3) for key in summary["symbol"].to_list()]
    assert keys[trades["exit_index"].to_numpy()].tolist() == trades["symbol"].to_list()
    rows, alone = np.flatnonzero(keys == "a"), profit.label(prices[keys == "a"], fee=3)
    assert labels["position"].to_numpy()[rows].tolist() == alone.position.tolist()
    assert labels["known_at"][int(rows[0])] == rows[alone.known_at[0]]


def test_fills_are_placed_by_time_and_key(place):
    frame = pd.DataFrame({"symbol": ["a", "b"] * 3, "time": DAYS, "close": [1, 10, 2, 30, 5, 20]})
    fills = pd.DataFrame(
        {"Ticker": "b", "Date": DAYS[[4, 1]], "Side": ["Sell", "Buy"], "Qty": 59, "Price": [29.5, None]}
    )
    with pytest.warns(UserWarning, match="broke max_position"):
        solutions = place.solve(frame.set_index(["symbol", "time"]), by="symbol", fills=fills, max_position=1)
    assert (solutions["a"].achieved_profit, solutions["b"].achieved_profit) == (None, Decimal("1150.5"))
    assert "broken_rules=['max_position']" in repr(solutions["b"])


@pytest.mark.parametrize("side", ["Side", "Type", "B/S"])
def test_fills_have_their_sides_under_any_name_and_the_zone_of_the_prices(side):
    fills = pd.DataFrame({"time": DAYS[[1, 4]].tz_localize(None), "symbol": "B", "qty": 1, side: ["BUY", "SELL"]})
    solution = profit.solve(pd.Series(PRICES, DAYS), fills=fills)
    assert solution.achieved_profit == Decimal("5.5")


def test_a_side_is_guessed_only_for_unsigned_quantities():
    prices, times = pd.Series(PRICES, DAYS), DAYS[[1, 4]]
    for columns in [
        {"qty": [1, -1], "strategy": "short term", "tags": [["a"], ["b", "c"]]},
        {"qty": [1, 1], "book": ["Long", "Long"], "type": ["Buy", "Sell"]},
    ]:
        assert profit.solve(prices, fills={"time": times, **columns}).achieved_profit == Decimal("5.5")


@pytest.mark.parametrize("zone", ["dateutil/America/New_York", "-05:00"])
def test_fills_take_any_kind_of_zone_from_the_prices(zone):
    fills = {"time": DAYS[[1, 4]].tz_localize(None), "qty": [1, -1]}
    assert profit.solve(pd.Series(PRICES, DAYS.tz_convert(zone)), fills=fills).achieved_profit == Decimal("5.5")


def test_periods_before_the_first_fill_achieved_nothing():
    fills = {"tick_index": [3, 4], "quantity": [1, -1]}
    periods = profit.solve(pd.Series(PRICES, DAYS), fills=fills, periods="1mo", time_zone=DAYS.tz).periods
    assert periods.achieved_profit.tolist() == [0, 6.6]


def test_positions_may_be_of_any_size_and_a_blank_is_no_change(place):
    solution = place.solve([1, 2, 4, 8, 9], position=[None, 0.1, None, 59.3, 0], max_position=60)
    assert solution.achieved_profit == Decimal("0.1") * 6 + Decimal("59.3")
    assert place.solve([1, 2, 4, 8], position=[None, 1, None, 0]).achieved_profit == 6
    assert place.solve([10, None, 11, 15], position=[1, 0, None, None]).achieved_profit == 1


def test_a_series_beside_the_data_is_matched_by_its_labels():
    frame = pd.DataFrame({"key": list("ABAB"), "close": [1, 100, 2, 101]})
    with pytest.raises(ValueError, match="by: its index"):
        profit.solve(frame.sort_values("key"), by=frame.key)
    assert profit.solve(frame.set_axis(DAYS[:4]), by=frame.key).summary.profit.tolist() == [1, 1]
    prices = pd.Series([10, 12, 11], DAYS[:3])
    assert profit.solve(prices[::-1], position=pd.Series([1, 0, 0], DAYS[:3])).achieved_profit == 2
    stacked = pd.DataFrame({"A": [1, 2], "B": [50, 60]}, DAYS[:2]).stack()
    assert profit.solve(stacked, by="level_1").summary.profit.tolist() == [1, 10]


CALM = [100, 101, 102, 103, 104, 105]
TWO_FILLS = {"time": DAYS[:2], "quantity": [1, -1]}


@pytest.mark.parametrize(
    ("data", "message", "cure", "best"),
    [
        (pd.Series([100, 101, 102, -1, 104], list("abcde")), "row d: .*placeholder", {"suspect_rows": "skip"}, 4),
        (np.array([100.0, 101, 0, 102, 103]), 'row 2: .*suspect_rows="keep"', {"suspect_rows": "keep"}, 104),
        ({"bid": [100, 101, 10200, 103], "ask": CALM[1:5]}, "row 2: .*hundred", {"suspect_rows": "skip"}, 2),
        ({"Close": [10, 11, 110], "Adj Close": [100, 110, 110]}, 'price="Adj Close"', {"price": "Adj Close"}, 10),
        (pd.Series([1, 50, 2, 60, 3, 70], DAYS[:3].repeat(2)), 'symbol_column="none"', {"symbol_column": "none"}, 174),
        ({"type": ["trade", "order", "trade"], "price": [5, 3, 6]}, "where=", {"where": {"type": "TRADE"}}, 1),
        ({"price": ["1,100", "1,150"]}, 'decimal="point"', {"decimal": "point"}, 50),
        ({"date": ["01/02/2024", "02/01/2024"], "price": [2, 5]}, "date_order=", {"date_order": "mdy"}, 3),
        ({"bid": [21, 23], "ask": [20, 22]}, 'bid="ask" ask="bid"', {"bid": "ask", "ask": "bid"}, 1),
    ],
)
def test_a_doubt_is_refused_with_the_keyword_that_settles_it(place, data, message, cure, best):
    for call in (place.solve, place.label):
        with pytest.raises(ValueError, match=message):
            call(data)
    assert place.solve(data, **cure).profit == best


def test_a_solver_stops_at_a_placeholder_and_goes_on_once_it_is_told_what_to_do():
    for choice, best in [("skip", 3), ("keep", 104)]:
        solver = profit.Solver()
        assert [solver.feed(price).tick_count for price in [100, 101, 0]] == [1, 2, 2]
        with pytest.raises(ValueError, match="row 2 of the stream: 0 looks like a placeholder"):
            solver.feed(102)
        solver.feed([102, 103], suspect_rows=choice)
        assert solver.finish().profit == best


def test_the_scale_and_the_days_follow_the_data(place):
    assert place.solve(np.array([1.2e-10, 3.4e-10])).profit == Decimal("2.2e-10")
    assert place.solve(np.array([1e10, 2.5e10])).profit == Decimal("1.5e10")
    over_utc_midnight = pd.Series(
        [10, 12], pd.to_datetime(["2025-01-06 18:00", "2025-01-06 20:00"]).tz_localize(DAYS.tz)
    )
    assert [place.solve(over_utc_midnight, session="1d", time_zone=zone).profit for zone in (None, "UTC")] == [2, 0]
    assert profit.Solver(session="1d").feed(over_utc_midnight).profit == 2


def test_a_path_is_read_as_the_command_line_reads_it(place, tmp_path):
    file = tmp_path / "prices.csv"
    file.write_text("Datum;Ticker;Kurs\n13.03.2024;A;1.204,5\n13.03.2024;B;\n12.03.2024;A;1.200,25\n12.03.2024;B;7\n")
    solution = place.solve(file, symbol="a")
    assert (solution.profit, solution.trades.exit_index[0]) == (Decimal("4.25"), 0)
    assert "rows are newest first, so they were reversed" in " ".join(solution.notes)
    assert place.solve(str(file), by="Ticker").summary.values.tolist() == [["A", 4.25, 1, 2], ["B", 0, 0, 1]]
    assert place.label(file, by="Ticker").position.fillna(-9).tolist() == [0, -9, 1, 0]
    with pytest.raises(ValueError, match=r"prices\.csv: there are several symbols"):
        place.solve(file)
    with pytest.raises(FileNotFoundError, match=r"fills\.csv"):
        place.solve(file, symbol="a", fills=tmp_path / "fills.csv")


@pytest.mark.parametrize("int96", [False, True])
def test_a_parquet_file_keeps_the_zone_of_its_times(tmp_path, int96):
    times = pd.to_datetime(["2024-01-08 10:00", "2024-01-08 15:00"]).tz_localize("Australia/Sydney")
    pq.write_table(pa.table({"time": times, "close": [10, 12]}), tmp_path / "a", use_deprecated_int96_timestamps=int96)
    assert profit.solve(tmp_path / "a", session="1d").trades.exit_time.tolist() == [times[1]]


def test_typed_columns_are_read_by_their_types():
    clocks = [time(9), time(10)]
    for data, rules, best in [
        (pd.DataFrame({"date": pd.Timestamp("2024-01-02"), "time": clocks, "close": [1, 2]}), {"session": "1h"}, 0),
        (pl.DataFrame({"date": [date(2024, 1, 2)] * 2, "time": clocks, "close": [1, 2]}), {"session": "1h"}, 0),
        (pd.Series([5.0, 1.0], pd.PeriodIndex(["2024-02", "2024-01"], freq="M")), {}, 4),
        (pd.Series([2**60, None, 2**60 + 1], dtype="Int64"), {"scale": 0}, 1),
        (pa.array([1.0, None, 1, 10]).dictionary_encode(), {}, 9),
        (pd.concat({"AAA": pd.DataFrame({"Open": [1, 1], "Close": [2, 5]}, DAYS[:2])}, axis=1), {}, 3),
        (pl.DataFrame({"tags": [[1], [2]], "kind": pl.Series(["a", "a"], dtype=pl.Categorical), "px": [1, 3]}), {}, 2),
    ]:
        assert profit.solve(data, **rules).profit == best, data


def test_a_bare_array_is_solved_as_any_other_column_is():
    for seed in range(30):
        prices = np.random.default_rng(seed).choice([0, 1e-4, 0.5, 1, 1.25, 2, 999.99, 1000], 5 + seed % 3)[seed % 5 :]
        answers = []
        for data in (prices, {"price": prices}):
            try:
                answers.append(repr(profit.solve(data, direction="both")))
            except ValueError as error:
                answers.append(str(error))
        assert answers[0] == answers[1], prices


@pytest.mark.parametrize(
    ("data", "arguments", "message"),
    [
        (
            pd.Series(CALM, DAYS),
            {"fills": TWO_FILLS | {"quantity": [0.5, 0.5], "book": ["x", "y"]}},
            'every fill would be a purchase.*fills_columns={"side": "none"}',
        ),
        (pd.Series(CALM, DAYS), {"fills": TWO_FILLS | {"fee": [-1, -1]}}, 'fills_costs="negative"'),
        (pd.Series(CALM[:2], DAYS[:2]), {"fills": TWO_FILLS | {"time": DAYS[[0, 5]]}}, "row 1: .* long after"),
    ],
)
def test_doubtful_fills_are_refused(data, arguments, message):
    for call in (profit.solve, profit.label):
        with pytest.raises(ValueError, match=message):
            call(data, **arguments)


def test_one_sided_quotes_long_numbers_and_float_fees(place):
    assert place.solve({"bid": [None, 1, None, 6], "ask": [2, None, 7, None]}).profit == 4
    assert place.solve([2**60, 2**60 + 1], scale=0).profit == 1
    assert place.solve(["1.000000000000000001", "1.000000000000000003"], scale=18).profit == Decimal("2e-18")
    assert place.solve([1, 3], fee_rate=np.logspace(-4, -2, 4)[1]).profit == 2 - 4 * Decimal("0.00046416")


@pytest.mark.parametrize(
    ("data", "arguments", "message"),
    [
        (pd.Series([1, None, np.inf], ["x", "y", "z"]), {}, "data: row z: "),
        (np.array([1, 1e10]), {"scale": 9}, "row 1: .*scale"),
        (pd.Series([1, 2, 3], DAYS[[0, 2, 1]]), {}, "row 2025-01-30 23:00.*sort=True"),
        (
            pd.DataFrame({"s": list("abab"), "close": [1, 2, 3, 0]}),
            {"by": "s", "objective": "log_return"},
            "row 3: .*above 0",
        ),
        (pd.DataFrame({"symbol": list("ab"), "close": 1}), {}, "several symbols"),
        (pa.table({"symbol": [None, "a", "b"], "close": [1, 2, 3]}), {}, "others none, as on row 0"),
        (pd.DataFrame({"s": ["a", None], "close": 1}), {"by": "s"}, "others none, as on row 1"),
        (pd.DataFrame({"a": [1], "b": [2]}), {}, "name a price with price="),
        (["1", "one"], {}, 'row 1: "one"'),
        ([1, 2], {"position": [0, 59], "objective": "log_return"}, "row 1: .*-1, 0 or 1"),
        (pd.DataFrame({"A": [1, 2], "B": [50, 60]}, DAYS[:2]).stack(), {}, 'by="level_1"'),
        (pd.Series([1, 2], ["x", "y"]), {"position": pd.Series([1, 0], ["x", "z"])}, "position: its index"),
        ([1, 2], {"min_hold": "5d"}, "min_hold_time"),
        ([1, 2], {"fee_rate": 2}, "fee_rate: "),
        ([1, 2], {"max_trades": -1}, "max_trades: "),
        ([1, 2], {"max_order": 1, "min_hold": 2}, "min_hold: .*max_order"),
        ([1, 2], {"session": "1d"}, "time"),
        (pd.Series([1], DAYS[1:2]), {"fills": [{"time": DAYS[0], "quantity": 1}]}, "fills: row 0: .*before"),
    ],
)
def test_errors_name_the_argument_and_the_row(place, data, arguments, message):
    with pytest.raises(ValueError, match=message):
        place.solve(data, **arguments)


def test_a_solver_gives_the_whole_plan_in_pieces():
    prices = walk(3, 600_000)
    prices[[0, 7, 8, 400]] = np.nan
    solver = profit.Solver(fee=20)
    pieces = [solver.feed(batch) for batch in [*prices[:10], prices[10:300], prices[300:]]] + [solver.finish()]
    whole = profit.solve(prices, fee=20)
    assert pieces[-1].profit == whole.profit == best_with_fee(prices[~np.isnan(prices)].tolist(), 20)
    pd.testing.assert_frame_equal(pd.concat([piece.trades for piece in pieces], ignore_index=True), whole.trades)


def test_a_solver_carries_one_side_of_a_quote_into_the_next_batch():
    solver = profit.Solver()
    solver.feed(1, ask=2)
    solver.feed(np.nan, ask=7)
    assert solver.feed(6, ask=np.nan).profit == 4 and solver.finish().tick_count == 3


def test_a_solver_takes_rows_as_pandas_gives_them():
    frame = pd.DataFrame({"open": 7, "close": [1, 4, 2], "volume": 900}, DAYS[:3])
    for rows in [frame.itertuples(), (row for _, row in frame.iterrows()), frame.reset_index().to_dict("records")]:
        solver = profit.Solver()
        last = [solver.feed(row) for row in rows][-1]
        assert (last.profit, last.tick_count, last.trades.exit_time.tolist()) == (3, 3, [DAYS[1]])


def test_a_row_is_never_taken_for_prices_or_for_another_symbol():
    frame = pd.DataFrame({"mid": [1, 4], "vwap": 900.5}, [["2025-01-02", "2025-01-03"], ["A", "B"]])
    (_, first), (_, second) = frame.iterrows()
    solver = profit.Solver(session="1d")
    with pytest.raises(ValueError, match="name a price"):
        solver.feed(first)
    assert solver.feed(first, price="mid").tick_count == 1
    with pytest.raises(ValueError, match='was "A" and is now "B"'):
        solver.feed(second, price="mid")


def test_a_solver_goes_on_after_a_mistaken_call_and_takes_a_late_fill():
    solver = profit.Solver()
    solver.feed(bid=1, ask=2, time=DAYS[1])
    with pytest.raises(TypeError, match="'tiem'"):
        solver.feed(5, tiem=DAYS[2])
    with pytest.raises(ValueError, match="tuple"):
        solver.feed((1735689600, 5))
    with pytest.raises(ValueError, match="row 0: the time is earlier"):
        solver.feed(5, time=DAYS[0])
    with pytest.raises(ValueError, match="came late"):
        solver.feed(5, time=DAYS[3], fills=[{"time": DAYS[2], "quantity": 1}])
    with pytest.raises(ValueError, match="row 0: the time is missing"):
        solver.feed(5)
    with pytest.raises(ValueError, match="not a number"):
        solver.feed(np.inf, time=DAYS[2])
    solver.feed(None, time=DAYS[2])
    last = solver.feed(9, time=DAYS[3], fills=[{"time": DAYS[2], "quantity": 1, "price": 3}])
    assert (last.profit, last.achieved_profit, last.tick_count) == (7, 6, 2)


def test_a_column_of_times_is_no_symbol_and_a_solution_can_be_pickled():
    for times in [DAYS, DAYS.asi8, DAYS.astype(str)]:
        solution = profit.solve(pl.DataFrame({"t": list(times), "b": PRICES, "a": PRICES}), bid="b", ask="a", time="t")
        assert pickle.loads(pickle.dumps(solution)).trades["exit_index"].to_list() == [1, 4]


def test_the_chart_keeps_keys_as_text():
    chart = profit.solve({"s": ["<a&>"] * 2, "close": [1, 4]}, by="s")._repr_svg_()
    assert "<a&>: Best profit 3" in "".join(ElementTree.fromstring(chart).itertext())


@pytest.mark.parametrize("by", [None, np.arange(2).repeat(450_000)])
def test_ctrl_c_interrupts(by):
    prices = np.random.default_rng(1).random(900_000)
    # A shell starts a background job with Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        profit.solve(prices, by=by, max_trades=10_000, reentry_delay=2, trades=False)


@pytest.mark.parametrize("dtype", ["string[python]", "category"])
def test_labels_of_many_symbols_in_pandas_own_types_without_pyarrow(dtype, monkeypatch):
    count = 300
    names = [f"S{number}" for number in range(count)] * 20
    frame = pd.DataFrame({"symbol": pd.Series([*names, None], dtype=dtype), "close": [*walk(1, len(names)), None]})
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    labels = profit.label(frame, by="symbol", fee=3)
    expected = [best_with_fee(frame["close"][number:-1:count], 3) for number in range(count)]
    assert labels["profit"][-count - 1 : -1].tolist() == expected
    assert np.isnan(labels["profit"].iloc[-1])
