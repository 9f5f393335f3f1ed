"""The files in deploy/, with real servers, nginx and promtool."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
import unittest
import urllib.request
from pathlib import Path

import grpc
from profit.v1.model_pb2 import Ticks
from profit.v1.profit_service_pb2 import MaxProfitRequest, StreamMaxProfitRequest
from profit.v1.profit_service_pb2_grpc import ProfitServiceStub
from profit.v1.series_service_pb2 import GetSeriesRequest
from profit.v1.series_service_pb2_grpc import SeriesServiceStub

ROOT = Path(__file__).parents[2]


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


class Deployment(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.front, self.metrics, self.addresses = free_address(), free_address(), [free_address(), free_address()]
        self.replicas = [self.start_replica(0), self.start_replica(1)]
        site = (ROOT / "deploy/nginx.conf").read_text()
        for port, address in zip((50051, 50052, 50053), (self.front, *self.addresses), strict=True):
            site = site.replace(f"127.0.0.1:{port}", address)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        paths = "".join(f"{kind}_temp_path {self.folder};" for kind in kinds)
        user = "user root;" if os.geteuid() == 0 else ""
        main = f"{user} daemon off; master_process off; pid nginx.pid;"
        main += f"events {{}} http {{ access_log off; {paths} {site} }}"
        (self.folder / "nginx.conf").write_text(main)
        self.start(["nginx", "-p", self.folder, "-e", "nginx.log", "-c", "nginx.conf"])
        self.wait_until_healthy(self.front)
        self.channel = self.enterContext(grpc.insecure_channel(self.front, [("grpc.enable_http_proxy", 0)]))

    def start(self, command, **options):
        process = self.enterContext(subprocess.Popen(command, cwd=self.folder, **options))
        self.addCleanup(process.kill)
        return process

    def start_replica(self, number):
        flags = ["--listen", self.addresses[number], "--drain-delay", "200ms"]
        flags += ["--metrics-listen", self.metrics] * (number == 0)
        replica = self.start([os.environ["BINARY"], "serve", *flags], stderr=subprocess.DEVNULL)
        self.wait_until_healthy(self.addresses[number])
        return replica

    def wait_until_healthy(self, address):
        deadline = time.monotonic() + 30
        while subprocess.run([os.environ["BINARY"], "health", "--server", address], capture_output=True).returncode:
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)

    def start_feed(self):
        command = [sys.executable, ROOT / "examples/python/resume_feed.py", self.front]
        feed = self.start(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        while feed.poll() is None:
            try:
                series = SeriesServiceStub(self.channel).GetSeries(GetSeriesRequest(name="example-feed")).series
                if series.solution.tick_count > 0:
                    return feed
            except grpc.RpcError:
                time.sleep(0.01)
        self.fail(feed.communicate())

    def assert_feed_resumed(self, feed):
        printed, complaints = feed.communicate(timeout=120)
        self.assertEqual(printed, b"best profit 800 over 600 ticks\n", complaints)

    def test_a_rolling_restart_needs_at_most_one_retry_and_loses_no_tick(self):
        feed, service = self.start_feed(), ProfitServiceStub(self.channel)
        request = MaxProfitRequest(ticks=Ticks(prices=[1, 4]))
        for number, replica in enumerate(self.replicas):
            replica.terminate()
            failures = []
            while replica.poll() is None:
                try:
                    self.assertEqual(service.MaxProfit(request, timeout=30).solution.profit, "3")
                except grpc.RpcError as error:
                    failures.append(error.code())
            # nginx checks no health, so a call can be on its way to a replica just as that closes.
            self.assertIn(failures, ([], [grpc.StatusCode.UNAVAILABLE]))
            self.assertEqual(replica.returncode, 0)
            self.start_replica(number)
        self.assert_feed_resumed(feed)

    def test_the_example_feed_survives_a_crash_behind_the_proxy(self):
        feed = self.start_feed()
        for number, replica in enumerate(self.replicas):
            replica.kill()
            replica.wait()
            self.start_replica(number)
        self.assert_feed_resumed(feed)

    def test_a_stream_may_pass_one_mebibyte(self):
        batches = [StreamMaxProfitRequest(ticks=Ticks(prices=[1, 2] * 20_000))] * 20
        reply = ProfitServiceStub(self.channel).StreamMaxProfit(iter(batches), timeout=60)
        self.assertEqual(reply.solution.profit, "400000")

    def test_promtool_accepts_the_metrics_and_the_alerts_use_only_those(self):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        page = opener.open(f"http://{self.metrics}/metrics").read().decode()
        # promtool reads the older text format, in which a counter is declared with its suffix.
        counters = "|".join(re.findall(r"# TYPE (\w+) counter", page))
        older = re.sub(rf"(# \w+ (?:{counters})) ", r"\1_total ", page)
        subprocess.run(["promtool", "check", "metrics"], input=older, text=True, check=True)
        used = set(re.findall(r"profit_\w+", (ROOT / "deploy/alerts.yml").read_text()))
        # This server has no certificate.
        self.assertEqual({name for name in used if name not in page}, {"profit_certificate_expiry_timestamp_seconds"})
