"""The same calls on a server, and those that only a server has."""

from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime, timedelta
from itertools import takewhile
from threading import Event
from typing import Any, Literal, Self, Unpack, overload

import grpc

from . import _native
from ._books import Recorded, Refused, Request, Scores, as_executions, requests_for
from ._calls import Calls, read
from ._channel import File, open_channel
from ._failures import Patience, Revised, retrying, translated
from ._feed import Feed
from ._keywords import Arguments, FillReading, Rules, Solving, Window, ask, take_reading
from ._native import Question, Stream
from ._review import Review, WhatIfs, spell_what_ifs
from ._solution import Solution
from ._source import Source
from ._stream import add
from .v1 import book_service_pb2 as books
from .v1 import model_pb2 as model
from .v1 import profit_service_pb2 as solving
from .v1 import review_pb2 as reviews
from .v1 import series_service_pb2 as series
from .v1.book_service_pb2_grpc import BookServiceStub
from .v1.profit_service_pb2_grpc import ProfitServiceStub
from .v1.series_service_pb2_grpc import SeriesServiceStub

__all__ = ["Client", "Feed", "Refused", "Revised", "Scores"]

CALL_SECONDS = 60
DEFAULT_SCALE = 9


def _nanoseconds(time: date | str | int | None, question: Question) -> int | None:
    return (
        None
        if time is None
        else read(ask("solve", time_zone=question.time_zone), [1], {"time": [time]})[1].first_time()
    )


def _window(
    start_time: Any = None, end_time: Any = None, period: str | None = None, at_time: Any = None, **calendar: Any
) -> Any:
    """Whole numbers are Unix nanoseconds. Without a start, it is a period, by default a day."""
    if start_time is None and end_time is None:
        period = period or "1d"
    question = Question(calendar, periods=period)
    if isinstance(at_time, str) and len(at_time) == len("YYYY-MM-DD"):
        at_time = date.fromisoformat(at_time)
    if type(at_time) is date:
        # Just before noon lies within the day of that date, whenever days begin.
        at_time = datetime.combine(at_time, datetime.min.time()) + timedelta(hours=11, minutes=59)
    times = {"start_time": start_time, "end_time": end_time, "at_time": at_time}
    moments: Any = {name: at if isinstance(at, int) else _nanoseconds(at, question) for name, at in times.items()}
    return books.Window(**moments, period=model.Include.FromString(question.encode()[1]).periods if period else None)


def _asking(rules: bytes, include: bytes) -> dict[str, Any]:
    return {"rules": model.Rules.FromString(rules), "include": model.Include.FromString(include)}


def _solution(decoder: Question | Stream, solution: Any, **more: Any) -> Solution:
    return Solution(decoder.decode(solution.SerializeToString()), **more)


