"""A feed into a durable series that survives lost connections: python resume_feed.py [ADDRESS]."""

import sys
import time
from collections.abc import Iterator

import grpc
from profit.v1.model_pb2 import Rules, Ticks
from profit.v1.series_service_pb2 import CreateSeriesRequest, StreamTicksRequest
from profit.v1.series_service_pb2_grpc import SeriesServiceStub

NAME = "example-feed"
PRICES = [1.0, 3.0, 2.0, 8.0, 4.0, 9.0] * 100
# Behind a proxy, a server's crash arrives as INTERNAL.
WORTH_RETRYING = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.INTERNAL)


def ticks_from(offset: int) -> Iterator[StreamTicksRequest]:
    """A real feed keeps each tick until it is acknowledged, and replays the rest from here."""
    for index in range(offset, len(PRICES)):
        yield StreamTicksRequest(name=NAME, offset=index, ticks=Ticks(prices=[PRICES[index]]))
        time.sleep(0.005)


def main() -> None:
    with grpc.insecure_channel(sys.argv[1] if len(sys.argv) > 1 else "127.0.0.1:50051") as channel:
        service = SeriesServiceStub(channel)
        while True:
            try:
                # Creating a series again is harmless, and says how many ticks it holds.
                stored = service.CreateSeries(CreateSeriesRequest(name=NAME, rules=Rules(fee="2"))).series.solution
                for response in service.StreamTicks(ticks_from(stored.tick_count)):
                    stored = response.solution
                break
            except grpc.RpcError as error:
                if error.code() not in WORTH_RETRYING:
                    raise
                print("reconnecting:", error.details(), file=sys.stderr)
                time.sleep(0.5)
    print(f"best profit {stored.profit} over {stored.tick_count} ticks")


if __name__ == "__main__":
    main()
