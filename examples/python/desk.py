"""A small trading backend: one process feeds prices, another records executions, and this one prints the score.

The executions come as a venue sends them: late, out of order, repeated, corrected and busted.
Run it as python desk.py [ADDRESS].
"""

import multiprocessing
import random
import sys
import time
from datetime import UTC, datetime, timedelta
from typing import Any

import profit

SERIES = ["example/AAA", "example/BBB"]
ACCOUNTS = ["example/alice", "example/bob"]
# The prices run through a midnight, so the accounts carry positions into the day that is scored.
TIMES = [datetime(2026, 3, 2, 23, tzinfo=UTC) + timedelta(minutes=minute) for minute in range(180)]


def prices(series: str) -> list[float]:
    walk = random.Random(series)
    return [100 + minute / 20 + walk.randint(-8, 8) / 4 for minute in range(len(TIMES))]


def feed_prices() -> None:
    with profit.Client(*sys.argv[1:2]) as client:
        for series in SERIES:
            with client.feed(series, offset=0) as feed:
                for moment, price in zip(TIMES, prices(series), strict=True):
                    feed.append(price, time=moment)


def venue_reports() -> list[dict[str, Any]]:
    luck = random.Random(1)
    reports: list[dict[str, Any]] = []
    for number in range(60):
        series, minute = luck.choice(SERIES), luck.randrange(len(TIMES))
        name: dict[str, Any] = {"account": luck.choice(ACCOUNTS), "series": series, "id": f"E{number}"}
        fill = name | {"time": TIMES[minute], "quantity": luck.choice([-10, 10, 20]), "price": prices(series)[minute]}
        follow_up = luck.choice(
            [fill, fill, fill | {"version": 1, "fee": "0.5"}, name | {"version": 1, "busted": True}]
        )
        reports += [fill, follow_up]
    luck.shuffle(reports)
    return reports


def record_executions() -> None:
    with profit.Client(*sys.argv[1:2]) as client:
        for report in venue_reports():
            client.record(report)
            time.sleep(0.005)


def main() -> None:
    with profit.Client(*sys.argv[1:2]) as client:
        for series in SERIES:
            client.feed(series, fee_rate="0.0001").flush()
        processes = multiprocessing.get_context("spawn")
        workers = [processes.Process(target=work) for work in (feed_prices, record_executions)]
        for worker in workers:
            worker.start()
        # A dashboard would show each round of `score_books(follow=True)`. This prints the day once it is complete.
        for worker in workers:
            worker.join()
            if worker.exitcode:
                raise SystemExit(worker.exitcode)
        scores = client.score_books("example/", at_time="2026-03-03")
        for total in scores.totals.values():
            print(f"{total.account or 'the desk':14} made {total.achieved_profit:8.2f} of {total.profit:9.2f}")


if __name__ == "__main__":
    main()
