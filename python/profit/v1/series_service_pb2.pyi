from profit.v1 import model_pb2 as _model_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Series(_message.Message):
    __slots__ = ("name", "rules", "solution", "revision", "first_index", "id")
    NAME_FIELD_NUMBER: _ClassVar[int]
    RULES_FIELD_NUMBER: _ClassVar[int]
    SOLUTION_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    FIRST_INDEX_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    name: str
    rules: _model_pb2.Rules
    solution: _model_pb2.Solution
    revision: int
    first_index: int
    id: int
    def __init__(self, name: _Optional[str] = ..., rules: _Optional[_Union[_model_pb2.Rules, _Mapping]] = ..., solution: _Optional[_Union[_model_pb2.Solution, _Mapping]] = ..., revision: _Optional[int] = ..., first_index: _Optional[int] = ..., id: _Optional[int] = ...) -> None: ...

class CreateSeriesRequest(_message.Message):
    __slots__ = ("name", "rules")
    NAME_FIELD_NUMBER: _ClassVar[int]
    RULES_FIELD_NUMBER: _ClassVar[int]
    name: str
    rules: _model_pb2.Rules
    def __init__(self, name: _Optional[str] = ..., rules: _Optional[_Union[_model_pb2.Rules, _Mapping]] = ...) -> None: ...

class CreateSeriesResponse(_message.Message):
    __slots__ = ("series",)
    SERIES_FIELD_NUMBER: _ClassVar[int]
    series: Series
    def __init__(self, series: _Optional[_Union[Series, _Mapping]] = ...) -> None: ...

class AppendTicksRequest(_message.Message):
    __slots__ = ("name", "offset", "ticks")
    NAME_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    TICKS_FIELD_NUMBER: _ClassVar[int]
    name: str
    offset: int
    ticks: _model_pb2.Ticks
    def __init__(self, name: _Optional[str] = ..., offset: _Optional[int] = ..., ticks: _Optional[_Union[_model_pb2.Ticks, _Mapping]] = ...) -> None: ...

class AppendTicksResponse(_message.Message):
    __slots__ = ("solution",)
    SOLUTION_FIELD_NUMBER: _ClassVar[int]
    solution: _model_pb2.Solution
    def __init__(self, solution: _Optional[_Union[_model_pb2.Solution, _Mapping]] = ...) -> None: ...

class StreamTicksRequest(_message.Message):
    __slots__ = ("name", "offset", "ticks", "report_errors")
    NAME_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    TICKS_FIELD_NUMBER: _ClassVar[int]
    REPORT_ERRORS_FIELD_NUMBER: _ClassVar[int]
    name: str
    offset: int
    ticks: _model_pb2.Ticks
    report_errors: bool
    def __init__(self, name: _Optional[str] = ..., offset: _Optional[int] = ..., ticks: _Optional[_Union[_model_pb2.Ticks, _Mapping]] = ..., report_errors: _Optional[bool] = ...) -> None: ...

class BatchError(_message.Message):
    __slots__ = ("code", "message", "next_offset", "retryable")
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    NEXT_OFFSET_FIELD_NUMBER: _ClassVar[int]
    RETRYABLE_FIELD_NUMBER: _ClassVar[int]
    code: int
    message: str
    next_offset: int
    retryable: bool
    def __init__(self, code: _Optional[int] = ..., message: _Optional[str] = ..., next_offset: _Optional[int] = ..., retryable: _Optional[bool] = ...) -> None: ...

class StreamTicksResponse(_message.Message):
    __slots__ = ("name", "solution", "error")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SOLUTION_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    name: str
    solution: _model_pb2.Solution
    error: BatchError
    def __init__(self, name: _Optional[str] = ..., solution: _Optional[_Union[_model_pb2.Solution, _Mapping]] = ..., error: _Optional[_Union[BatchError, _Mapping]] = ...) -> None: ...

class GetSeriesRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class GetSeriesResponse(_message.Message):
    __slots__ = ("series",)
    SERIES_FIELD_NUMBER: _ClassVar[int]
    series: Series
    def __init__(self, series: _Optional[_Union[Series, _Mapping]] = ...) -> None: ...

class DeleteSeriesRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class DeleteSeriesResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListSeriesRequest(_message.Message):
    __slots__ = ("page_size", "page_token", "prefix")
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    PREFIX_FIELD_NUMBER: _ClassVar[int]
    page_size: int
    page_token: str
    prefix: str
    def __init__(self, page_size: _Optional[int] = ..., page_token: _Optional[str] = ..., prefix: _Optional[str] = ...) -> None: ...

