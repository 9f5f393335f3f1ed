from profit.v1 import model_pb2 as _model_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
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
