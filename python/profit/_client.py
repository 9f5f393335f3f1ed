"""The same calls on a server, and those that only a server has."""

from collections.abc import Iterable, Iterator
from datetime import date
from itertools import takewhile
from threading import Event
from typing import Any, Self, Unpack

import grpc

from ._answer import Answer
from ._calls import Calls
from ._channel import File, open_channel
from ._columns import Arguments, Columns, take_columns
from ._failures import Patience, Revised, retrying, translated
from ._feed import Feed
from ._job import DEFAULT_SCALE, Job, Rules, make_job
from ._local import Local
from ._solution import Origin, Solution
from ._source import Source
from ._stream import Stream
from ._ticks import Ticks
from ._times import Clock, to_nanoseconds
from ._wire import BATCH_TICKS, decode_answer, decode_labels, decode_rules, encode_ticks
from .v1 import model_pb2 as model
from .v1 import profit_service_pb2 as solving
from .v1 import series_service_pb2 as series
from .v1.profit_service_pb2_grpc import ProfitServiceStub
from .v1.series_service_pb2_grpc import SeriesServiceStub

__all__ = ["Client", "Feed", "Revised"]

CALL_SECONDS = 60


def _rules(job: Job) -> model.Rules:
    return model.Rules(**{"scale": job.scale, **job.terms})


def _over(base: dict[str, Any], rules: Rules) -> dict[str, Any]:
    return base | {name: value for name, value in rules.items() if value is not None}


def _nanoseconds(argument: str, time: date | str | int | None, job: Job) -> int | None:
    if time is None:
        return None
    source = Source([time], argument)
    return int(to_nanoseconds(source.column(argument, [time]), job.time_zone, source, argument)[0][0])


