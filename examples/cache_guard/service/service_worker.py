"""A worker process: it looks up, inserts and deletes users, and rebuilds the shared guard."""

import os
import random
import signal
import time
from collections.abc import Iterator
from contextlib import suppress
from ctypes import Structure, c_int64
from enum import IntEnum
from pathlib import Path

from guard_client import GuardClient
from redis import RedisError
from redis_server import connect
from user_table import UserTable

WORKER_COUNT = 4
GUARD_KEY = "guard:users"
WRITE_TIMEOUT_S = 2.0
LEASE_S = 2.0
REBUILD_INTERVAL_S = 1.0
MISSING_IDS_PER_REQUEST = 45


class CrashPoint(IntEnum):
    NONE = 0
    DURING_WRITE = 1
    DURING_REBUILD = 2


class WorkerState(Structure):
    """One worker's shared memory. Its rows from first_row to before end_row are live."""

    _fields_ = tuple(
        (name, c_int64)
        for name in (
            "first_row",
            "end_row",
            "live_count",
            "false_negative_count",
            "missing_count",
            "blocked_count",
            "rebuild_count",
            "crash_point",
        )
    )


class ServiceState(Structure):
    _fields_ = (("primary_port", c_int64), ("workers", WorkerState * WORKER_COUNT))


def get_user_id(worker_index: int, row: int) -> int:
    """Users have even IDs, so an odd ID is known to be missing."""
    return 2 * (row * WORKER_COUNT + worker_index)


class Worker:
    def __init__(self, index: int, service: ServiceState, database_path: Path) -> None:
        self._index = index
        self._service = service
        self._state = service.workers[index]
        self._table = UserTable(database_path)
        self._random = random.Random()
        self._next_rebuild_time = 0.0
        self._connect_to_primary()

    def run_until_orphaned(self, parent_id: int) -> None:
        while os.getppid() == parent_id:
            if self._port != self._service.primary_port:
                self._connect_to_primary()
            self._look_up_users()
            # Without Redis an insert is rejected, since the guard would not know its ID.
            with suppress(RedisError, TimeoutError):
                self._insert_user()
                if self._random.random() < 0.5:
                    self._delete_user()
                self._rebuild_if_due()
            time.sleep(0.002)

    def _connect_to_primary(self) -> None:
        self._port = self._service.primary_port
        self._cache = connect(self._port, decode_responses=True)
        self._guard = GuardClient(self._cache, GUARD_KEY, WRITE_TIMEOUT_S, LEASE_S)

    def _find_name(self, user_id: int) -> str | None:
        with suppress(RedisError):
            if (cached_name := self._cache.get(f"user:{user_id}")) is not None:
                return str(cached_name)
        name = self._table.find_name(user_id)
        if name is not None:
            with suppress(RedisError):
                self._cache.set(f"user:{user_id}", name, ex=60)
        return name

    def _look_up_users(self) -> None:
        """Requests each worker's newest row, one of its recent rows, and many missing IDs."""
        live_rows = []
        for index, owner in enumerate(self._service.workers):
            newest_row = owner.end_row - 1
            live_rows += [(index, newest_row), (index, newest_row - self._random.randrange(200))]
        ids = [get_user_id(index, row) for index, row in live_rows]
        ids += [2 * self._random.getrandbits(40) + 1 for _ in range(MISSING_IDS_PER_REQUEST)]

        passes = self._guard.may_exist_many(ids)
        names = [self._find_name(i) if ok else None for i, ok in zip(ids, passes, strict=True)]

        for (index, row), name in zip(live_rows, names, strict=False):
            if row >= self._service.workers[index].first_row:
                self._state.live_count += 1
                self._state.false_negative_count += name is None
        self._state.missing_count += MISSING_IDS_PER_REQUEST
        self._state.blocked_count += passes[len(live_rows) :].count(False)

    def _insert_user(self) -> None:
        user_id = get_user_id(self._index, self._state.end_row)
        with self._guard.register_write([user_id]) as deadline:
            time.sleep(0.005)  # makes most rebuilds begin while a write is in flight
            # SQLite has no transaction timeout, so half of the timeout is left for the commit.
            with self._table.open_transaction(deadline - WRITE_TIMEOUT_S / 2):
                self._table.insert_users([user_id])
            self._state.end_row += 1
            self._crash_if_requested(CrashPoint.DURING_WRITE)

    def _delete_user(self) -> None:
        user_id = get_user_id(self._index, self._state.first_row)
        self._state.first_row += 1
        self._table.delete_user(user_id)
        self._cache.delete(f"user:{user_id}")

    def _rebuild_if_due(self) -> None:
        if time.monotonic() < self._next_rebuild_time:
            return
        if self._guard.try_rebuild(self._scan_ids()):
            self._state.rebuild_count += 1
        self._next_rebuild_time = time.monotonic() + self._random.uniform(0, 2 * REBUILD_INTERVAL_S)

    def _scan_ids(self) -> Iterator[list[int]]:
        for ids in self._table.scan_ids():
            yield ids
            self._crash_if_requested(CrashPoint.DURING_REBUILD)

    def _crash_if_requested(self, point: CrashPoint) -> None:
        if self._state.crash_point == point:
            os.kill(os.getpid(), signal.SIGKILL)


def run_worker(index: int, service: ServiceState, database_path: Path, parent_id: int) -> None:
    Worker(index, service, database_path).run_until_orphaned(parent_id)
