"""One series that arrives batch by batch."""

from array import array
from bisect import bisect_right
from numbers import Real
from typing import Any

import numpy as np

from ._answer import WholeNumbers
from ._job import Job
from ._rows import Part, Rows
from ._solution import Origin
from ._source import first_value, is_a
from ._ticks import Ticks
from ._time_forms import is_time, unix_unit


def _as_row(data: Any) -> Any:
    """A row from `itertuples` or `iterrows` as a dict, so that its fields are not taken for prices."""
    if isinstance(data, tuple):
        if not hasattr(data, "_asdict"):
            raise ValueError("data: a tuple could be one row or several prices; give a dict or a list")
        row = data._asdict()
        label = row.pop("Index", None)
    elif is_a(data, "pandas", "Series") and isinstance(first := first_value(data.index), str) and not is_time(first):
        row, label = data.to_dict(), data.name
    else:
        return data
    for part in label if isinstance(label, tuple) else [label]:
        if is_time(part) or (isinstance(part, Real) and unix_unit(np.array([part]))):
            row = {"time": part} | row
        elif isinstance(part, str) and isinstance(label, tuple):
            row = {"symbol": part} | row
    return row


class Stream:
    """Counts rows and ticks, which differ once a missing price has been skipped."""

    def __init__(self, job: Job, first_index: int = 0, last_time: int | None = None) -> None:
        self.origin = Origin(job, rows_of=self._rows_of)
        self.tick_count = self._row_count = first_index
        # For each skipped row, the ticks that came before it.
        self._skips = array("q")
        self._last_tick: Ticks | None = None
        self._last_time = last_time
        self._symbol: dict[Any, Any] = {}

    def read(self, data: Any, columns: Any) -> tuple[Rows, Part]:
        """Changes nothing, so the stream can go on after a batch that is refused here."""
        is_missing = data is None and not columns.keys() & {"price", "bid"}
        rows = Rows(np.nan if is_missing else _as_row(data), columns, self.origin.job, self.tick_count)
        if self._last_tick:
            rows.carry_quote(self._last_tick)
        part = rows.whole(first_row=self._row_count)
        if len(part.ticks.bids):
            self._check(rows, part)
        return rows, part

    def read_every_row(self, data: Any, columns: Any) -> tuple[Rows, Part]:
        """For a stored series. Were a row skipped, its indices would no longer match the caller's own data."""
        rows, part = self.read(data, columns)
        if len(skipped := rows.skipped(part)):
            raise rows.source.refusal("price", skipped[0], "it is missing; drop such rows before they are counted")
        return rows, part

    def _check(self, rows: Rows, part: Part) -> None:
        """The engine would refuse most of these too, but then take no more."""
        ticks = part.ticks
        for name, symbol in rows.symbol.items():
            if self._symbol.get(name, symbol) != symbol:
                raise ValueError(
                    f"data: {name!r} was {self._symbol[name]!r} and is now {symbol!r}; give each symbol its own stream"
                )
        if self._last_time is not None and (ticks.times is None or ticks.times[0] < self._last_time):
            problem = "it is missing" if ticks.times is None else "it is earlier than the tick before this batch"
            raise rows.refusal("time", part, 0, problem)
        for prices in ticks[:2]:
            if prices is not None and (is_infinite := np.isinf(prices)).any():
                raise rows.refusal("price", part, is_infinite.argmax(), "it is infinite")

    def advance(self, rows: Rows, part: Part) -> None:
        if len(skipped := rows.skipped(part)):
            self._skips.extend((self.tick_count + skipped - np.arange(len(skipped))).tolist())
        if part.ticks.asks is not None and len(part.ticks.bids):
            self._last_tick = part.ticks.columns_at(np.array([-1]))
        if part.ticks.times is not None and len(part.ticks.times):
            self._last_time = int(part.ticks.times[-1])
        self._symbol |= rows.symbol
        self.tick_count += len(part.ticks.bids)
        self._row_count += rows.count
        self.origin = self.origin._replace(library=rows.source.library, clock=rows.clock or self.origin.clock)

    def _rows_of(self, indices: WholeNumbers) -> WholeNumbers:
        if not self._skips:
            return indices
        return np.array([index + bisect_right(self._skips, index) for index in indices.tolist()], np.int64)
