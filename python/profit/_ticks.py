"""Clean ticks, as the native module and the API take them."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._answer import Doubles, WholeNumbers

# Its tick, quantity, price and fee.
Fill = tuple[int, str, str | None, str | None]


class Ticks(NamedTuple):
    """Contiguous columns of equal length. Prices are doubles, or grid units where a double would change them."""

    # The one price, where there are no asks.
    bids: NDArray[Any]
    asks: NDArray[Any] | None = None
    times: WholeNumbers | None = None
    positions: NDArray[np.int32] | None = None
    bid_sizes: Doubles | None = None
    ask_sizes: Doubles | None = None
    fills: Sequence[Fill] = ()

    def columns_at(self, rows: slice | NDArray[Any]) -> "Ticks":
        """Those rows of each column, without fills."""
        columns: list[Any] = [None if column is None else column[rows] for column in self[:-1]]
        return Ticks(*columns)

    def batches(self, length: int, first_index: int = 0) -> Iterator["Ticks"]:
        """At least one. `first_index` is the place of these ticks in their series."""
        if len(self.bids) <= length:
            yield self
            return
        for start in range(0, len(self.bids), length):
            first, end = (bisect_left(self.fills, (first_index + at,)) for at in (start, start + length))
            yield self.columns_at(slice(start, start + length))._replace(fills=self.fills[first:end])
