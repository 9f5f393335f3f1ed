"""The results of `review`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ._frames import MISSING, Clock, Columns, key_columns, to_frame
from ._native import Accounts

WhatIfs = Mapping[str, Any] | Iterable[str | tuple[str, Any]] | str | None
WHAT_IF_COLUMNS = ["kind", "ticks", "fraction", "change", "excess", "error", "p_value", "advised"]


class Evidence(NamedTuple):
    """How far some earnings beat their benchmark, the standard error of that, and how often chance does as well."""

    excess: float
    error: float
    p_value: float


def spell_what_ifs(what_ifs: WhatIfs) -> list[str]:
    """Each as the command line takes it, such as "stop_loss=0.02"."""
    if isinstance(what_ifs, Mapping):
        return [f"{kind}={size}" for kind, sizes in what_ifs.items() for size in np.atleast_1d(sizes)]
    listed = [what_ifs] if isinstance(what_ifs, str) else what_ifs or []
    return [what_if if isinstance(what_if, str) else "=".join(map(str, what_if)) for what_if in listed]


def _checked(capital: Any) -> float:
    if not 0 < float(capital) < np.inf:
        raise ValueError(f"capital: {capital!r} is not an amount above 0")
    return float(capital)


class Review:
    """Your own trading in one series, or in a portfolio. Totals are exact, and frames have the nearest doubles."""

    # A few plain sentences: what was made, whether chance explains it, and what would have helped.
    verdict: str
    # As they were used, as keywords. A portfolio has none.
    rules: dict[str, Any] | None
    profit: Decimal
    achieved_profit: Decimal
    # Only for a server's book, as in its score.
    carry_cost: Decimal | None
    capture_ratio: float | None
    broken_rules: Sequence[str]
    fees: Decimal
    max_drawdown: Decimal
    round_trip_count: int
    winning_count: int
    winning_profit: Decimal
    losing_count: int
    losing_profit: Decimal
    # What holding your mean exposure throughout would have made, before costs.
    benchmark_profit: float
    # What was chosen and skipped when the data was read.
    notes: list[str]
    _luck: tuple[float, float, float]
    _what_ifs: list[tuple[Any, ...]]
    _round_trips: Columns
    _periods: Columns
    _clock: Clock

    def __init__(self, accounts: Accounts | None, at: int | None, library: str, **more: Any) -> None:
        self._accounts = accounts
        self._at, self._library = at, library
        self._keys: Columns = {}
        self.__dict__.update(accounts.attributes(at) if accounts else {}, **more)

    def __getstate__(self) -> dict[str, Any]:
        """Lets a review come back from another process, without its prices."""
        return self.__dict__ | {"_accounts": None}

    @property
    def luck(self) -> Evidence:
        """Whether the result beat the benchmark by more than chance would."""
        return Evidence(*self._luck)

    @cached_property
    def round_trips(self) -> Any:
        """A frame of your trading from flat to flat, with the best and the worst moment of each."""
        results = {**self._round_trips, "is_open": self._round_trips["is_open"].astype(bool)}
        return to_frame(self._keys, results, self._library, self._clock)

    @cached_property
    def periods(self) -> Any:
        """With `periods=`, a frame of each period's results."""
        return to_frame({}, self._periods, self._library, self._clock)

    @cached_property
    def what_ifs(self) -> Any:
        """A frame of the changes that were tried. At most one is `advised`."""
        lists = {name: [row[at] for row in self._what_ifs] for at, name in enumerate(WHAT_IF_COLUMNS)}
        lists["ticks"] = [min(ticks, -MISSING - 1) if ticks else MISSING for ticks in lists["ticks"]]
        types = {"kind": object, "ticks": np.int64, "advised": bool}
        columns = {name: np.array(values, types.get(name, np.float64)) for name, values in lists.items()}
        return to_frame({}, columns, self._library, None)

    def to_html(self, capital: Any = None) -> str:
        """The report as one page that needs nothing else. `capital` adds percentages."""
        return self._kept().html(self._at, None if capital is None else _checked(capital), True)

    def returns(self, capital: Any) -> Any:
        """A pandas series of each day's return on an account that began with `capital`, as quantstats takes it."""
        import pandas as pd

        if not (days := self._kept().days(self._at)):
            raise ValueError("time: daily returns need the date of each row")
        dates = pd.DatetimeIndex([date for date, _ in days], name="date")
        equity = _checked(capital) + np.array([0, *(value for _, value in days)])
        if equity.min() <= 0:
            raise ValueError(f"capital: all of it is lost by {days[int(np.argmax(equity <= 0)) - 1][0]}; give more")
        return pd.Series(np.diff(equity) / equity[:-1], dates, name="returns")

    def _kept(self) -> Accounts:
        if self._accounts is None:
            raise ValueError(
                "this needs the prices, which a review does not have if it is of a book or has been pickled"
            )
        return self._accounts

    def _repr_html_(self) -> str | None:
        return self._accounts.html(self._at, None, False) if self._accounts else None

    def __repr__(self) -> str:
        return self.verdict


class Reviews(Mapping[Any, Review]):
    """A review for each key of `by` that you traded. `total` is that of all of them as one portfolio."""

    def __init__(self, reviews: dict[Any, Review], key_names: list[str], whole: Review, is_complete: bool) -> None:
        self._reviews, self._key_names, self._whole = reviews, key_names, whole
        whole._keys = key_columns(list(reviews), key_names, [each.round_trip_count for each in reviews.values()])
        # None if some symbol has fills but no prices.
        self.total = whole if is_complete else None

    def __getitem__(self, key: Any) -> Review:
        return self._reviews[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._reviews)

    def __len__(self) -> int:
        return len(self._reviews)

    @cached_property
    def summary(self) -> Any:
        """A frame with each key's main figures. Each p-value is for its key alone."""
        names = ["achieved_profit", "benchmark_profit", "profit", "capture_ratio", "max_drawdown", "fees"]
        results = {name: np.array([getattr(each, name) for each in self.values()], np.float64) for name in names}
        results["round_trip_count"] = np.array([each.round_trip_count for each in self.values()])
        results["p_value"] = np.array([each.luck.p_value for each in self.values()])
        return to_frame(key_columns(list(self), self._key_names, [1] * len(self)), results, self._whole._library, None)

    @property
    def round_trips(self) -> Any:
        return self._whole.round_trips

    def to_html(self, capital: Any = None) -> str:
        """The report on the portfolio."""
        return self._whole.to_html(capital)

    def returns(self, capital: Any) -> Any:
        """The portfolio's daily returns."""
        return self._whole.returns(capital)

    def _repr_html_(self) -> str | None:
        return self._whole._repr_html_()

    def __repr__(self) -> str:
        return f"{self.total or f'Reviews for {len(self)} keys:'}\n{self.summary}"
