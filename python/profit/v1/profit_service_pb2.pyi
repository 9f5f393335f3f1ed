from profit.v1 import model_pb2 as _model_pb2
from profit.v1 import review_pb2 as _review_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class MaxProfitRequest(_message.Message):
    __slots__ = ("rules", "include", "ticks")
    RULES_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_FIELD_NUMBER: _ClassVar[int]
    TICKS_FIELD_NUMBER: _ClassVar[int]
    rules: _model_pb2.Rules
    include: _model_pb2.Include
    ticks: _model_pb2.Ticks
    def __init__(self, rules: _Optional[_Union[_model_pb2.Rules, _Mapping]] = ..., include: _Optional[_Union[_model_pb2.Include, _Mapping]] = ..., ticks: _Optional[_Union[_model_pb2.Ticks, _Mapping]] = ...) -> None: ...

class MaxProfitResponse(_message.Message):
    __slots__ = ("solution",)
    SOLUTION_FIELD_NUMBER: _ClassVar[int]
    solution: _model_pb2.Solution
    def __init__(self, solution: _Optional[_Union[_model_pb2.Solution, _Mapping]] = ...) -> None: ...

class StreamMaxProfitRequest(_message.Message):
    __slots__ = ("rules", "include", "ticks")
    RULES_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_FIELD_NUMBER: _ClassVar[int]
    TICKS_FIELD_NUMBER: _ClassVar[int]
    rules: _model_pb2.Rules
    include: _model_pb2.Include
    ticks: _model_pb2.Ticks
    def __init__(self, rules: _Optional[_Union[_model_pb2.Rules, _Mapping]] = ..., include: _Optional[_Union[_model_pb2.Include, _Mapping]] = ..., ticks: _Optional[_Union[_model_pb2.Ticks, _Mapping]] = ...) -> None: ...

class StreamMaxProfitResponse(_message.Message):
    __slots__ = ("solution",)
    SOLUTION_FIELD_NUMBER: _ClassVar[int]
    solution: _model_pb2.Solution
    def __init__(self, solution: _Optional[_Union[_model_pb2.Solution, _Mapping]] = ...) -> None: ...

class WatchMaxProfitRequest(_message.Message):
    __slots__ = ("rules", "include", "ticks")
    RULES_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_FIELD_NUMBER: _ClassVar[int]
    TICKS_FIELD_NUMBER: _ClassVar[int]
    rules: _model_pb2.Rules
    include: _model_pb2.Include
    ticks: _model_pb2.Ticks
    def __init__(self, rules: _Optional[_Union[_model_pb2.Rules, _Mapping]] = ..., include: _Optional[_Union[_model_pb2.Include, _Mapping]] = ..., ticks: _Optional[_Union[_model_pb2.Ticks, _Mapping]] = ...) -> None: ...

class WatchMaxProfitResponse(_message.Message):
    __slots__ = ("solution", "done")
    SOLUTION_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    solution: _model_pb2.Solution
    done: bool
    def __init__(self, solution: _Optional[_Union[_model_pb2.Solution, _Mapping]] = ..., done: _Optional[bool] = ...) -> None: ...

class LabelTicksRequest(_message.Message):
    __slots__ = ("rules", "ticks")
    RULES_FIELD_NUMBER: _ClassVar[int]
    TICKS_FIELD_NUMBER: _ClassVar[int]
    rules: _model_pb2.Rules
    ticks: _model_pb2.Ticks
    def __init__(self, rules: _Optional[_Union[_model_pb2.Rules, _Mapping]] = ..., ticks: _Optional[_Union[_model_pb2.Ticks, _Mapping]] = ...) -> None: ...

class LabelTicksResponse(_message.Message):
    __slots__ = ("labels", "done")
    LABELS_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    labels: _model_pb2.Labels
    done: bool
    def __init__(self, labels: _Optional[_Union[_model_pb2.Labels, _Mapping]] = ..., done: _Optional[bool] = ...) -> None: ...

class ReviewTradingRequest(_message.Message):
    __slots__ = ("rules", "ticks", "periods", "what_ifs", "opens", "highs", "lows")
    RULES_FIELD_NUMBER: _ClassVar[int]
    TICKS_FIELD_NUMBER: _ClassVar[int]
    PERIODS_FIELD_NUMBER: _ClassVar[int]
    WHAT_IFS_FIELD_NUMBER: _ClassVar[int]
    OPENS_FIELD_NUMBER: _ClassVar[int]
    HIGHS_FIELD_NUMBER: _ClassVar[int]
    LOWS_FIELD_NUMBER: _ClassVar[int]
    rules: _model_pb2.Rules
    ticks: _model_pb2.Ticks
    periods: _model_pb2.Calendar
    what_ifs: _containers.RepeatedCompositeFieldContainer[_review_pb2.WhatIf]
    opens: _containers.RepeatedScalarFieldContainer[float]
    highs: _containers.RepeatedScalarFieldContainer[float]
    lows: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, rules: _Optional[_Union[_model_pb2.Rules, _Mapping]] = ..., ticks: _Optional[_Union[_model_pb2.Ticks, _Mapping]] = ..., periods: _Optional[_Union[_model_pb2.Calendar, _Mapping]] = ..., what_ifs: _Optional[_Iterable[_Union[_review_pb2.WhatIf, _Mapping]]] = ..., opens: _Optional[_Iterable[float]] = ..., highs: _Optional[_Iterable[float]] = ..., lows: _Optional[_Iterable[float]] = ...) -> None: ...

class ReviewTradingResponse(_message.Message):
    __slots__ = ("review", "done")
    REVIEW_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    review: _review_pb2.Review
    done: bool
    def __init__(self, review: _Optional[_Union[_review_pb2.Review, _Mapping]] = ..., done: _Optional[bool] = ...) -> None: ...
