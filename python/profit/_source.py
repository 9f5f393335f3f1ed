"""The caller's data, whatever its library, as a path or as columns with names. The native module gives them roles."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._columns import is_pandas, speaks_arrow, to_buffer, to_column
from ._native import ArrowColumn

ROLES = ["price", "bid", "ask", "time", "position", "bid_size", "ask_size"]


def index_name(label: Any) -> str | None:
    """For an index that has no name, given one of its labels. One that only numbers the rows is no data."""
    is_row_number = label is None or (isinstance(label, int | np.integer) and abs(int(label)) < 10**8)
    return None if is_row_number else "time" if hasattr(label, "year") else "index"


class Source:
    """`name` is what the caller passed it as."""

    def __init__(self, data: Any, name: str) -> None:
        self.path = os.fspath(data) if isinstance(data, str | os.PathLike) else None
        self.name, self.library = self.path or name, type(data).__module__.partition(".")[0]
        self.index: Any = data.index if is_pandas(data, "DataFrame", "Series") else None
        self.names: list[Any] = []
        self.headings: list[list[str]] = []
        self.columns: list[Any] = []
        self.row_count = 0
        for level, own in enumerate(data.index.names if self.index is not None and len(data) else []):
            usual = f"level_{level}" if data.index.nlevels > 1 else index_name(data.index[0])
            if own is not None or usual:
                self._add(usual if own is None else own, data.index.get_level_values(level))
        data = data.collect() if hasattr(data, "collect_schema") and hasattr(data, "collect") else data
        if isinstance(data, list) and data and isinstance(data[0], Mapping):
            data = {key: [row.get(key) for row in data] for key in {key: 0 for row in data for key in row}}
        elif isinstance(data, np.ndarray) and data.dtype.names:
            data = {key: data[key] for key in data.dtype.names}
        elif speaks_arrow(data):
            data = columns[0][1] if (columns := ArrowColumn.split(data)) and columns[0][0] is None else dict(columns)
        is_table = isinstance(data, Mapping) or is_pandas(data, "DataFrame")
        for key, values in data.items() if is_table else ():
            self._add(key, np.broadcast_to(values, self.row_count) if self.columns and np.isscalar(values) else values)
        # The one column of a list, an array or a series.
        self.only: Any = None if is_table or self.path else data

    def _add(self, name: Any, values: Any) -> str:
        """Returns the column's number, from 1."""
        column = to_column(str(name), values)
        if self.columns and len(column) != self.row_count:
            raise ValueError(f"{name}: it has {len(column)} values for {self.row_count} rows")
        self.row_count = len(column)
        self.names.append(name)
        self.headings.append([str(part) for part in name] if isinstance(name, tuple) else [str(name)])
        self.columns.append(column)
        return str(len(self.columns))

    def buffer(self, at: int, row_count: int) -> tuple[Any, Any]:
        return to_buffer(self.columns[at], row_count)

    def row_name(self, row: int) -> str:
        label = row if self.index is None else self.index[row : row + 1].tolist()[0]
        return f"line {row}" if self.path else f"row {label}"

    def has(self, name: Any) -> bool:
        return isinstance(name, str | int | tuple) and name in self.names

    def lists_columns(self, by: Any) -> bool:
        """As against giving a key for each row."""
        return isinstance(by, list) and bool(by) and all(self.path or self.has(name) for name in by)

    def _refer(self, argument: str, given: Any) -> str:
        """A column that was given by its name or by its values, as a number or a name for the native module."""
        if self.has(given):
            return str(len(self.names) - self.names[::-1].index(given))
        may_be_name = self.only is None and self.names and (isinstance(given, str) or self.row_count > 1)
        if self.path or (isinstance(given, str | int) and (may_be_name or given == "none")):
            return str(given)
        is_labelled = is_pandas(given, "Series") and self.index is not None and not given.index.equals(self.index)
        return self._add(argument, self._aligned(argument, given) if is_labelled else given)

    def _aligned(self, argument: str, series: Any) -> Any:
        """Matches a series by its labels, or by place if it is only numbered. If both could be meant, it refuses."""
        own = series.index
        by_label = own.nlevels == self.index.nlevels and own.is_unique and bool(self.index.isin(own).all())
        by_place = is_pandas(own, "RangeIndex") and (own.start, own.stop, own.step) == (0, len(self.index), 1)
        if by_label != by_place:
            return series.reindex(self.index) if by_label else series
        remedy = "use .reindex() to match by label, or .to_numpy() by place"
        raise ValueError(f"{argument}: its index is not the data's; {remedy}")

    def options(self, keywords: Mapping[str, Any], by: Any = None) -> tuple["Source | None", dict[str, Any]]:
        """The fills, and the other keywords with each column as the native module takes it."""
        options = {name: value for name, value in keywords.items() if value is not None}
        if self.only is not None and options.keys() & {"price", "bid"}:
            raise ValueError("price and bid: the data is one column already; it is the price, or with ask= the bid")
        first = "bid" if "ask" in options else "price"
        own = {} if self.only is None else {first: self._add(first, self.only)}
        # Without data, every keyword gives values, even if it is text.
        self.only = self.only if self.columns else ()
        options |= {role: self._refer(role, options[role]) for role in ROLES if role in options} | own
        if by is not None:
            options["by"] = [self._refer("by", name) for name in (by if self.lists_columns(by) else [by])]
        return Source(options.pop("fills"), "fills") if "fills" in options else None, options
