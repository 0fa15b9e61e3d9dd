"""One connection to a SQLite table of users."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

SCAN_BATCH_SIZE = 5_000


class UserTable:
    def __init__(self, path: Path) -> None:
        self._connection = sqlite3.connect(path, timeout=60, isolation_level=None)
        self._connection.execute("PRAGMA journal_mode = WAL")
        self._connection.execute("PRAGMA synchronous = NORMAL")
        self._connection.execute(
            "CREATE TABLE IF NOT EXISTS users (id INTEGER PRIMARY KEY, name TEXT NOT NULL)"
        )

    @contextmanager
    def open_transaction(self, deadline: float = float("inf")) -> Iterator[None]:
        """Rolls back and raises TimeoutError if the body ends after the monotonic `deadline`."""
        self._connection.execute("BEGIN IMMEDIATE")
        with self._connection:
            yield
            if time.monotonic() > deadline:
                raise TimeoutError("the transaction exceeded the write timeout")

    def insert_users(self, ids: Iterable[int]) -> None:
        self._connection.executemany(
            "INSERT OR IGNORE INTO users VALUES (?, ?)", ((i, f"user {i}") for i in ids)
        )

    def delete_user(self, user_id: int) -> None:
        self._connection.execute("DELETE FROM users WHERE id = ?", (user_id,))

    def find_name(self, user_id: int) -> str | None:
        rows = self._connection.execute("SELECT name FROM users WHERE id = ?", (user_id,))
        return next((str(name) for (name,) in rows.fetchall()), None)

    def scan_ids(self) -> Iterator[list[int]]:
        cursor = self._connection.execute("SELECT id FROM users")
        try:
            while rows := cursor.fetchmany(SCAN_BATCH_SIZE):
                yield [user_id for (user_id,) in rows]
        finally:
            cursor.close()

    def close(self) -> None:
        self._connection.close()
