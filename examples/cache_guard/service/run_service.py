"""Runs four workers on one shared guard, injects failures, and verifies the guard's promise."""

import argparse
import multiprocessing
import os
import tempfile
from contextlib import ExitStack, closing
from multiprocessing.process import BaseProcess
from pathlib import Path

from guard_client import GuardClient
from redis_server import RedisServer, wait_until
from service_worker import (
    GUARD_KEY,
    WORKER_COUNT,
    CrashPoint,
    ServiceState,
    get_user_id,
    run_worker,
)
from user_table import UserTable

INITIAL_ROWS_PER_WORKER = 10_000
MISSING_IDS_PER_PHASE = 20_000
MIN_BLOCKED_FRACTION = 0.99


class Service:
    def __init__(self, directory: Path, module: Path, cleanup: ExitStack) -> None:
        self._directory = directory
        self._module = module
        self._cleanup = cleanup
        self._database_path = directory / "users.db"
        self._context = multiprocessing.get_context("spawn")
        self._state: ServiceState = self._context.RawValue(ServiceState)
        with closing(UserTable(self._database_path)) as table, table.open_transaction():
            for index, worker in enumerate(self._state.workers):
                table.insert_users(get_user_id(index, r) for r in range(INITIAL_ROWS_PER_WORKER))
                worker.end_row = INITIAL_ROWS_PER_WORKER
        self._primary = self._start_server("primary")
        self._state.primary_port = self._primary.port
        self._workers = [self._start_worker(index) for index in range(WORKER_COUNT)]

    def crash_worker(self, index: int, point: CrashPoint) -> None:
        self._state.workers[index].crash_point = point
        wait_until(lambda: not self._workers[index].is_alive(), f"worker {index} has crashed")
        self._state.workers[index].crash_point = CrashPoint.NONE
        self._workers[index] = self._start_worker(index)

    def restart_redis_from_stale_snapshot(self) -> None:
        self._primary.client.save()
        self._wait_for_increase("end_row", 50)
        self._primary.kill()
        self._wait_for_increase("live_count", 100)
        self._primary.start()

    def promote_replica(self) -> None:
        replica = self._start_server("replica")
        replica.replicate_from(self._primary)
        self._primary.kill()
        replica.client.replicaof("NO", "ONE")
        self._primary = replica
        self._state.primary_port = replica.port

    def verify_phase(self, name: str) -> None:
        """Waits for a rebuild, then measures the loaded guard."""
        guard = GuardClient(self._primary.client, GUARD_KEY)
        rebuild_count = guard.get_info()["rebuilds"]
        wait_until(lambda: guard.get_info()["rebuilds"] > rebuild_count, "the guard is rebuilt")
        self._wait_for_increase("missing_count", 1_000)  # excludes requests sent before the rebuild
        missing_count, blocked_count = -self._sum("missing_count"), -self._sum("blocked_count")
        self._wait_for_increase("missing_count", MISSING_IDS_PER_PHASE)
        missing_count += self._sum("missing_count")
        blocked_count += self._sum("blocked_count")

        with closing(UserTable(self._database_path)) as table:
            blocked_ids = [
                user_id
                for ids in table.scan_ids()
                for user_id, passes in zip(ids, guard.may_exist_many(ids), strict=True)
                if not passes
            ]
            false_negative_count = sum(table.find_name(i) is not None for i in blocked_ids)
        false_negative_count += self._sum("false_negative_count")
        write_count = self._sum("end_row") - WORKER_COUNT * INITIAL_ROWS_PER_WORKER
        print(
            f"{name:<26}{blocked_count / missing_count:>16.2%}{self._sum('live_count'):>14}"
            f"{false_negative_count:>14}{write_count:>9}{self._sum('first_row'):>9}"
            f"{self._sum('rebuild_count'):>10}",
            flush=True,
        )
        if false_negative_count != 0:
            raise SystemExit(f"{false_negative_count} lookups of live IDs were blocked")
        if blocked_count < MIN_BLOCKED_FRACTION * missing_count:
            raise SystemExit(f"only {blocked_count} of {missing_count} missing IDs were blocked")
        if not all(worker.is_alive() for worker in self._workers):
            raise SystemExit("a worker exited unexpectedly")

    def _sum(self, counter: str) -> int:
        return sum(getattr(worker, counter) for worker in self._state.workers)

    def _wait_for_increase(self, counter: str, increase: int) -> None:
        target = self._sum(counter) + increase
        wait_until(lambda: self._sum(counter) >= target, f"{counter} reaches {target}")

    def _start_server(self, name: str) -> RedisServer:
        server = RedisServer(self._directory / name, [self._module])
        self._cleanup.callback(server.kill)
        server.start()
        return server

    def _start_worker(self, index: int) -> BaseProcess:
        process = self._context.Process(
            target=run_worker, args=(index, self._state, self._database_path, os.getpid())
        )
        process.start()
        self._cleanup.callback(process.join)
        self._cleanup.callback(process.kill)
        return process


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module", type=Path, help="the path of linebloom_redis.so")
    module = parser.parse_args().module.resolve()
    with tempfile.TemporaryDirectory() as directory, ExitStack() as cleanup:
        service = Service(Path(directory), module, cleanup)
        print(
            f"{'after':<26}{'missing blocked':>16}{'live lookups':>14}{'live blocked':>14}"
            f"{'inserts':>9}{'deletes':>9}{'rebuilds':>10}"
        )
        service.verify_phase("the first load")
        service.crash_worker(0, CrashPoint.DURING_WRITE)
        service.verify_phase("a killed writer")
        service.crash_worker(1, CrashPoint.DURING_REBUILD)
        service.verify_phase("a killed rebuilder")
        service.restart_redis_from_stale_snapshot()
        service.verify_phase("a killed Redis")
        service.promote_replica()
        service.verify_phase("a replica's promotion")


if __name__ == "__main__":
    main()
