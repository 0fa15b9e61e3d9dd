"""Filters that fit in one machine's memory."""

from collections.abc import Iterator

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame

import linebloom

from .._core import _merge_fitted_shards, _merge_shards, _Sharding
from ._broadcast import broadcast_filter
from ._keys import (
    KeyColumns,
    arrow_udf,
    filter_marked_rows,
    get_task_thread_count,
    resolve_key_column,
)
from ._plan import BuildPlan
from ._shuffle import build_shards

# The size of the ranges that executors merge and the driver receives.
SHARD_BYTES = 16 << 20
# A larger filter is collected shard by shard, to stay within the driver's heap and result limit.
MAX_COLLECT_BYTES = 256 << 20


def build(
    df: DataFrame,
    column: KeyColumns,
    *,
    capacity: int | None = None,
    fpr: float = 0.01,
    seed: int = 0,
    key_kind: str | None = None,
) -> linebloom.FixedFilter:
    """Build a filter from one or several columns, on the executors. Nulls are skipped.

    The result is byte-identical to a local build. Without a `capacity`, one more pass over
    `df` estimates the number of distinct keys. `key_kind` names a type that Spark lacks, such
    as "uuid".
    """
    plan = BuildPlan(df, column, capacity, fpr, seed, key_kind)

    def build_with_capacity(trial_capacity: int) -> tuple[_Sharding, Iterator[bytes]]:
        sharding = plan.create_sharding(trial_capacity, SHARD_BYTES)
        return sharding, _collect_shards(plan.keys, sharding)

    if capacity is None:
        return _merge_fitted_shards(plan.capacity, build_with_capacity)
    return _merge_shards(*build_with_capacity(plan.capacity))


def mark(
    df: DataFrame, column: KeyColumns, by: linebloom.Filter, name: str = "may_contain"
) -> DataFrame:
    """Add a boolean column that is False where the key is null or definitely absent.

    Later changes to the filter don't affect the result.
    """
    if not isinstance(by, linebloom.Filter):
        raise TypeError(f"expected a linebloom filter, got {type(by).__name__}")
    key_column = resolve_key_column(df, column, by.key_kind)
    snapshot = broadcast_filter(by, df.sparkSession.sparkContext)

    def may_contain(batch: pa.Array) -> pa.Array:
        threads = get_task_thread_count()
        return pa.array(snapshot.mapped_filter.may_contain_many(batch, threads=threads))

    query = arrow_udf(may_contain, "boolean")
    return key_column.mark_rows(df, name, lambda rows, keys, out: rows.withColumn(out, query(keys)))


def filter(
    df: DataFrame, column: KeyColumns, by: linebloom.Filter, *, absent: bool = False
) -> DataFrame:
    """Keep the rows whose key may be in the filter or, with `absent`, exactly the other rows."""
    return filter_marked_rows(lambda name: mark(df, column, by, name), absent)


def _collect_shards(keys: DataFrame, sharding: _Sharding) -> Iterator[bytes]:
    with build_shards(keys, sharding, lambda shard: shard.to_bytes()) as shards:
        if sharding.size_bytes <= MAX_COLLECT_BYTES:
            yield from shards.collect()
            return
        shards.persist(StorageLevel.DISK_ONLY)
        try:
            shards.count()  # builds the shards in parallel; the iterator is sequential
            yield from shards.toLocalIterator(prefetchPartitions=True)
        finally:
            shards.unpersist()
