"""Times the textbook's forward and backward tables in numba. Prints seconds, and the sum of the advantages' sizes."""

import sys
import time

import numba
import numpy as np
from numpy.typing import NDArray

Column = NDArray[np.float64]
RATE = 0.001


def two_tables(prices: Column) -> tuple[Column, Column, Column]:
    """The position, the advantage of holding and the best profit so far, for each tick."""
    count = len(prices)
    hold, flat, later_hold, later_flat = np.empty(count), np.empty(count), np.empty(count), np.empty(count)
    hold[0], flat[0] = -prices[0] * (1 + RATE), 0.0
    for at in range(1, count):
        flat[at] = max(flat[at - 1], hold[at - 1] + prices[at] * (1 - RATE))
        hold[at] = max(hold[at - 1], flat[at] - prices[at] * (1 + RATE))
    later_hold[-1], later_flat[-1] = np.nan, 0.0
    after_hold, after_flat = -np.inf, 0.0
    for at in range(count - 1, 0, -1):
        after_flat = max(after_flat, after_hold - prices[at] * (1 + RATE))
        after_hold = max(after_hold, after_flat + prices[at] * (1 - RATE))
        later_hold[at - 1], later_flat[at - 1] = after_hold, after_flat
    advantages = hold + later_hold - flat - later_flat
    return (advantages > 0).astype(np.float64), advantages, flat


compiled = numba.njit(two_tables)


def main() -> None:
    prices, times = np.fromfile(sys.argv[2]), []
    for _ in range(22 if len(prices) <= 1_000_000 else 6):
        started = time.perf_counter()
        _, advantages, _ = compiled(prices)
        times.append(time.perf_counter() - started)
    print(np.median(times[1:]), np.nansum(np.abs(advantages)))


if __name__ == "__main__":
    main()
