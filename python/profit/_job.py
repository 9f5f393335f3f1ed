"""Keyword arguments, as the API's rules and includes."""

from datetime import time, timedelta
from decimal import Decimal
from functools import lru_cache
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple, TypedDict

from . import _native

DEFAULT_SCALE = 9
# Of a rate or a quantity, and of a fee beyond the scale.
DECIMALS = 8
CHOICES = {"direction": ["long", "short", "both"], "objective": ["profit", "log_return"]}

Number = int | float | Decimal | str


class Rules(TypedDict, total=False):
    """What the trader may do and what it costs. `None` is the same as leaving a rule out."""

    max_trades: int | None
    fee: Number | None
    fee_rate: Number | None
    reentry_delay: int | None
    direction: Literal["long", "short", "both"] | None
    objective: Literal["profit", "log_return"] | None
    scale: int | None
    max_position: Number | None
    session: str | None
    time_zone: str | None
    day_starts: str | time | None
    min_hold: int | None
    min_hold_time: str | timedelta | None
    max_order: Number | None
    limit_to_sizes: bool | None


class Job(NamedTuple):
    # The fields of the API's Rules and Include that were given.
    terms: dict[str, Any]
    include: dict[str, Any]
    scale: int
    time_zone: str
    setup: _native.Setup

    def __reduce__(self) -> tuple[Any, ...]:
        """Lets a solution come back from another process."""
        return _checked, self[:-1]


def _checked(terms: dict[str, Any], include: dict[str, Any], scale: int, time_zone: str) -> Job:
    try:
        return Job(terms, include, scale, time_zone, _native.Setup({"scale": scale, **terms}, include))
    except _native.Refusal as refusal:
        raise ValueError(f"{refusal.args[0]}: {refusal.args[2]}") from None


def decimal_text(value: object, decimals: int) -> str:
    """A float is rounded, since its last digits are seldom meant. Anything else is exact."""
    if isinstance(value, Integral) or not isinstance(value, Real):
        return str(value)
    # By way of its text, so that a single does not gain digits.
    return repr(round(float(str(value)), decimals))


def _count(name: str, value: Any) -> int:
    try:
        number = Decimal(str(value))
        if number == int(number) and 0 <= number < 2**32:
            return int(number)
    except (ArithmeticError, ValueError):
        pass
    raise ValueError(f"{name}: {value!r} is not a whole number from 0 to {2**32 - 1}")


def _term(name: str, value: Any, scale: int) -> Any:
    match name:
        case "min_hold" if isinstance(value, timedelta) or str(value)[-1:].isalpha():
            raise ValueError(f"min_hold: it counts ticks; give {value!r} as min_hold_time")
        case "max_trades" | "reentry_delay" | "scale" | "min_hold":
            return _count(name, value)
        case "fee":
            return decimal_text(value, scale + DECIMALS)
        case "fee_rate" | "max_position" | "max_order":
            return decimal_text(value, DECIMALS)
        case "direction" | "objective" if str(value).replace("-", "_") not in CHOICES[name]:
            raise ValueError(f"{name}: {value!r} is not one of {CHOICES[name]}")
        case "direction" | "objective":
            return f"{name}_{value}".replace("-", "_").upper()
        case "min_hold_time" if isinstance(value, timedelta):
            return f"{value // timedelta(microseconds=1)}us"
        case "limit_to_sizes":
            return True
    return str(value)


@lru_cache(maxsize=256, typed=True)
def make_job(trades: bool, frontier: bool, periods: str | None, labels: bool, /, **rules: Any) -> Job:
    """Checks the rules. A loop of small calls with the same ones pays for that once."""
    if unknown := rules.keys() - Rules.__annotations__.keys():
        raise TypeError(
            f"unexpected keyword argument {min(unknown)!r}; the rules are {', '.join(Rules.__annotations__)}"
        )
    zone, day_starts = (rules.pop(name, None) or "" for name in ("time_zone", "day_starts"))
    starts_at = f"{day_starts:%H:%M}" if isinstance(day_starts, time) else str(day_starts)
    calendar = {"time_zone": str(zone), "starts_at": starts_at}
    given = {name: value for name, value in rules.items() if (value if name == "limit_to_sizes" else value is not None)}
    scale = _count("scale", given.get("scale", DEFAULT_SCALE))
    terms = {name: _term(name, value, scale) for name, value in given.items()}
    if "session" in terms:
        terms["session"] = {"every": terms["session"], **calendar}
    wanted = {"trades": trades, "frontier": frontier, "labels": labels}
    include: dict[str, Any] = {name: True for name, is_wanted in wanted.items() if is_wanted}
    if periods is not None:
        include["periods"] = {"every": str(periods), **calendar}
    return _checked(terms, include, scale, calendar["time_zone"])
