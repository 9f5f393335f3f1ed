"""`solve` and `label`, written once for this process and for a server."""

import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from threading import Event
from typing import Any, Unpack, overload

import numpy as np

from . import _doubts, _native
from ._answer import LABEL_COLUMNS, MISSING, Answer
from ._columns import Arguments, take_columns
from ._frames import Places, Results, Times, to_frame
from ._groups import are_names
from ._job import Job, make_job
from ._rows import Part, Rows
from ._solution import Origin, Solution, Solutions
from ._ticks import Ticks


class Calls(ABC):
    @abstractmethod
    def _answer(self, job: Job, ticks: Ticks, abandoned: Event | None) -> Answer:
        """Solves one series, or raises `_native.Refusal`. Once `abandoned` is set, the answer no longer matters."""

    def _answer_each(self, job: Job, rows: Rows, parts: list[Part], take: Callable[[Part, Answer], None]) -> None:
        """Ctrl-C reaches only the main thread, which tells the others to stop."""
        abandoned = Event()

        def work(part: Part) -> None:
            with rows.naming_rows(part):
                take(part, self._answer(job, part.ticks, abandoned))

        if len(parts) == 1:
            return work(parts[0])
        pool = ThreadPoolExecutor(os.cpu_count())
        try:
            for future in [pool.submit(work, part) for part in parts]:
                # Not every kind of interruption wakes a wait without a timeout.
                while not wait([future], timeout=0.1).done:
                    pass
                future.result()
        finally:
            abandoned.set()
            pool.shutdown(cancel_futures=True)

    @overload
    def solve(
        self,
        data: Any,
        *,
        by: None = None,
        sort: bool = False,
        trades: bool = True,
        frontier: bool = False,
        periods: str | None = None,
        **arguments: Unpack[Arguments],
    ) -> Solution: ...

    @overload
    def solve(
        self,
        data: Any,
        *,
        by: object,
        sort: bool = False,
        trades: bool = True,
        frontier: bool = False,
        periods: str | None = None,
        **arguments: Unpack[Arguments],
    ) -> Solutions: ...

    def solve(
        self,
        data: Any,
        *,
        by: object = None,
        sort: bool = False,
        trades: bool = True,
        frontier: bool = False,
        periods: str | None = None,
        **arguments: Any,
    ) -> Solution | Solutions:
        """The best profit and its plan, or with `by` those of each key.

        `data` is a list, an array, or a pandas, polars or Arrow series or frame. `price`, `bid`, `ask`, `time`,
        `position`, `bid_size` and `ask_size` name its columns or give their values, and `fills` is a frame of your own
        fills. The other arguments are the `Rules`. `trades=False` asks for the totals only.
        """
        columns = take_columns(arguments)
        job = make_job(trades, frontier, periods, False, **arguments)
        if by is None and not columns and _is_plain(data):
            # Looking for missing prices takes a fifth as long as solving, so it waits for a refusal.
            with suppress(_native.Refusal):
                ticks = Ticks(data)
                solution = Solution(self._answer(job, ticks, None), Origin(job, ticks))
                _warn(_doubts.of_grid(data, job))
                return solution
        rows = Rows(data, columns, job)
        parts = rows.parts(by, sort=sort)
        origin, solutions = Origin(job, None, rows.source.library, rows.clock), {}

        def take(part: Part, answer: Answer) -> None:
            rows_of = None if part.rows is None else part.rows.__getitem__
            solutions[part.key] = Solution(answer, origin._replace(ticks=part.ticks, rows_of=rows_of))

        self._answer_each(job, rows, parts, take)
        _warn(_doubts.of_data(rows, parts, job))
        _warn(doubt for part in parts for doubt in _doubts.of_score(solutions[part.key], part.ticks))
        if by is None:
            return solutions[None]
        names: Any = by if are_names(rows.source, by) else [by if isinstance(by, str) else "key"]
        blank = Solution({"profit": "0", "counts": (0, 0, 0)}, origin)
        return Solutions({part.key: solutions[part.key] for part in parts}, names, blank)

    def label(self, data: Any, *, by: object = None, sort: bool = False, **arguments: Unpack[Arguments]) -> Any:
        """A frame with one row of labels for each row given, in the same order. The arguments are those of `solve`.

        `known_at` is the time of the tick that settled the row, or without times its place among all the rows. It is
        missing if only the end settled it. A row without a price has no labels.
        """
        columns = take_columns(arguments)
        job = make_job(False, False, None, True, **arguments)
        rows = Rows(data, columns, job)
        doubles = {name: np.full(rows.count, np.nan) for name in LABEL_COLUMNS}
        known_at = np.full(rows.count, MISSING)

        def take(part: Part, answer: Answer) -> None:
            known_indices, labels = answer["labels"]
            places = np.arange(rows.count) if part.rows is None else part.rows
            for column, values in zip(doubles.values(), labels, strict=True):
                if len(values):
                    column[places] = values
            moments = places if part.ticks.times is None else part.ticks.times
            known_at[places] = np.append(moments, MISSING)[known_indices]

        parts = rows.parts(by, sort=sort)
        self._answer_each(job, rows, parts, take)
        _warn(_doubts.of_data(rows, parts, job))
        results: Results = {name: doubles[name] for name in LABEL_COLUMNS[:3]}
        results["known_at"] = Times(known_at) if rows.clock else Places(known_at)
        return to_frame(results | doubles, rows.source.library, rows.clock, rows.source.index)


def _warn(doubts: Iterable[_doubts.Doubt]) -> None:
    told = set()
    for kind, text in doubts:
        if kind not in told:
            told.add(kind)
            warnings.warn(text, stacklevel=3)


def _is_plain(data: object) -> bool:
    return (
        type(data) is np.ndarray
        and data.dtype == np.float64
        and data.ndim == 1
        and data.flags.c_contiguous
        and data.flags.aligned
    )
