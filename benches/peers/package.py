"""Times one use of the Python package, or of what it is compared with. Prints seconds, and a number to check."""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

RATE = 0.001
SYMBOLS = 500


def median(runs: int, work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    times, result = [], work()
    for _ in range(runs):
        started = time.perf_counter()
        for _ in range(repeats):
            work()
        times.append((time.perf_counter() - started) / repeats)
    return float(np.median(times)), result


def symbols_frame(prices: Any) -> Any:
    """Each day has a row for every symbol, as in a panel that grows day by day."""
    import pandas as pd

    names = [f"S{number}" for number in range(SYMBOLS)]
    return pd.DataFrame({"symbol": names * (len(prices) // SYMBOLS), "close": prices.reshape(SYMBOLS, -1).T.ravel()})


def tables_by_symbol(frame: Any) -> Any:
    import pandas as pd
    from two_tables import compiled

    def tables(closes: Any) -> Any:
        columns = zip(["position", "long_advantage", "profit"], compiled(closes.to_numpy()), strict=True)
        return pd.DataFrame(dict(columns), closes.index)

    return frame.groupby("symbol", group_keys=False)["close"].apply(tables)


def main() -> None:
    import profit

    use, prices = sys.argv[1], np.fromfile(sys.argv[2])
    if use == "totals":
        seconds, result = median(9, lambda: profit.solve(prices, fee_rate=RATE, trades=False).profit)
    elif use == "small":
        seconds, result = median(21, lambda: profit.solve(prices, fee_rate=RATE, trades=False).profit, 1000)
    elif use == "cumsum":
        seconds, result = median(21, lambda: np.cumsum(prices), 1000)
        result = result[-1]
    elif use == "trades":
        seconds, result = median(300, lambda: profit.solve(prices, fee_rate=RATE).trades)
        result = result["profit"].sum()
    else:
        frame = symbols_frame(prices)
        label = {
            "labels": lambda: profit.label(frame, by="symbol", fee_rate=RATE),
            "groupby": lambda: tables_by_symbol(frame),
        }
        seconds, result = median(5, label[use])
        result = result["long_advantage"].abs().sum()
    print(seconds, result)


if __name__ == "__main__":
    main()
