from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Direction(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    DIRECTION_UNSPECIFIED: _ClassVar[Direction]
    DIRECTION_LONG: _ClassVar[Direction]
    DIRECTION_SHORT: _ClassVar[Direction]
    DIRECTION_BOTH: _ClassVar[Direction]

class Objective(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    OBJECTIVE_UNSPECIFIED: _ClassVar[Objective]
    OBJECTIVE_PROFIT: _ClassVar[Objective]
    OBJECTIVE_LOG_RETURN: _ClassVar[Objective]

class Side(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SIDE_UNSPECIFIED: _ClassVar[Side]
    SIDE_LONG: _ClassVar[Side]
    SIDE_SHORT: _ClassVar[Side]
DIRECTION_UNSPECIFIED: Direction
DIRECTION_LONG: Direction
DIRECTION_SHORT: Direction
DIRECTION_BOTH: Direction
OBJECTIVE_UNSPECIFIED: Objective
OBJECTIVE_PROFIT: Objective
OBJECTIVE_LOG_RETURN: Objective
SIDE_UNSPECIFIED: Side
SIDE_LONG: Side
SIDE_SHORT: Side

class Rules(_message.Message):
    __slots__ = ("max_trades", "fee", "fee_rate", "reentry_delay", "direction", "objective", "scale", "max_position", "session", "min_hold", "min_hold_time", "max_order", "limit_to_sizes", "multiplier")
    MAX_TRADES_FIELD_NUMBER: _ClassVar[int]
    FEE_FIELD_NUMBER: _ClassVar[int]
    FEE_RATE_FIELD_NUMBER: _ClassVar[int]
    REENTRY_DELAY_FIELD_NUMBER: _ClassVar[int]
    DIRECTION_FIELD_NUMBER: _ClassVar[int]
    OBJECTIVE_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    MAX_POSITION_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    MIN_HOLD_FIELD_NUMBER: _ClassVar[int]
    MIN_HOLD_TIME_FIELD_NUMBER: _ClassVar[int]
    MAX_ORDER_FIELD_NUMBER: _ClassVar[int]
    LIMIT_TO_SIZES_FIELD_NUMBER: _ClassVar[int]
    MULTIPLIER_FIELD_NUMBER: _ClassVar[int]
    max_trades: int
    fee: str
    fee_rate: str
    reentry_delay: int
    direction: Direction
    objective: Objective
    scale: int
    max_position: str
    session: Calendar
    min_hold: int
    min_hold_time: str
    max_order: str
    limit_to_sizes: bool
    multiplier: str
    def __init__(self, max_trades: _Optional[int] = ..., fee: _Optional[str] = ..., fee_rate: _Optional[str] = ..., reentry_delay: _Optional[int] = ..., direction: _Optional[_Union[Direction, str]] = ..., objective: _Optional[_Union[Objective, str]] = ..., scale: _Optional[int] = ..., max_position: _Optional[str] = ..., session: _Optional[_Union[Calendar, _Mapping]] = ..., min_hold: _Optional[int] = ..., min_hold_time: _Optional[str] = ..., max_order: _Optional[str] = ..., limit_to_sizes: _Optional[bool] = ..., multiplier: _Optional[str] = ...) -> None: ...

class Held(_message.Message):
    __slots__ = ("max_position", "direction")
    MAX_POSITION_FIELD_NUMBER: _ClassVar[int]
    DIRECTION_FIELD_NUMBER: _ClassVar[int]
    max_position: str
    direction: Direction
    def __init__(self, max_position: _Optional[str] = ..., direction: _Optional[_Union[Direction, str]] = ...) -> None: ...

class Calendar(_message.Message):
    __slots__ = ("every", "time_zone", "starts_at")
    EVERY_FIELD_NUMBER: _ClassVar[int]
    TIME_ZONE_FIELD_NUMBER: _ClassVar[int]
    STARTS_AT_FIELD_NUMBER: _ClassVar[int]
    every: str
    time_zone: str
    starts_at: str
    def __init__(self, every: _Optional[str] = ..., time_zone: _Optional[str] = ..., starts_at: _Optional[str] = ...) -> None: ...

class Ticks(_message.Message):
    __slots__ = ("prices", "bids", "asks", "fixed_prices", "fixed_bids", "fixed_asks", "times", "positions", "fills", "bid_sizes", "ask_sizes", "times_are_certain")
    PRICES_FIELD_NUMBER: _ClassVar[int]
    BIDS_FIELD_NUMBER: _ClassVar[int]
    ASKS_FIELD_NUMBER: _ClassVar[int]
    FIXED_PRICES_FIELD_NUMBER: _ClassVar[int]
    FIXED_BIDS_FIELD_NUMBER: _ClassVar[int]
    FIXED_ASKS_FIELD_NUMBER: _ClassVar[int]
    TIMES_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    FILLS_FIELD_NUMBER: _ClassVar[int]
    BID_SIZES_FIELD_NUMBER: _ClassVar[int]
    ASK_SIZES_FIELD_NUMBER: _ClassVar[int]
    TIMES_ARE_CERTAIN_FIELD_NUMBER: _ClassVar[int]
    prices: _containers.RepeatedScalarFieldContainer[float]
    bids: _containers.RepeatedScalarFieldContainer[float]
    asks: _containers.RepeatedScalarFieldContainer[float]
    fixed_prices: _containers.RepeatedScalarFieldContainer[int]
    fixed_bids: _containers.RepeatedScalarFieldContainer[int]
    fixed_asks: _containers.RepeatedScalarFieldContainer[int]
    times: _containers.RepeatedScalarFieldContainer[int]
    positions: _containers.RepeatedScalarFieldContainer[int]
    fills: _containers.RepeatedCompositeFieldContainer[Fill]
    bid_sizes: _containers.RepeatedScalarFieldContainer[float]
    ask_sizes: _containers.RepeatedScalarFieldContainer[float]
    times_are_certain: bool
    def __init__(self, prices: _Optional[_Iterable[float]] = ..., bids: _Optional[_Iterable[float]] = ..., asks: _Optional[_Iterable[float]] = ..., fixed_prices: _Optional[_Iterable[int]] = ..., fixed_bids: _Optional[_Iterable[int]] = ..., fixed_asks: _Optional[_Iterable[int]] = ..., times: _Optional[_Iterable[int]] = ..., positions: _Optional[_Iterable[int]] = ..., fills: _Optional[_Iterable[_Union[Fill, _Mapping]]] = ..., bid_sizes: _Optional[_Iterable[float]] = ..., ask_sizes: _Optional[_Iterable[float]] = ..., times_are_certain: _Optional[bool] = ...) -> None: ...

class Fill(_message.Message):
    __slots__ = ("index", "quantity", "price", "fee", "time", "settled_index")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    QUANTITY_FIELD_NUMBER: _ClassVar[int]
    PRICE_FIELD_NUMBER: _ClassVar[int]
    FEE_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    SETTLED_INDEX_FIELD_NUMBER: _ClassVar[int]
    index: int
    quantity: str
    price: str
    fee: str
    time: int
    settled_index: int
    def __init__(self, index: _Optional[int] = ..., quantity: _Optional[str] = ..., price: _Optional[str] = ..., fee: _Optional[str] = ..., time: _Optional[int] = ..., settled_index: _Optional[int] = ...) -> None: ...

class Include(_message.Message):
    __slots__ = ("trades", "frontier", "curves", "periods")
    TRADES_FIELD_NUMBER: _ClassVar[int]
    FRONTIER_FIELD_NUMBER: _ClassVar[int]
    CURVES_FIELD_NUMBER: _ClassVar[int]
    PERIODS_FIELD_NUMBER: _ClassVar[int]
    trades: bool
    frontier: bool
    curves: bool
    periods: Calendar
    def __init__(self, trades: _Optional[bool] = ..., frontier: _Optional[bool] = ..., curves: _Optional[bool] = ..., periods: _Optional[_Union[Calendar, _Mapping]] = ...) -> None: ...

class Solution(_message.Message):
    __slots__ = ("profit", "trade_count", "tick_count", "rounded_count", "trades", "frontier", "forward", "reverse", "achieved_profit", "capture_ratio", "broken_rules", "periods", "current_period", "volume", "fills", "held")
    PROFIT_FIELD_NUMBER: _ClassVar[int]
    TRADE_COUNT_FIELD_NUMBER: _ClassVar[int]
    TICK_COUNT_FIELD_NUMBER: _ClassVar[int]
    ROUNDED_COUNT_FIELD_NUMBER: _ClassVar[int]
    TRADES_FIELD_NUMBER: _ClassVar[int]
    FRONTIER_FIELD_NUMBER: _ClassVar[int]
    FORWARD_FIELD_NUMBER: _ClassVar[int]
    REVERSE_FIELD_NUMBER: _ClassVar[int]
    ACHIEVED_PROFIT_FIELD_NUMBER: _ClassVar[int]
    CAPTURE_RATIO_FIELD_NUMBER: _ClassVar[int]
    BROKEN_RULES_FIELD_NUMBER: _ClassVar[int]
    PERIODS_FIELD_NUMBER: _ClassVar[int]
    CURRENT_PERIOD_FIELD_NUMBER: _ClassVar[int]
    VOLUME_FIELD_NUMBER: _ClassVar[int]
    FILLS_FIELD_NUMBER: _ClassVar[int]
    HELD_FIELD_NUMBER: _ClassVar[int]
    profit: str
    trade_count: int
    tick_count: int
    rounded_count: int
    trades: _containers.RepeatedCompositeFieldContainer[Trade]
    frontier: _containers.RepeatedScalarFieldContainer[str]
    forward: _containers.RepeatedScalarFieldContainer[str]
    reverse: _containers.RepeatedScalarFieldContainer[str]
    achieved_profit: str
    capture_ratio: float
    broken_rules: _containers.RepeatedScalarFieldContainer[str]
    periods: _containers.RepeatedCompositeFieldContainer[Period]
    current_period: Period
    volume: str
    fills: _containers.RepeatedCompositeFieldContainer[Fill]
    held: Held
    def __init__(self, profit: _Optional[str] = ..., trade_count: _Optional[int] = ..., tick_count: _Optional[int] = ..., rounded_count: _Optional[int] = ..., trades: _Optional[_Iterable[_Union[Trade, _Mapping]]] = ..., frontier: _Optional[_Iterable[str]] = ..., forward: _Optional[_Iterable[str]] = ..., reverse: _Optional[_Iterable[str]] = ..., achieved_profit: _Optional[str] = ..., capture_ratio: _Optional[float] = ..., broken_rules: _Optional[_Iterable[str]] = ..., periods: _Optional[_Iterable[_Union[Period, _Mapping]]] = ..., current_period: _Optional[_Union[Period, _Mapping]] = ..., volume: _Optional[str] = ..., fills: _Optional[_Iterable[_Union[Fill, _Mapping]]] = ..., held: _Optional[_Union[Held, _Mapping]] = ...) -> None: ...

class Period(_message.Message):
    __slots__ = ("start_time", "tick_count", "profit", "achieved_profit", "capture_ratio")
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    TICK_COUNT_FIELD_NUMBER: _ClassVar[int]
    PROFIT_FIELD_NUMBER: _ClassVar[int]
    ACHIEVED_PROFIT_FIELD_NUMBER: _ClassVar[int]
    CAPTURE_RATIO_FIELD_NUMBER: _ClassVar[int]
    start_time: int
    tick_count: int
    profit: str
    achieved_profit: str
    capture_ratio: float
    def __init__(self, start_time: _Optional[int] = ..., tick_count: _Optional[int] = ..., profit: _Optional[str] = ..., achieved_profit: _Optional[str] = ..., capture_ratio: _Optional[float] = ...) -> None: ...

class Labels(_message.Message):
    __slots__ = ("first_index", "positions", "long_advantages", "short_advantages", "known_indices", "profits", "achieved_profits", "long_entry_advantages", "short_entry_advantages")
    FIRST_INDEX_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    LONG_ADVANTAGES_FIELD_NUMBER: _ClassVar[int]
    SHORT_ADVANTAGES_FIELD_NUMBER: _ClassVar[int]
    KNOWN_INDICES_FIELD_NUMBER: _ClassVar[int]
    PROFITS_FIELD_NUMBER: _ClassVar[int]
    ACHIEVED_PROFITS_FIELD_NUMBER: _ClassVar[int]
    LONG_ENTRY_ADVANTAGES_FIELD_NUMBER: _ClassVar[int]
    SHORT_ENTRY_ADVANTAGES_FIELD_NUMBER: _ClassVar[int]
    first_index: int
    positions: _containers.RepeatedScalarFieldContainer[float]
    long_advantages: _containers.RepeatedScalarFieldContainer[float]
    short_advantages: _containers.RepeatedScalarFieldContainer[float]
    known_indices: _containers.RepeatedScalarFieldContainer[int]
    profits: _containers.RepeatedScalarFieldContainer[float]
    achieved_profits: _containers.RepeatedScalarFieldContainer[float]
    long_entry_advantages: _containers.RepeatedScalarFieldContainer[float]
    short_entry_advantages: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, first_index: _Optional[int] = ..., positions: _Optional[_Iterable[float]] = ..., long_advantages: _Optional[_Iterable[float]] = ..., short_advantages: _Optional[_Iterable[float]] = ..., known_indices: _Optional[_Iterable[int]] = ..., profits: _Optional[_Iterable[float]] = ..., achieved_profits: _Optional[_Iterable[float]] = ..., long_entry_advantages: _Optional[_Iterable[float]] = ..., short_entry_advantages: _Optional[_Iterable[float]] = ...) -> None: ...

class Trade(_message.Message):
    __slots__ = ("side", "entry_index", "exit_index", "entry_price", "exit_price", "profit", "entry_time", "exit_time", "settled_index", "quantity")
    SIDE_FIELD_NUMBER: _ClassVar[int]
    ENTRY_INDEX_FIELD_NUMBER: _ClassVar[int]
    EXIT_INDEX_FIELD_NUMBER: _ClassVar[int]
    ENTRY_PRICE_FIELD_NUMBER: _ClassVar[int]
    EXIT_PRICE_FIELD_NUMBER: _ClassVar[int]
    PROFIT_FIELD_NUMBER: _ClassVar[int]
    ENTRY_TIME_FIELD_NUMBER: _ClassVar[int]
    EXIT_TIME_FIELD_NUMBER: _ClassVar[int]
    SETTLED_INDEX_FIELD_NUMBER: _ClassVar[int]
    QUANTITY_FIELD_NUMBER: _ClassVar[int]
    side: Side
    entry_index: int
    exit_index: int
    entry_price: str
    exit_price: str
    profit: str
    entry_time: int
    exit_time: int
    settled_index: int
    quantity: str
    def __init__(self, side: _Optional[_Union[Side, str]] = ..., entry_index: _Optional[int] = ..., exit_index: _Optional[int] = ..., entry_price: _Optional[str] = ..., exit_price: _Optional[str] = ..., profit: _Optional[str] = ..., entry_time: _Optional[int] = ..., exit_time: _Optional[int] = ..., settled_index: _Optional[int] = ..., quantity: _Optional[str] = ...) -> None: ...
