"""The files in deploy/, with real servers, nginx and promtool."""

import json
import os
import re
import signal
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
from profit.v1.profit_service_pb2 import MaxProfitRequest
from profit.v1.profit_service_pb2_grpc import ProfitServiceStub
from profit.v1.series_service_pb2 import GetSeriesRequest
from profit.v1.series_service_pb2_grpc import SeriesServiceStub

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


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
        user = "user root;" if os.geteuid() == 0 else ""
        main = f"load_module {os.environ['NGINX_STREAM_MODULE']}; {user} daemon off; master_process off; pid nginx.pid;"
        (self.folder / "nginx.conf").write_text(f"{main} events {{}}\n{site}")
        self.start(["nginx", "-p", self.folder, "-e", "nginx.log", "-c", "nginx.conf"])
        self.wait_until_healthy(self.front)
        self.channel = self.enterContext(grpc.insecure_channel(self.front, [("grpc.enable_http_proxy", 0)]))

    def start(self, command, **options):
        process = self.enterContext(subprocess.Popen(command, cwd=self.folder, **options))
        self.addCleanup(process.kill)
        return process

    def start_replica(self, number):
        flags = ["--listen", self.addresses[number], "--drain-delay", "200ms", "--keepalive", "2s"]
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

    def test_a_frozen_client_loses_its_streams(self):
        self.replicas[1].kill()
        self.replicas[1].wait()
        client = self.start([os.environ["BINARY"], "watch", "--server", self.front], stdin=subprocess.PIPE)
        client.stdin.write(b"1\n2\n3\n")
        client.stdin.flush()
        self.wait_for_metric("profit_ticks_total 3")
        client.send_signal(signal.SIGSTOP)
        self.wait_for_metric('profit_calls_total{method="WatchMaxProfit",code="CANCELLED"} 1')

    def read_metrics(self):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return opener.open(f"http://{self.metrics}/metrics").read().decode()

    def wait_for_metric(self, line):
        deadline = time.monotonic() + 60
        while line not in self.read_metrics().splitlines():
            self.assertLess(time.monotonic(), deadline, line)
            time.sleep(0.05)

    def test_promtool_accepts_the_metrics_and_the_alerts_use_only_those(self):
        page = self.read_metrics()
        # promtool reads the older text format, in which a counter is declared with its suffix.
        counters = "|".join(re.findall(r"# TYPE (\w+) counter", page))
        older = re.sub(rf"(# \w+ (?:{counters})) ", r"\1_total ", page)
        subprocess.run(["promtool", "check", "metrics"], input=older, text=True, check=True)
        used = set(re.findall(r"profit_\w+", (ROOT / "deploy/alerts.yml").read_text()))
        # This server has no certificate.
        self.assertEqual({name for name in used if name not in page}, {"profit_certificate_expiry_timestamp_seconds"})


def settings_of_the_image():
    return dict(re.findall(r"(PROFIT_\w+)=(\S+)", re.search("^ENV .*", (DEPLOY / "Dockerfile").read_text(), re.M)[0]))


def run_isolated(script, settings, folder):
    """In a network namespace of its own, so that a server which listens beyond loopback exposes nothing."""
    raise_loopback = (
        "import fcntl, socket, struct; fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sH14x', b'lo', 1))"
    )
    command = ["unshare", "--map-root-user", "--net", "sh", "-c", f'{sys.executable} -c "{raise_loopback}"; {script}']
    environment = {"PATH": f"{Path(os.environ['BINARY']).parent}:{os.environ['PATH']}", **settings}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=60)


def test_the_image_stops_and_says_what_to_set(tmp_path):
    done = run_isolated("profit serve", settings_of_the_image() | {"PROFIT_STORE": "profit.db"}, tmp_path)
    assert done.returncode == 1 and "PROFIT_ALLOW_ANONYMOUS" in done.stderr


def test_the_manifest_starts_under_tls_and_every_probe_passes(tmp_path):
    manifest = (DEPLOY / "kubernetes.yaml").read_text().replace("/etc/profit", str(tmp_path))
    settings = settings_of_the_image() | dict(re.findall(r'name: (PROFIT_\w+), value: "?([^" ]+)', manifest))
    assert not any("ALLOW" in name for name in settings)
    (tmp_path / "tokens").write_text("secret\n")
    certificate = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=desk.example -keyout tls.key -out tls.crt"
    subprocess.run(certificate.split(), cwd=tmp_path, check=True, capture_output=True)
    probes = re.findall(r"(?:command:|HEALTHCHECK CMD) \[(.*)]", manifest + (DEPLOY / "Dockerfile").read_text())
    waits = "".join(f"until {probe.replace(',', '')}; do sleep 0.1; done; " for probe in probes)
    script = f"timeout -s KILL 50 profit serve & {waits} kill $!"
    done = run_isolated(script, settings | {"PROFIT_STORE": "profit.db", "PROFIT_DRAIN_DELAY": "0s"}, tmp_path)
    assert done.stdout == "SERVING\n" * 4, done.stderr


def test_what_ships_is_fully_optimised():
    command = "cargo build --locked --profile dist --unit-graph -Z unstable-options".split()
    graph = subprocess.run(command, cwd=ROOT, env=os.environ | {"RUSTC_BOOTSTRAP": "1"}, capture_output=True)
    units = json.loads(graph.stdout)["units"]
    linked, unvisited = {}, json.loads(graph.stdout)["roots"]
    while unvisited:
        unit = units[index := unvisited.pop()]
        if index not in linked and not {"proc-macro", "custom-build"} & set(unit["target"]["kind"]):
            linked[index] = (unit["profile"]["opt_level"], unit["profile"]["debug_assertions"])
            unvisited += [dependency["index"] for dependency in unit["dependencies"]]
    assert len(linked) > 100 and set(linked.values()) == {("3", False)}
