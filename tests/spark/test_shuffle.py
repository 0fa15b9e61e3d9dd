"""Shuffle records, tested without a cluster."""

import numpy as np
import pyarrow as pa
import pytest

import linebloom
from linebloom._core import _merge_shards, _Sharding
from linebloom.spark import _shuffle

CAPACITY = 1_000_000


@pytest.fixture(autouse=True)
def mock_task_thread_count(monkeypatch):
    monkeypatch.setattr(_shuffle, "get_task_thread_count", lambda: 1)


def measure_shuffle_bytes(key_count):
    """Run both stages, check the result, and return the size of the shuffle."""
    sharding = _Sharding("integer", CAPACITY, 0.01, 0, 5)
    keys = np.arange(key_count)
    columns = [batch[0] for batch in pa.table({"key": keys}).to_batches(10_000)]
    records = list(_shuffle.create_shuffle_records(sharding, columns))

    shards = [
        _shuffle.merge_shuffle_records(sharding, index, [r for r in records if r[0] == index])
        for index in range(sharding.shard_count)
    ]
    merged = _merge_shards(sharding, [shard.to_bytes() for shard in shards])
    expected = linebloom.IntFilter(CAPACITY)
    expected.insert_many(keys)
    assert merged == expected
    return sum(memoryview(data).nbytes for _, data in records)


@pytest.mark.parametrize("key_count", [0, 1, 100_000])
def test_few_keys_are_shuffled_as_hashes(key_count):
    assert measure_shuffle_bytes(key_count) == 8 * key_count


@pytest.mark.parametrize("key_count", [200_000, CAPACITY])
def test_many_keys_are_shuffled_as_one_filter(key_count):
    assert measure_shuffle_bytes(key_count) < 1.001 * linebloom.IntFilter(CAPACITY).size_bytes


def test_no_task_builds_a_filter_above_the_size_limit(monkeypatch):
    monkeypatch.setattr(_shuffle, "MAX_TASK_FILTER_BYTES", 1000)
    monkeypatch.setattr(_shuffle, "SORT_BUFFER_BYTES", 1 << 20)
    assert measure_shuffle_bytes(CAPACITY) == 8 * CAPACITY


def test_one_repeated_key_is_split_into_bounded_records():
    sharding = _Sharding("integer", 10**9, 0.01, 0, 5)
    records = _shuffle.create_shuffle_records(sharding, [pa.array(np.zeros(CAPACITY, np.int64))])
    sizes = [len(hashes) for _, hashes in records]
    assert sum(sizes) == CAPACITY
    assert max(sizes) == _shuffle.MAX_RECORD_HASHES
