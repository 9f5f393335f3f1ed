"""Reasons to doubt an answer, which callers get as warnings."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import accumulate
from typing import Any

from numpy.typing import NDArray

from . import _native
from ._job import Job
from ._numbers import to_doubles
from ._rows import Part, Rows
from ._solution import Solution
from ._ticks import Ticks

# Rounding matters once the grid keeps fewer digits of a price than this.
LEAST_DIGITS = 5

# Its kind, since one warning of each is enough, and its text.
Doubt = tuple[str, str]


def of_data(rows: Rows, parts: list[Part], job: Job) -> Iterator[Doubt]:
    zone = rows.clock and rows.clock.zone
    if (
        zone
        and not job.time_zone
        and not str(zone).endswith("UTC")
        and ("session" in job.terms or "periods" in job.include)
    ):
        yield "zone", f"time_zone: days are cut in UTC, though the times are in {zone}; say which you mean"
    yield from _of_prices(rows, parts, job)
    if rows.fills:
        for part in parts:
            yield from _of_fills(part.ticks, rows.fills.has_sides)
        if (row := rows.fills.first_after_the_end) is not None:
            problem = "it is long after the last price, and counts at that tick; leave it out, or add later prices"
            yield "late", str(rows.fills.source.refusal("fills", row, problem))


def _of_prices(rows: Rows, parts: list[Part], job: Job) -> Iterator[Doubt]:
    source, adjusted = rows.source, None
    names = source.usual_names("adjusted")
    if len(names) == 1 and isinstance(rows.price_name, str | tuple) and rows.price_name in source.usual_names("price"):
        values = source.column("price", names[0]).values
        adjusted = to_doubles(values, source, "price") if values.dtype.kind == "f" else None
    for part in parts:
        yield from of_grid(part.ticks.bids, job)
        beside = adjusted if adjusted is None or part.rows is None else adjusted[part.rows]
        sides = (
            {"price": part.ticks.bids} if part.ticks.asks is None else {"bid": part.ticks.bids, "ask": part.ticks.asks}
        )
        for argument, column in sides.items():
            prices = column if column.dtype.kind == "f" else column / 10.0**job.scale
            for finding, tick, count in _native.find_suspects(prices, part.ticks.times, beside):
                others = f" ({count} rows in all)" * (count > 1)
                yield finding, str(rows.refusal(argument, part, tick, f"it {finding}{others}"))


def _of_fills(ticks: Ticks, has_sides: bool) -> Iterator[Doubt]:
    if len(ticks.fills) > 1 and not has_sides and all(Decimal(fill[1]) > 0 for fill in ticks.fills):
        yield "sides", "fills: all are purchases; a sale needs a negative quantity, or a column named side"
    fees = [fee for fill in ticks.fills if (fee := Decimal(fill[3] or 0))]
    if len(fees) > 1 and max(fees) < 0:
        yield "fees", "fills: every fee is negative, so it counts as a rebate; write a cost as positive"


def of_grid(prices: NDArray[Any], job: Job) -> Iterator[Doubt]:
    """Only the first few prices are looked at, so that it is quick."""
    is_small = len(prices) > 0 and 0 < abs(prices[0]) < 10.0 ** (LEAST_DIGITS - 1 - job.scale)
    if (
        is_small
        and "scale" not in job.terms
        and any(round(price, job.scale) != price for price in prices[:100].tolist())
    ):
        yield "scale", f"scale: these prices are small, and were rounded to {job.scale} decimals; give a higher one"


def of_score(solution: Solution, ticks: Ticks) -> Iterator[Doubt]:
    if broken := " and ".join(solution.broken_rules):
        held = [Decimal(0), *accumulate(Decimal(fill[1]) for fill in ticks.fills)]
        span = f"; your position ran from {min(held).normalize():f} to {max(held).normalize():f}" * bool(ticks.fills)
        problem = "which the best must keep, so capture_ratio compares unlike things"
        yield "rules", f"your trading broke {broken}, {problem}{span}"
