"""`solve`, `label` and `review`, written once for this process and for a server."""

import os
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from itertools import islice
from threading import Event
from typing import Any, Unpack, overload

import numpy as np

from ._curve import Vary, curve_frame, listed
from ._frames import to_frame
from ._keywords import Arguments, Solving, ask, take_reading
from ._native import Accounts, Curve, Question, Reading
from ._review import Review, Reviews, WhatIfs, spell_what_ifs
from ._solution import Solution, Solutions
from ._source import Source

# How many series each thread may solve before the earliest of them has been used.
AHEAD_A_THREAD = 16


def read(
    question: Question, data: Any, keywords: dict[str, Any], by: Any = None, variants: Iterable[Source] = ()
) -> tuple[Source, Reading]:
    source = Source(data, "data")
    reading = Reading(question, source, *source.options(keywords, by), list(variants))
    if by is None and len(reading.series) > 1 and not keywords.get("all_columns"):
        column = repr(source.names[reading.symbol_columns[0]]) if source.names else "the name of their column"
        raise ValueError(f"{source.name}: there are several symbols; pick one with symbol=, or give by={column}")
    return source, reading


def _keys(source: Source, reading: Reading, by: Any) -> tuple[list[Any], list[str]]:
    """As the caller's own columns have them, and the names of those. A list of names gives tuples."""
    if by is None or source.path:
        return [name for name, _ in reading.series], [by if isinstance(by, str) else "key"]
    columns = [getattr(source.columns[at], "array", source.columns[at]) for at in reading.symbol_columns]
    rows = ([column[row] for column in columns] for _, row in reading.series)
    keys = [tuple(key.item() if isinstance(key, np.number | np.str_) else key for key in row) for row in rows]
    return (
        (keys, by) if source.lists_columns(by) else ([key for (key,) in keys], [by if isinstance(by, str) else "key"])
    )


def _warn_of_broken_rules(results: Iterable[Solution | Review]) -> None:
    if broken := " and ".join(dict.fromkeys(rule for result in results for rule in result.broken_rules)):
        problem = "which the best must keep, so capture_ratio compares unlike things"
        warnings.warn(f"your trading broke {broken}, {problem}", stacklevel=3)


