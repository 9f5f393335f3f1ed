"""The results that callers see."""

from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple
from zoneinfo import available_timezones

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._answer import MISSING, TABLE_COLUMNS, Answer, WholeNumbers
from ._frames import Places, Results, Sides, Times, Written, to_frame
from ._job import Job
from ._ticks import Ticks
from ._times import Clock

MAX_PANELS = 24


class Origin(NamedTuple):
    """What an answer needs of its question, to be given back in the caller's terms."""

    job: Job
    # For the chart. A stream keeps none.
    ticks: Ticks | None = None
    library: str | None = None
    clock: Clock | None = None
    # The row of each of some ticks, where rows were skipped or moved.
    rows_of: Callable[[WholeNumbers], WholeNumbers] | None = None


def _decimal(value: str | int | Decimal | None) -> Decimal | None:
    return None if value is None else Decimal(value)


class Solution:
    """The best plan for one series. From a stream, the totals so far, with the trades and periods that are new.

    Totals are exact. In frames, each amount is the nearest double, and each index is a place among the rows given.
    """

    def __init__(
        self, answer: Answer, origin: Origin, revision: int | None = None, series_id: int | None = None
    ) -> None:
        self._answer, self._origin = answer, origin
        self.profit = Decimal(answer["profit"])
        self.trade_count, self.tick_count, self.rounded_count = answer["counts"]
        # Those of a stored series.
        self.revision = revision
        self.series_id = series_id

    @property
    def achieved_profit(self) -> Decimal | None:
        """The caller's own result, where there are positions or fills."""
        return _decimal(self._answer.get("achieved_profit"))

    @property
    def capture_ratio(self) -> float | None:
        """Achieved over best, once both mean something."""
        achieved = self.achieved_profit
        return float(achieved) / float(self.profit) if achieved is not None and self.profit else None

    @property
    def broken_rules(self) -> list[str]:
        """Those of direction, max_position and session that the caller's own trading broke."""
        return self._answer.get("broken_rules", [])

    @property
    def volume(self) -> Decimal | None:
        """Under order limits, the least quantity that must be bought."""
        return _decimal(self._answer.get("volume"))

    @property
    def frontier(self) -> list[Decimal]:
        """With `frontier=True`, the best profit with at most 1, 2, ... trades."""
        return [Decimal(profit) for profit in self._answer.get("frontier", [])]

    @cached_property
    def trades(self) -> Any:
        """A frame of the plan. Under order limits it is empty, and `fills` has the plan."""
        return self._frame(self._results("trades"))

    @cached_property
    def fills(self) -> Any:
        """A frame of the plan under order limits."""
        return self._frame(self._results("fills"))

    @cached_property
    def periods(self) -> Any:
        """With `periods=`, a frame of each period's results."""
        return self._frame(self._results("periods"))

    @cached_property
    def current_period(self) -> Any:
        """From a stream, a frame with the one period that is still open."""
        return self._frame(self._results("current_period"))

    def chart(self) -> str:
        """The prices with the plan and the running profit, as SVG."""
        return _chart({None: self})

    def _repr_svg_(self) -> str | None:
        return None if self._origin.ticks is None else self.chart()

    def __repr__(self) -> str:
        names = ["profit", "trade_count" if self.volume is None else "volume", "tick_count", "achieved_profit"]
        parts = [f"{name}={value:f}" for name in names if (value := _decimal(getattr(self, name))) is not None]
        return f"Solution({', '.join(parts + [f'broken_rules={self.broken_rules}'] * bool(self.broken_rules))})"

    def _frame(self, results: Results) -> Any:
        return to_frame(results, self._origin.library, self._origin.clock)

    def _results(self, table: str) -> Results:
        origin, names = self._origin, TABLE_COLUMNS[table]
        empty = (np.zeros((0, len(names[0])), np.int64), np.zeros((0, len(names[1]))))
        arrays: Any = self._answer.get(table, empty)
        results: Results = {}
        for name, column in zip(names[0] + names[1], [*arrays[0].T, *arrays[1].T], strict=True):
            if name.endswith("index") and origin.rows_of:
                column = np.where(column == MISSING, MISSING, origin.rows_of(np.maximum(column, 0)))
            if name.endswith("time"):
                results |= {name: Times(column)} if origin.clock else {}
            elif name == "side":
                results[name] = Sides((column > 0).astype(np.int64))
            elif name != "quantity" or table == "fills" or "max_position" in origin.job.terms:
                results[name] = Places(column) if name == "settled_index" else column
        if table == "fills":
            # It comes last, as in the command line's CSV.
            results["settled_index"] = results.pop("settled_index")
        if table.endswith(("period", "periods")):
            best, achieved = arrays[1].T
            if self.achieved_profit is not None:
                # Nothing was made in the periods before the first fill.
                results["achieved_profit"] = achieved = np.nan_to_num(achieved)
            results["capture_ratio"] = achieved / np.where(best == 0, np.nan, best)
        return results


