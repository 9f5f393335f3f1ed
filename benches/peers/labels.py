"""Times a peer's labels on a file of doubles. Prints seconds, and what the labelled trades earn."""

import sys
import time
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Prices = NDArray[np.float64]
Labels = NDArray[np.int64]
RATE = 0.001


def timed(runs: int, work: Callable[[], Labels]) -> tuple[float, Labels]:
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        labels = work()
        times.append(time.perf_counter() - started)
    return float(np.median(times)), labels


def vectorbt_holdings(prices: Prices) -> tuple[float, Labels]:
    """Holds from each trough to the next peak. The first run compiles the kernel."""
    from vectorbt.labels.dispatch import local_extrema_apply

    column, threshold = prices.reshape(-1, 1), np.asarray(2 * RATE)
    seconds, pivots = timed(300, lambda: local_extrema_apply(column, threshold, threshold))
    latest = np.maximum.accumulate(np.where(pivots[:, 0] != 0, np.arange(len(prices)), 0))
    return seconds, (pivots[latest, 0] == -1).astype(np.int64)


def tstrends_holdings(prices: Prices) -> tuple[float, Labels]:
    from tstrends.trend_labelling import OracleBinaryTrendLabeller

    labeller, values = OracleBinaryTrendLabeller(transaction_cost=RATE), prices.tolist()
    seconds, labels = timed(1, lambda: labeller.get_labels(values))
    return seconds, (np.asarray(labels) == 1).astype(np.int64)


def earnings(prices: Prices, held: Labels) -> float:
    bought = np.diff(held[:-1], prepend=0, append=0)
    return float(-(bought * prices).sum() - RATE * (np.abs(bought) * prices).sum())


def main() -> None:
    peer, path = sys.argv[1:]
    prices = np.fromfile(path)
    seconds, held = {"vectorbt": vectorbt_holdings, "tstrends": tstrends_holdings}[peer](prices)
    print(seconds, earnings(prices, held))


if __name__ == "__main__":
    main()
