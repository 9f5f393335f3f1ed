"""Times HiGHS on a long-only problem with order limits. Prints seconds, and the best profit.

The file has doubles: the most that may be held, then the bids less the fee, the asks, and what may be sold and bought.
"""

import sys
import time

import numpy as np
from scipy import sparse
from scipy.optimize import linprog


def main() -> None:
    values = np.fromfile(sys.argv[2])
    most, (bids, asks, to_sell, to_buy) = values[0], values[1:].reshape(4, -1)
    count = len(bids)
    same, before = sparse.eye_array(count, format="csr"), sparse.eye_array(count, k=-1, format="csr")
    # The variables are the sales, the purchases and the positions.
    # Only on a crossed tick would it pay to sell more than is held.
    balances = sparse.hstack([same, -same, same - before])
    sales_of_what_is_held = sparse.hstack([same, 0 * same, -before], format="csr")[bids > asks]
    upper = np.concatenate([to_sell, to_buy, np.full(count - 1, most), [0]])
    started = time.perf_counter()
    result = linprog(
        np.concatenate([-bids, asks, np.zeros(count)]),
        A_ub=sales_of_what_is_held,
        b_ub=np.zeros(sales_of_what_is_held.shape[0]),
        A_eq=balances,
        b_eq=np.zeros(count),
        bounds=np.column_stack([np.zeros(3 * count), upper]),
        method="highs",
    )
    print(time.perf_counter() - started, -result.fun)


if __name__ == "__main__":
    main()
