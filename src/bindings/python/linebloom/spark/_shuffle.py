"""The map and reduce stages of a build: group each partition's keys by shard, then merge them.

A shuffle record holds either hashes or a serialized partial shard, whichever is smaller.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark import RDD
from pyspark.sql import DataFrame

from .._core import _FullFilter, _Shard, _Sharding
from ._arrow_rdd import open_arrow_rdd
from ._keys import get_task_thread_count

# The maximum size of a filter that one map task builds in full.
MAX_TASK_FILTER_BYTES = 256 << 20
# Hashes are grouped by shard in buffers of this size.
SORT_BUFFER_BYTES = 4 << 20
# Spark buffers up to 1,000 records before it checks a worker's memory use.
MAX_RECORD_HASHES = 8192

Hashes = NDArray[np.uint64]
# A shard's index, and either hashes or the bytes of a shard.
ShuffleRecord = tuple[int, Hashes | bytes]


def hash_non_null_keys(sharding: _Sharding, columns: Iterable[pa.Array]) -> Iterator[Hashes]:
    """Yield the hashes of each batch, as computed by the hasher of `sharding`."""
    for keys in columns:
        yield sharding.hash_keys(keys.drop_null() if keys.null_count else keys)


def _concatenate_batches(batches: Iterable[Hashes], min_bytes: int) -> Iterator[Hashes]:
    buffer: list[Hashes] = []
    buffered_bytes = 0
    for hashes in batches:
        buffer.append(hashes)
        buffered_bytes += hashes.nbytes
        if buffered_bytes >= min_bytes:
            yield np.concatenate(buffer)
            buffer, buffered_bytes = [], 0
    if buffer:
        yield np.concatenate(buffer)


def _emit_hashes(sharding: _Sharding, batches: Iterable[Hashes]) -> Iterator[ShuffleRecord]:
    for buffer in _concatenate_batches(batches, SORT_BUFFER_BYTES):
        grouped, offsets = sharding.group_by_shard(buffer)
        for index in range(sharding.shard_count):
            hashes = grouped[offsets[index] : offsets[index + 1]]
            for first in range(0, len(hashes), MAX_RECORD_HASHES):
                yield index, hashes[first : first + MAX_RECORD_HASHES]


def _emit_partial_shards(sharding: _Sharding, batches: Iterable[Hashes]) -> Iterator[ShuffleRecord]:
    full_filter = _FullFilter(sharding, get_task_thread_count())
    for hashes in batches:
        full_filter.insert_hashes(hashes)
    for index in range(sharding.shard_count):
        yield index, full_filter.serialize_shard(index)


def _chain_buffered(buffered: deque[Hashes], remaining: Iterable[Hashes]) -> Iterator[Hashes]:
    while buffered:
        yield buffered.popleft()  # releases each batch after use
    yield from remaining


def create_shuffle_records(
    sharding: _Sharding, columns: Iterable[pa.Array]
) -> Iterator[ShuffleRecord]:
    """Convert one partition's keys to shuffle records."""
    batches = hash_non_null_keys(sharding, columns)
    buffered: deque[Hashes] = deque()
    if sharding.size_bytes <= MAX_TASK_FILTER_BYTES:
        buffered_bytes = 0
        for hashes in batches:
            buffered.append(hashes)
            buffered_bytes += hashes.nbytes
            if buffered_bytes > sharding.size_bytes:
                return _emit_partial_shards(sharding, _chain_buffered(buffered, batches))
    return _emit_hashes(sharding, _chain_buffered(buffered, batches))


def merge_shuffle_records(
    sharding: _Sharding, index: int, records: Iterable[ShuffleRecord]
) -> _Shard:
    """Build shard `index` from its shuffle records."""
    threads = get_task_thread_count()
    shard = _Shard(sharding, index)

    def merge_partial_shards() -> Iterator[Hashes]:
        """Merge the records that hold shards, and yield the others."""
        for _, data in records:
            if isinstance(data, bytes):
                shard.merge_bytes(data)
            else:
                yield data

    # Four hashes per block are enough for the library to sort a batch by block.
    batch_bytes = sharding.size_bytes // sharding.shard_count // 2
    for hashes in _concatenate_batches(merge_partial_shards(), batch_bytes):
        shard.insert_hashes(hashes, threads)
    return shard


@contextmanager
def build_shards(
    keys: DataFrame, sharding: _Sharding, finalize: Callable[[_Shard], bytes]
) -> Iterator[RDD[bytes]]:
    """Yield an RDD of `finalize(shard)` for each shard. Run its jobs inside the `with` block."""
    with open_arrow_rdd(keys) as columns:
        records = columns.mapPartitions(lambda arrays: create_shuffle_records(sharding, arrays))
        yield records.partitionBy(sharding.shard_count, int).mapPartitionsWithIndex(
            lambda index, shard_records: [
                finalize(merge_shuffle_records(sharding, index, shard_records))
            ]
        )
