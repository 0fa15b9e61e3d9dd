"""A private Redis server on loopback. The module's tests and benchmark also use it."""

import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

LOOPBACK = "127.0.0.1"


def wait_until(predicate: Callable[[], object], description: str, timeout_s: float = 60) -> None:
    deadline = time.monotonic() + timeout_s
    while not predicate():
        if time.monotonic() > deadline:
            raise TimeoutError(f"timed out after {timeout_s} s waiting until {description}")
        time.sleep(0.01)


def find_free_port() -> int:
    with socket.socket() as probe_socket:
        probe_socket.bind((LOOPBACK, 0))
        return int(probe_socket.getsockname()[1])


def connect(port: int, **options: Any) -> Any:
    """Returns a client that reports connection errors instead of retrying."""
    return redis.Redis(LOOPBACK, port, retry=Retry(NoBackoff(), 0), socket_timeout=60, **options)


class RedisServer:
    """Runs from start() until kill(). A restart keeps the port and the data directory."""

    def __init__(
        self,
        directory: Path,
        modules: Sequence[Path],
        options: Sequence[str] = (),
        executable: str = "redis-server",
    ) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self.port = find_free_port()
        self.log_path = directory / "server.log"
        self.client = connect(self.port, protocol=2)
        self._command = [executable, "--bind", LOOPBACK, "--port", str(self.port)]
        self._command += ["--dir", str(directory), "--save", "", "--repl-diskless-sync-delay", "0"]
        for module in modules:
            self._command += ["--loadmodule", str(module)]
        self._command += options
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        with self.log_path.open("wb") as log:
            process = self._process = subprocess.Popen(self._command, stdout=log, stderr=log)

        # The log, unlike an open port, proves that the server is this process.
        def is_ready() -> bool:
            if process.poll() is not None:
                raise RuntimeError(f"the server exited:\n{self.log_path.read_text()}")
            return b"Ready to accept connections" in self.log_path.read_bytes()

        wait_until(is_ready, "the server accepts connections")

    def kill(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.wait()
        self.client.close()

    def replicate_from(self, primary: "RedisServer") -> None:
        self.client.replicaof(LOOPBACK, primary.port)
        wait_until(
            lambda: self.client.info("replication")["master_link_status"] == "up",
            "the replica has synchronized",
        )
