"""The caller's data, whatever its library, as named columns whose rows have labels."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import cached_property
from numbers import Integral, Number
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from . import _native
from ._time_forms import compact_times, is_time, unix_unit


def first_value(column: Any) -> Any:
    """The first that is not missing. A row has single values in place of columns."""
    if isinstance(column, nw.Series):
        return next(iter((column.drop_nulls() if column.null_count() else column).head(1).to_list()), None)
    if isinstance(column, str) or not isinstance(column, Iterable):
        return column
    return next((value for value in column if value is not None), None)


class Column(NamedTuple):
    """Times with a zone are in UTC, and have that zone beside them."""

    values: NDArray[Any]
    zone: Any = None


def is_a(data: object, library: str, *names: str) -> bool:
    """Goes by the names of its classes, since the library may be absent, or half imported by another thread."""
    return any(kind.__name__ in names and kind.__module__.split(".")[0] == library for kind in type(data).__mro__)


def _is_pandas(data: object) -> bool:
    return is_a(data, "pandas", "DataFrame", "Series", "Index")


def _wrap(data: Any) -> Any:
    """A narwhals frame or series, or the data as it was."""
    if isinstance(data, np.ndarray | np.generic | Sequence | Mapping | Number | date):
        return data
    if is_a(data, "pandas", "Index"):
        data = data.to_series()
    elif is_a(data, "pyarrow", "Array"):
        data = sys.modules["pyarrow"].chunked_array([data])
    elif is_a(data, "pyarrow", "RecordBatch"):
        data = sys.modules["pyarrow"].table(data)
    wrapped = nw.from_native(data, allow_series=True, pass_through=True)
    return wrapped.collect() if isinstance(wrapped, nw.LazyFrame) else wrapped


def _pandas_zone(series: Any) -> Any:
    """narwhals knows zones only by name, and not all of pandas' have one."""
    return getattr(series.dtype, "tz", None)


def to_column(data: Any) -> Column:
    series = _wrap(data)
    if not isinstance(series, nw.Series):
        is_masked = isinstance(data, np.ma.MaskedArray)
        return Column(np.asarray(data.astype(float).filled(np.nan) if is_masked else data))
    dtype = series.dtype
    if zone := _is_pandas(series.to_native()) and _pandas_zone(series.to_native()):
        return Column(series.to_native().dt.tz_convert(None).to_numpy(), zone)
    if isinstance(dtype, nw.Datetime) and dtype.time_zone:
        return Column(series.dt.convert_time_zone("UTC").dt.replace_time_zone(None).to_numpy(), dtype.time_zone)
    if dtype.is_decimal():
        return Column(np.array(series.to_list(), dtype=object))
    return Column(series.to_numpy())


