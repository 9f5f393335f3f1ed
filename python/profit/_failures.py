"""What to do about a call that failed."""

import logging
import time
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import grpc
from google.rpc import error_details_pb2, status_pb2

T = TypeVar("T")
Code = grpc.StatusCode
# Behind a proxy, a server's crash arrives as INTERNAL.
WORTH_RETRYING = (Code.UNAVAILABLE, Code.INTERNAL, Code.DEADLINE_EXCEEDED)


class Revised(Exception):
    """A stored series is not as the caller last saw it: it has been corrected, trimmed, or deleted and created again.

    The trades and fills whose `settled_index` is at or after `changed_index` are void. It is `None` if no tick was
    corrected. If `first_index` has risen, the series was trimmed, and any may be void.
    """

    def __init__(self, message: str, facts: Mapping[str, str]) -> None:
        super().__init__(message)
        self.series_id, self.revision, self.first_index, self.changed_index = (
            int(facts[name]) if name in facts else None
            for name in ("series_id", "revision", "first_index", "changed_index")
        )


def _read_detail(error: Any, detail: Any) -> bool:
    """Fills in `detail` if the error has one of its type."""
    encoded = dict(error.trailing_metadata() or ()).get("grpc-status-details-bin", b"")
    return any(sent.Unpack(detail) for sent in status_pb2.Status.FromString(encoded).details)


def _facts(error: grpc.RpcError) -> dict[str, str]:
    info = error_details_pb2.ErrorInfo()
    _read_detail(error, info)
    return dict(info.metadata)


def _passes(error: grpc.RpcError) -> bool:
    """The server marks a shortage that passes, and leaves a fixed limit unmarked."""
    return error.code() in WORTH_RETRYING or _read_detail(error, error_details_pb2.RetryInfo())


def translated(error: grpc.RpcError) -> Exception:
    """Mistakes in the input become `ValueError`s, as they are in process. Other failures stay as gRPC gave them."""
    if error.code() == Code.ABORTED:
        return Revised(error.details() or "", _facts(error))
    is_mistake = error.code() in (Code.INVALID_ARGUMENT, Code.ALREADY_EXISTS, Code.NOT_FOUND)
    is_gap = error.code() == Code.FAILED_PRECONDITION and "next_offset" in _facts(error)
    return ValueError(error.details()) if is_mistake or is_gap else error


class Patience:
    """Waits between tries, until the server has been away or busy for `seconds`."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._failing_since: float | None = None

    def note_success(self) -> None:
        self._failing_since = None

    def wait_or_raise(self, error: grpc.RpcError) -> None:
        is_first, self._failing_since = self._failing_since is None, self._failing_since or time.monotonic()
        away = time.monotonic() - self._failing_since
        if not _passes(error) or away >= self._seconds:
            raise translated(error) from None
        if is_first:
            logging.getLogger("profit").warning("reconnecting: %s", error.details())
        time.sleep(min(1.0, 0.05 + away / 4))


def retrying(call: Callable[[], T], seconds: float) -> T:
    patience = Patience(seconds)
    while True:
        try:
            return call()
        except grpc.RpcError as error:
            patience.wait_or_raise(error)