class Calls:
    _is_local = True

    def _answer(self, reading: Reading, at: int, wants_labels: bool, abandoned: Event) -> dict[str, Any]:
        """Solves one series. Once `abandoned` is set, the answer no longer matters."""
        return reading.solve(at, abandoned)

    def _review(self, accounts: Accounts) -> None:
        """Reviews the next series."""
        accounts.review()

    def _solve_curve(self, curve: Curve) -> None:
        curve.solve()

    def _vary(self, data: Any, by: object, vary: Vary, keywords: dict[str, Any], arguments: dict[str, Any]) -> Any:
        if unfit := [name for name in ("frontier", "periods") if arguments.get(name)]:
            raise ValueError(f"{unfit[0]}: vary gives only totals; leave one of them out")
        if not (values := listed(vary)):
            raise ValueError("vary: name a rule, as in {'fee': [0, 0.1]}")
        question = ask("solve", by, **arguments).varied(values)
        source, reading = read(question, data, keywords, by)
        self._solve_curve(curve := Curve(question, reading))
        keys, names = ([], []) if by is None and not keywords.get("all_columns") else _keys(source, reading, by)
        return curve_frame(curve, values, keys, names, source.library)

    def _answers(self, reading: Reading, wants_labels: bool) -> Iterator[dict[str, Any]]:
        """In order, with only a few solved ahead, since labels take much memory until they are put in their place."""
        abandoned, count = Event(), len(reading.series)
        if count <= 1:
            yield self._answer(reading, 0, wants_labels, abandoned)
            return
        thread_count = os.cpu_count() or 1
        pool = ThreadPoolExecutor(thread_count)
        futures = (pool.submit(self._answer, reading, at, wants_labels, abandoned) for at in range(count))
        try:
            ahead = deque(islice(futures, AHEAD_A_THREAD * thread_count))
            while ahead:
                # Not every kind of interruption wakes a wait without a timeout.
                if wait([ahead[0]], timeout=0.1).done:
                    ahead.extend(islice(futures, 1))
                    yield ahead.popleft().result()
        finally:
            # Ctrl-C reaches only the main thread, which tells the others to stop.
            abandoned.set()
            pool.shutdown(cancel_futures=True)

    @overload
    def solve(self, data: Any, *, by: None = None, **arguments: Unpack[Solving]) -> Solution: ...
    @overload
    def solve(self, data: Any, *, by: object, **arguments: Unpack[Solving]) -> Solutions: ...
    @overload
    def solve(self, data: Any, *, vary: Vary, by: object = None, **arguments: Unpack[Arguments]) -> Any: ...
    def solve(self, data: Any, *, by: object = None, vary: Vary | None = None, **arguments: Any) -> Any:
        """The best profit and its plan, or with `by` those of each key.

        `data` is a path, a list, an array, or a series or frame of pandas, polars or anything that speaks Arrow. The
        other arguments are the `Rules`, those of `Reading`, `frontier`, `periods`, and `trades=False` for totals only.
        With `vary`, such as `{"fee": [0, 0.1]}`, it returns a frame with the totals for each combination of values.
        """
        keywords = take_reading(arguments)
        if vary is not None:
            return self._vary(data, by, vary, keywords, arguments)
        question = ask("solve", by, **arguments)
        if self._is_local and by is None and not keywords and (answer := question.solve_plain(data)):
            return Solution(answer, _series=lambda: (read(question, data, {})[1], 0))
        source, reading = read(question, data, keywords, by)
        each = enumerate(self._answers(reading, False))
        solutions = [Solution(one, _library=source.library, _series=partial(tuple, (reading, at))) for at, one in each]
        _warn_of_broken_rules(solutions)
        if by is None and not keywords.get("all_columns"):
            return solutions[0]
        keys, names = _keys(source, reading, by)
        total = reading.total()
        return Solutions(
            dict(zip(keys, solutions, strict=False)), names, solutions[0], Solution(total) if total else None
        )

    def label(self, data: Any, *, by: object = None, **arguments: Unpack[Arguments]) -> Any:
        """A frame with one row of labels for each row given, in the same order. The arguments are those of `solve`.

        `known_at` is the time from which no later price could change the row, or without times a place among the rows.
        It is missing if only the end settled it. A row without a price has no labels.
        """
        keywords = take_reading(arguments)
        if keywords.get("all_columns"):
            raise ValueError("all_columns: a row has only one label; stack the frame, and use by=")
        source, reading = read(ask("label", by, trades=False, **arguments), data, keywords, by)
        columns, clock = reading.labels(self._answers(reading, True))
        return to_frame({}, columns, source.library, clock, source.index)

    @overload
    def review(
        self,
        data: Any,
        *,
        by: None = None,
        periods: str | None = None,
        what_ifs: WhatIfs = None,
        **arguments: Unpack[Arguments],
    ) -> Review: ...
    @overload
    def review(
        self,
        data: Any,
        *,
        by: object,
        periods: str | None = None,
        what_ifs: WhatIfs = None,
        **arguments: Unpack[Arguments],
    ) -> Reviews: ...
    def review(
        self, data: Any, *, by: object = None, periods: str | None = None, what_ifs: WhatIfs = None, **arguments: Any
    ) -> Review | Reviews:
        """Says whether your own `fills` or `position` show skill, and what would have helped.

        The arguments are those of `solve`. With `by`, each key is reviewed, and then all as one portfolio. `what_ifs`
        take the place of the usual ones, as in `{"stop_loss": [0.01, 0.02], "time_stop": 10}`.
        """
        keywords = take_reading(arguments)
        source, reading = read(ask("review", by, trades=False, periods=periods, **arguments), data, keywords, by)
        accounts = Accounts(reading, spell_what_ifs(what_ifs))
        for _ in accounts.traded:
            self._review(accounts)
        reviews = [Review(accounts, at, source.library, notes=reading.notes) for at in range(len(accounts.traded))]
        _warn_of_broken_rules(reviews)
        if by is None and not keywords.get("all_columns"):
            return reviews[0]
        keys, names = _keys(source, reading, by)
        is_complete = accounts.add_up()
        whole = Review(accounts, None, source.library, notes=reading.notes)
        return Reviews(dict(zip([keys[at] for at in accounts.traded], reviews, strict=True)), names, whole, is_complete)
