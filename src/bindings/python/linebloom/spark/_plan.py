"""The parameters of a build: its keys, its capacity and its sharding."""

from collections.abc import Iterable

import pyarrow as pa
from pyspark.sql import DataFrame

from .._core import _DistinctCounter, _Sharding
from ._arrow_rdd import open_arrow_rdd
from ._keys import KeyColumns, resolve_key_column
from ._shuffle import hash_non_null_keys


class BuildPlan:
    """Validates the arguments of a build, then counts the distinct keys if `capacity` is None."""

    def __init__(
        self,
        df: DataFrame,
        column: KeyColumns,
        capacity: int | None,
        fpr: float,
        seed: int,
        key_kind: str | None,
    ) -> None:
        key_column = resolve_key_column(df, column, key_kind)
        requested = _Sharding(key_column.kind, 1 if capacity is None else capacity, fpr, seed, 1)
        self.keys = key_column.select_keys(df)
        # Each form of a value is inserted and queried as a separate key.
        form_count = len(key_column.forms)
        self._kind, self._fpr, self._seed = key_column.kind, fpr / form_count, seed
        if capacity is None:
            self.capacity = _estimate_capacity(self.keys, requested)
        else:
            self.capacity = requested.capacity * form_count

    def create_sharding(self, capacity: int, max_shard_bytes: int) -> _Sharding:
        """Return the sharding with the fewest shards of at most `max_shard_bytes`."""
        parameters = self._kind, capacity, self._fpr, self._seed
        size_bytes = _Sharding(*parameters, 1).size_bytes
        return _Sharding(*parameters, -(-size_bytes // max_shard_bytes))


def _merge_counters(first: bytes, second: bytes) -> bytes:
    counter = _DistinctCounter()
    counter.merge_bytes(first)
    counter.merge_bytes(second)
    return counter.to_bytes()


def _estimate_capacity(keys: DataFrame, sharding: _Sharding) -> int:
    def count_partition(columns: Iterable[pa.Array]) -> list[bytes]:
        counter = _DistinctCounter()
        for hashes in hash_non_null_keys(sharding, columns):
            counter.add_hashes(hashes)
        return [counter.to_bytes()]

    total = _DistinctCounter()
    with open_arrow_rdd(keys) as columns:
        counters = columns.mapPartitions(count_partition)
        total.merge_bytes(
            counters.treeAggregate(total.to_bytes(), _merge_counters, _merge_counters)
        )
    return total.get_capacity()
