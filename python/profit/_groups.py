"""Finds the rows of each key."""

from typing import Any

import narwhals as nw
import numpy as np

from ._answer import WholeNumbers
from ._numbers import is_missing
from ._source import Source


def _encode(source: Source, by: Any, count: int | None) -> tuple[list[Any], WholeNumbers]:
    """The keys of one column, and the number of each row's key."""
    column = source.named.get(by) if isinstance(by, str | int | tuple) else None
    # The frame's own library does this without making a Python object of each row.
    if isinstance(column, nw.Series) and column.implementation.is_pandas():
        codes, keys = column.to_native().factorize()
        if (codes >= 0).all():
            return keys.tolist(), codes
    elif isinstance(column, nw.Series) and not column.null_count():
        keys = column.unique(maintain_order=True).to_list()
        return keys, column.replace_strict(keys, range(len(keys)), return_dtype=nw.Int64).to_numpy()
    values, numbers = source.column("by", by).values, dict[Any, int]()
    if count is not None and len(values) != count:
        raise ValueError(f"by: it has {len(values)} values for {count} prices; give a column's name, or a key for each")
    items = list(values) if values.dtype.kind == "M" else values.tolist()
    codes = np.array([numbers.setdefault(key, len(numbers)) for key in items], np.int64)
    for key, number in numbers.items():
        if key is None or (not isinstance(key, str) and is_missing(key)):
            raise source.refusal("by", (codes == number).argmax(), "the key is missing")
    return list(numbers), codes


def are_names(source: Source, by: Any) -> bool:
    """Whether `by` lists columns, as against giving a key for each row."""
    return isinstance(by, list) and bool(by) and all(name in source.named for name in by)


def group_rows(source: Source, by: Any, count: int | None = None) -> dict[Any, WholeNumbers]:
    """A list of names gives tuples as keys."""
    several = are_names(source, by)
    columns = [_encode(source, name, count) for name in (by if several else [by])]
    size = int(np.prod([len(keys) for keys, _ in columns]))
    if size == 0:
        return {}
    codes = np.ravel_multi_index([codes for _, codes in columns], [len(keys) for keys, _ in columns])
    # NumPy sorts 16-bit numbers in linear time.
    order = np.argsort(codes.astype(np.uint16) if size <= 2**16 else codes, kind="stable")
    groups = sorted(np.split(order, np.flatnonzero(np.diff(codes[order])) + 1), key=lambda rows: int(rows[0]))
    keys = [tuple(keys[codes[rows[0]]] for keys, codes in columns) for rows in groups]
    return {key if several else key[0]: rows for key, rows in zip(keys, groups, strict=True)}
