"""Cuts the rows of the caller's data into series of clean ticks."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._answer import MISSING, Doubles, WholeNumbers
from ._columns import choose
from ._fills import Fills, changes_as_fills
from ._groups import group_rows
from ._job import Job
from ._numbers import are_changed, to_doubles, to_units
from ._source import Source
from ._ticks import Ticks
from ._times import Clock, to_nanoseconds


class Part(NamedTuple):
    """One series."""

    key: Any
    ticks: Ticks
    # The row of each tick. `None` if the ticks are all the rows, in their order.
    rows: WholeNumbers | None


def _latest(is_present: NDArray[np.bool_]) -> WholeNumbers:
    """For each row, the last at or before it that is present, or -1."""
    return np.maximum.accumulate(np.where(is_present, np.arange(len(is_present)), -1))


class Rows:
    """`first_index` is for a batch of a stream: the ticks that came before it."""

    def __init__(self, data: Any, given: dict[str, Any], job: Job, first_index: int | None = None) -> None:
        self._job, self._first_index = job, first_index
        given = {name: column for name, column in given.items() if column is not None}
        self.source = source = Source(data)
        chosen = choose(source, given, job)
        self.price_name = chosen.get("price")
        self._names_in_use = [name for name in [*chosen.values(), source.time_name] if isinstance(name, str)]
        columns = {name: source.column(name, column) for name, column in chosen.items()}
        self.count = len(next(iter(columns.values())).values)
        for name, column in columns.items():
            if len(column.values) != self.count:
                raise ValueError(f"{name}: it has {len(column.values)} values for {self.count} prices")
        self.clock: Clock | None = None
        self.symbol: dict[Any, Any] = {}
        times = None
        if "time" in columns:
            times, self.clock = to_nanoseconds(columns.pop("time"), job.time_zone, source, "time")
        doubles = {name: to_doubles(column.values, source, name) for name, column in columns.items()}
        sides = ["price"] if "price" in doubles else ["bid", "ask"]
        self.present = [~np.isnan(doubles[side]) for side in sides]
        prices: list[Any] = [doubles[side] for side in sides]
        if any(are_changed(columns[side].values, doubles[side]) for side in sides):
            prices = [to_units(columns[side].values, doubles[side], job.scale) for side in sides]
        asks = prices[1] if len(prices) > 1 else None
        self._positions = doubles.get("position")
        self.ticks = Ticks(prices[0], asks, times, None, doubles.get("bid_size"), doubles.get("ask_size"))
        zone = job.time_zone or (self.clock and self.clock.zone) or ""
        self.fills = Fills(given["fills"], job, zone) if "fills" in given else None
        if self.fills and self._positions is not None:
            raise ValueError("position: give either it, or fills")

    def carry_quote(self, last: Ticks) -> None:
        """Where the first quotes lack a side, it is as it was in the tick before them."""
        if self.ticks.asks is None or last.asks is None or last.bids.dtype != self.ticks.bids.dtype:
            return
        for side, names in enumerate([("bids", "bid_sizes"), ("asks", "ask_sizes")]):
            lacks_it = (_latest(self.present[side]) < 0) & self.present[1 - side]
            for name in names if lacks_it.any() else ():
                if (column := getattr(self.ticks, name)) is not None and (before := getattr(last, name)) is not None:
                    filled: dict[str, Any] = {name: np.where(lacks_it, before, column)}
                    self.ticks = self.ticks._replace(**filled)
            self.present[side] |= lacks_it

    def whole(self, *, sort: bool = False, first_row: int = 0) -> Part:
        """All rows as one series. They may go on from `first_row` earlier ones."""
        self.symbol = self.source.symbol(self._names_in_use)
        if self.fills:
            self.fills.source.symbol([self.fills.source.time_name])
        part = self._part(None, None, sort)
        return self._with_fills(part, None, first_row)

    def parts(self, by: Any, *, sort: bool) -> list[Part]:
        """A series for each key, in the order in which they first appear. Without `by`, the one series."""
        if by is None:
            return [self.whole(sort=sort)]
        parts = [self._part(key, rows, sort) for key, rows in group_rows(self.source, by, self.count).items()]
        fill_rows = self.fills.group_rows(by, {part.key for part in parts}) if self.fills else {}
        return [self._with_fills(part, fill_rows[part.key]) if part.key in fill_rows else part for part in parts]

    def _with_fills(self, part: Part, fill_rows: WholeNumbers | None, first_row: int = 0) -> Part:
        if self.fills is None:
            return part
        rows = first_row + (np.arange(self.count) if part.rows is None else part.rows)
        fills = self.fills.place(fill_rows, part.ticks.times, rows, self._first_index or 0, first_row + self.count)
        return part._replace(ticks=part.ticks._replace(fills=fills))

    def _part(self, key: Any, rows: WholeNumbers | None, sort: bool) -> Part:
        rows = self._in_time_order(rows, sort)
        # The rows of a sorted group are consecutive, and then need no copy.
        is_run = rows is not None and len(rows) > 0 and bool((np.diff(rows) == 1).all())
        picked = slice(None) if rows is None else slice(rows[0], rows[-1] + 1) if is_run else rows
        ticks, present = self.ticks.columns_at(picked), [side[picked] for side in self.present]
        held = None if self._positions is None else self._positions[picked]
        if held is not None and self._first_index is None:
            # A missing position is no change.
            held = np.append(held, 0)[_latest(~np.isnan(held))]
        if not all(side.all() for side in present):
            # A quote with one side missing leaves that side as it was.
            latest = [_latest(side) for side in present]
            kept = np.flatnonzero(np.any(present, axis=0) & (np.min(latest, axis=0) >= 0))
            bids, asks = (ticks.columns_at(side[kept]) for side in (latest[0], latest[-1]))
            ticks = ticks.columns_at(kept)._replace(
                bids=bids.bids, bid_sizes=bids.bid_sizes, asks=asks.asks, ask_sizes=asks.ask_sizes
            )
            rows, held = kept if rows is None else rows[kept], None if held is None else held[kept]
        part = Part(key, ticks, rows)
        if ticks.times is not None and (is_missing := ticks.times == MISSING).any():
            raise self.refusal("time", part, is_missing.argmax(), "it is missing")
        return part if held is None else self._with_positions(part, held)

    def _with_positions(self, part: Part, held: Doubles) -> Part:
        """The engine takes only -1, 0 and 1, so other sizes become fills."""
        is_batch = self._first_index is not None
        is_unit = np.isin(held, (-1, 0, 1))
        if is_unit.all():
            return part._replace(ticks=part.ticks._replace(positions=held.astype(np.int32)))
        if is_batch or self._job.terms.get("objective") == "OBJECTIVE_LOG_RETURN":
            problem = "a stream's must be -1, 0 or 1; use fills" if is_batch else "log return takes only -1, 0 or 1"
            raise self.refusal("position", part, is_unit.argmin(), f"it is {held[is_unit.argmin()]:g}, but {problem}")
        if np.isinf(held).any():
            raise self.refusal("position", part, np.isinf(held).argmax(), "it is infinite")
        return part._replace(ticks=part.ticks._replace(fills=changes_as_fills(held)))

    def _in_time_order(self, rows: WholeNumbers | None, sort: bool) -> WholeNumbers | None:
        """Rows that come newest first are turned round. Any other disorder may be a mistake, so it needs `sort`."""
        if self.ticks.times is None:
            return rows
        times = self.ticks.times if rows is None else self.ticks.times[rows]
        if not (times[1:] < times[:-1]).any():
            return rows
        places, known = np.arange(self.count) if rows is None else rows, np.flatnonzero(times != MISSING)
        steps = np.diff(times[known])
        if sort or (steps >= 0).all():
            return places[np.argsort(times, kind="stable")] if sort else rows
        if (steps <= 0).all():
            return places[::-1]
        problem = "it is earlier than the one before; use sort=True, or by= if these are several series"
        raise self.source.refusal("time", places[known[(steps < 0).argmax() + 1]], problem)

    def skipped(self, whole: Part) -> WholeNumbers:
        """The rows that gave no tick."""
        return np.zeros(0, np.int64) if whole.rows is None else np.setdiff1d(np.arange(self.count), whole.rows)

    def refusal(self, argument: str, part: Part, tick: int | np.integer[Any], problem: str) -> ValueError:
        return self.source.refusal(argument, tick if part.rows is None else part.rows[tick], problem)

    @contextmanager
    def naming_rows(self, part: Part) -> Iterator[None]:
        """Words the engine's refusals with the caller's own row labels."""
        first_index = self._first_index or 0
        try:
            yield
        except _native.Refusal as refusal:
            argument, index, problem = refusal.args
            if argument is None or index is None or not 0 <= index - first_index < len(part.ticks.bids):
                raise ValueError(problem if argument is None else f"{argument}: {problem}") from None
            raise self.refusal(argument, part, index - first_index, problem) from None
