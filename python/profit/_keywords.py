"""The keyword arguments. `None` is the same as leaving one out."""

from collections.abc import Mapping
from datetime import date, time, timedelta, tzinfo
from decimal import Decimal
from functools import lru_cache
from typing import Any, Literal, TypedDict

from ._native import Question

Number = int | float | Decimal | str


class Rules(TypedDict, total=False):
    """What the trader may do and what it costs."""

    max_trades: int | None
    fee: Number | None
    fee_rate: Number | None
    reentry_delay: int | None
    direction: Literal["long", "short", "both"] | None
    objective: Literal["profit", "log_return"] | None
    scale: int | None
    max_position: Number | None
    session: str | None
    time_zone: str | tzinfo | None
    day_starts: str | time | None
    min_hold: int | None
    min_hold_time: str | timedelta | None
    max_order: Number | None
    limit_to_sizes: bool | None


class Reading(TypedDict, total=False):
    """How to read the data. The first seven take a column's name or its values, and `fills` is a table of its own."""

    price: Any
    bid: Any
    ask: Any
    time: Any
    position: Any
    bid_size: Any
    ask_size: Any
    fills: Any
    symbol: str | None
    symbol_column: Literal["none"] | None
    all_columns: bool
    where: Mapping[str, Any] | str | None
    suspect_rows: Literal["keep", "skip"] | None
    decimal: Literal["point", "comma"] | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    file_time_zone: str | tzinfo | None
    from_: str | int | date | None
    to: str | int | date | None
    sort: bool
    encoding: str | None
    sheet: str | None


class Arguments(Rules, Reading, total=False):
    """The rules, and how to read the data."""


class Solving(Arguments, total=False):
    """Those, and what to find besides the totals."""

    trades: bool
    frontier: bool
    periods: str | None


def take_reading(arguments: Any) -> dict[str, Any]:
    """Moves the keywords of `Reading` out of `arguments`, which leaves the rules."""
    return {name: arguments.pop(name) for name in Reading.__optional_keys__.intersection(arguments)}


@lru_cache(maxsize=256, typed=True)
def ask(labels: bool, /, trades: bool = True, frontier: bool = False, periods: Any = None, **rules: Any) -> Question:
    """Checks the rules. A loop of small calls with the same ones pays for that once."""
    return Question(rules, trades=bool(trades), frontier=bool(frontier), periods=periods, labels=labels)
