"""The keyword arguments. `None` is the same as leaving one out."""

from collections.abc import Mapping, Sequence
from datetime import date, time, timedelta, tzinfo
from decimal import Decimal
from functools import lru_cache
from typing import Any, Literal, TypeAlias, TypedDict, TypeVar

from ._native import Question

Number = int | float | Decimal | str
Purpose = Literal["solve", "label", "review"]
T = TypeVar("T")
ByKey: TypeAlias = T | Mapping[Any, T | None] | None
# These bear on how the whole table is read.
SHARED_RULES = {"objective", "time_zone", "day_starts", "limit_to_sizes"}


class Rules(TypedDict, total=False):
    """What the trader may do and what it costs. With `by`, most may be a dict with a value for each key."""

    max_trades: ByKey[int]
    fee: ByKey[Number]
    fee_rate: ByKey[Number]
    reentry_delay: ByKey[int]
    direction: ByKey[Literal["long", "short", "both"]]
    objective: Literal["profit", "log_return"] | None
    scale: ByKey[int]
    max_position: ByKey[Number]
    multiplier: ByKey[Number]
    session: ByKey[str]
    time_zone: str | tzinfo | None
    day_starts: str | time | None
    min_hold: ByKey[int]
    min_hold_time: ByKey[str | timedelta]
    max_order: ByKey[Number]
    limit_to_sizes: bool | None


class FillReading(TypedDict, total=False):
    """How to read a table of fills. The last three apply to the prices too."""

    fills_columns: Mapping[str, str | int | Sequence[str | int] | None] | None
    fills_where: Mapping[str, Any] | str | None
    fills_sides: Mapping[Any, Literal["buy", "sell", "skip"]] | None
    fills_time_zone: str | tzinfo | None
    fills_sheet: str | None
    fills_costs: Literal["positive", "negative"] | None
    decimal: Literal["point", "comma"] | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    encoding: str | None


class Reading(FillReading, total=False):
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
    file_time_zone: str | tzinfo | None
    from_: str | int | date | None
    to: str | int | date | None
    sort: bool
    sheet: str | None


class Arguments(Rules, Reading, total=False):
    """The rules, and how to read the data."""


class Solving(Arguments, total=False):
    """Those, and what to find besides the totals."""

    trades: bool
    frontier: bool
    periods: str | None


class Window(TypedDict, total=False):
    """From `start_time` to before `end_time`, or else the `period` that holds `at_time`, which by default is now."""

    start_time: date | str | int | None
    end_time: date | str | int | None
    period: str | None
    at_time: date | str | int | None
    time_zone: str | tzinfo | None
    day_starts: str | time | None


def take_reading(arguments: Any) -> dict[str, Any]:
    """Moves the keywords of `Reading` out of `arguments`, which leaves the rules."""
    return {name: arguments.pop(name) for name in Reading.__optional_keys__.intersection(arguments)}


def ask(purpose: Purpose, by: Any = None, /, **arguments: Any) -> Question:
    """Checks the rules, some of which may be given by key."""
    keyed = {name: values for name, values in arguments.items() if isinstance(values, dict)}
    if not keyed:
        return _ask(purpose, **arguments)
    if unfit := keyed.keys() & SHARED_RULES if by is not None else keyed.keys():
        raise ValueError(f"{min(unfit)}: it cannot be given by key{' without by=' * (by is None)}")
    include: dict[str, Any] = {"trades": True}
    include |= {name: arguments.pop(name) for name in ("trades", "frontier", "periods") if name in arguments}
    by_symbol = {
        " ".join(map(str, key)) if isinstance(key, tuple) else str(key): arguments | {n: keyed[n][key] for n in keyed}
        for key in set.intersection(*map(set, keyed.values()))
    }
    if not by_symbol:
        raise ValueError(f"{' and '.join(keyed)}: give a value for each key")
    return Question(arguments | dict.fromkeys(keyed), purpose=purpose, by_symbol=by_symbol, **include)


@lru_cache(maxsize=256, typed=True)
def _ask(
    purpose: Purpose, /, trades: bool = True, frontier: bool = False, periods: Any = None, **rules: Any
) -> Question:
    """A loop of small calls with the same rules pays for checking them once."""
    return Question(rules, trades=bool(trades), frontier=bool(frontier), periods=periods, purpose=purpose)
