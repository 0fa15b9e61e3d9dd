"""Filters larger than one machine, stored as a directory of shards on a shared file system."""

import errno
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sf

from .._core import _MappedShard, _Shard, _Sharding
from ._keys import (
    KeyColumns,
    arrow_udf,
    filter_marked_rows,
    generate_unique_name,
    get_task_thread_count,
    resolve_key_column,
)
from ._plan import BuildPlan
from ._shuffle import build_shards

BLOCK_BYTES = 64


def _resolve_directory(path: str | os.PathLike[str]) -> Path:
    if "://" in os.fspath(path):
        raise ValueError(
            f"{path} is a URI; shards need a directory that is mounted on every machine"
        )
    return Path(path).resolve()


def _get_shard_path(directory: Path, index: int) -> Path:
    return directory / f"shard-{index:05}.lbf"


def _map_shard(directory: Path, index: int, sharding: _Sharding, verify: bool) -> _MappedShard:
    path = _get_shard_path(directory, index)
    shard = _MappedShard(path, verify)
    if (shard.index, shard.sharding) != (index, sharding):
        raise ValueError(f"{path} is not shard {index} of the filter that was opened")
    return shard


class ShardedFilter:
    """A filter that `build_sharded` stored. Opening it reads only the shards' headers."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = _resolve_directory(path)
        self._sharding = _MappedShard(_get_shard_path(self.path, 0), False).sharding
        self.key_kind = self._sharding.key_kind
        self.capacity = self._sharding.capacity
        self.fpr = self._sharding.fpr
        self.seed = self._sharding.seed
        self.format_version = self._sharding.format_version
        self.shard_count = self._sharding.shard_count
        self.size_bytes = self._sharding.size_bytes
        for index in range(self.shard_count):
            _map_shard(self.path, index, self._sharding, verify=False)

    def mark(self, df: DataFrame, column: KeyColumns, name: str = "may_contain") -> DataFrame:
        """As `linebloom.spark.mark`, but first shuffles the rows into one partition per shard."""
        key_column = resolve_key_column(df, column, self.key_kind)
        return key_column.mark_rows(df, name, self._add_result)

    def filter(self, df: DataFrame, column: KeyColumns, *, absent: bool = False) -> DataFrame:
        """As `linebloom.spark.filter`, with the shuffle of `mark`."""
        return filter_marked_rows(lambda name: self.mark(df, column, name), absent)

    def _add_result(self, df: DataFrame, keys: Column, name: str) -> DataFrame:
        directory, sharding = self.path, self._sharding

        def compute_shard_indices(batches: Iterator[pa.Array]) -> Iterator[pa.Array]:
            for batch in batches:
                yield pa.array(sharding.get_shard_indices(sharding.hash_keys(batch)), pa.int32())

        def may_contain(batches: Iterator[pa.Array]) -> Iterator[pa.Array]:
            shard = None
            for batch in batches:
                hashes = sharding.hash_keys(batch)
                valid = batch.is_valid().to_numpy(zero_copy_only=False)
                shard_indices = sharding.get_shard_indices(hashes)
                results = np.zeros(len(batch), bool)
                # A task reads one shard, unless a later coalesce() assigned it several partitions.
                for index in np.flatnonzero(np.bincount(shard_indices[valid])):
                    if shard is None or shard.index != index:
                        shard = _map_shard(directory, int(index), sharding, verify=True)
                    rows = valid & (shard_indices == index)
                    results[rows] = shard.may_contain_hashes(hashes[rows], get_task_thread_count())
                yield pa.array(results)

        key_column, shard_column = generate_unique_name(), generate_unique_name()
        # Distribute null keys over all partitions to avoid skew.
        partition_id = sf.when(sf.col(key_column).isNull(), sf.spark_partition_id()).otherwise(
            arrow_udf(compute_shard_indices, "integer")(key_column)
        )
        # Spark would push a deterministic predicate below the shuffle, where it needs every shard.
        probe = arrow_udf(may_contain, "boolean").asNondeterministic()
        return (
            df.withColumn(key_column, keys)
            .withColumn(shard_column, partition_id)
            .repartitionById(sharding.shard_count, shard_column)
            .withColumn(name, probe(key_column))
            .drop(key_column, shard_column)
        )


def build_sharded(
    df: DataFrame,
    column: KeyColumns,
    path: str | os.PathLike[str],
    *,
    capacity: int | None = None,
    fpr: float = 0.01,
    seed: int = 0,
    shard_bytes: int = 256 << 20,
    key_kind: str | None = None,
) -> ShardedFilter:
    """As `build`, but each task saves its own shard, of at most `shard_bytes`, in a new directory.

    The directory appears only after every shard is saved.
    """
    directory = _resolve_directory(path)
    if directory.exists():
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(directory))
    if shard_bytes < BLOCK_BYTES:
        raise ValueError(f"shard_bytes must be at least {BLOCK_BYTES}, got {shard_bytes}")
    staging_directory = directory.with_name(f".{generate_unique_name()}")

    def save_shard(shard: _Shard) -> bytes:
        if not staging_directory.is_dir():
            raise FileNotFoundError(
                f"this executor cannot access the driver's {directory.parent}: "
                "shards need a directory that is mounted on every machine"
            )
        shard.save(_get_shard_path(staging_directory, shard.index))
        return b""

    staging_directory.mkdir(parents=True)
    try:
        aligned_shard_bytes = int(shard_bytes) // BLOCK_BYTES * BLOCK_BYTES
        plan = BuildPlan(df, column, capacity, fpr, seed, key_kind)
        sharding = plan.create_sharding(plan.capacity, aligned_shard_bytes)
        with build_shards(plan.keys, sharding, save_shard) as shards:
            shards.collect()
        staging_directory.rename(directory)
    finally:
        shutil.rmtree(staging_directory, ignore_errors=True)
    return ShardedFilter(directory)
