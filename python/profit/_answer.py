"""What the engine found, in the one form that the native module and the client both give."""

from typing import NotRequired, TypedDict

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]
WholeNumbers = NDArray[np.int64]
# A row for each item: its whole numbers, and its doubles.
Table = tuple[WholeNumbers, Doubles]

# NumPy's own mark for a missing time, which serves for a missing index too.
MISSING = -(2**63)

PERIOD_COLUMNS = (["start_time", "tick_count"], ["profit", "achieved_profit"])
TABLE_COLUMNS = {
    "trades": (
        ["side", "entry_index", "exit_index", "entry_time", "exit_time", "settled_index"],
        ["entry_price", "exit_price", "profit", "quantity"],
    ),
    "fills": (["tick_index", "time", "settled_index"], ["quantity", "price"]),
    "periods": PERIOD_COLUMNS,
    "current_period": PERIOD_COLUMNS,
}
LABEL_COLUMNS = ["position", "long_advantage", "short_advantage", "profit", "achieved_profit"]


class Answer(TypedDict):
    """Whatever is empty or unset is left out."""

    profit: str
    # Of trades, of ticks and of rounded prices.
    counts: tuple[int, int, int]
    volume: NotRequired[str]
    achieved_profit: NotRequired[str]
    broken_rules: NotRequired[list[str]]
    trades: NotRequired[Table]
    fills: NotRequired[Table]
    periods: NotRequired[Table]
    current_period: NotRequired[Table]
    frontier: NotRequired[list[str]]
    # The known indices, and the LABEL_COLUMNS. One that does not apply is empty.
    labels: NotRequired[tuple[NDArray[np.uint64], list[Doubles]]]
