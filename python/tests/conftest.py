import os
import socket
import subprocess

import profit
import pytest


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "error::UserWarning")


class Server:
    """The binary that BINARY names, on a free loopback port."""

    def __init__(self, folder, *flags):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.address = f"127.0.0.1:{probe.getsockname()[1]}"
        self.command, self.folder = [os.environ["BINARY"], "serve", "--listen", self.address, *flags], folder
        self.start()

    def start(self):
        self.process = subprocess.Popen(self.command, cwd=self.folder, stderr=subprocess.PIPE)
        assert any(self.address.encode() in line for line in self.process.stderr)
        self.drain = subprocess.Popen(["cat"], stdin=self.process.stderr, stdout=subprocess.DEVNULL)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.drain.wait()


@pytest.fixture
def serve(tmp_path):
    servers = []
    yield lambda *flags: servers.append(Server(tmp_path, *flags)) or servers[-1]
    for server in servers:
        server.kill()


@pytest.fixture(scope="session")
def client(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("server"))
    with profit.Client(server.address) as client:
        yield client
    server.kill()


@pytest.fixture(params=["in process", "on a server"])
def place(request):
    return profit if request.param == "in process" else request.getfixturevalue("client")
