from profit.v1 import model_pb2 as _model_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class WhatIfKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    WHAT_IF_KIND_UNSPECIFIED: _ClassVar[WhatIfKind]
    WHAT_IF_KIND_ENTER_LATER: _ClassVar[WhatIfKind]
    WHAT_IF_KIND_EXIT_LATER: _ClassVar[WhatIfKind]
    WHAT_IF_KIND_TIME_STOP: _ClassVar[WhatIfKind]
    WHAT_IF_KIND_STOP_LOSS: _ClassVar[WhatIfKind]
    WHAT_IF_KIND_TAKE_PROFIT: _ClassVar[WhatIfKind]
WHAT_IF_KIND_UNSPECIFIED: WhatIfKind
WHAT_IF_KIND_ENTER_LATER: WhatIfKind
WHAT_IF_KIND_EXIT_LATER: WhatIfKind
WHAT_IF_KIND_TIME_STOP: WhatIfKind
WHAT_IF_KIND_STOP_LOSS: WhatIfKind
WHAT_IF_KIND_TAKE_PROFIT: WhatIfKind

class Review(_message.Message):
    __slots__ = ("rules", "profit", "achieved_profit", "capture_ratio", "broken_rules", "fees", "max_drawdown", "round_trip_count", "winning_count", "winning_profit", "losing_count", "losing_profit", "round_trips", "periods", "benchmark_profit", "luck", "what_ifs", "carry_cost")
    RULES_FIELD_NUMBER: _ClassVar[int]
    PROFIT_FIELD_NUMBER: _ClassVar[int]
    ACHIEVED_PROFIT_FIELD_NUMBER: _ClassVar[int]
    CAPTURE_RATIO_FIELD_NUMBER: _ClassVar[int]
    BROKEN_RULES_FIELD_NUMBER: _ClassVar[int]
    FEES_FIELD_NUMBER: _ClassVar[int]
    MAX_DRAWDOWN_FIELD_NUMBER: _ClassVar[int]
    ROUND_TRIP_COUNT_FIELD_NUMBER: _ClassVar[int]
    WINNING_COUNT_FIELD_NUMBER: _ClassVar[int]
    WINNING_PROFIT_FIELD_NUMBER: _ClassVar[int]
    LOSING_COUNT_FIELD_NUMBER: _ClassVar[int]
    LOSING_PROFIT_FIELD_NUMBER: _ClassVar[int]
    ROUND_TRIPS_FIELD_NUMBER: _ClassVar[int]
    PERIODS_FIELD_NUMBER: _ClassVar[int]
    BENCHMARK_PROFIT_FIELD_NUMBER: _ClassVar[int]
    LUCK_FIELD_NUMBER: _ClassVar[int]
    WHAT_IFS_FIELD_NUMBER: _ClassVar[int]
    CARRY_COST_FIELD_NUMBER: _ClassVar[int]
    rules: _model_pb2.Rules
    profit: str
    achieved_profit: str
    capture_ratio: float
    broken_rules: _containers.RepeatedScalarFieldContainer[str]
    fees: str
    max_drawdown: str
    round_trip_count: int
    winning_count: int
    winning_profit: str
    losing_count: int
    losing_profit: str
    round_trips: _containers.RepeatedCompositeFieldContainer[RoundTrip]
    periods: _containers.RepeatedCompositeFieldContainer[_model_pb2.Period]
    benchmark_profit: float
    luck: Evidence
    what_ifs: _containers.RepeatedCompositeFieldContainer[WhatIf]
    carry_cost: str
    def __init__(self, rules: _Optional[_Union[_model_pb2.Rules, _Mapping]] = ..., profit: _Optional[str] = ..., achieved_profit: _Optional[str] = ..., capture_ratio: _Optional[float] = ..., broken_rules: _Optional[_Iterable[str]] = ..., fees: _Optional[str] = ..., max_drawdown: _Optional[str] = ..., round_trip_count: _Optional[int] = ..., winning_count: _Optional[int] = ..., winning_profit: _Optional[str] = ..., losing_count: _Optional[int] = ..., losing_profit: _Optional[str] = ..., round_trips: _Optional[_Iterable[_Union[RoundTrip, _Mapping]]] = ..., periods: _Optional[_Iterable[_Union[_model_pb2.Period, _Mapping]]] = ..., benchmark_profit: _Optional[float] = ..., luck: _Optional[_Union[Evidence, _Mapping]] = ..., what_ifs: _Optional[_Iterable[_Union[WhatIf, _Mapping]]] = ..., carry_cost: _Optional[str] = ...) -> None: ...

