"""Prunes a large Parquet join with a filter, and checks the rows against the plain join.

    pip install . polars
    python examples/parquet_join/join.py --events 50e6

Few events belong to the selected users. The filter drops most of the others as the file streams by,
so they never reach the join's hash table. The join itself removes the false positives.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

import linebloom


def write_tables(directory: Path, event_count: int) -> tuple[Path, Path]:
    """Write events, and a table of selected users to whom about 2% of the events belong."""
    random = np.random.default_rng(1)
    user_count = max(1, event_count // 10)
    # Scrambles the IDs, so that Parquet's min/max statistics cannot skip row groups.
    multiplier = np.uint64(0x9E3779B97F4A7C15)
    events, users = directory / "events.parquet", directory / "users.parquet"
    pl.DataFrame(
        {
            "event_id": np.arange(event_count),
            "user_id": random.integers(0, 50 * user_count, event_count, np.uint64) * multiplier,
            "cents": random.integers(1, 10_000, event_count, np.int32),
        }
    ).write_parquet(events)
    pl.DataFrame(
        {
            "user_id": np.arange(user_count, dtype=np.uint64) * multiplier,
            "segment": random.integers(0, 20, user_count, np.int8),
        }
    ).write_parquet(users)
    return events, users


def run_plain_join(events: Path, users: Path) -> pl.DataFrame:
    joined = pl.scan_parquet(events).join(pl.scan_parquet(users), on="user_id")
    return joined.collect(engine="streaming")


def run_pruned_join(events: Path, users: Path) -> pl.DataFrame:
    selected_users = pl.read_parquet(users)
    user_filter = linebloom.from_keys(selected_users["user_id"], fpr=0.01)
    predicate = user_filter.may_contain_many(pl.col("user_id"))
    candidates = pl.scan_parquet(events).filter(predicate).collect(engine="streaming")
    return candidates.join(selected_users, on="user_id")


def time_join(
    join: Callable[[Path, Path], pl.DataFrame], events: Path, users: Path
) -> pl.DataFrame:
    """Print the best time of three, and return the rows in a fixed order."""
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        rows = join(events, users)
        seconds.append(time.perf_counter() - start)
    print(f"{join.__name__:16} {min(seconds):7.3f} s  {rows.height:,} rows")
    return rows.sort("event_id")


def main() -> None:
    parser = argparse.ArgumentParser(description="Prune a Parquet join with a Bloom filter.")
    parser.add_argument("--events", type=float, default=50e6, help="rows of the large table")
    with tempfile.TemporaryDirectory() as directory:
        tables = write_tables(Path(directory), int(parser.parse_args().events))
        if not time_join(run_plain_join, *tables).equals(time_join(run_pruned_join, *tables)):
            raise SystemExit("the two joins differ")
    print("both joins give the same rows")


if __name__ == "__main__":
    main()
