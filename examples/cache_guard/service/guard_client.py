"""The client side of the shared guard. Copy it into your service; see docs/redis.md."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from redis import RedisError

Ids = Sequence[int | str | bytes]


class GuardClient:
    def __init__(
        self, client: Any, key: str, write_timeout_s: float = 30, lease_s: float = 60
    ) -> None:
        self._client = client
        self._key = key
        self._write_timeout_s = write_timeout_s
        self._lease_s = lease_s

    def may_exist_many(self, ids: Ids) -> list[bool]:
        """False means that the ID certainly does not exist. Without Redis, every ID passes."""
        try:
            return [bool(result) for result in self._execute("MEXISTS", *ids)]
        except RedisError:
            return [True] * len(ids)

    @contextmanager
    def register_write(self, ids: Ids) -> Iterator[float]:
        """Yields the time.monotonic() deadline by which the transaction must have ended.

        Raises RedisError before the body runs if the guard did not record the IDs. If the body
        raises, the outcome of its commit may be unknown, so the write stays pending.
        """
        deadline = time.monotonic() + self._write_timeout_s
        token = self._execute("ADD", *ids)
        yield deadline
        with suppress(RedisError):  # a write that stays pending is safe
            self._execute("RELEASE", token, *ids)

    def try_rebuild(self, id_batches: Iterable[Ids]) -> bool:
        """Returns False if a rebuild may not begin yet.

        `id_batches` must start its database scan on first iteration, as a generator does.
        """
        token, _delay_ms = self._execute(
            "BEGIN",
            *("WRITETIMEOUT", round(self._write_timeout_s * 1000)),
            *("LEASE", round(self._lease_s * 1000)),
        )
        if token == 0:
            return False
        try:
            id_count = 0
            for ids in id_batches:
                self._execute("LOAD", token, *ids)
                id_count += len(ids)
            self._execute("COMMIT", token, id_count)
        except BaseException:
            with suppress(RedisError):
                self._execute("ABORT", token)
            raise
        return True

    def get_info(self) -> dict[str, int]:
        reply = self._execute("INFO")
        pairs = reply.items() if isinstance(reply, dict) else zip(*[iter(reply)] * 2, strict=True)
        return {name.decode() if isinstance(name, bytes) else name: value for name, value in pairs}

    def _execute(self, command: str, *arguments: object) -> Any:
        return self._client.execute_command(f"LB.GUARD.{command}", self._key, *arguments)
