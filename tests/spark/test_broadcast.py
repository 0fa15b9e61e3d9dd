"""The lifetime of the copies of a filter on the driver and the executors."""

import contextlib
import gc
import os
import re
import time
from pathlib import Path

import pyarrow as pa
from pyspark.sql import functions as sf

import linebloom
import linebloom.spark
from linebloom.spark import _broadcast


def build_filter(seed):
    key_filter = linebloom.IntFilter(10**6, seed=seed)
    key_filter.insert_many(range(10))
    return key_filter


def test_workers_map_one_shared_file_per_executor(spark, monkeypatch):
    monkeypatch.setattr(_broadcast, "CHUNK_BYTES", 500_000)
    key_filter = build_filter(seed=99)
    snapshot = _broadcast.broadcast_filter(key_filter, spark.sparkContext)
    marked = linebloom.spark.mark(spark.range(8, numPartitions=8), "id", key_filter)
    assert _broadcast.broadcast_filter(key_filter, spark.sparkContext) is snapshot
    assert len(snapshot.chunks) == 3
    name = f"{snapshot.digest}.lbf"

    # Spark chains this to the query, in the same worker.
    def maps_shared_file(results: pa.Array) -> pa.Array:
        path = Path(os.environ["SPARK_LOCAL_DIRS"], "linebloom", name)
        inodes = re.findall(rf"r--s \S+ \S+ (\d+) .*{name}", Path("/proc/self/maps").read_text())
        return pa.array([inodes == [str(path.stat().st_ino)]] * len(results))

    shared = marked.select(sf.arrow_udf(maps_shared_file, "boolean")("may_contain"))
    assert [row[0] for row in shared.collect()] == [True] * 8


def test_unreferenced_filters_are_removed_from_disk(spark):
    context = spark.sparkContext
    df = spark.range(10, numPartitions=1)
    retained = linebloom.spark.filter(df, "id", build_filter(seed=0))
    file_bytes = len(build_filter(seed=0).to_bytes())

    def count_copies(pattern):
        # Includes the directories of the local cluster's executors.
        paths = Path(context.getConf().get("spark.local.dir")).rglob(pattern)
        count = 0
        for path in paths:
            with contextlib.suppress(FileNotFoundError):
                count += file_bytes <= path.stat().st_size < 1.01 * file_bytes
        return count

    filter_count = 2 * _broadcast.MAX_CACHED_FILTERS + 4
    for seed in range(1, filter_count + 1):
        assert linebloom.spark.filter(df, "id", build_filter(seed)).count() == 10
    assert 0 < count_copies("*.lbf") <= 2 * _broadcast.MAX_CACHED_FILTERS  # two executors
    assert count_copies("broadcast_*_python") > 0

    # Spark's cleaner runs asynchronously, after the driver's garbage collector.
    max_live_count = _broadcast.MAX_CACHED_FILTERS + 1
    deadline = time.monotonic() + 60
    while max(count_copies("tmp*"), count_copies("broadcast_*_python")) > max_live_count:
        assert time.monotonic() < deadline, "timeout while waiting for the files to be removed"
        gc.collect()
        context._jvm.System.gc()
        time.sleep(0.2)
        linebloom.spark.filter(df, "id", build_filter(filter_count))
    assert count_copies("tmp*") > 0
    assert retained.count() == 10
