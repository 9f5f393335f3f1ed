"""One series that arrives batch by batch."""

from array import array
from bisect import bisect_right
from typing import Any

import numpy as np

from ._answer import WholeNumbers
from ._job import Job
from ._rows import Part, Rows
from ._solution import Origin
from ._ticks import Ticks


class Stream:
    """Counts rows and ticks, which differ once a missing price has been skipped."""

    def __init__(self, job: Job, first_index: int = 0, last_time: int | None = None) -> None:
        self.origin = Origin(job, rows_of=self._rows_of)
        self.tick_count = self._row_count = first_index
        # For each skipped row, the ticks that came before it.
        self._skips = array("q")
        self._last_tick: Ticks | None = None
        self._last_time = last_time

    def read(self, data: Any, columns: Any) -> tuple[Rows, Part]:
        """Changes nothing, so the stream can go on after a batch that is refused here."""
        if type(data) is tuple:
            raise ValueError("data: a tuple could be one row or several prices; give a dict or a list")
        is_missing = data is None and not columns.keys() & {"price", "bid"}
        rows = Rows(np.nan if is_missing else data, columns, self.origin.job, self.tick_count)
        if self._last_tick:
            rows.carry_quote(self._last_tick)
        part = rows.whole(first_row=self._row_count)
        times = part.ticks.times
        if times is not None and self._last_time is not None and (times[:1] < self._last_time).any():
            raise rows.refusal("time", part, 0, "it is earlier than the tick before this batch")
        return rows, part

    def advance(self, rows: Rows, part: Part) -> None:
        if part.rows is not None:
            skipped = np.setdiff1d(np.arange(rows.count), part.rows)
            self._skips.extend((self.tick_count + skipped - np.arange(len(skipped))).tolist())
        if part.ticks.asks is not None and len(part.ticks.bids):
            self._last_tick = part.ticks.columns_at(np.array([-1]))
        if part.ticks.times is not None and len(part.ticks.times):
            self._last_time = int(part.ticks.times[-1])
        self.tick_count += len(part.ticks.bids)
        self._row_count += rows.count
        self.origin = self.origin._replace(library=rows.source.library, clock=rows.clock or self.origin.clock)

    def _rows_of(self, indices: WholeNumbers) -> WholeNumbers:
        if not self._skips:
            return indices
        return np.array([index + bisect_right(self._skips, index) for index in indices.tolist()], np.int64)
