"""The result of `solve` with `vary`."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._frames import key_columns, to_frame
from ._native import Curve

Vary = Mapping[str, Any]
FIGURES = ["profit", "trade_count", "volume", "achieved_profit", "capture_ratio"]


def listed(vary: Vary) -> dict[str, list[Any]]:
    """One value counts as a list of one."""
    return {rule: list(v) if isinstance(v, Iterable) and not isinstance(v, str) else [v] for rule, v in vary.items()}


def curve_frame(curve: Curve, values: dict[str, list[Any]], keys: list[Any], key_names: list[str], library: str) -> Any:
    """A row for each key and combination, with the values as they were given."""
    series, places, figures = zip(*curve.rows(), strict=True)
    count = series.count(0)
    given = dict(key_columns(keys, key_names, [count] * len(keys))) if keys else {}
    for at, (rule, tried) in enumerate(values.items()):
        is_plain = all(isinstance(value, int | float | np.number) for value in tried)
        column = np.array(tried if is_plain else list(map(str, tried)), None if is_plain else object)
        given[rule] = column[[place[at] for place in places]]
    results = dict(zip(FIGURES, np.array(figures, np.float64).T.copy(), strict=True))
    results["trade_count"] = results["trade_count"].astype(np.int64)
    first = np.repeat(results["profit"][::count], count)
    results["share_of_first"] = results["profit"] / np.where(first == 0, np.nan, first)
    unused = ["volume"] * bool(np.isnan(results["volume"]).all())
    unused += ["achieved_profit", "capture_ratio"] * bool(np.isnan(results["achieved_profit"]).all())
    return to_frame(given, {name: column for name, column in results.items() if name not in unused}, library, None)
