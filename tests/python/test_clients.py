"""Python's client against the real server. It sends a frame a message, which tonic's client does not."""

import os
import socket
import subprocess
import tempfile
import threading
import unittest

import grpc
from profit.v1.model_pb2 import Include, Ticks
from profit.v1.profit_service_pb2 import MaxProfitRequest, WatchMaxProfitRequest
from profit.v1.profit_service_pb2_grpc import ProfitServiceStub
from profit.v1.series_service_pb2 import CreateSeriesRequest, StreamTicksRequest
from profit.v1.series_service_pb2_grpc import SeriesServiceStub

# A small, fixed window makes the server feel a reader that does not read.
OPTIONS = [("grpc.http2.bdp_probe", 0), ("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
SMALL_MESSAGES = 30_000


class Clients(unittest.TestCase):
    def setUp(self):
        self.folder = self.enterContext(tempfile.TemporaryDirectory())
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.address = f"127.0.0.1:{probe.getsockname()[1]}"
        self.start_server()
        self.addCleanup(self.kill_server)
        self.channel = self.enterContext(grpc.insecure_channel(self.address, OPTIONS))
        grpc.channel_ready_future(self.channel).result(timeout=30)
        self.profit, self.series = ProfitServiceStub(self.channel), SeriesServiceStub(self.channel)

    def start_server(self):
        command = [os.environ["BINARY"], "serve", "--listen", self.address, "--stall-timeout", "1s"]
        self.server = subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL)

    def kill_server(self):
        self.server.kill()
        self.server.wait()

    def send_without_reading(self, method, messages):
        """Returns the responses, once everything is sent and another call has used the same connection."""
        sent = threading.Event()

        def feed():
            yield from messages
            sent.set()

        responses = method(feed(), timeout=120)
        self.assertTrue(sent.wait(120))
        reply = self.profit.MaxProfit(MaxProfitRequest(ticks=Ticks(prices=[1, 4])), timeout=30)
        self.assertEqual(reply.solution.profit, "3")
        return responses

    def test_a_late_reader_of_one_price_messages_loses_no_trade(self):
        include = Include(trades=True)
        messages = (WatchMaxProfitRequest(include=include, ticks=Ticks(prices=[n % 2])) for n in range(SMALL_MESSAGES))
        responses = list(self.send_without_reading(self.profit.WatchMaxProfit, messages))
        entries = [trade.entry_index for response in responses for trade in response.solution.trades]
        self.assertEqual(entries, list(range(0, SMALL_MESSAGES, 2)))
        self.assertLess(len(responses), SMALL_MESSAGES)

    def test_small_frames_behind_a_stalled_call_end_only_that_call(self):
        large = WatchMaxProfitRequest(include=Include(trades=True), ticks=Ticks(prices=[1, 2] * 400_000))
        small = WatchMaxProfitRequest(ticks=Ticks(prices=[1]))
        responses = self.send_without_reading(self.profit.WatchMaxProfit, [large] + [small] * 3 * SMALL_MESSAGES)
        with self.assertRaises(grpc.RpcError) as refusal:
            list(responses)
        self.assertEqual(refusal.exception.code(), grpc.StatusCode.RESOURCE_EXHAUSTED)
        self.assertIn("read responses", refusal.exception.details())

    def test_one_price_appends_are_stored_while_nobody_reads(self):
        self.series.CreateSeries(CreateSeriesRequest(name="a"))
        messages = (StreamTicksRequest(name="a", offset=n, ticks=Ticks(prices=[n % 2])) for n in range(SMALL_MESSAGES))
        *_, last = self.send_without_reading(self.series.StreamTicks, messages)
        self.assertEqual((last.solution.tick_count, last.solution.profit), (SMALL_MESSAGES, str(SMALL_MESSAGES // 2)))
