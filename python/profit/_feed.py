"""Appends to a stored series in the background, and keeps each tick until it is acknowledged."""

from collections import deque
from collections.abc import Callable
from threading import Condition, Thread
from typing import Any, NamedTuple, Self, Unpack

from ._columns import Columns
from ._solution import Origin, Solution
from ._stream import Stream
from ._wire import BATCH_TICKS, decode_answer, encode_ticks
from .v1 import model_pb2 as model

# `append` waits while this many ticks are unacknowledged.
MAX_WAITING_TICKS = 2**20


class Batch(NamedTuple):
    offset: int
    tick_count: int
    ticks: model.Ticks

    def columns(self) -> set[str]:
        return {field.name for field, _ in self.ticks.ListFields()} - {"fills"}


class Feed:
    """Made by `Client.feed`. Leaving its `with` block waits until every tick is stored."""

    def __init__(
        self, stream: Stream, totals: model.Solution, store: Callable[[int, model.Ticks], model.Solution]
    ) -> None:
        self._stream, self._totals, self._store = stream, totals, store
        self._waiting: deque[Batch] = deque()
        self._changed = Condition()
        self._is_sending = False
        self._failure: Exception | None = None

    @property
    def offset(self) -> int:
        """The index that the next tick will have. It starts at the number of ticks that are already stored."""
        return self._stream.tick_count

    def append(self, data: Any = None, **columns: Unpack[Columns]) -> None:
        """Queues a price, a row, or a batch as `solve` takes it. Raises if an earlier one could not be stored.

        A batch with a missing price or a time that steps back is refused at once, and the feed can go on.
        """
        rows, part = self._stream.read_every_row(data, columns)
        with self._changed:
            self._wait_until(lambda: not self._waiting or self.offset - self._waiting[0].offset < MAX_WAITING_TICKS)
            for number, ticks in enumerate(part.ticks.batches(BATCH_TICKS, self.offset)):
                if len(ticks.bids):
                    self._waiting.append(
                        Batch(self.offset + number * BATCH_TICKS, len(ticks.bids), encode_ticks(ticks))
                    )
            self._stream.advance(rows, part)
            if not self._is_sending:
                self._is_sending = True
                Thread(target=self._send_all, daemon=True).start()

    def flush(self) -> Solution:
        """Waits until every tick is on disk, and returns the series' totals."""
        with self._changed:
            self._wait_until(lambda: not self._waiting)
            return Solution(decode_answer([self._totals]), Origin(self._stream.origin.job))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None or (self._failure is None and issubclass(kind, Exception)):
            self.flush()

    def _wait_until(self, is_ready: Callable[[], bool]) -> None:
        self._changed.wait_for(lambda: self._failure or is_ready())
        if self._failure:
            raise self._failure

    def _next_group(self) -> list[Batch]:
        """Whatever was queued during the last commit shares the next."""
        group: list[Batch] = []
        for batch in self._waiting:
            first = group[0] if group else batch
            if batch.offset + batch.tick_count - first.offset > BATCH_TICKS or batch.columns() != first.columns():
                break
            group.append(batch)
        return group

    def _send(self, group: list[Batch]) -> None:
        joined = model.Ticks()
        for batch in group:
            joined.MergeFrom(batch.ticks)
        try:
            totals = self._store(group[0].offset, joined)
        except ValueError:
            if len(group) == 1:
                raise
            # The batches before the one that is at fault are still stored.
            self._send(group[: len(group) // 2])
            return self._send(group[len(group) // 2 :])
        with self._changed:
            self._totals = totals
            for _ in group:
                self._waiting.popleft()
            self._changed.notify_all()

    def _send_all(self) -> None:
        try:
            while True:
                with self._changed:
                    self._is_sending = bool(group := self._next_group())
                    if not group:
                        return
                self._send(group)
        except Exception as failure:
            with self._changed:
                failure.add_note(f"Ticks from {self._waiting[0].offset} on were not acknowledged; start a new feed.")
                self._failure = failure
                self._changed.notify_all()
