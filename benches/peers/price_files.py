"""Times polars' read of a file's time and price columns. Prints seconds, and the sum of the prices.

Asked for NAME.2.parquet or NAME.6.parquet where there is none, it first writes that many columns from NAME.csv.
"""

import importlib
import sys
import time
from pathlib import Path

WANTED = ["time", "price"]


def main() -> None:
    polars, path = importlib.import_module(sys.argv[1]), Path(sys.argv[2])
    if not path.exists():
        frame = polars.read_csv(path.with_suffix("").with_suffix(".csv"))
        frame = frame.with_columns(polars.from_epoch("time", time_unit="ms"))
        price = polars.col("price")
        frame = frame.with_columns(open=price.shift(1), high=price + 0.25, low=price - 0.25)
        (frame.select(WANTED) if path.suffixes[0] == ".2" else frame).write_parquet(path)
    started = time.perf_counter()
    if path.suffix == ".parquet":
        frame = polars.read_parquet(path, columns=WANTED)
    else:
        frame = polars.read_csv(path, columns=WANTED, try_parse_dates=path.stem == "iso")
    seconds = time.perf_counter() - started
    assert frame["time"].dtype != polars.String
    print(seconds, frame["price"].sum())


if __name__ == "__main__":
    main()