class Client(Calls):
    """A connection to `profit serve`. An `https://` address, `ca` or `cert` turns on TLS.

    `ca`, `cert` and `key` are PEM files. A token leaves this machine without TLS only with `allow_plaintext`. `feed`
    and `follow` try again until the server has been away or busy for `retry_for` seconds.
    """

    _is_local = False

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
        self._books = BookServiceStub(self._channel)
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

    def _answer(self, reading: _native.Reading, at: int, wants_labels: bool, abandoned: Event) -> dict[str, Any]:
        rules, include, batches, rounded_count = reading.encode(at)
        asked = _asking(rules, include)
        wanted = map(model.Ticks.FromString, takewhile(lambda _: not abandoned.is_set(), batches or [b""]))
        try:
            if wants_labels:
                labelled = (solving.LabelTicksRequest(rules=asked["rules"], ticks=ticks) for ticks in wanted)
                pieces = [reply.labels for reply in self._responses(self._profit.LabelTicks, labelled)]
            else:
                watched = (solving.WatchMaxProfitRequest(**asked, ticks=ticks) for ticks in wanted)
                pieces = [reply.solution for reply in self._responses(self._profit.WatchMaxProfit, watched)]
        except grpc.RpcError as error:
            raise translated(error) from None
        return reading.decode(at, [piece.SerializeToString() for piece in pieces], wants_labels, rounded_count)

    def _solve_curve(self, curve: _native.Curve) -> None:
        for at in range(len(curve)):
            rules, batches = curve.encode(at)
            asked = _asking(rules, b"")
            requests = (solving.StreamMaxProfitRequest(**asked, ticks=model.Ticks.FromString(b)) for b in batches)
            try:
                reply = self._profit.StreamMaxProfit(requests, metadata=self._metadata)
            except grpc.RpcError as error:
                raise translated(error) from None
            curve.decode(at, reply.solution.SerializeToString())

    def _review(self, accounts: _native.Accounts) -> None:
        requests = map(solving.ReviewTradingRequest.FromString, accounts.encode())
        try:
            replies = self._responses(self._profit.ReviewTrading, requests)
            accounts.decode([reply.review.SerializeToString() for reply in replies])
        except grpc.RpcError as error:
            raise translated(error) from None

    def watch(self, batches: Iterable[Any], **arguments: Unpack[Solving]) -> Iterator[Solution]:
        """Sends prices or batches as they come. Yields the running totals, with the trades that have newly settled."""
        keywords, failures, more = take_reading(arguments), [], {}
        stream = Stream(ask("solve", **arguments))

        def encoded() -> Iterator[model.Ticks]:
            try:
                for batch in batches:
                    more["_library"] = add(stream, batch, keywords)
                    yield from (model.Ticks.FromString(ticks) for *_, ticks in stream.encode())
                stream.release(True)
            except Exception as failure:
                # gRPC runs this on a thread of its own, where an exception would be lost.
                failures.append(failure)
            yield from (model.Ticks.FromString(ticks) for *_, ticks in stream.encode())

        # The first batch may give the calendars their zone, so each batch brings the rules.
        requests = (solving.WatchMaxProfitRequest(ticks=ticks, **_asking(*stream.question())) for ticks in encoded())
        try:
            for reply in self._responses(self._profit.WatchMaxProfit, requests):
                if reply.done and failures:
                    raise failures[0]
                if reply.done or reply.solution.tick_count:
                    yield _solution(stream, reply.solution, **more)
        except grpc.RpcError as error:
            raise translated(error) from None

    def _call(self, method: Any, request: Any) -> Any:
        return retrying(lambda: method(request, metadata=self._metadata, timeout=CALL_SECONDS), self._retry_for)

    def _all(self, method: Any, request: Any) -> list[Any]:
        return retrying(lambda: list(self._responses(method, request)), self._retry_for)

    def _stored(self, name: str) -> Any:
        return self._call(self._series.GetSeries, series.GetSeriesRequest(name=name)).series

    def _tick_before(self, stored: Any, offset: int) -> bytes:
        """The encoded response that has it, if it is stored."""
        if not stored.first_index < offset <= stored.solution.tick_count:
            return b""
        request = series.ReadTicksRequest(name=stored.name, start_index=offset - 1, end_index=offset)
        return bytes(self._all(self._series.ReadTicks, request)[0].SerializeToString())

    def feed(self, name: str, *, offset: int | None = None, **arguments: Unpack[Arguments]) -> Feed:
        """Creates a stored series if need be, and appends after its last tick, or from `offset`.

        A series that exists keeps its own rules, and any that are given must agree with them. Ticks that are already
        stored with the same values are skipped, so `offset=0` replays a whole history safely.
        """
        try:
            base = self._stored(name).rules
        except ValueError:
            base = model.Rules(scale=DEFAULT_SCALE)
        keywords = take_reading(arguments)
        question = Question(dict(arguments), stored=base.SerializeToString())
        request = series.CreateSeriesRequest(name=name, rules=model.Rules.FromString(question.encode()[0]))
        stored = self._call(self._series.CreateSeries, request).series
        offset = stored.solution.tick_count if offset is None else offset
        stream = Stream(question, offset, self._tick_before(stored, offset))

        def store(offset: int, ticks: bytes) -> Solution:
            request = series.AppendTicksRequest(name=name, offset=offset, ticks=model.Ticks.FromString(ticks))
            return _solution(question, self._call(self._series.AppendTicks, request).solution)

        return Feed(stream, keywords, _solution(question, stored.solution), store)

    def amend(
        self, name: str, data: Any = None, *, offset: int, revision: int | None = None, **arguments: Unpack[Arguments]
    ) -> Solution:
        """Corrects stored ticks from `offset` on, while the feed goes on. `data` is a price, a row or a batch.

        Times and sizes that are left out stay as they are, and so do fills and positions. With `revision`, it raises
        `Revised` if the series has been corrected or trimmed since then.
        """
        stored, keywords = self._stored(name), take_reading(arguments)
        question = Question(dict(arguments), stored=stored.rules.SerializeToString())
        add(stream := Stream(question, offset), data, keywords)
        stream.release(True)
        ticks = model.Ticks.FromString(b"".join(batch for *_, batch in stream.encode()))
        revision = stored.revision if revision is None else revision
        request = series.AmendTicksRequest(name=name, offset=offset, ticks=ticks, revision=revision)
        reply = self._call(self._series.AmendTicks, request)
        return _solution(question, reply.solution, revision=reply.revision, series_id=stored.id)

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
        question = Question(dict(rules), trades=trades, periods=periods, stored=stored.rules.SerializeToString())
        request = series.SolveSeriesRequest(
            name=name,
            **_asking(*question.encode()),
            start_time=_nanoseconds(start_time, question),
            end_index=end_index,
            follow=True,
            after_index=after_index,
            after_period=_nanoseconds(after_period, question),
            revision=revision,
            series_id=series_id or stored.id,
        )
        patience = Patience(self._retry_for)
        while True:
            try:
                for reply in self._responses(self._series.SolveSeries, request):
                    patience.note_success()
                    piece, request.revision = reply.solution, reply.revision
                    if piece.trades or piece.fills:
                        request.after_index = piece.trades[-1].exit_index if piece.trades else piece.fills[-1].index
                    if piece.periods:
                        request.after_period = piece.periods[-1].start_time
                    yield _solution(question, piece, revision=reply.revision, series_id=reply.series_id)
                return
            except grpc.RpcError as error:
                patience.wait_or_raise(error)

    def record(
        self, executions: Any, *, account: str | None = None, series: str | None = None, **reading: Unpack[FillReading]
    ) -> Recorded:
        """Stores executions in their books, and returns once they are on disk. Repeating it is harmless.

        `executions` is a dict with the fields of an `Execution`, a list of those, or any table of fills with times and
        prices. `account` and `series` stand in where it has none. If some are refused it raises `Refused`.
        """
        recorded = Recorded()
        requests: Iterable[Request]
        row_name: Callable[[int], str]
        if (rows := None if reading else as_executions(executions)) is not None:
            requests, row_name = requests_for(rows, account, series), "execution {}".format
        else:
            source = Source(executions, "executions")
            known = self._known(account, series)
            encoded, strays, recorded.notes = _native.book(source, dict(reading), account, series, *known)
            requests = ((lines, books.RecordExecutionsRequest.FromString(request)) for lines, request in encoded)
            row_name = source.row_name
            recorded.refusals += [(row_name(line), message) for line, message in strays]
        for places, request in requests:
            reply = self._call(self._books.RecordExecutions, request)
            recorded.stored_count += reply.stored_count
            recorded.duplicate_count += reply.duplicate_count
            recorded.refusals += [(row_name(places[refusal.index]), refusal.message) for refusal in reply.refusals]
        if recorded.refusals:
            raise Refused(recorded)
        return recorded

    def _known(self, account: str | None, name: str | None) -> tuple[list[bytes], list[bytes]]:
        """The encoded series and books that a table may be recorded into."""
        found = [] if name is None else [self._stored(name)]
        token = "" if name is None else None
        while token is not None:
            page = self._call(self._series.ListSeries, series.ListSeriesRequest(page_size=1000, page_token=token))
            found += page.series
            token = page.next_page_token or None
        request = books.ScoreBooksRequest.FromString(_native.ask_for_rules(account, name))
        scores = [book for reply in self._all(self._books.ScoreBooks, request) for book in reply.books]
        return [each.SerializeToString() for each in found], [each.SerializeToString() for each in scores]

    def set_book(self, account: str, series: str, *, currency: str = "", **rules: Unpack[Rules]) -> None:
        """Replaces a book's currency and its own rules. A rule that is given takes the place of that of its series."""
        question = Question(dict(rules), stored=self._stored(series).rules.SerializeToString())
        own = model.Rules.FromString(question.encode()[0]) if rules else None
        self._call(
            self._books.SetBook, books.SetBookRequest(account=account, series=series, rules=own, currency=currency)
        )

    @overload
    def score_books(
        self,
        account_prefix: str = "",
        series_prefix: str = "",
        *,
        follow: Literal[False] = False,
        **window: Unpack[Window],
    ) -> Scores: ...
    @overload
    def score_books(
        self, account_prefix: str = "", series_prefix: str = "", *, follow: Literal[True], **window: Unpack[Window]
    ) -> Iterator[Scores]: ...
    def score_books(
        self, account_prefix: str = "", series_prefix: str = "", *, follow: bool = False, **window: Any
    ) -> Scores | Iterator[Scores]:
        """Scores books against perfect play, by default over today in UTC.

        With `follow` it yields all the scores again after each change, and resumes after a lost connection.
        """
        request = books.ScoreBooksRequest(
            account_prefix=account_prefix, series_prefix=series_prefix, window=_window(**window), follow=follow
        )
        return self._rounds(request) if follow else Scores(self._all(self._books.ScoreBooks, request))

    def _rounds(self, request: Any) -> Iterator[Scores]:
        patience = Patience(self._retry_for)
        scores = None
        while True:
            pieces, is_whole = [], True
            try:
                for reply in self._responses(self._books.ScoreBooks, request):
                    patience.note_success()
                    pieces.append(reply)
                    if reply.complete:
                        yield (scores := Scores(pieces, scores, is_whole=is_whole))
                        pieces, is_whole = [], False
            except grpc.RpcError as error:
                patience.wait_or_raise(error)

    def review_book(
        self,
        account: str,
        series: str,
        *,
        periods: str | None = None,
        what_ifs: WhatIfs = None,
        **window: Unpack[Window],
    ) -> Review:
        """Reviews one book, by default over today in UTC. `periods` and `what_ifs` are those of `review`."""
        question = Question({name: window.get(name) for name in ("time_zone", "day_starts")}, periods=periods)
        request = books.ReviewBookRequest(
            account=account,
            series=series,
            window=_window(**window),
            periods=model.Include.FromString(question.encode()[1]).periods if periods else None,
            what_ifs=map(reviews.WhatIf.FromString, _native.encode_what_ifs(spell_what_ifs(what_ifs))),
        )
        pieces = [reply.review.SerializeToString() for reply in self._all(self._books.ReviewBook, request)]
        return Review(None, None, "", notes=[], **_native.book_review(question, pieces))
