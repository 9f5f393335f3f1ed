"""Appends to a stored series in the background, and keeps each tick until it is acknowledged."""

from collections import deque
from collections.abc import Callable
from itertools import takewhile
from threading import Condition, Thread
from typing import Any, NamedTuple, Self, Unpack

from ._keywords import Reading
from ._native import Stream
from ._solution import Solution
from ._stream import add

# `append` waits while this many ticks are unacknowledged.
MAX_WAITING_TICKS = 2**20
# This many ticks with every column stay under gRPC's usual 4 MiB.
BATCH_TICKS = 2**15

Store = Callable[[int, bytes], Solution]


class Batch(NamedTuple):
    offset: int
    tick_count: int
    # Which fields it has, and its encoded ticks. Batches of one form are joined by joining their bytes.
    form: str
    ticks: bytes


class Feed:
    """Made by `Client.feed`. Leaving its `with` block waits until every tick is stored."""

    def __init__(self, stream: Stream, keywords: dict[str, Any], totals: Solution, store: Store) -> None:
        self._stream, self._keywords, self._totals, self._store = stream, keywords, totals, store
        self._waiting: deque[Batch] = deque()
        self._changed = Condition()
        self._is_sending = False
        self._failure: Exception | None = None

    @property
    def offset(self) -> int:
        """The index that the next tick will have. It starts at the number of ticks that are already stored."""
        return self._stream.tick_count

    def append(self, data: Any = None, **keywords: Unpack[Reading]) -> None:
        """Queues a price, a row, or a batch as `solve` takes it. Raises if an earlier one could not be stored.

        A batch with a missing price or a time that steps back is refused at once, and the feed can go on.
        """
        with self._changed:
            self._wait_until(lambda: not self._waiting or self.offset - self._waiting[0].offset < MAX_WAITING_TICKS)
        add(self._stream, data, self._keywords | keywords)
        self._queue()

    def flush(self) -> Solution:
        """Waits until every tick is on disk, and returns the series' totals."""
        self._stream.release(False)
        self._queue()
        with self._changed:
            self._wait_until(lambda: not self._waiting)
            return self._totals

    def _queue(self) -> None:
        with self._changed:
            self._waiting.extend(Batch(*batch) for batch in self._stream.encode())
            if not self._is_sending:
                self._is_sending = True
                Thread(target=self._send_all, daemon=True).start()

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
        first = self._waiting[0]
        fitting = takewhile(lambda batch: batch.offset + batch.tick_count - first.offset <= BATCH_TICKS, self._waiting)
        return list(takewhile(lambda batch: batch.form == first.form, fitting))

    def _send(self, group: list[Batch]) -> None:
        try:
            totals = self._store(group[0].offset, b"".join(batch.ticks for batch in group))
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
                    if not self._waiting:
                        self._is_sending = False
                        return
                    group = self._next_group()
                self._send(group)
        except Exception as failure:
            with self._changed:
                failure.add_note(f"Ticks from {self._waiting[0].offset} on were not acknowledged; start a new feed.")
                self._failure = failure
                self._changed.notify_all()
