from datetime import UTC, date, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import profit
import pytest

TIMES = pd.to_datetime(["2026-03-02 15:00", "2026-03-02 16:00", "2026-03-03 15:00"], utc=True)
FILL = {"id": 1, "time": TIMES[0], "quantity": 2, "price": 10}


@pytest.fixture
def desk(serve):
    server = serve()
    with profit.Client(server.address) as client:
        with client.feed("ACME", fee=0.5) as feed:
            feed.append([10, 12, 15], time=TIMES)
        client.server = server
        yield client


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame, "csv"])
def test_a_table_is_recorded_once_whatever_its_form(desk, form, tmp_path):
    rows = {"Time": [datetime(2026, 3, 2, 15)] * 2, "Symbol": ["acme"] * 2, "Qty": [1, 1], "Price": [10.0, 10.0]}
    pd.DataFrame(rows).to_csv(tmp_path / "fills.csv", index=False)
    assert desk.record(tmp_path / "fills.csv" if form == "csv" else form(rows), account="a").stored_count == 2
    assert desk.record(pd.DataFrame(rows), account="a").duplicate_count == 2
    book = desk.score_books(at_time=date(2026, 3, 3)).books["a", "ACME"]
    assert (book.achieved_profit, book.carry_cost, book.profit, book.capture_ratio) == (6, 1, 5, 1)


def test_a_refusal_raises_after_the_rest_is_stored(desk):
    with pytest.raises(profit.Refused, match=r"execution 1: .*other values") as caught:
        desk.record([FILL, FILL | {"price": 11}, FILL | {"id": 2, "quantity": 0.1 + 0.2}], account="a", series="ACME")
    assert caught.value.recorded.stored_count == 2
    with pytest.raises(ValueError, match="zone"):
        desk.record(FILL | {"time": datetime(2026, 3, 2)}, account="a", series="ACME")
    with pytest.raises(ValueError, match=r"row 1: .*no series"):
        desk.record(pd.DataFrame({"time": TIMES[:2], "symbol": ["ACME", "X"], "qty": 1, "price": 10}), account="b")
    assert [book.position for book in desk.score_books(start_time=0).books.values()] == [Decimal("2.3"), 1]


def test_windows_add_up_and_a_review_has_the_figures_of_the_score(desk):
    desk.record(FILL, account="a", series="ACME")
    desk.set_book("a", "ACME", currency="USD", multiplier=10)
    days = [
        desk.score_books(at_time=day, time_zone="Asia/Tokyo", day_starts="17:00")
        for day in ["2026-03-03", "2026-03-04"]
    ]
    assert [day.total.achieved_profit for day in days] == [39, 60]
    assert desk.score_books(period="1mo", at_time=TIMES[0]).summary.achieved_profit.tolist() == [99]
    review = desk.review_book(
        "a", "ACME", start_time=datetime(2026, 3, 3, tzinfo=UTC), what_ifs={"time_stop": 1}, periods="1d"
    )
    assert (review.achieved_profit, review.carry_cost, review.capture_ratio) == (60, 1, 1)
    assert (review.round_trips.entry_time[0], len(review.what_ifs), len(review.periods)) == (TIMES[1], 1, 2)


def test_a_follower_has_every_book_in_each_round_and_outlives_a_restart(desk):
    desk.record(FILL, account="a", series="ACME")
    rounds = desk.score_books(start_time=0, follow=True)
    assert next(rounds).total.achieved_profit == 9
    desk.record(FILL, account="b", series="ACME")
    scores = next(rounds)
    assert (scores.changed, len(scores.books), scores.total.achieved_profit) == ([("b", "ACME")], 2, 18)
    desk.server.kill()
    desk.server.start()
    desk.record({"id": 1, "version": 1, "busted": True}, account="a", series="ACME")
    assert next(rounds).books["a", "ACME"].position == 0
