"""Columns of results, as a frame of the caller's own library."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

# NumPy's own mark for a missing time, which serves for a missing index too.
MISSING = -(2**63)
SIDES = ["short", "long"]
TIMES = ("entry_time", "exit_time", "start_time", "time", "known_at")

Columns = Mapping[str, NDArray[Any]]
# The unit and the zone of datetimes. Times that are numbers have no unit, and local ones no zone.
Clock = tuple[str, Any] | None


@cache
def _sides(module: Any) -> Any:
    return module.array(SIDES) if module.__name__ == "pyarrow" else module.Series(SIDES)


def _convert(module: Any, values: NDArray[Any], is_side: bool = False, has_gaps: bool = False, zone: Any = None) -> Any:
    if module is None:
        return (
            np.array(SIDES)[values] if is_side else np.where(values == MISSING, np.nan, values) if has_gaps else values
        )
    if module.__name__ == "pandas":
        values = module.DatetimeIndex(values).tz_localize("UTC").tz_convert(zone).array if zone else values
        values = module.arrays.IntegerArray(values, values == MISSING) if has_gaps else values
        return _sides(module).array.take(values) if is_side else values
    if module.__name__ == "polars":
        series = module.Series(values.tolist() if values.dtype.kind == "O" else values, nan_to_null=True)
        series = series.dt.replace_time_zone("UTC").dt.convert_time_zone(str(zone)) if zone else series
        return _sides(module).gather(series) if is_side else series.replace(MISSING, None) if has_gaps else series
    array = module.array(values, mask=values == MISSING if has_gaps else None, from_pandas=True)
    array = array.cast(module.timestamp(array.type.unit, str(zone))) if zone else array
    return _sides(module).take(array) if is_side else array


def key_columns(keys: list[Any], names: list[str], counts: list[int]) -> Columns:
    """A column for each of `names`, with each key on as many rows as its count."""
    parts = [key if isinstance(key, tuple) else (key,) for key in keys]
    columns = {name: np.array([key[at] for key in parts]) for at, name in enumerate(names)}
    return {
        name: np.repeat(column.astype(object) if column.dtype.kind in "UM" else column, counts)
        for name, column in columns.items()
    }


def to_frame(keys: Columns, results: Columns, library: str, clock: Clock, index: Any = None) -> Any:
    """Data without a library of frames gives pandas, or without that a dict of arrays."""
    try:
        module: Any = import_module(library if library in ("polars", "pyarrow") else "pandas")
    except ImportError:
        module = None
    columns = {name: _convert(module, values) for name, values in keys.items()}
    for name, values in results.items():
        if clock and clock[0] and name in TIMES:
            columns[name] = _convert(module, values.view("M8[ns]").astype(f"M8[{clock[0]}]", copy=False), zone=clock[1])
        else:
            columns[name] = _convert(module, values, name == "side", name in (*TIMES, "settled_index", "ticks"))
    if library in ("polars", "pyarrow"):
        return (module.table if library == "pyarrow" else module.DataFrame)(columns)
    return module.DataFrame(columns, index=index, copy=False) if module else columns
