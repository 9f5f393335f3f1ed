from datetime import timedelta
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest

PRICES = pd.Series(
    100 + np.random.default_rng(1).integers(-5, 6, 500).cumsum() / 4, pd.date_range("2026", periods=500, freq="min")
)


def test_each_row_is_what_a_call_of_its_own_gives(place):
    vary = {"fee_rate": np.linspace(0, 0.003, 4), "min_hold_time": [timedelta(minutes=1), "5m"]}
    curve = place.solve(PRICES, vary=vary, direction="both")
    each = [
        place.solve(PRICES, direction="both", **dict(zip(vary, row, strict=True))) for row in product(*vary.values())
    ]
    assert list(curve) == ["fee_rate", "min_hold_time", "profit", "trade_count", "share_of_first"]
    assert curve.profit.tolist() == [float(one.profit) for one in each]
    assert curve.trade_count.tolist() == [one.trade_count for one in each]
    assert curve.share_of_first.tolist() == (curve.profit / curve.profit[0]).tolist()


def test_each_key_has_its_own_rows_and_your_trading_pays_each_fee(place):
    frame = pl.DataFrame({"symbol": list("aabb"), "price": [10, 14, 50, 52], "position": [1, 0, 1, 0]})
    curve = place.solve(frame, by="symbol", position="position", vary={"fee": [0, 1]})
    assert curve.select("symbol", "fee", "profit", "achieved_profit", "share_of_first").rows() == [
        ("a", 0, 4, 4, 1),
        ("a", 1, 3, 3, 0.75),
        ("b", 0, 2, 2, 1),
        ("b", 1, 1, 1, 0.5),
    ]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"vary": {"fee": range(101), "max_trades": range(100)}}, "10000"),
        ({"vary": {"fee": []}}, "needs a value"),
        ({"vary": {}}, "name a rule"),
        ({"vary": {"fee": [1]}, "periods": "1d"}, "periods"),
    ],
)
def test_what_cannot_be_varied_is_refused(place, arguments, words):
    with pytest.raises(ValueError, match=words):
        place.solve(PRICES, **arguments)
