"""Times arch's StepM on a sweep. Prints seconds, and how many variants it finds better than holding."""

import sys
import time

import numpy as np
from arch.bootstrap import StepM

BARS = 5000
# Its time grows with the draws, and our 9,999 would take it many minutes.
DRAWS = 499


def main() -> None:
    prices, *rows = np.fromfile(sys.argv[2]).reshape(-1, BARS)
    positions = np.array(rows).T[:-1]
    started = time.perf_counter()
    exposures = positions * prices[:-1, None]
    returns = np.diff(prices) / prices[:-1]
    # It takes losses, and here each variant's is against its own benchmark.
    losses = np.ascontiguousarray((exposures.mean(0) - exposures) * returns[:, None])
    # Its own studentising takes seconds for each draw, so the losses are scaled once instead.
    losses /= losses.std(0)
    test = StepM(np.zeros(BARS - 1), losses, size=0.05, block_size=BARS // 1000, reps=DRAWS, studentize=False, seed=1)
    test.compute()
    print(time.perf_counter() - started, len(test.superior_models))


if __name__ == "__main__":
    main()
