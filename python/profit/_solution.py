"""The results that callers see."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np

from . import _native
from ._frames import Clock, Columns, key_columns, to_frame

MAX_PANELS = 24


class Solution:
    """The best plan for one series. From a stream, the totals so far, with the trades and periods that are new.

    Totals are exact. In frames, each amount is the nearest double, and each index is a place among the rows given.
    """

    profit: Decimal
    trade_count: int
    tick_count: int
    rounded_count: int
    # The caller's own result, its share of the best, and the rules that it broke, where there are positions or fills.
    achieved_profit: Decimal | None = None
    capture_ratio: float | None = None
    broken_rules: Sequence[str]
    # The `max_position` and `direction` that the caller held, as keywords for comparing like with like.
    held: dict[str, Any] | None = None
    # Under order limits, the least quantity that must be bought.
    volume: Decimal | None = None
    # With `frontier=True`, the best profit with at most 1, 2, ... trades.
    frontier: Sequence[Decimal]
    # Those of a stored series.
    revision: int | None = None
    series_id: int | None = None
    _library, _has_quantity = "", False
    _clock: Clock = None
    # The table that was read, and the series' place in it. A stream keeps none.
    _series: Callable[[], tuple[_native.Reading, int]] | None = None

    def __init__(self, answer: dict[str, Any], **more: Any) -> None:
        self.__dict__.update({"broken_rules": [], "frontier": [], **answer, **more})

    def __getstate__(self) -> dict[str, Any]:
        """Lets a solution come back from another process, without its prices."""
        return self.__dict__ | {"_series": None}

    @property
    def notes(self) -> list[str]:
        """What was chosen and skipped when the data was read."""
        return self._series()[0].notes if self._series else []

    @cached_property
    def trades(self) -> Any:
        """A frame of the plan. Under order limits it is empty, and `fills` has the plan."""
        return self._frame(self._table("trades"))

    @cached_property
    def fills(self) -> Any:
        """A frame of the plan under order limits."""
        return self._frame(self._table("fills"))

    @cached_property
    def periods(self) -> Any:
        """With `periods=`, a frame of each period's results."""
        return self._frame(self._table("periods"))

    @cached_property
    def current_period(self) -> Any:
        """From a stream, a frame with the one period that is still open."""
        return self._frame(self._table("current_period"))

    def chart(self) -> str:
        """The prices with the plan and the running profit, as SVG."""
        return _chart({None: self})

    def _repr_svg_(self) -> str | None:
        return self._series and self.chart()

    def __repr__(self) -> str:
        names = ["profit", "trade_count" if self.volume is None else "volume", "tick_count", "achieved_profit"]
        parts = [f"{name}={Decimal(value):f}" for name in names if (value := getattr(self, name)) is not None]
        return f"Solution({', '.join(parts + [f'broken_rules={self.broken_rules}'] * bool(self.broken_rules))})"

    def _frame(self, results: Columns, keys: Columns | None = None) -> Any:
        return to_frame(keys or {}, results, self._library, self._clock)

    def _table(self, name: str) -> Columns:
        return getattr(self, f"_{name}", None) or _native.empty_table(name, self._has_quantity, bool(self._clock))


def _chart(solutions: Mapping[Any, Solution]) -> str:
    series = [(None if key is None else str(key), *each._series()) for key, each in solutions.items() if each._series]
    if not 0 < len(series) <= MAX_PANELS:
        raise ValueError(f"a chart shows 1 to {MAX_PANELS} series that `solve` was given; pick one by its key")
    return _native.chart(series)


class Solutions(Mapping[Any, Solution]):
    """A solution for each key of `by`, in the order in which they first appear. Its frames hold all of them."""

    def __init__(
        self, solutions: dict[Any, Solution], key_names: list[str], first: Solution, total: Solution | None
    ) -> None:
        # `first` gives the frames their columns even where there are no keys.
        self._solutions, self._key_names, self._first = solutions, key_names, first
        # The sum over the keys that you traded, or else over all. None under log return, or if fills have no prices.
        self.total = total

    def __getitem__(self, key: Any) -> Solution:
        return self._solutions[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._solutions)

    def __len__(self) -> int:
        return len(self._solutions)

    @cached_property
    def summary(self) -> Any:
        """A frame with each key's totals."""
        results = {}
        for name in ["profit", "trade_count", "tick_count", "volume", "achieved_profit", "capture_ratio"]:
            values = [getattr(solution, name) for solution in self.values()]
            if not values or any(value is not None for value in values):
                results[name] = np.array(values, np.int64 if name.endswith("count") else np.float64)
        return self._first._frame(results, self._keys([1] * len(self)))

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
        return self.chart() if 0 < len(self) <= MAX_PANELS and self._first._series else None

    def __repr__(self) -> str:
        return f"Solutions for {len(self)} keys:\n{self.summary}"

    def _keys(self, counts: list[int]) -> Columns:
        return key_columns(list(self), self._key_names, counts)

    def _joined(self, name: str) -> Any:
        tables = [solution._table(name) for solution in self.values() or [self._first]]
        results = {column: np.concatenate([table[column] for table in tables]) for column in tables[0]}
        return self._first._frame(
            results, self._keys([len(next(iter(table.values()))) for table in tables[: len(self)]])
        )
