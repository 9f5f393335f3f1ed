"""Executions on their way to a server's books, and the scores that come back."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np

from ._frames import to_frame
from .v1 import book_service_pb2 as books

EXECUTION_FIELDS = frozenset(books.Execution.DESCRIPTOR.fields_by_name)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
SENT_AT_ONCE = 5000

# The places of some executions in what the caller gave, and the request that has them.
Request = tuple[Sequence[int], Any]


@dataclass
class Recorded:
    """What `record` did. Each refusal is a place in what was given, and a message."""

    stored_count: int = 0
    duplicate_count: int = 0
    refusals: list[tuple[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Refused(ValueError):
    """Some executions were not stored. All the others were, and `recorded` says which."""

    def __init__(self, recorded: Recorded) -> None:
        place, message = recorded.refusals[0]
        super().__init__(f"{place}: {message} ({len(recorded.refusals)} refused in all, and the rest is stored)")
        self.recorded = recorded


def as_executions(given: Any) -> list[Mapping[str, Any]] | None:
    """Dicts with an id and only the fields of an `Execution` are sent as they stand. Anything else is a table."""
    rows = [given] if isinstance(given, Mapping) and np.isscalar(given.get("id")) else given
    if not isinstance(rows, list | tuple):
        return None
    are_executions = all(isinstance(row, Mapping) and "id" in row and row.keys() <= EXECUTION_FIELDS for row in rows)
    return list(rows) if are_executions else None


def _moment(time: Any) -> int:
    if isinstance(time, int | np.integer):
        return int(time)
    moment = datetime.fromisoformat(time) if isinstance(time, str) else time
    if not isinstance(moment, datetime) or moment.tzinfo is None:
        raise ValueError(f"time: {time!r} is neither Unix nanoseconds nor a datetime with a zone")
    return (moment - EPOCH) // timedelta(microseconds=1) * 1000 + int(getattr(moment, "nanosecond", 0))


def _execution(row: Mapping[str, Any], book: Mapping[str, str | None]) -> Any:
    values: dict[str, Any] = {
        name: value for given in (book, row) for name, value in given.items() if value is not None
    }
    # A float's last digits are seldom meant, and a quantity may have only 8 decimals.
    if isinstance(values.get("quantity"), float):
        values["quantity"] = round(values["quantity"], 8)
    values |= {name: str(values[name]) for name in values.keys() & {"id", "quantity", "price", "fee"}}
    if "time" in values:
        values["time"] = _moment(values["time"])
    return books.Execution(**values)


def requests_for(rows: list[Mapping[str, Any]], account: str | None, series: str | None) -> Iterator[Request]:
    executions = [_execution(row, {"account": account, "series": series}) for row in rows]
    for start in range(0, len(rows), SENT_AT_ONCE):
        yield (
            range(start, len(rows)),
            books.RecordExecutionsRequest(executions=executions[start : start + SENT_AT_ONCE]),
        )


@dataclass(frozen=True)
class BookScore:
    """One book over one window. With an `error`, its figures are `None`."""

    account: str
    series: str
    currency: str
    achieved_profit: Decimal | None
    profit: Decimal | None
    carry_cost: Decimal | None
    capture_ratio: float | None
    opening_position: Decimal | None
    position: Decimal | None
    execution_count: int
    # Unix nanoseconds.
    last_tick_time: int | None
    error: str | None


@dataclass(frozen=True)
class BookTotal:
    """The sum over the books of one currency. An empty `account` stands for all of them."""

    account: str
    currency: str
    achieved_profit: Decimal
    profit: Decimal
    carry_cost: Decimal
    capture_ratio: float | None
    # The books that have an error, and so are left out.
    missing_count: int


def _values(message: Any, kind: type) -> dict[str, Any]:
    """The message's value for each field of `kind`."""

    def value(name: str) -> Any:
        sent = getattr(message, name)
        if message.DESCRIPTOR.fields_by_name[name].has_presence and not message.HasField(name):
            return None
        is_amount = name.endswith(("profit", "cost", "position"))
        return sent.message if name == "error" else (Decimal(sent) if sent else None) if is_amount else sent

    return {each.name: value(each.name) for each in fields(kind)}


class Scores:
    """All matching books as of one round."""

    def __init__(self, pieces: list[Any], earlier: "Scores | None" = None, *, is_whole: bool = True) -> None:
        """Unless it `is_whole`, the round in `pieces` has only what has changed since the `earlier` one."""
        before = earlier.books if earlier else {}
        sent = {(book.account, book.series): book for piece in pieces for book in piece.books}
        kept = {} if is_whole else {key: score for key, score in before.items() if key not in sent}
        new = {key: BookScore(**_values(book, BookScore)) for key, book in sent.items() if not book.is_deleted}
        # By account and series.
        self.books: dict[tuple[str, str], BookScore] = dict(sorted((kept | new).items()))
        # The keys of those that are new, changed or deleted since the previous round.
        self.changed = sorted(new.keys() | (before.keys() - self.books.keys()))
        # By account and currency.
        self.totals = {(t.account, t.currency): BookTotal(**_values(t, BookTotal)) for p in pieces for t in p.totals}
        # The window's, in Unix nanoseconds.
        self.start_time: int = pieces[-1].start_time

    @property
    def total(self) -> BookTotal:
        """The sum over all books, if they have one currency."""
        sums = [total for (account, _), total in self.totals.items() if not account]
        if len(sums) > 1:
            raise ValueError(f"the books are in {len(sums)} currencies; see totals")
        return sums[0] if sums else BookTotal("", "", Decimal(0), Decimal(0), Decimal(0), None, 0)

    @cached_property
    def summary(self) -> Any:
        """A frame with a row for each book, which has the nearest doubles."""
        types = dict.fromkeys(["account", "series", "currency", "error"], object) | {"execution_count": np.int64}
        names = [each.name for each in fields(BookScore) if each.name != "last_tick_time"]
        lists = {name: [getattr(score, name) for score in self.books.values()] for name in names}
        return to_frame({}, {name: np.array(lists[name], types.get(name, np.float64)) for name in names}, "", None)

    def __repr__(self) -> str:
        return repr(self.summary)
