"""A column of any library, as Arrow data or a NumPy array. What its values mean is for the native module to say."""

import sys
from typing import Any

import numpy as np

from ._native import ArrowColumn


def is_pandas(data: object, *kinds: str) -> bool:
    """pandas is optional, and data that comes from it has imported it already."""
    return isinstance(data, tuple(getattr(sys.modules.get("pandas"), kind, ()) for kind in kinds))


def speaks_arrow(data: object) -> bool:
    """pandas does too, but only by way of pyarrow, which may be absent."""
    has_interface = hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__")
    return has_interface and not is_pandas(data, "DataFrame", "Series")


def to_column(argument: str, values: Any) -> Any:
    """Something with a length, from a sequence or from a single value."""
    if isinstance(values, ArrowColumn) or is_pandas(values, "Series", "Index"):
        return values
    if speaks_arrow(values) and len(columns := ArrowColumn.split(values)) == 1:
        return columns[0][1]
    try:
        array = np.ma.filled(values.astype(float), np.nan) if np.ma.isMaskedArray(values) else np.asarray(values)
    except ValueError:
        array = np.fromiter(values, object)
    if array.ndim > 1 and array.size != len(array):
        raise ValueError(f"{argument}: the shape is {array.shape}; give one column")
    return array.reshape(-1)


def to_buffer(column: Any, row_count: int) -> tuple[Any, Any]:
    """Its first rows, with their zone if they are times that have been brought to UTC."""
    if isinstance(column, ArrowColumn):
        return column, None
    if isinstance(column.dtype, np.dtype):
        return np.asarray(column)[:row_count], None
    values, zone = column.array[:row_count], getattr(column.dtype, "tz", None)
    if zone or hasattr(values, "to_timestamp"):
        return np.asarray(values.tz_convert(None) if zone else values.to_timestamp()), zone
    if hasattr(values, "__arrow_array__") and sys.modules.get("pyarrow"):
        return to_column("", values.__arrow_array__()), None
    # Going through pandas' own arrays one by one is slow, so the two kinds that hold symbols are taken whole.
    if column.dtype.name == "category":
        codes, distinct = values.factorize()
        return (codes, np.fromiter(distinct, object)), None
    return np.asarray(values) if column.dtype.name in ("str", "string") else np.fromiter(values, object), None
