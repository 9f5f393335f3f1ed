"""`compare`, which runs in this process only."""

from collections.abc import Mapping
from typing import Any, Unpack, cast

import numpy as np

from . import _native
from ._calls import read
from ._columns import speaks_arrow
from ._frames import to_frame
from ._keywords import Arguments, ask, take_reading
from ._source import Source

COLUMNS = ["achieved_profit", "max_drawdown", "round_trip_count", "excess", "error", "p_value"]


def _columns(positions: Any) -> list[tuple[Any, Any]]:
    """Each variant's name, with its values or the name of its column in the data."""
    if isinstance(positions, np.ndarray) and positions.ndim == 2:
        return list(enumerate(positions.T))
    if isinstance(positions, Mapping) or hasattr(positions, "iterrows"):
        return list(positions.items())
    if speaks_arrow(positions):
        return _native.ArrowColumn.split(positions)
    if isinstance(positions, list) and all(isinstance(name, str) for name in positions):
        return [(name, name) for name in positions]
    raise ValueError(
        "positions: give a frame, a dict or a matrix with a column for each variant, or the columns' names"
    )


def compare(data: Any, *, positions: Any = None, by: object = None, **arguments: Unpack[Arguments]) -> Any:
    """Says whether the best of several variants of a strategy is luck. Give it all that you tried, the bad ones too.

    `fills` is a dict with a table for each variant. Or give `positions`, with a column for each. The other arguments
    are those of `solve`. It returns a frame, highest score first, whose `p_value` allows for having tried them all.
    """
    keywords = take_reading(arguments)
    fills = keywords.pop("fills", None)
    if (fills is None) == (positions is None) or not isinstance(fills, Mapping | None):
        raise ValueError("give either fills, as a dict by variant, or positions with a column for each variant")
    question = ask("solve", by, trades=False, **cast(Any, arguments))
    variants = _columns(positions) if fills is None else list(fills.items())
    if not variants:
        raise ValueError(f"{'positions' if fills is None else 'fills'}: there are no variants")

    def readings() -> Any:
        if fills is not None:
            yield read(question, data, keywords, by, (Source(table, f"fills[{name!r}]") for name, table in variants))[1]
        for name, column in variants if fills is None else ():
            try:
                yield read(question, data, keywords | {"position": column}, by)[1]
            except ValueError as error:
                raise ValueError(f"variant {name!r}: {error}") from None

    places, *figures = zip(*_native.compare(len(variants), readings()), strict=True)
    names = np.fromiter((variants[at][0] for at in places), object, len(places))
    results = {name: np.array(values) for name, values in zip(COLUMNS, figures, strict=True)}
    return to_frame({"variant": names}, results, type(data).__module__.partition(".")[0], None)
