"""Cases with independent answers, if CASES names their folder."""

import json
import os
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest

COLUMNS = {"prices": "price", "bids": "bid", "asks": "ask", "positions": "position"}
COLUMNS |= {"bid_sizes": "bid_size", "ask_sizes": "ask_size"}


def calendar(parts):
    return {"time_zone": parts.get("time_zone"), "day_starts": parts.get("starts_at")}


def arguments(case):
    rules, ticks = dict(case["rules"]), case["ticks"]
    for name in rules.keys() & {"direction", "objective"}:
        rules[name] = rules[name].split("_", 1)[1].lower()
    if "session" in rules:
        rules |= {"session": rules["session"]["every"], **calendar(rules["session"])}
    data = {COLUMNS[name]: ticks[name] for name in ticks.keys() & COLUMNS.keys()}
    if "times" in ticks:
        data["time"] = np.array(ticks["times"], "datetime64[ns]")
    # The answers are for the numbers as they stand, as the API takes them.
    rules |= {name: name for name in data} | {"suspect_rows": "keep", "symbol_column": "none", "file_time_zone": "UTC"}
    if ticks.keys() & {"fills", "positions"}:
        rules = {"direction": "long"} | ({} if rules.get("objective") == "log_return" else {"max_position": 1}) | rules
    if "fills" in ticks:
        rules["fills_costs"] = "positive"
        rules["fills"] = [{"tick_index": fill.pop("index"), **fill} for fill in ticks["fills"]]
    return data, rules


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.skipif("CASES" not in os.environ, reason="needs CASES")
@pytest.mark.parametrize("group", ["core", "market", "published", "scoring", "limits"])
def test_cases(place, group):
    for case in map(json.loads, Path(os.environ["CASES"], f"{group}.jsonl").read_text().splitlines()):
        (data, rules), expected = arguments(case), case.get("solution", case)
        solution = place.solve(data, **rules)
        for name in expected.keys() & {"profit", "achieved_profit", "volume", "trade_count"}:
            margin = Decimal("1e-7") if rules.get("objective") == "log_return" else 0
            assert abs(getattr(solution, name) - Decimal(expected[name])) <= margin, case["name"]
        assert solution.broken_rules == expected.get("broken_rules", []), case["name"]
        # A call has one zone for its sessions and its periods.
        zone = calendar(case.get("periods", {}))
        if "periods" in case and all(rules.get(name, value) == value for name, value in zone.items()):
            periods = place.solve(data, periods=case["periods"]["every"], **rules | zone).periods.fillna(0)
            periods["start_time"] = periods.start_time.astype(np.int64)
            rows = periods[["start_time", "tick_count", "profit", "achieved_profit"]].astype(object).to_numpy().tolist()
            assert rows == [[*row[:2], *map(float, row[2:])] for row in expected["periods"]], case["name"]
        labels = place.label(data, **rules) if "labels" in case else None
        for name, values in case.get("labels", {}).items():
            values = [float("nan" if value is None else value) for value in values] or np.nan
            np.testing.assert_array_equal(labels[name.removesuffix("s")], values, case["name"])
