"""Columns of results, as a frame of the caller's own library."""

from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from ._answer import MISSING, WholeNumbers
from ._time_forms import NANOSECONDS
from ._times import Clock, shift


class Times(NamedTuple):
    """Unix nanoseconds, or MISSING."""

    values: WholeNumbers


class Places(NamedTuple):
    """Whole numbers, or MISSING."""

    values: WholeNumbers


class Sides(NamedTuple):
    """Places in SIDES."""

    values: WholeNumbers


SIDES = ["short", "long"]
Written = NDArray[Any] | Places | Sides
Results = dict[str, Written | Times]


def _as_written(times: WholeNumbers, clock: Clock) -> NDArray[Any] | Places:
    times = shift(times, clock.assumed_zone, to_utc=False) if clock.assumed_zone else times
    size = NANOSECONDS[clock.unit]
    counts = times if size == 1 else np.where(times == MISSING, MISSING, times // size)
    return Places(counts) if clock.is_number else np.ascontiguousarray(counts).view(f"datetime64[{clock.unit}]")


@cache
def _pandas_sides(pandas: Any) -> Any:
    return pandas.Series(SIDES).array


def _for_pandas(pandas: Any, column: Written, clock: Clock) -> Any:
    if isinstance(column, Sides):
        return _pandas_sides(pandas).take(column.values)
    if isinstance(column, Places):
        return pandas.arrays.IntegerArray(column.values, column.values == MISSING)
    if column.dtype.kind == "M" and clock.zone:
        return pandas.DatetimeIndex(column).tz_localize("UTC").tz_convert(clock.zone).array
    return column


def _for_others(library: Any, column: Written, clock: Clock) -> Any:
    if isinstance(column, Sides):
        return nw.new_series("", SIDES, backend=library)[column.values]
    values = column.values if isinstance(column, Places) else column
    series = nw.new_series("", values.tolist() if values.dtype.kind == "O" else values, backend=library)
    if isinstance(column, Places):
        return series.to_frame().select(nw.when(nw.col("") != MISSING).then(nw.col(""))).get_column("")
    if values.dtype.kind == "M" and clock.zone:
        return series.dt.replace_time_zone("UTC").dt.convert_time_zone(str(clock.zone))
    return series.fill_nan(None) if values.dtype.kind == "f" else series


def _for_numpy(column: Written) -> NDArray[Any]:
    if isinstance(column, Sides):
        return np.array(SIDES)[column.values]
    return np.where(column.values == MISSING, np.nan, column.values) if isinstance(column, Places) else column


def to_frame(results: Results, library: str | None, clock: Clock | None, index: Any = None) -> Any:
    """Data without a library of frames gives pandas, or without that a dict of arrays."""
    clock = clock or Clock()
    columns = {
        name: _as_written(column.values, clock) if isinstance(column, Times) else column
        for name, column in results.items()
    }
    try:
        module = import_module(library or "pandas")
    except ImportError:
        return {name: _for_numpy(column) for name, column in columns.items()}
    if module.__name__ == "pandas":
        arrays = {name: _for_pandas(module, column, clock) for name, column in columns.items()}
        return module.DataFrame(arrays, index=index, copy=False)
    series = {name: _for_others(module, column, clock) for name, column in columns.items()}
    return nw.from_dict(series, backend=module).to_native()
