"""Columns of numbers of any type, as doubles or as exact grid units."""

from decimal import Context, Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._answer import Doubles, WholeNumbers
from ._source import Source

EXACT = Context(prec=200)
# Doubles hold every whole number below this.
EXACT_DOUBLES = 2**53


def is_missing(value: object) -> bool:
    """The libraries' marks for no value cannot all be compared, but they all print."""
    return str(value).strip() in ("None", "nan", "NaN", "<NA>", "NaT", "")


def to_doubles(values: NDArray[Any], source: Source, argument: str) -> Doubles:
    """Missing values become NaN. Contiguous doubles are not copied."""
    if values.dtype == np.float32:
        return _native.widen(np.require(values, requirements=("C", "A")))
    if values.dtype.kind in "fiub":
        return np.require(values, np.float64, ("C", "A"))
    doubles = np.empty(len(values))
    for row, value in enumerate(values):
        try:
            doubles[row] = np.nan if is_missing(value) else float(str(value))
        except ValueError:
            raise source.refusal(argument, row, f"{str(value)!r} is not a number") from None
    return doubles


def are_changed(values: NDArray[Any], doubles: Doubles) -> bool:
    """Whether any value has more digits than its double."""
    if values.dtype.kind in "fiub":
        return values.dtype.kind != "f" and bool((np.abs(doubles) >= EXACT_DOUBLES).any())
    present = np.isfinite(doubles)
    return any(Decimal(str(a)) != Decimal(str(b)) for a, b in zip(values[present], doubles[present], strict=True))


def to_units(values: NDArray[Any], doubles: Doubles, scale: int) -> WholeNumbers:
    """Missing values become 0. One that is too large stays too large, for the engine to refuse."""
    units, most = np.zeros(len(values), np.int64), Decimal(2**63 - 1)
    for row in np.flatnonzero(~np.isnan(doubles)):
        units[row] = round(max(-most, min(most, Decimal(str(values[row])).scaleb(scale, EXACT))))
    return units
