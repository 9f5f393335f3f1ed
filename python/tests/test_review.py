"""`review` and `compare`: their frames, and that they answer as the command line does."""

import json
import os
import pickle
import subprocess
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import profit
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
DAYS = pd.date_range("2025-03-10", periods=4)
PANEL = pd.DataFrame({"symbol": ["A", "B"] * 4, "time": DAYS.repeat(2), "close": [10, 20, 7, 22, 12, 18, 13, 19]})
FILLS = pd.DataFrame({"symbol": ["A", "B", "A"], "time": DAYS[[0, 0, 2]], "quantity": [1, 1, -1]})


def test_a_backtest_is_reviewed_as_on_the_command_line(place):
    prices, trades = EXAMPLES / "prices.csv", EXAMPLES / "trades.csv"
    command = [os.environ["BINARY"], "review", prices, "--fills", trades, "--json"]
    line = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    review = place.review(pd.read_csv(prices, index_col="Date", parse_dates=True), fills=pd.read_csv(trades))
    for name in ["profit", "achieved_profit", "fees", "max_drawdown", "winning_profit", "losing_count"]:
        assert getattr(review, name) == Decimal(line[name])
    assert review.luck._asdict() == pytest.approx(line["luck"])
    assert review.what_ifs.change.tolist() == [float(what_if["change"]) for what_if in line["what_ifs"]]
    assert review.round_trips.profit.tolist() == pytest.approx(pd.read_csv(trades).PnL.tolist())
    assert review.round_trips.most_adverse.tolist() == [float(trip["most_adverse"]) for trip in line["round_trips"]]
    assert review.rules.items() >= {"max_position": 50, "direction": "both"}.items()


def test_each_key_is_reviewed_and_then_the_portfolio(place):
    reviews = place.review(PANEL, by="symbol", fills=FILLS, periods="1d", what_ifs={"time_stop": [1, 2]})
    assert [each.max_drawdown for each in [*reviews.values(), reviews.total]] == [3, 4, 1]
    assert reviews.round_trips[["symbol", "entry_index", "exit_index", "is_open"]].values.tolist() == [
        ["A", 0, 4, False],
        ["B", 1, 7, True],
    ]
    assert reviews.total.what_ifs[["kind", "ticks", "change"]].values.tolist() == [
        ["time_stop", 1, -2],
        ["time_stop", 2, -1],
    ]
    assert reviews.total.periods.achieved_profit.tolist() == [0, -1, 1, 1]
    assert reviews.summary.achieved_profit.tolist() == [2, -1]
    assert pickle.loads(pickle.dumps(reviews["A"])).round_trips.profit.tolist() == [2]


def test_returns_compound_to_the_result_and_suit_quantstats():
    returns = profit.review(PANEL, by="symbol", fills=FILLS).returns(10)
    assert returns.to_dict() == pytest.approx(dict(zip(DAYS, [0, -0.1, 1 / 9, 0.1], strict=True)))
    assert pytest.importorskip("quantstats").stats.max_drawdown(returns) == pytest.approx(-0.1)


def test_frames_are_of_the_callers_library():
    review = profit.review(
        pl.DataFrame({"close": [10.0, 9.5, 9.0, 6.0]}), position=[1, 1, 1, 0], what_ifs="stop-loss=0.1"
    )
    assert review.what_ifs.select("kind", "ticks", "fraction", "change").rows() == [("stop_loss", None, 0.1, 3)]
    assert review.round_trips["is_open"].to_list() == [False]
    assert profit.review(pl.DataFrame({"close": [1, 2]}), position=[1, 0]).what_ifs.is_empty()


def test_variants_are_fills_or_columns_of_positions():
    prices = PANEL[PANEL.symbol == "A"].set_index("time").close
    positions = pd.DataFrame({"early": [1, 1, 0, 0], "late": [0, 1, 1, 1], "never": 0}, DAYS)
    changes = positions.diff().fillna(positions)
    fills = {name: pd.DataFrame({"time": DAYS, "quantity": column}) for name, column in changes.items()}
    by_fills = profit.compare(prices, fills=fills, fee=0.5)
    assert by_fills[["variant", "achieved_profit"]].values.tolist() == [["late", 5.5], ["never", 0], ["early", 1.5]]
    pd.testing.assert_frame_equal(profit.compare(prices, positions=positions, fee=0.5), by_fills)
    assert (
        profit.compare(pl.Series(prices.values), positions=pl.DataFrame(positions.to_dict("list")))["variant"][0]
        == "late"
    )
    assert profit.compare(prices, positions=positions.values).variant[0] == 1


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: profit.review([1, 2]), "fills: nothing was traded"),
        (lambda: profit.review([1, 2], position=[1, 0], what_ifs=["trailing=3"]), "what_ifs: .*stop-loss=0.02"),
        (lambda: profit.review([1, 2], position=[1, 0]).returns(100), "time: "),
        (lambda: profit.review(PANEL, by="symbol", fills=FILLS).returns(1), "lost by 2025-03-11"),
        (lambda: profit.review([1, 2], position=[1, 0]).to_html(-1), "capital"),
        (lambda: profit.compare([1, 2]), "either fills"),
        (lambda: profit.compare([1, 2], positions={"odd": [1, 0, 1]}), "variant 'odd'"),
        (lambda: profit.compare([1, 2], positions=np.zeros((2, 20_001))), "20000 variants"),
        (
            lambda: profit.compare(PANEL, by="symbol", fills={"a": FILLS, "b": FILLS.assign(quantity="x")}),
            r"fills\['b'\]",
        ),
    ],
)
def test_a_refusal_names_its_keyword(call, words):
    with pytest.raises(ValueError, match=words):
        call()
