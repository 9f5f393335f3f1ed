from profit.v1 import model_pb2 as _model_pb2
from profit.v1 import review_pb2 as _review_pb2
from profit.v1 import series_service_pb2 as _series_service_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Execution(_message.Message):
    __slots__ = ("account", "series", "id", "version", "time", "sequence", "quantity", "price", "fee", "busted")
    ACCOUNT_FIELD_NUMBER: _ClassVar[int]
    SERIES_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    QUANTITY_FIELD_NUMBER: _ClassVar[int]
    PRICE_FIELD_NUMBER: _ClassVar[int]
    FEE_FIELD_NUMBER: _ClassVar[int]
    BUSTED_FIELD_NUMBER: _ClassVar[int]
    account: str
    series: str
    id: str
    version: int
    time: int
    sequence: int
    quantity: str
    price: str
    fee: str
    busted: bool
    def __init__(self, account: _Optional[str] = ..., series: _Optional[str] = ..., id: _Optional[str] = ..., version: _Optional[int] = ..., time: _Optional[int] = ..., sequence: _Optional[int] = ..., quantity: _Optional[str] = ..., price: _Optional[str] = ..., fee: _Optional[str] = ..., busted: _Optional[bool] = ...) -> None: ...

class RecordExecutionsRequest(_message.Message):
    __slots__ = ("executions",)
    EXECUTIONS_FIELD_NUMBER: _ClassVar[int]
    executions: _containers.RepeatedCompositeFieldContainer[Execution]
    def __init__(self, executions: _Optional[_Iterable[_Union[Execution, _Mapping]]] = ...) -> None: ...

class ExecutionRefusal(_message.Message):
    __slots__ = ("index", "code", "message")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    index: int
    code: int
    message: str
    def __init__(self, index: _Optional[int] = ..., code: _Optional[int] = ..., message: _Optional[str] = ...) -> None: ...

class RecordExecutionsResponse(_message.Message):
    __slots__ = ("stored_count", "duplicate_count", "refusals")
    STORED_COUNT_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_COUNT_FIELD_NUMBER: _ClassVar[int]
    REFUSALS_FIELD_NUMBER: _ClassVar[int]
    stored_count: int
    duplicate_count: int
    refusals: _containers.RepeatedCompositeFieldContainer[ExecutionRefusal]
    def __init__(self, stored_count: _Optional[int] = ..., duplicate_count: _Optional[int] = ..., refusals: _Optional[_Iterable[_Union[ExecutionRefusal, _Mapping]]] = ...) -> None: ...

class SetBookRequest(_message.Message):
    __slots__ = ("account", "series", "rules", "currency")
    ACCOUNT_FIELD_NUMBER: _ClassVar[int]
    SERIES_FIELD_NUMBER: _ClassVar[int]
    RULES_FIELD_NUMBER: _ClassVar[int]
    CURRENCY_FIELD_NUMBER: _ClassVar[int]
    account: str
    series: str
    rules: _model_pb2.Rules
    currency: str
    def __init__(self, account: _Optional[str] = ..., series: _Optional[str] = ..., rules: _Optional[_Union[_model_pb2.Rules, _Mapping]] = ..., currency: _Optional[str] = ...) -> None: ...

class SetBookResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListExecutionsRequest(_message.Message):
    __slots__ = ("account", "series", "start_time", "end_time")
    ACCOUNT_FIELD_NUMBER: _ClassVar[int]
    SERIES_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    END_TIME_FIELD_NUMBER: _ClassVar[int]
    account: str
    series: str
    start_time: int
    end_time: int
    def __init__(self, account: _Optional[str] = ..., series: _Optional[str] = ..., start_time: _Optional[int] = ..., end_time: _Optional[int] = ...) -> None: ...

class ListExecutionsResponse(_message.Message):
    __slots__ = ("executions",)
    EXECUTIONS_FIELD_NUMBER: _ClassVar[int]
    executions: _containers.RepeatedCompositeFieldContainer[Execution]
    def __init__(self, executions: _Optional[_Iterable[_Union[Execution, _Mapping]]] = ...) -> None: ...

class Window(_message.Message):
    __slots__ = ("start_time", "end_time", "period", "at_time")
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    END_TIME_FIELD_NUMBER: _ClassVar[int]
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    AT_TIME_FIELD_NUMBER: _ClassVar[int]
    start_time: int
    end_time: int
    period: _model_pb2.Calendar
    at_time: int
    def __init__(self, start_time: _Optional[int] = ..., end_time: _Optional[int] = ..., period: _Optional[_Union[_model_pb2.Calendar, _Mapping]] = ..., at_time: _Optional[int] = ...) -> None: ...

class ScoreBooksRequest(_message.Message):
    __slots__ = ("account_prefix", "series_prefix", "window", "follow")
    ACCOUNT_PREFIX_FIELD_NUMBER: _ClassVar[int]
    SERIES_PREFIX_FIELD_NUMBER: _ClassVar[int]
    WINDOW_FIELD_NUMBER: _ClassVar[int]
    FOLLOW_FIELD_NUMBER: _ClassVar[int]
    account_prefix: str
    series_prefix: str
    window: Window
    follow: bool
    def __init__(self, account_prefix: _Optional[str] = ..., series_prefix: _Optional[str] = ..., window: _Optional[_Union[Window, _Mapping]] = ..., follow: _Optional[bool] = ...) -> None: ...

