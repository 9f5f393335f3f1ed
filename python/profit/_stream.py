"""One series that arrives batch by batch."""

from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np

from ._columns import is_pandas
from ._keywords import Reading, Solving, ask, take_reading
from ._native import Stream
from ._solution import Solution
from ._source import Source, index_name


def _as_table(data: Any) -> Any:
    """A row from `itertuples` or `iterrows` becomes a table, so that its fields are not taken for prices."""
    if isinstance(data, tuple):
        if not hasattr(data, "_asdict"):
            raise ValueError("data: a tuple could be one row or several prices; give a dict or a list")
        label = (row := data._asdict()).pop("Index", None)
    elif is_pandas(data, "Series") and len(data) and isinstance(key := data.index[0], str) and not key[:1].isdigit():
        row, label = data.to_dict(), data.name
    else:
        return [data] if isinstance(data, str) else data
    for part in label if isinstance(label, tuple) else [label]:
        is_symbol = isinstance(label, tuple) and isinstance(part, str) and not part[:1].isdigit()
        row = {name: part} | row if (name := "symbol" if is_symbol else index_name(part)) else row
    return [row]


def add(stream: Stream, data: Any, keywords: Mapping[str, Any]) -> str:
    """Gives a stream its next batch, and returns the library that it came from."""
    source = Source(np.nan if data is None and not keywords.keys() & {"price", "bid"} else _as_table(data), "data")
    stream.add(source, *source.options(keywords))
    return source.library


class Solver:
    """Solves a series batch by batch. How it is cut into batches never changes the answer.

    A batch that is refused for its values changes nothing, so the solver can go on. The keywords of `Reading` that are
    given here hold for every batch.
    """

    def __init__(self, **arguments: Unpack[Solving]) -> None:
        self._keywords, self._library = take_reading(arguments), ""
        self._stream = Stream(ask("solve", **arguments))

    def feed(self, data: Any = None, **keywords: Unpack[Reading]) -> Solution:
        """Takes a price, a row, or a batch as `solve` does. Returns the totals, with the trades that it settled."""
        self._library = add(self._stream, data, self._keywords | keywords)
        return Solution(self._stream.solve(False), _library=self._library)

    def finish(self) -> Solution:
        """Ends the input. Returns the totals, with the trades and the period that were still open."""
        self._stream.release(True)
        return Solution(self._stream.solve(True), _library=self._library)

    def __repr__(self) -> str:
        return f"Solver(tick_count={self._stream.tick_count})"