def _chart(solutions: Mapping[Any, Solution]) -> str:
    series = []
    for key, solution in solutions.items():
        if solution._origin.ticks is None:
            raise ValueError("a stream keeps no prices to draw; use solve")
        series.append((None if key is None else str(key), solution._origin.ticks))
    if not 0 < len(series) <= MAX_PANELS:
        raise ValueError(f"a chart shows 1 to {MAX_PANELS} series; pick one by its key")
    job, _, _, clock, _ = next(iter(solutions.values()))._origin
    zone = str(clock and clock.zone)
    return _native.chart(job.setup, series, job.time_zone or (zone if zone in available_timezones() else ""))


class Solutions(Mapping[Any, Solution]):
    """A solution for each key of `by`, in the order in which they first appear. Its frames hold all of them."""

    def __init__(self, solutions: dict[Any, Solution], key_names: list[str], blank: Solution) -> None:
        # `blank` gives the frames their columns where there are no keys.
        self._solutions, self._key_names, self._blank = solutions, key_names, blank

    def __getitem__(self, key: Any) -> Solution:
        return self._solutions[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._solutions)

    def __len__(self) -> int:
        return len(self._solutions)

    @cached_property
    def summary(self) -> Any:
        """A frame with each key's totals."""
        results = self._keys([1] * len(self))
        for name in ["profit", "trade_count", "tick_count", "volume", "achieved_profit", "capture_ratio"]:
            values = [getattr(solution, name) for solution in self.values()]
            if not values or any(value is not None for value in values):
                results[name] = np.array(values, np.int64 if name.endswith("count") else np.float64)
        return self._blank._frame(results)

    @cached_property
    def trades(self) -> Any:
        return self._joined("trades")

    @cached_property
    def fills(self) -> Any:
        return self._joined("fills")

    @cached_property
    def periods(self) -> Any:
        return self._joined("periods")

    def chart(self) -> str:
        """A panel for each key, as SVG."""
        return _chart(self)

    def _repr_svg_(self) -> str | None:
        return self.chart() if 0 < len(self) <= MAX_PANELS else None

    def __repr__(self) -> str:
        return f"Solutions for {len(self)} keys:\n{self.summary}"

    def _keys(self, counts: list[int]) -> Results:
        def column(at: int) -> NDArray[Any]:
            keys = np.array([key[at] if isinstance(key, tuple) else key for key in self])
            return np.repeat(keys.astype(object) if keys.dtype.kind in "UM" else keys, counts)

        return {name: column(at) for at, name in enumerate(self._key_names)}

    def _joined(self, table: str) -> Any:
        def values(column: Written | Times) -> NDArray[Any]:
            return column if isinstance(column, np.ndarray) else column.values

        blank, each = self._blank._results(table), [solution._results(table) for solution in self.values()]
        results = self._keys([len(values(next(iter(part.values())))) for part in each])
        for name, column in blank.items():
            joined = np.concatenate([values(part[name]) for part in [blank, *each]])
            results[name] = joined if isinstance(column, np.ndarray) else type(column)(joined)
        return self._blank._frame(results)
