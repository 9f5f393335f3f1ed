"""Picks the columns of the caller's data."""

from typing import Any, TypedDict

from ._job import Job, Rules
from ._source import Source


class Columns(TypedDict, total=False):
    """Each is the name of a column of the data, or its values. `fills` is a frame of its own."""

    price: Any
    bid: Any
    ask: Any
    time: Any
    position: Any
    bid_size: Any
    ask_size: Any
    fills: Any


class Arguments(Rules, Columns, total=False):
    """The rules and the columns."""


def take_columns(arguments: Any) -> dict[str, Any]:
    """Moves the columns out of `arguments`, which leaves the rules."""
    return {name: arguments.pop(name) for name in Columns.__annotations__.keys() & arguments.keys()}


def _choose_prices(source: Source, given: dict[str, Any], job: Job) -> dict[str, Any]:
    if "price" in given and given.keys() & {"bid", "ask"}:
        raise ValueError("price: give either it, or bid and ask")
    if source.only is not None:
        if given.keys() & {"price", "bid"}:
            raise ValueError("price and bid: the data is one column already; it is the price, or with ask= the bid")
        return {"bid": source.only, "ask": given["ask"]} if "ask" in given else {"price": source.only}
    if "price" in given:
        return {"price": given["price"]}
    quotes = {side: given[side] if side in given else source.find(side) for side in ("bid", "ask")}
    has_quotes = all(column is not None for column in quotes.values())
    if given.keys() & quotes.keys() and not has_quotes:
        raise ValueError("bid and ask: give both")
    if given.keys() & quotes.keys() or (
        has_quotes and ("limit_to_sizes" in job.terms or not source.usual_names("price"))
    ):
        return quotes
    others = [name for name in source.own_names if name != source.time_name]
    for name in (source.find("price"), source.find("adjusted"), others[0] if len(others) == 1 else None):
        if name is not None:
            return {"price": name}
    renamed = "; itertuples renames what has a blank, so use to_dict('records')" * ("_1" in source.named)
    raise ValueError(f"price: no column has a usual name, such as close; name one of {source.own_names}{renamed}")


def choose(source: Source, given: dict[str, Any], job: Job) -> dict[str, Any]:
    """For each column that is in use but `fills`, its name or its values."""
    if unknown := given.keys() - Columns.__annotations__.keys():
        known = ", ".join(Columns.__annotations__)
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}; the columns are {known}")
    chosen = _choose_prices(source, given, job) | {name: given[name] for name in given.keys() & {"time", "position"}}
    if "time" not in chosen and source.time_name is not None:
        chosen["time"] = source.time_name
    for size in ("bid_size", "ask_size") if "limit_to_sizes" in job.terms or "bid_size" in given else ():
        chosen[size] = given[size] if size in given else source.find(size)
        if chosen[size] is None:
            raise ValueError(f"{size}: no column has a usual name for it; give one")
    return chosen