class Client(Calls):
    """A connection to `profit serve`. An `https://` address, `ca` or `cert` turns on TLS.

    `ca`, `cert` and `key` are PEM files. A token leaves this machine without TLS only with `allow_plaintext`. `feed`
    and `follow` try again until the server has been away or busy for `retry_for` seconds.
    """

    def __init__(
        self,
        address: str = "127.0.0.1:50051",
        *,
        token: str | None = None,
        ca: File | None = None,
        cert: File | None = None,
        key: File | None = None,
        allow_plaintext: bool = False,
        retry_for: float = 300,
    ) -> None:
        self._channel = open_channel(address, ca, cert, key, must_be_private=bool(token) and not allow_plaintext)
        self._metadata = [("authorization", f"Bearer {token.strip()}")] if token else []
        self._profit, self._series = ProfitServiceStub(self._channel), SeriesServiceStub(self._channel)
        self._address, self._retry_for = address, retry_for

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Client({self._address!r})"

    def _responses(self, method: Any, requests: Any) -> Iterator[Any]:
        """Cancels the call if its reader stops early."""
        call = method(requests, metadata=self._metadata)
        try:
            yield from call
        finally:
            call.cancel()

    def _answer(self, job: Job, ticks: Ticks, abandoned: Event | None) -> Answer:
        rules = _rules(job)
        wanted = takewhile(lambda _: not (abandoned and abandoned.is_set()), ticks.batches(BATCH_TICKS))
        requests: Iterator[Any]
        try:
            if "labels" in job.include:
                requests = (solving.LabelTicksRequest(rules=rules, ticks=encode_ticks(batch)) for batch in wanted)
                return decode_labels([reply.labels for reply in self._responses(self._profit.LabelTicks, requests)])
            include = model.Include(**job.include)
            requests = (
                solving.WatchMaxProfitRequest(rules=rules, include=include, ticks=encode_ticks(batch))
                for batch in wanted
            )
            return decode_answer([reply.solution for reply in self._responses(self._profit.WatchMaxProfit, requests)])
        except grpc.RpcError as error:
            failure = translated(error)
        if isinstance(failure, ValueError):
            # The same engine here refuses the same tick, and in parts that can be put in the caller's terms.
            Local()._answer(job, ticks, abandoned)
        raise failure

    def watch(
        self,
        batches: Iterable[Any],
        *,
        trades: bool = True,
        periods: str | None = None,
        **arguments: Unpack[Arguments],
    ) -> Iterator[Solution]:
        """Sends prices or batches as they come. Yields the running totals, with the trades that have newly settled."""
        columns = take_columns(arguments)
        job = make_job(trades, False, periods, False, **arguments)
        stream, failures = Stream(job), []

        def requests() -> Iterator[solving.WatchMaxProfitRequest]:
            yield solving.WatchMaxProfitRequest(rules=_rules(job), include=model.Include(**job.include))
            try:
                for batch in batches:
                    first_index, (rows, part) = stream.tick_count, stream.read(batch, columns)
                    stream.advance(rows, part)
                    for ticks in part.ticks.batches(BATCH_TICKS, first_index):
                        yield solving.WatchMaxProfitRequest(ticks=encode_ticks(ticks))
            except Exception as failure:
                # gRPC runs this on a thread of its own, where an exception would be lost.
                failures.append(failure)

        try:
            for reply in self._responses(self._profit.WatchMaxProfit, requests()):
                if reply.done and failures:
                    raise failures[0]
                if reply.done or reply.solution.tick_count:
                    yield Solution(decode_answer([reply.solution]), stream.origin)
        except grpc.RpcError as error:
            raise translated(error) from None

    def _call(self, method: Any, request: Any) -> Any:
        return retrying(lambda: method(request, metadata=self._metadata, timeout=CALL_SECONDS), self._retry_for)

    def _stored(self, name: str) -> Any:
        return self._call(self._series.GetSeries, series.GetSeriesRequest(name=name)).series

    def _time_of(self, name: str, index: int) -> int | None:
        request = series.ReadTicksRequest(name=name, start_index=index, end_index=index + 1)
        replies = retrying(lambda: list(self._responses(self._series.ReadTicks, request)), self._retry_for)
        return next((time for reply in replies for time in reply.ticks.times), None)

    def feed(self, name: str, *, offset: int | None = None, **rules: Unpack[Rules]) -> Feed:
        """Creates a stored series if need be, and appends after its last tick, or from `offset`.

        A series that exists keeps its own rules, and any that are given must agree with them. Ticks that are already
        stored with the same values are skipped, so `offset=0` replays a whole history safely.
        """
        try:
            base = decode_rules(self._stored(name).rules)
        except ValueError:
            base = {"scale": DEFAULT_SCALE}
        job = make_job(False, False, None, False, **_over(base, rules))
        request = series.CreateSeriesRequest(name=name, rules=model.Rules(**job.terms))
        stored = self._call(self._series.CreateSeries, request).series
        offset = stored.solution.tick_count if offset is None else offset
        is_after_a_tick = stored.first_index < offset <= stored.solution.tick_count
        stream = Stream(job, offset, self._time_of(name, offset - 1) if is_after_a_tick else None)

        def store(offset: int, ticks: model.Ticks) -> Any:
            request = series.AppendTicksRequest(name=name, offset=offset, ticks=ticks)
            return self._call(self._series.AppendTicks, request).solution

        return Feed(stream, stored.solution, store)

    def amend(
        self,
        name: str,
        data: Any = None,
        *,
        offset: int,
        revision: int | None = None,
        time_zone: str | None = None,
        **columns: Unpack[Columns],
    ) -> Solution:
        """Corrects stored ticks from `offset` on, while the feed goes on. `data` is a price, a row or a batch.

        Times and sizes that are left out stay as they are, and so do fills and positions. With `revision`, it raises
        `Revised` if the series has been corrected or trimmed since then.
        """
        stored = self._stored(name)
        job = make_job(False, False, None, False, **_over(decode_rules(stored.rules), {"time_zone": time_zone}))
        _, part = Stream(job, offset).read_every_row(data, columns)
        ticks = model.Ticks()
        for batch in part.ticks.batches(BATCH_TICKS, offset):
            ticks.MergeFrom(encode_ticks(batch))
        revision = stored.revision if revision is None else revision
        request = series.AmendTicksRequest(name=name, offset=offset, ticks=ticks, revision=revision)
        reply = self._call(self._series.AmendTicks, request)
        return Solution(decode_answer([reply.solution]), Origin(job), reply.revision, stored.id)

    def follow(
        self,
        name: str,
        *,
        after_index: int | None = None,
        after_period: date | str | int | None = None,
        revision: int | None = None,
        series_id: int | None = None,
        start_time: date | str | int | None = None,
        end_index: int | None = None,
        trades: bool = True,
        periods: str | None = None,
        **rules: Unpack[Rules],
    ) -> Iterator[Solution]:
        """Yields a stored series' totals as it grows, with each settled trade, fill and closed period once.

        A rule that is given takes the place of that one of the series' own. It resumes after a lost connection. To
        resume after your own restart, give the last `exit_index`, `start_time`, `revision` and `series_id` that you
        handled. A correction or a trim raises `Revised`, and so does another series under the same name.
        """
        stored = self._stored(name)
        job = make_job(trades, False, periods, False, **_over(decode_rules(stored.rules), rules))
        request = series.SolveSeriesRequest(
            name=name,
            rules=model.Rules(**job.terms),
            include=model.Include(**job.include),
            start_time=_nanoseconds("start_time", start_time, job),
            end_index=end_index,
            follow=True,
            after_index=after_index,
            after_period=_nanoseconds("after_period", after_period, job),
            revision=revision,
            series_id=series_id or stored.id,
        )
        origin, patience = Origin(job, clock=Clock(zone=job.time_zone or "UTC")), Patience(self._retry_for)
        while True:
            try:
                for reply in self._responses(self._series.SolveSeries, request):
                    patience.note_success()
                    piece, request.revision = reply.solution, reply.revision
                    if piece.trades or piece.fills:
                        request.after_index = piece.trades[-1].exit_index if piece.trades else piece.fills[-1].index
                    if piece.periods:
                        request.after_period = piece.periods[-1].start_time
                    yield Solution(decode_answer([piece]), origin, reply.revision, reply.series_id)
                return
            except grpc.RpcError as error:
                patience.wait_or_raise(error)
