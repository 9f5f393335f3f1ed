"""The caller's own fills, each placed at its tick."""

from collections.abc import Set
from datetime import tzinfo
from decimal import Decimal
from itertools import pairwise
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._answer import MISSING, Doubles, WholeNumbers
from ._groups import group_rows
from ._job import DECIMALS, Job, decimal_text
from ._numbers import is_missing, to_doubles
from ._source import Source, first_value
from ._ticks import Fill
from ._times import to_nanoseconds


def _side(value: object) -> bool | None:
    """Whether a word names a purchase. `None` if it is no word for a side."""
    return _native.is_purchase(value) if isinstance(value, str) and value.strip()[:1].isalpha() else None


def changes_as_fills(positions: Doubles) -> list[Fill]:
    ticks = np.flatnonzero(np.diff(positions, prepend=0))
    sizes = [Decimal(0), *(Decimal(decimal_text(size, DECIMALS)) for size in positions[ticks])]
    changes = zip(ticks.tolist(), pairwise(sizes), strict=True)
    return [(tick, str(after - before), None, None) for tick, (before, after) in changes]


class Fills:
    """Times without a zone are in `time_zone`."""

    def __init__(self, data: Any, job: Job, time_zone: str | tzinfo) -> None:
        if isinstance(data, str | PathLike):
            raise ValueError("fills: give a frame, such as pandas.read_csv makes of a file")
        self.source = source = Source(data, "fills")
        self.are_timed = source.find("tick_index") is None
        # When each was made: a time, or a place among the rows of prices.
        self.moments = np.zeros(0, np.int64)
        self.amounts: list[tuple[str, str | None, str | None]] = []
        # The row of a fill that was placed on the last tick, though it is later than any gap between ticks explains.
        self.first_after_the_end: int | None = None
        self.has_sides = False
        if isinstance(data, list) and not data:
            return
        name = source.time_name if self.are_timed else source.find("tick_index")
        if name is None or source.find("quantity") is None:
            raise ValueError(f"fills: they need columns for the time and the quantity; there are {list(source.named)}")
        column = source.column("fills", name)
        if self.are_timed:
            self.moments = to_nanoseconds(column, time_zone, source, "fills")[0]
        else:
            self.moments = np.nan_to_num(to_doubles(column.values, source, "fills"), nan=MISSING).astype(np.int64)
        if (self.moments == MISSING).any():
            raise source.refusal("fills", self.moments.argmin(), f"{name!r} is missing")
        prices, fees = self._numbers("fill_price", job.scale + DECIMALS), self._numbers("fee", job.scale + DECIMALS)
        self.amounts = list(zip(self._quantities(), prices, fees, strict=True))

    def _numbers(self, role: str, decimals: int) -> list[str | None]:
        if (name := self.source.find(role)) is None:
            return [None] * len(self.moments)
        values = self.source.column("fills", name).values
        if (is_infinite := np.isinf(to_doubles(values, self.source, "fills"))).any():
            raise self.source.refusal("fills", is_infinite.argmax(), f"{name!r} is infinite")
        return [None if is_missing(value) else decimal_text(value, decimals).strip() for value in values]

    def _sides(self, are_signed: bool) -> NDArray[Any] | None:
        """The column with the usual name, or for unsigned quantities one whose text is all sides, as "Type" may be."""
        source = self.source
        if (name := source.find("side")) is not None:
            return source.column("fills", name).values
        names = [
            name for name, column in source.named.items() if not are_signed and _side(first_value(column)) is not None
        ]
        columns = [source.column("fills", name).values for name in names if name not in source.usual_names("symbol")]
        sided = [values for values in columns if all(_side(value) is not None for value in values)]
        # One that has both purchases and sales is likelier than one that only names a book, such as "Long".
        return max(sided, key=lambda values: len({_side(value) for value in values}), default=None)

    def _quantities(self) -> list[str]:
        sizes = self._numbers("quantity", DECIMALS)
        sides = self._sides(any(size and size.startswith("-") for size in sizes))
        self.has_sides = sides is not None
        quantities = []
        for row, quantity in enumerate(sizes):
            if quantity is None:
                raise self.source.refusal("fills", row, "the quantity is missing")
            if sides is not None:
                is_purchase = _native.is_purchase(str(sides[row]))
                if is_purchase is None or (is_purchase and Decimal(quantity) < 0):
                    raise self.source.refusal("fills", row, f"{str(sides[row])!r} is not the side of {quantity}")
                quantity = quantity if is_purchase else "-" + quantity.lstrip("+-")
            quantities.append(quantity)
        return quantities

    def group_rows(self, by: Any, keys: Set[Any]) -> dict[Any, WholeNumbers]:
        if not self.amounts:
            return {}
        name = by if isinstance(by, list) or (isinstance(by, str) and by in self.source.named) else None
        if name is None and (name := self.source.find("symbol")) is None:
            raise ValueError("fills: with by=, they need a column of the same keys")
        groups = group_rows(self.source, name)
        for key in groups.keys() - keys:
            raise self.source.refusal("fills", groups[key][0], f"there are no prices for {key!r}")
        return groups

    def place(
        self,
        picked: WholeNumbers | None,
        times: WholeNumbers | None,
        rows: WholeNumbers,
        first_index: int,
        end_row: int,
    ) -> list[Fill]:
        """A fill belongs to the last tick at or before it. `times` and `rows` are those of the ticks."""
        picked = np.arange(len(self.moments)) if picked is None else picked
        if len(picked) == 0:
            return []
        picked = picked[np.argsort(self.moments[picked], kind="stable")]
        moments = self.moments[picked]
        if not self.are_timed:
            order = np.argsort(rows)
            before = np.searchsorted(rows[order], moments, "right") - 1
            indices = np.where(moments < end_row, np.append(order, -1)[before], -1)
        elif times is None:
            raise ValueError("fills: they have times, but the prices have none; give time=, or a tick_index column")
        else:
            indices = np.searchsorted(times, moments, "right") - 1
            if len(times) > 1 and (is_late := moments - times[-1] > np.diff(times).max()).any():
                self.first_after_the_end = int(picked[is_late.argmax()])
        if first_index > 0 and len(rows) > 0:
            # In a stream, a fill that comes late goes on the next tick, though it cannot take that tick's price.
            has_price = np.array([self.amounts[row][1] is not None for row in picked])
            indices = np.where((indices < 0) & has_price & self.are_timed, 0, indices)
        if (indices < 0).any():
            early = "it came late, so it needs a price and a tick" if first_index else "it is before the first price"
            problem = early if self.are_timed else "no price has this tick_index"
            raise self.source.refusal("fills", picked[indices.argmin()], problem)
        in_order = np.argsort(indices, kind="stable")
        return [(first_index + int(indices[at]), *self.amounts[int(picked[at])]) for at in in_order]
