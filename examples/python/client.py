"""One call and one live stream: python client.py [ADDRESS]."""

import sys

import profit

PRICES = [1, 3, 2, 8, 4, 9]

with profit.Client(*sys.argv[1:2]) as client:
    print("best profit", client.solve(PRICES, fee=2).profit)
    for update in client.watch(PRICES, fee=2):
        trades = update.trades
        for entry, end, earned in zip(trades["entry_index"], trades["exit_index"], trades["profit"], strict=True):
            print(f"trade {entry} -> {end} earns {earned:g}")