class Source:
    """`argument` is what the caller passed it as."""

    def __init__(self, data: Any, argument: str = "data") -> None:
        self.argument = argument
        self.index: Any = getattr(data, "index", None) if _is_pandas(data) else None
        # The one column of a list, an array or a series.
        self.only: Any = None
        self.named: dict[Any, Any] = {}
        self.library: str | None = None
        wrapped = _wrap(data)
        if isinstance(wrapped, nw.DataFrame | nw.Series):
            self.library = wrapped.implementation.to_native_namespace().__name__
        if isinstance(wrapped, nw.DataFrame):
            self.named = {name: wrapped.get_column(name) for name in wrapped.columns}
        elif isinstance(data, Mapping):
            self.named = dict(data)
        elif isinstance(data, list) and data and isinstance(data[0], Mapping):
            self.named = {name: [row.get(name) for row in data] for name in {name: 0 for row in data for name in row}}
        elif isinstance(data, np.ndarray) and data.dtype.names:
            self.named = {name: data[name] for name in data.dtype.names}
        elif data is not None:
            self.only = wrapped
        self.own_names = list(self.named)
        # The levels of the index that have no name, and whose text tells apart rows that are otherwise alike.
        self._text_levels = []
        for level, name in enumerate([] if self.index is None else self.index.names):
            values = data.index.get_level_values(level)
            if name is None and data.index.nlevels > 1:
                name = f"level_{level}"
                is_text = values.inferred_type in ("string", "categorical")
                self._text_levels += [name] * (is_text and not data.index.droplevel(level).is_unique)
            # Nothing else says that an index without a name holds times.
            if name is not None or _holds_times(values):
                self.named = {"index" if name is None else name: values} | self.named

    def row_name(self, row: int) -> str:
        return f"row {row}" if self.index is None else f"row {self.index[row : row + 1].tolist()[0]}"

    def refusal(self, argument: str, row: int | np.integer[Any], problem: str) -> ValueError:
        return ValueError(f"{argument}, {self.row_name(int(row))}: {problem}")

    def usual_names(self, role: str) -> list[Any]:
        names = list(self.named)
        headings = [str(name[0] if isinstance(name, tuple) else name) for name in names]
        return [names[at] for at in _native.find_columns(role, headings)] if names else []

    def find(self, role: str) -> Any:
        """The name of the column that has the usual name for `role`, or `None`."""
        found = self.usual_names(role)
        if len(found) > 1:
            remedy = "keep one" if self.argument == "fills" else "name one"
            remedy += ", or stack the frame and use by=" * isinstance(found[0], tuple)
            raise ValueError(f"{self.argument}: any of the columns {found} could be the {role}; {remedy}")
        return found[0] if found else None

    @cached_property
    def time_name(self) -> Any:
        """An index of times comes first, then the usual names, and then the only column of times."""
        typed = [name for name, column in self.named.items() if _holds_times(column)]
        usual = [name for name in self.usual_names("time") if name in typed or _may_hold_times(self.named[name])]
        in_index = [name for name in typed if name not in self.own_names]
        usual_and_typed = [name for name in usual if name in typed]
        found = in_index or usual_and_typed or (typed if len(typed) == 1 else usual)
        return found[0] if found else None

    def symbol(self, names_in_use: list[Any]) -> dict[Any, Any]:
        """The one value of each column of symbols. Several taken for one would earn the gaps between them."""
        found = {}
        for name in self.usual_names("symbol") + self._text_levels:
            column, value = self.named[name], first_value(self.named[name])
            # As numbers, these two are more often a time or an amount.
            may_be_number = str(name).lower() not in ("t", "stock")
            is_symbol = isinstance(value, str) or (may_be_number and isinstance(value, Integral))
            if name in names_in_use or not is_symbol or is_time(value):
                continue
            is_series = isinstance(column, nw.Series)
            if (column.n_unique() if is_series else len(set(to_column(column).values.reshape(-1).tolist()))) > 1:
                raise ValueError(f"{self.argument}: column {name!r} has several symbols; pick one, or use by=")
            found[name] = value
        return found

    def column(self, argument: str, given: Any) -> Column:
        """`given` is a column's name, or its values."""
        if isinstance(given, str | int | tuple) and given in self.named:
            given = self.named[given]
        elif isinstance(given, str) and self.named:
            raise ValueError(f"{argument}: there is no column {given!r}; there are {list(self.named)}")
        elif self.index is not None and is_a(given, "pandas", "Series"):
            given = self._aligned(argument, given)
        try:
            values, zone = to_column(given)
        except ValueError as error:
            raise ValueError(f"{argument}: give one column; {error}") from None
        if values.ndim > 1 and values.size != len(values):
            raise ValueError(f"{argument}: the shape is {values.shape}; give one column")
        return Column(values.reshape(-1), zone)

    def _aligned(self, argument: str, series: Any) -> Any:
        """Matches a series by its labels, or by place if it is only numbered. If both could be meant, it refuses."""
        own = series.index
        if own.equals(self.index):
            return series
        by_label = own.nlevels == self.index.nlevels and own.is_unique and bool(self.index.isin(own).all())
        by_place = is_a(own, "pandas", "RangeIndex") and (own.start, own.stop, own.step) == (0, len(self.index), 1)
        if by_label != by_place:
            return series.reindex(self.index) if by_label else series
        raise ValueError(
            f"{argument}: its index is not the data's; use .reindex() to match by label, or .to_numpy() by place"
        )


def _holds_times(column: Any) -> bool:
    """By its type, or where that says nothing, by its first value: a date, or ISO 8601 text."""
    if isinstance(column, nw.Series):
        is_untyped = column.dtype in (nw.Object, nw.Unknown)
        return isinstance(first_value(column), date) if is_untyped else isinstance(column.dtype, nw.Datetime | nw.Date)
    if is_a(column, "pandas", "Index"):
        return is_time(first_value(column)) or column.dtype.kind == "M"
    return isinstance(column, date) or getattr(getattr(column, "dtype", None), "kind", "") == "M"


def _may_hold_times(column: Any) -> bool:
    """Small numbers under a name such as "day" or "t" are only counts."""
    values = to_column(column).values.reshape(-1)
    return values.dtype.kind not in "iuf" or unix_unit(values) is not None or compact_times(values[:1]) is not None
