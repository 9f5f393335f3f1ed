"""Times a library's read of a CSV's time and price columns. Prints seconds, and the sum of the prices."""

import importlib
import sys
import time


def main() -> None:
    peer, path = sys.argv[1:]
    library = importlib.import_module(peer)
    wanted = {"usecols" if peer == "pandas" else "columns": ["time", "price"]}
    started = time.perf_counter()
    frame = library.read_csv(path, **wanted)
    print(time.perf_counter() - started, frame["price"].sum())


if __name__ == "__main__":
    main()
