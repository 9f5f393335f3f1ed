"""Times a library's read of a CSV's time and price columns. Prints seconds, and the sum of the prices."""

import importlib
import sys
import time


def main() -> None:
    peer, path = sys.argv[1:]
    library = importlib.import_module(peer)
    wanted = {"usecols" if peer == "pandas" else "columns": ["time", "price"]}
    times = []
    for _ in range(3):
        started = time.perf_counter()
        frame = library.read_csv(path, **wanted)
        times.append(time.perf_counter() - started)
    print(min(times), frame["price"].sum())


if __name__ == "__main__":
    main()
