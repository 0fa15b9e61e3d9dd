import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from pyspark import TaskContext
from pyspark.errors import PythonException
from pyspark.sql import functions as sf

import linebloom
import linebloom.spark
from linebloom._core import _Sharding
from linebloom.spark import _shuffle, _unsharded

# In a shard's file, the blocks follow the header and the table, and precede an 8-byte checksum.
SHARD_BLOCKS_OFFSET = 192


def build_local_filter(keys, capacity, filter_type=linebloom.IntFilter, **options):
    expected = filter_type(capacity, **options)
    expected.insert_many(keys)
    return expected


def collect_column(df, name):
    return df.toArrow()[name].to_pylist()


def fail_first_attempt(df, marker):
    """Make partition 0 fail once, after it has passed some of its rows on."""

    def forward_batches(batches):
        context = TaskContext.get()
        for count, batch in enumerate(batches):
            if (context.partitionId(), context.attemptNumber(), count) == (0, 0, 2):
                marker.touch()
                raise RuntimeError("injected failure")
            yield batch

    return df.mapInArrow(forward_batches, df.schema)


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr(_unsharded, "SHARD_BYTES", 1 << 20)


def test_build_equals_local_build_after_a_retried_task(spark, small_shards, tmp_path):
    # The large partitions emit partial shards, and the small one hashes.
    df = spark.range(-500_000, 500_000, numPartitions=2).union(spark.range(0, 10**12, 10**9, 1))
    df = fail_first_attempt(df, tmp_path / "failed")
    built = linebloom.spark.build(df, "id", capacity=1_001_000, fpr=0.001, seed=7)

    keys = np.concatenate([np.arange(-500_000, 500_000), np.arange(0, 10**12, 10**9)])
    assert built.to_bytes() == build_local_filter(keys, 1_001_000, fpr=0.001, seed=7).to_bytes()
    assert (tmp_path / "failed").exists()


def test_driver_gets_neither_keys_nor_a_filter_per_partition(spark):
    # The keys take 16 MB and four filters 10 MB, but the driver accepts only 4 MiB.
    built = linebloom.spark.build(spark.range(2_000_000, numPartitions=4), "id")
    assert built.to_bytes() == build_local_filter(np.arange(2_000_000), 2_000_000).to_bytes()


def test_filter_over_the_result_limit_arrives_in_ranges(spark, small_shards, monkeypatch):
    monkeypatch.setattr(_unsharded, "MAX_COLLECT_BYTES", 0)
    built = linebloom.spark.build(spark.range(3_500_000, numPartitions=1), "id", capacity=3.5e6)
    assert built.size_bytes > 4 << 20
    assert built.to_bytes() == build_local_filter(np.arange(3_500_000), 3_500_000).to_bytes()


def test_strings_skip_nulls_and_match_binary(spark):
    df = spark.range(1000, numPartitions=2).selectExpr("if(id % 5 = 0, null, 'żółw' || id) AS word")
    words = [f"żółw{i}" for i in range(1000) if i % 5]
    built = linebloom.spark.build(df, "word")
    assert built.to_bytes() == build_local_filter(words, 800, linebloom.StringFilter).to_bytes()

    marked = linebloom.spark.mark(df, df["word"].cast("binary"), built)
    assert collect_column(marked, "may_contain") == [i % 5 != 0 for i in range(1000)]


def test_keys_are_evaluated_with_the_sessions_settings(spark):
    name = "spark.sql.legacy.timeParserPolicy"
    session = spark.newSession()
    session.conf.set(name, "LEGACY")
    # Only the legacy parser takes these. One runs before a shuffle, and one after it.
    day = "day(try_to_timestamp('2020-1-' || id, 'yyyy-MM-dd' || repeat(' ', id - id))) AS id"
    df = session.range(1, 10, numPartitions=1).selectExpr(day).distinct().selectExpr(day)
    assert linebloom.spark.build(df, "id", capacity=9) == build_local_filter(range(1, 10), 9)
    assert spark.sparkContext.getLocalProperty(name) is None


