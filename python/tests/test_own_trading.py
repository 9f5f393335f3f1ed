"""The caller's own trading: what was held, rules by key, totals, and a real backtester's table."""

import json
import os
import subprocess
from decimal import Decimal

import pandas as pd
import profit
import pytest

DAYS = pd.date_range("2025-03-10", periods=3)
PRICES = pd.DataFrame({"symbol": ["ES"] * 3 + ["A"] * 3, "time": [*DAYS, *DAYS], "close": [10, 14, 12, 5, 4, 6]})
FILLS = pd.DataFrame({"symbol": ["ES", "A"], "time": DAYS[0], "way": ["in", "out"], "n": [2, 10]})
READING = {"fills_columns": {"side": "way", "quantity": "n"}, "fills_sides": {"in": "buy", "out": "sell"}}


def test_each_key_is_compared_with_what_it_held_under_its_own_rules(place):
    solutions = place.solve(PRICES, by="symbol", fills=FILLS, multiplier={"ES": 50, "A": None}, **READING)
    assert [(each.profit, each.achieved_profit) for each in solutions.values()] == [(400, 200), (10, -10)]
    assert solutions["A"].held == {"max_position": 10, "direction": "short"}
    assert (solutions.total.profit, solutions.total.achieved_profit) == (410, 190)
    assert place.solve(PRICES[:3], by="symbol", fills=FILLS, **READING).total is None
    with pytest.raises(ValueError, match='not for "A"'):
        place.solve(PRICES, by="symbol", multiplier={"ES": 50})


def test_a_stream_gives_no_ratio_until_it_is_told_what_was_held():
    unlike = profit.Solver().feed([10, 14], position=[3, 0])
    assert (unlike.achieved_profit, unlike.capture_ratio) == (12, None)
    assert profit.Solver(**unlike.held).feed([10, 14], position=[3, 0]).capture_ratio == 1


def test_a_stored_feed_goes_on_from_the_position_that_it_held(client):
    for prices, positions in [([10, 11], [1, 1]), ([12, 14], [3, 3]), ([15, 19], [3, 0])]:
        with client.feed("growing positions") as feed:
            feed.append(prices, position=positions)
    assert feed.flush().achieved_profit == 2 + 3 * 7


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("costs", [{"commission": 0.002}, {"commission": (1.5, 0.001), "spread": 0.0005}])
def test_a_real_backtest_is_scored_from_its_own_table(tmp_path, costs):
    backtesting = pytest.importorskip("backtesting")
    from backtesting.lib import crossover
    from backtesting.test import GOOG, SMA

    class Crossover(backtesting.Strategy):
        def init(self):
            self.fast, self.slow = (self.I(SMA, self.data.Close, span) for span in (10, 20))

        def next(self):
            if crossover(self.fast, self.slow):
                self.buy()
            elif crossover(self.slow, self.fast):
                self.sell()

    backtest = backtesting.Backtest(GOOG, Crossover, cash=10_000, exclusive_orders=True, finalize_trades=True, **costs)
    trades = backtest.run()["_trades"]
    GOOG.to_csv(tmp_path / "prices.csv")
    trades.to_csv(tmp_path / "trades.csv")
    command = [os.environ["BINARY"], "solve", "prices.csv", "--fills", "trades.csv", "--json", "--totals-only"]
    line = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout)
    solution = profit.solve(GOOG, fills=trades)
    assert len(trades) > 50
    assert abs(float(solution.achieved_profit) - trades.PnL.sum()) < 0.005
    assert (solution.achieved_profit, solution.profit) == (Decimal(line["achieved_profit"]), Decimal(line["profit"]))
    assert solution.held["direction"] == "both"
