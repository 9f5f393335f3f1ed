"""Solving in this process."""

from threading import Event
from typing import Any, Unpack

from . import _native
from ._answer import Answer
from ._calls import Calls
from ._columns import Columns
from ._job import Job, Rules, make_job
from ._solution import Solution
from ._stream import Stream
from ._ticks import Ticks


class Local(Calls):
    def _answer(self, job: Job, ticks: Ticks, abandoned: Event | None) -> Answer:
        solver = _native.Solver(job.setup)
        solver.feed(ticks, abandoned)
        return solver.finish()


class Solver:
    """Solves a series batch by batch. How it is cut into batches never changes the answer.

    A batch that the engine refuses may have been solved in part, so every later call then fails too.
    """

    def __init__(
        self, *, trades: bool = True, frontier: bool = False, periods: str | None = None, **rules: Unpack[Rules]
    ) -> None:
        job = make_job(trades, frontier, periods, False, **rules)
        self._solver, self._stream = _native.Solver(job.setup), Stream(job)

    def feed(self, data: Any = None, **columns: Unpack[Columns]) -> Solution:
        """Takes a price, a row, or a batch as `solve` does. Returns the totals, with the trades that it settled."""
        rows, part = self._stream.read(data, columns)
        with rows.naming_rows(part):
            self._solver.feed(part.ticks, None)
        self._stream.advance(rows, part)
        return Solution(self._solver.take(), self._stream.origin)

    def finish(self) -> Solution:
        """Ends the input. Returns the totals, with the trades and the period that were still open."""
        try:
            return Solution(self._solver.finish(), self._stream.origin)
        except _native.Refusal as refusal:
            raise ValueError(refusal.args[2]) from None

    def __repr__(self) -> str:
        return f"Solver(tick_count={self._stream.tick_count})"
