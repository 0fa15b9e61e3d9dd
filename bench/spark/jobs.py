"""Times end-to-end Spark jobs: linebloom against stat.bloomFilter, at the same measured rate."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyspark
from pyspark.sql import DataFrame, SparkSession

import linebloom.spark
from linebloom.spark._arrow_rdd import open_arrow_rdd
from linebloom.spark._keys import arrow_udf

FPR_PROBE_COUNT = 5_000_000


@dataclass
class Candidate:
    name: str
    build: Callable[[DataFrame, int], Any]
    count_positives: Callable[[DataFrame, Any], int]
    size_bytes: Callable[[Any], int]
    build_seconds: list[float] = field(default_factory=list)
    probe_seconds: list[float] = field(default_factory=list)
    bits_per_key: float = 0
    rate: float = 0

    def run(self, keys: DataFrame, absent: DataFrame, row_count: int) -> None:
        start = time.perf_counter()
        bloom = self.build(keys, row_count)
        build_end = time.perf_counter()
        self.rate = self.count_positives(absent, bloom) / row_count
        self.probe_seconds.append(time.perf_counter() - build_end)
        self.build_seconds.append(build_end - start)
        self.bits_per_key = 8 * self.size_bytes(bloom) / row_count

    def get_timings(self) -> list[list[float]]:
        """Return each round's time to build, to probe, and for both."""
        both = [sum(pair) for pair in zip(self.build_seconds, self.probe_seconds, strict=True)]
        return [self.build_seconds, self.probe_seconds, both]


def start_spark(temporary_directory: str, executors: int, row_count: int) -> SparkSession:
    jars = Path(pyspark.__file__).parent / "jars" / "*"
    source = Path(__file__).with_name("StatProbe.java")
    lint = ["-Xlint:all,-path", "-Werror", "-proc:none"]
    subprocess.run(["javac", *lint, "-cp", jars, "-d", temporary_directory, source], check=True)
    os.environ.update(
        SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost", PYSPARK_PYTHON=sys.executable
    )
    settings = {
        "spark.master": f"local-cluster[{executors},1,3072]",
        "spark.executor.memory": "3g",
        "spark.driver.memory": "4g",
        "spark.driver.maxResultSize": "0",
        "spark.driver.extraClassPath": temporary_directory,
        "spark.executor.extraClassPath": temporary_directory,
        "spark.local.dir": temporary_directory,
        "spark.log.level": "ERROR",
        "spark.master.rest.enabled": "false",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        # Otherwise Spark silently caps its filter's size.
        "spark.sql.optimizer.runtime.bloomFilter.maxNumItems": str(row_count),
        "spark.sql.optimizer.runtime.bloomFilter.maxNumBits": str(64 * row_count),
    }
    return SparkSession.builder.config(map=dict(settings)).getOrCreate()


def measure_fpr(row_count: int, fpr: float) -> float:
    local = linebloom.IntFilter(row_count, fpr)
    for first in range(0, row_count, FPR_PROBE_COUNT):
        local.insert_many(np.arange(first, min(row_count, first + FPR_PROBE_COUNT)))
    return float(local.may_contain_many(np.arange(row_count, row_count + FPR_PROBE_COUNT)).mean())


def create_transfer_baseline() -> Candidate:
    """Measure only the Arrow transfer: the keys reach Python, which discards them."""

    def reject_all(batch: pa.Array) -> pa.Array:
        return batch.is_null()

    def build(df: DataFrame, _row_count: int) -> int:
        with open_arrow_rdd(df) as columns:
            return columns.count()

    def count(df: DataFrame, _bloom: Any) -> int:
        return df.where(arrow_udf(reject_all, "boolean")(df["key"])).count()

    return Candidate("Arrow, no filter", build, count, lambda _bloom: 0)


def create_candidates(spark: Any, fpr: float, rate: float) -> list[Candidate]:
    # PySpark has no wrapper for stat.bloomFilter.
    def build_spark_filter(df: Any, row_count: int) -> Any:
        return df._jdf.stat().bloomFilter("key", row_count, rate)

    def count_spark_positives(df: Any, bloom: Any) -> int:
        return int(spark._jvm.StatProbe.countPositives(spark._jsc, df._jdf, bloom))

    return [
        Candidate(
            "linebloom",
            lambda df, row_count: linebloom.spark.build(df, "key", capacity=row_count, fpr=fpr),
            lambda df, bloom: linebloom.spark.filter(df, "key", bloom).count(),
            lambda bloom: bloom.size_bytes,
        ),
        Candidate(
            "stat.bloomFilter",
            build_spark_filter,
            count_spark_positives,
            lambda bloom: bloom.bitSize() // 8,
        ),
        create_transfer_baseline(),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=lambda text: int(float(text)), default=10**8)
    parser.add_argument("--fpr", type=float, default=0.01)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--executors", type=int, default=os.cpu_count())
    parser.add_argument("--partitions", type=int, help="default: one per executor")
    args = parser.parse_args()
    rate = measure_fpr(args.rows, args.fpr)

    with (
        tempfile.TemporaryDirectory() as temporary_directory,
        start_spark(temporary_directory, args.executors, args.rows) as spark,
    ):

        def run(candidate: Candidate, row_count: int, first: int) -> None:
            partitions = args.partitions or args.executors
            keys = spark.range(first, first + row_count, 1, partitions).toDF("key")
            candidate.run(keys, keys.select((keys.key + row_count).alias("key")), row_count)

        for warmup_candidate in create_candidates(spark, args.fpr, rate):
            run(warmup_candidate, max(1, args.rows // 20), 0)
        candidates = create_candidates(spark, args.fpr, rate)
        for round_number in range(args.rounds):
            for candidate in candidates if round_number % 2 else reversed(candidates):
                # New keys each round, or the executors would have our filter already.
                run(candidate, args.rows, 2 * args.rows * round_number)

    print(f"{args.rows:,} rows, {args.executors} executors, medians of {args.rounds} rounds")
    print(f"{'':18}{'build s':>9}{'probe s':>9}{'both s':>9}{'bits/key':>10}{'rate':>9}")
    for candidate in candidates:
        seconds = "".join(f"{statistics.median(rounds):9.2f}" for rounds in candidate.get_timings())
        print(f"{candidate.name:18}{seconds}{candidate.bits_per_key:10.2f}{candidate.rate:9.3%}")
    linebloom_candidate, spark_candidate, _ = candidates
    ratios = np.array(spark_candidate.get_timings()) / linebloom_candidate.get_timings()
    print(f"{'speedup':18}" + "".join(f"{ratio:8.2f}x" for ratio in np.median(ratios, axis=1)))
    print("each round, both:", *(f"{ratio:.2f}x" for ratio in ratios[-1]))


if __name__ == "__main__":
    main()