class BookScore(_message.Message):
    __slots__ = ("account", "series", "currency", "achieved_profit", "profit", "rules", "carry_cost", "capture_ratio", "opening_position", "position", "execution_count", "last_tick_time", "error", "is_deleted")
    ACCOUNT_FIELD_NUMBER: _ClassVar[int]
    SERIES_FIELD_NUMBER: _ClassVar[int]
    CURRENCY_FIELD_NUMBER: _ClassVar[int]
    ACHIEVED_PROFIT_FIELD_NUMBER: _ClassVar[int]
    PROFIT_FIELD_NUMBER: _ClassVar[int]
    RULES_FIELD_NUMBER: _ClassVar[int]
    CARRY_COST_FIELD_NUMBER: _ClassVar[int]
    CAPTURE_RATIO_FIELD_NUMBER: _ClassVar[int]
    OPENING_POSITION_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_COUNT_FIELD_NUMBER: _ClassVar[int]
    LAST_TICK_TIME_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    IS_DELETED_FIELD_NUMBER: _ClassVar[int]
    account: str
    series: str
    currency: str
    achieved_profit: str
    profit: str
    rules: _model_pb2.Rules
    carry_cost: str
    capture_ratio: float
    opening_position: str
    position: str
    execution_count: int
    last_tick_time: int
    error: _series_service_pb2.BatchError
    is_deleted: bool
    def __init__(self, account: _Optional[str] = ..., series: _Optional[str] = ..., currency: _Optional[str] = ..., achieved_profit: _Optional[str] = ..., profit: _Optional[str] = ..., rules: _Optional[_Union[_model_pb2.Rules, _Mapping]] = ..., carry_cost: _Optional[str] = ..., capture_ratio: _Optional[float] = ..., opening_position: _Optional[str] = ..., position: _Optional[str] = ..., execution_count: _Optional[int] = ..., last_tick_time: _Optional[int] = ..., error: _Optional[_Union[_series_service_pb2.BatchError, _Mapping]] = ..., is_deleted: _Optional[bool] = ...) -> None: ...

class BookTotal(_message.Message):
    __slots__ = ("account", "currency", "profit", "achieved_profit", "carry_cost", "capture_ratio", "missing_count")
    ACCOUNT_FIELD_NUMBER: _ClassVar[int]
    CURRENCY_FIELD_NUMBER: _ClassVar[int]
    PROFIT_FIELD_NUMBER: _ClassVar[int]
    ACHIEVED_PROFIT_FIELD_NUMBER: _ClassVar[int]
    CARRY_COST_FIELD_NUMBER: _ClassVar[int]
    CAPTURE_RATIO_FIELD_NUMBER: _ClassVar[int]
    MISSING_COUNT_FIELD_NUMBER: _ClassVar[int]
    account: str
    currency: str
    profit: str
    achieved_profit: str
    carry_cost: str
    capture_ratio: float
    missing_count: int
    def __init__(self, account: _Optional[str] = ..., currency: _Optional[str] = ..., profit: _Optional[str] = ..., achieved_profit: _Optional[str] = ..., carry_cost: _Optional[str] = ..., capture_ratio: _Optional[float] = ..., missing_count: _Optional[int] = ...) -> None: ...

class ScoreBooksResponse(_message.Message):
    __slots__ = ("books", "complete", "totals", "start_time")
    BOOKS_FIELD_NUMBER: _ClassVar[int]
    COMPLETE_FIELD_NUMBER: _ClassVar[int]
    TOTALS_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    books: _containers.RepeatedCompositeFieldContainer[BookScore]
    complete: bool
    totals: _containers.RepeatedCompositeFieldContainer[BookTotal]
    start_time: int
    def __init__(self, books: _Optional[_Iterable[_Union[BookScore, _Mapping]]] = ..., complete: _Optional[bool] = ..., totals: _Optional[_Iterable[_Union[BookTotal, _Mapping]]] = ..., start_time: _Optional[int] = ...) -> None: ...

class ReviewBookRequest(_message.Message):
    __slots__ = ("account", "series", "window", "periods", "what_ifs")
    ACCOUNT_FIELD_NUMBER: _ClassVar[int]
    SERIES_FIELD_NUMBER: _ClassVar[int]
    WINDOW_FIELD_NUMBER: _ClassVar[int]
    PERIODS_FIELD_NUMBER: _ClassVar[int]
    WHAT_IFS_FIELD_NUMBER: _ClassVar[int]
    account: str
    series: str
    window: Window
    periods: _model_pb2.Calendar
    what_ifs: _containers.RepeatedCompositeFieldContainer[_review_pb2.WhatIf]
    def __init__(self, account: _Optional[str] = ..., series: _Optional[str] = ..., window: _Optional[_Union[Window, _Mapping]] = ..., periods: _Optional[_Union[_model_pb2.Calendar, _Mapping]] = ..., what_ifs: _Optional[_Iterable[_Union[_review_pb2.WhatIf, _Mapping]]] = ...) -> None: ...

class ReviewBookResponse(_message.Message):
    __slots__ = ("review", "done")
    REVIEW_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    review: _review_pb2.Review
    done: bool
    def __init__(self, review: _Optional[_Union[_review_pb2.Review, _Mapping]] = ..., done: _Optional[bool] = ...) -> None: ...

class DeleteBookRequest(_message.Message):
    __slots__ = ("account", "series")
    ACCOUNT_FIELD_NUMBER: _ClassVar[int]
    SERIES_FIELD_NUMBER: _ClassVar[int]
    account: str
    series: str
    def __init__(self, account: _Optional[str] = ..., series: _Optional[str] = ...) -> None: ...

class DeleteBookResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...
