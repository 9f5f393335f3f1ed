"""What to do about a call that failed."""

import logging
import time
from collections.abc import Callable
from typing import Any, TypeVar

import grpc
from google.rpc import error_details_pb2, status_pb2

T = TypeVar("T")
Code = grpc.StatusCode
# Behind a proxy, a server's crash arrives as INTERNAL.
WORTH_RETRYING = (Code.UNAVAILABLE, Code.INTERNAL, Code.DEADLINE_EXCEEDED)


class Revised(Exception):
    """A series that was being followed has been corrected or trimmed.

    After a correction, the trades whose `settled_index` is at or after `changed_index` are void. After a trim it is
    `None`, and any may be.
    """

    def __init__(self, message: str, revision: int | None, changed_index: int | None) -> None:
        super().__init__(message)
        self.revision, self.changed_index = revision, changed_index


def _facts(error: Any) -> dict[str, str]:
    info = error_details_pb2.ErrorInfo()
    for detail in status_pb2.Status.FromString(
        dict(error.trailing_metadata()).get("grpc-status-details-bin", b"")
    ).details:
        detail.Unpack(info)
    return dict(info.metadata)


def translated(error: grpc.RpcError) -> Exception:
    """Mistakes in the input become `ValueError`s, as they are in process. Other failures stay as gRPC gave them."""
    if error.code() == Code.ABORTED:
        facts = _facts(error)
        revision, changed_index = (
            int(facts[name]) if name in facts else None for name in ("revision", "changed_index")
        )
        return Revised(error.details() or "", revision, changed_index)
    is_mistake = error.code() in (Code.INVALID_ARGUMENT, Code.ALREADY_EXISTS, Code.NOT_FOUND)
    is_gap = error.code() == Code.FAILED_PRECONDITION and "next_offset" in _facts(error)
    return ValueError(error.details()) if is_mistake or is_gap else error


class Patience:
    """Waits between tries, until the server has been away for `seconds`."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._failing_since: float | None = None

    def note_success(self) -> None:
        self._failing_since = None

    def wait_or_raise(self, error: grpc.RpcError) -> None:
        is_first, self._failing_since = self._failing_since is None, self._failing_since or time.monotonic()
        away = time.monotonic() - self._failing_since
        if error.code() not in WORTH_RETRYING or away >= self._seconds:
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
