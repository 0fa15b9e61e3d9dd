"""Server fixtures. .ci/checks/redis sets the environment that they need."""

import itertools
import os
from pathlib import Path

import pytest
from redis_server import RedisServer, connect


@pytest.fixture
def start_server(tmp_path):
    servers = []
    indices = itertools.count()

    def start(*options, preceding_modules=()):
        server = RedisServer(
            tmp_path / f"server{next(indices)}",
            [*preceding_modules, Path(os.environ["LINEBLOOM_REDIS_MODULE"])],
            ["--enable-debug-command", "local", *options],
            os.environ.get("LINEBLOOM_REDIS_SERVER", "redis-server"),
        )
        servers.append(server)
        server.start()
        return server

    yield start
    for server in servers:
        server.kill()
    for server in servers:
        log = server.log_path.read_text(errors="replace")
        assert "BUG REPORT" not in log, log
        assert "== CRITICAL ==" not in log, log  # a replayed command failed


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def execute(server):
    return server.client.execute_command


@pytest.fixture(params=[2, 3], ids=["resp2", "resp3"])
def client(server, request):
    with connect(server.port, protocol=request.param) as connection:
        yield connection
