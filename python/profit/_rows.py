"""Picks the columns of the caller's data, and cuts its rows into series of clean ticks."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._answer import MISSING, WholeNumbers
from ._fills import Fills
from ._groups import group_rows
from ._job import Job, Rules
from ._numbers import are_changed, to_doubles, to_units
from ._source import Source
from ._ticks import Ticks
from ._times import Clock, to_nanoseconds


class Columns(TypedDict, total=False):
    """Each is the name of a column of the data, or its values. `fills` is a frame of its own."""

    price: Any
    bid: Any
    ask: Any
    time: Any
    position: Any
    bid_size: Any
    ask_size: Any
    fills: Any


class Arguments(Rules, Columns, total=False):
    """The rules and the columns."""


def take_columns(arguments: Any) -> dict[str, Any]:
    """Moves the columns out of `arguments`, which leaves the rules."""
    return {name: arguments.pop(name) for name in Columns.__annotations__.keys() & arguments.keys()}


class Part(NamedTuple):
    """One series."""

    key: Any
    ticks: Ticks
    # The row of each tick. `None` if the ticks are all the rows, in their order.
    rows: WholeNumbers | None


def _choose_prices(source: Source, given: dict[str, Any], job: Job) -> dict[str, Any]:
    if "price" in given and given.keys() & {"bid", "ask"}:
        raise ValueError("price: give either it, or bid and ask")
    if source.only is not None:
        if given.keys() & {"price", "bid"}:
            raise ValueError("price and bid: the data is one column already; it is the price, or with ask= the bid")
        return {"bid": source.only, "ask": given["ask"]} if "ask" in given else {"price": source.only}
    if "price" in given:
        return {"price": given["price"]}
    quotes = {side: given[side] if side in given else source.find(side) for side in ("bid", "ask")}
    has_quotes = all(column is not None for column in quotes.values())
    if given.keys() & quotes.keys() and not has_quotes:
        raise ValueError("bid and ask: give both")
    if given.keys() & quotes.keys() or (
        has_quotes and ("limit_to_sizes" in job.terms or not source.usual_names("price"))
    ):
        return quotes
    others = [name for name in source.own_names if name != source.time_name]
    for name in (source.find("price"), source.find("adjusted"), others[0] if len(others) == 1 else None):
        if name is not None:
            return {"price": name}
    raise ValueError(f"price: no column has a usual name, such as close; name one of {source.own_names}")


def _choose(source: Source, given: dict[str, Any], job: Job) -> dict[str, Any]:
    chosen = _choose_prices(source, given, job) | {name: given[name] for name in given.keys() & {"time", "position"}}
    if "time" not in chosen and source.time_name is not None:
        chosen["time"] = source.time_name
    for size in ("bid_size", "ask_size") if "limit_to_sizes" in job.terms or "bid_size" in given else ():
        chosen[size] = given[size] if size in given else source.find(size)
        if chosen[size] is None:
            raise ValueError(f"{size}: no column has a usual name for it; give one")
    return chosen


def _latest(is_present: NDArray[np.bool_]) -> WholeNumbers:
    """For each row, the last at or before it that is present, or -1."""
    return np.maximum.accumulate(np.where(is_present, np.arange(len(is_present)), -1))


class Rows:
    def __init__(self, data: Any, given: dict[str, Any], job: Job) -> None:
        given = {name: column for name, column in given.items() if column is not None}
        self.source = source = Source(data)
        chosen = _choose(source, given, job)
        self._names_in_use = [name for name in [*chosen.values(), source.time_name] if isinstance(name, str)]
        columns = {name: source.column(name, column) for name, column in chosen.items()}
        self.count = len(next(iter(columns.values())).values)
        for name, column in columns.items():
            if len(column.values) != self.count:
                raise ValueError(f"{name}: it has {len(column.values)} values for {self.count} prices")
        self.clock: Clock | None = None
        times = None
        if "time" in columns:
            times, self.clock = to_nanoseconds(columns.pop("time"), job.time_zone, source, "time")
        doubles = {name: to_doubles(column.values, source, name) for name, column in columns.items()}
        sides = ["price"] if "price" in doubles else ["bid", "ask"]
        self.present = [~np.isnan(doubles[side]) for side in sides]
        prices: list[Any] = [doubles[side] for side in sides]
        if any(are_changed(columns[side].values, doubles[side]) for side in sides):
            prices = [to_units(columns[side].values, doubles[side], job.scale) for side in sides]
        positions = None
        if (held := doubles.get("position")) is not None:
            is_valid = np.isin(held, (-1, 0, 1))
            if (wrong := ~is_valid & np.any(self.present, axis=0)).any():
                problem = f"{held[wrong.argmax()]:g} is not -1, 0 or 1; for other sizes, use fills"
                raise source.refusal("position", wrong.argmax(), problem)
            positions = np.where(is_valid, held, 0).astype(np.int32)
        asks = prices[1] if len(prices) > 1 else None
        self.ticks = Ticks(prices[0], asks, times, positions, doubles.get("bid_size"), doubles.get("ask_size"))
        self.fills = Fills(given["fills"], job) if "fills" in given else None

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

    def whole(self, *, sort: bool = False, first_index: int = 0, first_row: int = 0) -> Part:
        """All rows as one series. They may go on from `first_row` earlier ones, which made `first_index` ticks."""
        self.source.check_is_one_symbol(self._names_in_use)
        if self.fills:
            self.fills.source.check_is_one_symbol([self.fills.source.time_name])
        part = self._part(None, None, sort)
        return self._with_fills(part, None, first_index, first_row)

    def groups(self, by: Any, *, sort: bool) -> list[Part]:
        """A series for each key, in the order in which they first appear."""
        parts = [self._part(key, rows, sort) for key, rows in group_rows(self.source, by, self.count).items()]
        fill_rows = self.fills.group_rows(by, {part.key for part in parts}) if self.fills else {}
        return [self._with_fills(part, fill_rows[part.key]) if part.key in fill_rows else part for part in parts]

    def _with_fills(self, part: Part, fill_rows: WholeNumbers | None, first_index: int = 0, first_row: int = 0) -> Part:
        if self.fills is None:
            return part
        rows = first_row + (np.arange(self.count) if part.rows is None else part.rows)
        fills = self.fills.place(fill_rows, part.ticks.times, rows, first_index, first_row + self.count)
        return part._replace(ticks=part.ticks._replace(fills=fills))

    def _part(self, key: Any, rows: WholeNumbers | None, sort: bool) -> Part:
        rows = self._in_time_order(rows, sort)
        # The rows of a sorted group are consecutive, and then need no copy.
        is_run = rows is not None and len(rows) > 0 and bool((np.diff(rows) == 1).all())
        picked = slice(None) if rows is None else slice(rows[0], rows[-1] + 1) if is_run else rows
        ticks, present = self.ticks.columns_at(picked), [side[picked] for side in self.present]
        if not all(side.all() for side in present):
            # A quote with one side missing leaves that side as it was.
            latest = [_latest(side) for side in present]
            kept = np.flatnonzero(np.any(present, axis=0) & (np.min(latest, axis=0) >= 0))
            bids, asks = (ticks.columns_at(side[kept]) for side in (latest[0], latest[-1]))
            ticks = ticks.columns_at(kept)._replace(
                bids=bids.bids, bid_sizes=bids.bid_sizes, asks=asks.asks, ask_sizes=asks.ask_sizes
            )
            rows = kept if rows is None else rows[kept]
        if ticks.times is not None and (is_missing := ticks.times == MISSING).any():
            at = is_missing.argmax()
            raise self.source.refusal("time", at if rows is None else rows[at], "it is missing")
        return Part(key, ticks, rows)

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

    @contextmanager
    def naming_rows(self, part: Part, first_index: int = 0) -> Iterator[None]:
        """Words the engine's refusals with the caller's own row labels."""
        try:
            yield
        except _native.Refusal as refusal:
            argument, index, problem = refusal.args
            if argument is None or index is None or not 0 <= index - first_index < len(part.ticks.bids):
                raise ValueError(problem if argument is None else f"{argument}: {problem}") from None
            at = index - first_index
            raise self.source.refusal(argument, at if part.rows is None else part.rows[at], problem) from None