class RoundTrip(_message.Message):
    __slots__ = ("side", "entry_index", "exit_index", "entry_time", "exit_time", "entry_price", "exit_price", "quantity", "profit", "is_open", "most_favorable", "most_adverse")
    SIDE_FIELD_NUMBER: _ClassVar[int]
    ENTRY_INDEX_FIELD_NUMBER: _ClassVar[int]
    EXIT_INDEX_FIELD_NUMBER: _ClassVar[int]
    ENTRY_TIME_FIELD_NUMBER: _ClassVar[int]
    EXIT_TIME_FIELD_NUMBER: _ClassVar[int]
    ENTRY_PRICE_FIELD_NUMBER: _ClassVar[int]
    EXIT_PRICE_FIELD_NUMBER: _ClassVar[int]
    QUANTITY_FIELD_NUMBER: _ClassVar[int]
    PROFIT_FIELD_NUMBER: _ClassVar[int]
    IS_OPEN_FIELD_NUMBER: _ClassVar[int]
    MOST_FAVORABLE_FIELD_NUMBER: _ClassVar[int]
    MOST_ADVERSE_FIELD_NUMBER: _ClassVar[int]
    side: _model_pb2.Side
    entry_index: int
    exit_index: int
    entry_time: int
    exit_time: int
    entry_price: str
    exit_price: str
    quantity: str
    profit: str
    is_open: bool
    most_favorable: str
    most_adverse: str
    def __init__(self, side: _Optional[_Union[_model_pb2.Side, str]] = ..., entry_index: _Optional[int] = ..., exit_index: _Optional[int] = ..., entry_time: _Optional[int] = ..., exit_time: _Optional[int] = ..., entry_price: _Optional[str] = ..., exit_price: _Optional[str] = ..., quantity: _Optional[str] = ..., profit: _Optional[str] = ..., is_open: _Optional[bool] = ..., most_favorable: _Optional[str] = ..., most_adverse: _Optional[str] = ...) -> None: ...

class Evidence(_message.Message):
    __slots__ = ("excess", "error", "p_value")
    EXCESS_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    P_VALUE_FIELD_NUMBER: _ClassVar[int]
    excess: float
    error: float
    p_value: float
    def __init__(self, excess: _Optional[float] = ..., error: _Optional[float] = ..., p_value: _Optional[float] = ...) -> None: ...

class WhatIf(_message.Message):
    __slots__ = ("kind", "ticks", "fraction", "change", "evidence", "advised")
    KIND_FIELD_NUMBER: _ClassVar[int]
    TICKS_FIELD_NUMBER: _ClassVar[int]
    FRACTION_FIELD_NUMBER: _ClassVar[int]
    CHANGE_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    ADVISED_FIELD_NUMBER: _ClassVar[int]
    kind: WhatIfKind
    ticks: int
    fraction: str
    change: str
    evidence: Evidence
    advised: bool
    def __init__(self, kind: _Optional[_Union[WhatIfKind, str]] = ..., ticks: _Optional[int] = ..., fraction: _Optional[str] = ..., change: _Optional[str] = ..., evidence: _Optional[_Union[Evidence, _Mapping]] = ..., advised: _Optional[bool] = ...) -> None: ...
