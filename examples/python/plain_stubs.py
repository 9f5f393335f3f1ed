"""One unary call and one live stream with generated stubs alone: python plain_stubs.py [ADDRESS]."""

import sys
from collections.abc import Iterator

import grpc
from profit.v1.model_pb2 import Include, Rules, Ticks
from profit.v1.profit_service_pb2 import MaxProfitRequest, WatchMaxProfitRequest
from profit.v1.profit_service_pb2_grpc import ProfitServiceStub


def main() -> None:
    prices = [1.0, 3.0, 2.0, 8.0, 4.0, 9.0]
    rules = Rules(fee="2")

    def feed() -> Iterator[WatchMaxProfitRequest]:
        yield WatchMaxProfitRequest(rules=rules, include=Include(trades=True))
        for price in prices:
            yield WatchMaxProfitRequest(ticks=Ticks(prices=[price]))

    with grpc.insecure_channel(sys.argv[1] if len(sys.argv) > 1 else "127.0.0.1:50051") as channel:
        service = ProfitServiceStub(channel)
        reply = service.MaxProfit(MaxProfitRequest(rules=rules, ticks=Ticks(prices=prices)))
        print("best profit", reply.solution.profit)
        for response in service.WatchMaxProfit(feed()):
            for trade in response.solution.trades:
                print(f"trade {trade.entry_index} -> {trade.exit_index} earns {trade.profit}")


if __name__ == "__main__":
    main()