def test_automatic_capacity_equals_that_of_from_keys(spark):
    df = spark.range(200_000, numPartitions=3).selectExpr("nullif(id % 50000, 7) AS id")
    keys = [None if i % 50_000 == 7 else i % 50_000 for i in range(200_000)]
    built = linebloom.spark.build(df, "id", seed=5)
    assert 49_999 <= built.capacity < 55_000
    assert built.to_bytes() == linebloom.from_keys(keys, seed=5).to_bytes()


def test_empty_column_gives_an_empty_filter(spark):
    built = linebloom.spark.build(spark.range(10).where("id < 0"), "id")
    assert built.to_bytes() == linebloom.IntFilter(1).to_bytes()


def test_filter_and_absent_split_the_rows_like_a_local_filter(spark):
    key_filter = build_local_filter(np.arange(-1000, 1000), 2000, fpr=0.1)
    df = spark.range(-5000, 5000, numPartitions=2).selectExpr(
        "id", "cast(nullif(id, 0) AS short) AS `a.b`", "map('x', array(id)) AS payload"
    )
    positive_keys = [key for key in range(-5000, 5000) if key != 0 and key in key_filter]
    kept = linebloom.spark.filter(df, "`a.b`", key_filter)
    dropped = linebloom.spark.filter(df, "`a.b`", key_filter, absent=True)
    key_filter.clear()

    assert kept.schema == df.schema
    assert collect_column(kept, "id") == positive_keys
    assert collect_column(dropped, "id") == sorted(set(range(-5000, 5000)) - set(positive_keys))


def test_large_integers_with_nulls_stay_exact(spark):
    key_filter = linebloom.GrowingIntFilter()
    key_filter.insert(2**62 + 1)
    df = spark.sql(f"SELECT explode(array({2**62 + 1}, null, {2**62})) AS id")
    assert collect_column(linebloom.spark.mark(df, "id", key_filter, "seen"), "seen") == [
        True,
        False,
        False,
    ]


def test_tasks_start_no_threads_beyond_their_core(spark):
    # OMP_NUM_THREADS is 8 on the executors, and OpenMP's threads outlive the call that made them.
    def count_started_threads(_):
        sharding = _Sharding("integer", 10**8, 0.01, 0, 1)
        hashes = np.arange(4_000_000, dtype=np.uint64)
        before = len(os.listdir("/proc/self/task"))
        _shuffle.merge_shuffle_records(sharding, 0, [(0, hashes)])
        next(_shuffle._emit_partial_shards(sharding, [hashes]))
        return [len(os.listdir("/proc/self/task")) - before]

    assert spark.sparkContext.range(1, numSlices=1).mapPartitions(
        count_started_threads
    ).collect() == [0]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("cast(id AS double)", "type double.*cast it"),
        ("cast(id AS decimal(10))", "type decimal"),
        ("collate(string(id), 'UTF8_LCASE')", "compares bytes"),
        ("string(id)", "holds integer keys"),
    ],
)
def test_unsupported_columns_are_rejected_before_any_job(spark, expression, message):
    with pytest.raises(TypeError, match=message):
        linebloom.spark.filter(spark.range(1), sf.expr(expression), linebloom.IntFilter(1))


def test_invalid_arguments_are_rejected_before_any_job(spark, tmp_path):
    df = spark.range(1).where("raise_error('a job ran') IS NULL")
    with pytest.raises(ValueError, match="fpr"):
        linebloom.spark.build(df, "id", fpr=5)
    with pytest.raises(TypeError, match="linebloom filter"):
        linebloom.spark.filter(df, "id", {1})
    with pytest.raises(ValueError, match="mounted"):
        linebloom.spark.build_sharded(df, "id", "s3://bucket/ids")
    with pytest.raises(ValueError, match="shard_bytes"):
        linebloom.spark.build_sharded(df, "id", tmp_path / "ids", shard_bytes=0)
    with pytest.raises(FileExistsError):
        linebloom.spark.build_sharded(df, "id", tmp_path)
    assert not list(tmp_path.iterdir())