class ListSeriesResponse(_message.Message):
    __slots__ = ("series", "next_page_token")
    SERIES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    series: _containers.RepeatedCompositeFieldContainer[Series]
    next_page_token: str
    def __init__(self, series: _Optional[_Iterable[_Union[Series, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class WatchSeriesRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class WatchSeriesResponse(_message.Message):
    __slots__ = ("solution", "revision")
    SOLUTION_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    solution: _model_pb2.Solution
    revision: int
    def __init__(self, solution: _Optional[_Union[_model_pb2.Solution, _Mapping]] = ..., revision: _Optional[int] = ...) -> None: ...

class SolveSeriesRequest(_message.Message):
    __slots__ = ("name", "rules", "include", "start_index", "end_index", "start_time", "end_time", "follow", "after_index", "after_period", "revision", "series_id")
    NAME_FIELD_NUMBER: _ClassVar[int]
    RULES_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_FIELD_NUMBER: _ClassVar[int]
    START_INDEX_FIELD_NUMBER: _ClassVar[int]
    END_INDEX_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    END_TIME_FIELD_NUMBER: _ClassVar[int]
    FOLLOW_FIELD_NUMBER: _ClassVar[int]
    AFTER_INDEX_FIELD_NUMBER: _ClassVar[int]
    AFTER_PERIOD_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    SERIES_ID_FIELD_NUMBER: _ClassVar[int]
    name: str
    rules: _model_pb2.Rules
    include: _model_pb2.Include
    start_index: int
    end_index: int
    start_time: int
    end_time: int
    follow: bool
    after_index: int
    after_period: int
    revision: int
    series_id: int
    def __init__(self, name: _Optional[str] = ..., rules: _Optional[_Union[_model_pb2.Rules, _Mapping]] = ..., include: _Optional[_Union[_model_pb2.Include, _Mapping]] = ..., start_index: _Optional[int] = ..., end_index: _Optional[int] = ..., start_time: _Optional[int] = ..., end_time: _Optional[int] = ..., follow: _Optional[bool] = ..., after_index: _Optional[int] = ..., after_period: _Optional[int] = ..., revision: _Optional[int] = ..., series_id: _Optional[int] = ...) -> None: ...

class SolveSeriesResponse(_message.Message):
    __slots__ = ("solution", "done", "revision", "series_id")
    SOLUTION_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    SERIES_ID_FIELD_NUMBER: _ClassVar[int]
    solution: _model_pb2.Solution
    done: bool
    revision: int
    series_id: int
    def __init__(self, solution: _Optional[_Union[_model_pb2.Solution, _Mapping]] = ..., done: _Optional[bool] = ..., revision: _Optional[int] = ..., series_id: _Optional[int] = ...) -> None: ...

class ReadTicksRequest(_message.Message):
    __slots__ = ("name", "start_index", "end_index", "start_time", "end_time")
    NAME_FIELD_NUMBER: _ClassVar[int]
    START_INDEX_FIELD_NUMBER: _ClassVar[int]
    END_INDEX_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    END_TIME_FIELD_NUMBER: _ClassVar[int]
    name: str
    start_index: int
    end_index: int
    start_time: int
    end_time: int
    def __init__(self, name: _Optional[str] = ..., start_index: _Optional[int] = ..., end_index: _Optional[int] = ..., start_time: _Optional[int] = ..., end_time: _Optional[int] = ...) -> None: ...

class ReadTicksResponse(_message.Message):
    __slots__ = ("offset", "ticks", "revision", "opening_position")
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    TICKS_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    OPENING_POSITION_FIELD_NUMBER: _ClassVar[int]
    offset: int
    ticks: _model_pb2.Ticks
    revision: int
    opening_position: str
    def __init__(self, offset: _Optional[int] = ..., ticks: _Optional[_Union[_model_pb2.Ticks, _Mapping]] = ..., revision: _Optional[int] = ..., opening_position: _Optional[str] = ...) -> None: ...

class AmendTicksRequest(_message.Message):
    __slots__ = ("name", "offset", "ticks", "revision")
    NAME_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    TICKS_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    name: str
    offset: int
    ticks: _model_pb2.Ticks
    revision: int
    def __init__(self, name: _Optional[str] = ..., offset: _Optional[int] = ..., ticks: _Optional[_Union[_model_pb2.Ticks, _Mapping]] = ..., revision: _Optional[int] = ...) -> None: ...

class AmendTicksResponse(_message.Message):
    __slots__ = ("solution", "revision")
    SOLUTION_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    solution: _model_pb2.Solution
    revision: int
    def __init__(self, solution: _Optional[_Union[_model_pb2.Solution, _Mapping]] = ..., revision: _Optional[int] = ...) -> None: ...

class ReplaceTicksRequest(_message.Message):
    __slots__ = ("name", "offset", "ticks", "expected_tick_count", "revision")
    NAME_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    TICKS_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_TICK_COUNT_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    name: str
    offset: int
    ticks: _model_pb2.Ticks
    expected_tick_count: int
    revision: int
    def __init__(self, name: _Optional[str] = ..., offset: _Optional[int] = ..., ticks: _Optional[_Union[_model_pb2.Ticks, _Mapping]] = ..., expected_tick_count: _Optional[int] = ..., revision: _Optional[int] = ...) -> None: ...

class ReplaceTicksResponse(_message.Message):
    __slots__ = ("solution", "revision")
    SOLUTION_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    solution: _model_pb2.Solution
    revision: int
    def __init__(self, solution: _Optional[_Union[_model_pb2.Solution, _Mapping]] = ..., revision: _Optional[int] = ...) -> None: ...

class TrimSeriesRequest(_message.Message):
    __slots__ = ("name", "before_index", "before_time")
    NAME_FIELD_NUMBER: _ClassVar[int]
    BEFORE_INDEX_FIELD_NUMBER: _ClassVar[int]
    BEFORE_TIME_FIELD_NUMBER: _ClassVar[int]
    name: str
    before_index: int
    before_time: int
    def __init__(self, name: _Optional[str] = ..., before_index: _Optional[int] = ..., before_time: _Optional[int] = ...) -> None: ...

class TrimSeriesResponse(_message.Message):
    __slots__ = ("series",)
    SERIES_FIELD_NUMBER: _ClassVar[int]
    series: Series
    def __init__(self, series: _Optional[_Union[Series, _Mapping]] = ...) -> None: ...
