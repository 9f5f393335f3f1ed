"""Ticks to protobuf, and protobuf to rules and answers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._answer import MISSING, Answer, Table
from ._ticks import Ticks
from .v1 import model_pb2 as model

# A batch of this many ticks with every column stays under gRPC's usual 4 MiB.
BATCH_TICKS = 2**15


def _packed(name: str, column: Any) -> bytes:
    """A repeated field of 8-byte numbers is its tag, its length and the array's own bytes."""
    body: bytes = column.astype(column.dtype.newbyteorder("<"), copy=False).tobytes()
    head, length = [model.Ticks.DESCRIPTOR.fields_by_name[name].number << 3 | 2], len(body)
    while length >= 0x80:
        head.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*head, length]) + body


def encode_ticks(ticks: Ticks) -> model.Ticks:
    form = "" if ticks.bids.dtype.kind == "f" else "fixed_"
    columns = {
        form + ("prices" if ticks.asks is None else "bids"): ticks.bids,
        form + "asks": ticks.asks,
        "times": ticks.times,
        "bid_sizes": ticks.bid_sizes,
        "ask_sizes": ticks.ask_sizes,
    }
    message = model.Ticks(
        positions=None if ticks.positions is None else ticks.positions.tolist(),
        fills=[model.Fill(index=at, quantity=size, price=price, fee=fee) for at, size, price, fee in ticks.fills],
    )
    message.MergeFromString(b"".join(_packed(name, column) for name, column in columns.items() if column is not None))
    return message


def decode_rules(rules: model.Rules) -> dict[str, Any]:
    """As keyword arguments."""
    given: dict[str, Any] = {}
    for field, value in rules.ListFields():
        if field.name == "session":
            given |= {"session": value.every, "time_zone": value.time_zone, "day_starts": value.starts_at}
        elif field.enum_type:
            given[field.name] = field.enum_type.values_by_number[value].name.split("_", 1)[1].lower()
        else:
            given[field.name] = value
    return given


def _optional(message: Any, name: str) -> int:
    return int(getattr(message, name)) if message.HasField(name) else MISSING


def _table(rows: list[tuple[list[int], list[str]]]) -> Table:
    money = [[float(amount or "nan") for amount in amounts] for _, amounts in rows]
    return np.array([numbers for numbers, _ in rows], np.int64), np.array(money)


def _trade(trade: model.Trade) -> tuple[list[int], list[str]]:
    ticks = [1 if trade.side == model.SIDE_LONG else -1, trade.entry_index, trade.exit_index]
    optional = [_optional(trade, name) for name in ("entry_time", "exit_time", "settled_index")]
    return ticks + optional, [trade.entry_price, trade.exit_price, trade.profit, trade.quantity]


def _fill(fill: model.Fill) -> tuple[list[int], list[str]]:
    return [fill.index, _optional(fill, "time"), _optional(fill, "settled_index")], [fill.quantity, fill.price]


def _period(period: model.Period) -> tuple[list[int], list[str]]:
    return [period.start_time, period.tick_count], [period.profit, period.achieved_profit]


def decode_answer(pieces: Sequence[model.Solution]) -> Answer:
    """The last piece's totals, with the rest of all of them."""
    last = pieces[-1]
    answer: Answer = {"profit": last.profit, "counts": (last.trade_count, last.tick_count, last.rounded_count)}
    if last.volume:
        answer["volume"] = last.volume
    if last.achieved_profit:
        answer["achieved_profit"], answer["broken_rules"] = last.achieved_profit, list(last.broken_rules)
    if last.HasField("current_period"):
        answer["current_period"] = _table([_period(last.current_period)])
    if trades := [_trade(trade) for piece in pieces for trade in piece.trades]:
        answer["trades"] = _table(trades)
    if fills := [_fill(fill) for piece in pieces for fill in piece.fills]:
        answer["fills"] = _table(fills)
    if periods := [_period(period) for piece in pieces for period in piece.periods]:
        answer["periods"] = _table(periods)
    answer["frontier"] = [profit for piece in pieces for profit in piece.frontier]
    return answer


def decode_labels(pieces: Sequence[model.Labels]) -> Answer:
    def column(name: str, kind: type[Any]) -> Any:
        return np.concatenate([np.array(getattr(piece, name), kind) for piece in pieces])

    names = ["positions", "long_advantages", "short_advantages", "profits", "achieved_profits"]
    labels = column("known_indices", np.uint64), [column(name, np.float64) for name in names]
    return {"profit": "0", "counts": (0, 0, 0), "labels": labels}