class TestSharded:
    keys = np.arange(100_000)

    @pytest.fixture(scope="class")
    @classmethod
    def sharded(cls, spark, tmp_path_factory):
        directory = tmp_path_factory.mktemp("sharded")
        df = fail_first_attempt(spark.range(len(cls.keys), numPartitions=2), directory / "failed")
        return linebloom.spark.build_sharded(
            df, "id", directory / "ids", capacity=len(cls.keys), seed=3, shard_bytes=50_000
        )

    @pytest.fixture
    def full_filter(self):
        return build_local_filter(self.keys, len(self.keys), seed=3)

    @pytest.fixture
    def shard_directory(self, sharded, tmp_path):
        return shutil.copytree(sharded.path, tmp_path / "ids")

    def test_shards_hold_the_unsharded_filters_bytes_after_a_retried_task(
        self, sharded, full_filter
    ):
        files = sorted(sharded.path.iterdir())
        assert len(files) == sharded.shard_count == 3
        blocks = b"".join(file.read_bytes()[SHARD_BLOCKS_OFFSET:-8] for file in files)
        assert blocks == full_filter.to_bytes()[-8 - full_filter.size_bytes : -8]
        assert sorted(os.listdir(sharded.path.parent)) == ["failed", "ids"]

    def test_results_are_the_unsharded_filters(self, spark, sharded, full_filter):
        df = spark.range(200_000, numPartitions=2).selectExpr("nullif(id, 5) AS id")
        reopened = linebloom.spark.ShardedFilter(sharded.path)
        kept = reopened.filter(df, "id")
        assert kept.columns == ["id"]
        assert sorted(collect_column(kept, "id")) == [
            i for i in range(200_000) if i != 5 and i in full_filter
        ]

    def test_each_task_needs_only_its_own_shard(self, spark, shard_directory):
        marked = linebloom.spark.ShardedFilter(shard_directory).mark(spark.range(1000), "id")
        (shard_directory / "shard-00000.lbf").unlink()
        (shard_directory / "shard-00002.lbf").unlink()
        results = spark.sparkContext.runJob(marked.rdd, lambda rows: [r[1] for r in rows], [1])
        assert 250 < len(results) < 420
        assert all(results)

    def test_format_1_directory_is_queried_with_its_own_hash(self, spark):
        # Written once, by format 1: "key 0" to "key 99", with fpr 1e-6 and seed 7.
        sharded = linebloom.spark.ShardedFilter(Path(__file__).with_name("format1_shards"))
        df = spark.range(200, numPartitions=1).selectExpr("id", "'key ' || id AS key")
        assert sorted(collect_column(sharded.filter(df, "key"), "id")) == list(range(100))

    def test_coalesced_partitions_return_correct_results(self, spark, sharded):
        assert sharded.filter(spark.range(1000), "id").coalesce(1).count() == 1000

    def test_missing_or_misplaced_shard_is_rejected(self, shard_directory):
        (shard_directory / "shard-00002.lbf").replace(shard_directory / "shard-00001.lbf")
        with pytest.raises(ValueError, match="is not shard 1"):
            linebloom.spark.ShardedFilter(shard_directory)
        (shard_directory / "shard-00001.lbf").unlink()
        with pytest.raises(FileNotFoundError, match="shard-00001"):
            linebloom.spark.ShardedFilter(shard_directory)

    def test_corrupt_shard_fails_the_job(self, spark, shard_directory):
        with (shard_directory / "shard-00001.lbf").open("r+b") as file:
            file.seek(SHARD_BLOCKS_OFFSET)
            file.write(bytes(64))
        with pytest.raises(PythonException, match="checksum"):
            linebloom.spark.ShardedFilter(shard_directory).filter(spark.range(1000), "id").count()

    def test_shards_without_keys_are_saved_too(self, spark, tmp_path):
        df = spark.range(1, numPartitions=1)
        built = linebloom.spark.build_sharded(
            df, "id", tmp_path / "ids", capacity=100, shard_bytes=64
        )
        assert len(os.listdir(built.path)) == built.shard_count > 1

    def test_failed_build_leaves_no_files(self, spark, tmp_path):
        df = spark.range(1, numPartitions=1).where("raise_error('broken input') IS NULL")
        with pytest.raises(Exception, match="broken input"):
            linebloom.spark.build_sharded(df, "id", tmp_path / "ids", capacity=100)
        assert not list(tmp_path.iterdir())


def test_examples_in_the_manual(spark):
    manual = (Path(__file__).parents[2] / "docs/spark.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    assert len(examples) == 2
    exec("\n".join(examples), {"spark": spark})
