"""Tells the ways in which times are written."""

import re
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
# The years 1979 to 2096.
THIS_ERA = (3 * 10**17, 4 * 10**18)
COMPACT_TIME = r"(18|19|20|21)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\d{4}|\d{6})?"


def unix_unit(numbers: NDArray[Any]) -> str | None:
    """The unit that puts the first of these in this era, if any does."""
    first = float(numbers[np.isnan(numbers).argmin()]) if len(numbers) else 0
    return next((unit for unit, size in NANOSECONDS.items() if THIS_ERA[0] <= first * size < THIS_ERA[1]), None)


def compact_times(numbers: NDArray[Any]) -> NDArray[np.str_] | None:
    """ISO 8601 text for numbers that are written as 20240131 is, with or without a time such as 0930 or 093000."""
    if numbers.dtype.kind not in "iuf" or len(numbers) == 0 or not re.fullmatch(COMPACT_TIME, f"{numbers[0]:.0f}"):
        return None
    texts = [f"{number:.0f}" for number in numbers.tolist()]
    return np.array([f"{text[:8]}T{text[8:] or '00'}" if text.isdigit() else text for text in texts])


def is_time(value: object) -> bool:
    return isinstance(value, date) or (isinstance(value, str) and re.match(r"\d{4}-\d\d-\d\d", value) is not None)
