"""Filter construction, set operations and statistics."""

import copy
from datetime import datetime, timedelta, timezone

import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import linebloom as lb


def build_filter(keys, **options):
    f = lb.IntFilter(**{"capacity": 1000, "fpr": 1e-6} | options)
    f.insert_many(keys)
    return f


def assert_fpr_within_tolerance(f, fpr):
    probe_count = 1_000_000
    positive_count = f.may_contain_many(np.arange(probe_count) + 2**40).sum()
    assert positive_count <= probe_count * fpr + 4 * (probe_count * fpr) ** 0.5


def test_properties_match_constructor_arguments():
    f = lb.StringFilter(capacity=1e4, fpr=0.001, seed=2**64 - 1, k=4)
    assert (f.capacity, f.fpr, f.seed, f.k, f.key_kind) == (10_000, 0.001, 2**64 - 1, 4, "string")
    assert f.size_bytes == 64 * f.block_count
    assert repr(f).startswith("<linebloom.StringFilter capacity=10000 fpr=0.001 ")
    assert lb.IntFilter(1000, size_bytes=4096).size_bytes == 4096


@pytest.mark.parametrize("filter_type", [lb.IntFilter, lb.GrowingIntFilter, lb.WindowStringFilter])
@pytest.mark.parametrize(
    ("name", "value"),
    [("fpr", rate) for rate in (0, 1, 5, -0.1, float("nan"))]
    + [("capacity", count) for count in (0, -1, 1.5, 10**17, 10**30, float("inf"))]
    + [("seed", -1)],
)
def test_invalid_argument_error_names_the_parameter(filter_type, name, value):
    with pytest.raises(ValueError, match=name):
        filter_type(**{"capacity": 10, name: value})


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_thread_count_does_not_affect_results(threads):
    keys = np.arange(1_000_000)
    f = lb.IntFilter(len(keys))
    f.insert_many(keys, threads=threads)
    assert f == lb.from_keys(keys, threads=1)
    assert f.may_contain_many(keys, threads=threads).all()
    assert_fpr_within_tolerance(f, 0.01)


def test_from_keys_infers_kind_and_size():
    for column in [None, 1, 2], iter([1, None, 2]), pa.array([1, 2, None]), np.array([1, 2]):
        f = lb.from_keys(column, fpr=0.001, seed=3)
        assert (type(f), f.capacity, f.fpr, f.seed) == (lb.IntFilter, 2, 0.001, 3)
        assert f.may_contain_many([1, 2]).all()
    assert type(lb.from_keys(["a", b"b"])) is lb.StringFilter
    assert type(lb.from_keys(pl.Series([], dtype=pl.String))) is lb.StringFilter


@pytest.mark.parametrize("distinct_count", [1, 100, 20_000])
@pytest.mark.parametrize("fpr", [0.5, 0.01])
def test_from_keys_sizes_for_distinct_keys(distinct_count, fpr):
    f = lb.from_keys(np.arange(200_000) % distinct_count, fpr)
    assert distinct_count <= f.capacity <= 1.2 * distinct_count + 40
    assert f.may_contain_many(range(distinct_count)).all()
    assert_fpr_within_tolerance(f, fpr)


@pytest.mark.parametrize("container", [list, iter, np.array, pa.array])
def test_from_keys_hashes_with_the_requested_seed(container):
    keys = [f"key {i}" for i in range(100)]
    assert lb.from_keys(container(keys), seed=7).may_contain_many(keys).all()


def test_from_keys_requires_one_key_kind():
    with pytest.raises(ValueError, match="create an IntFilter or a StringFilter"):
        lb.from_keys([None])
    with pytest.raises(TypeError, match="row 1"):
        lb.from_keys([1, "1"])


def test_invalid_fpr_does_not_consume_the_iterator():
    keys = iter([1])
    with pytest.raises(ValueError, match="fpr"):
        lb.from_keys(keys, fpr=2)
    assert list(keys) == [1]


def test_union_and_intersection():
    a, b = build_filter([1, 2]), build_filter([2, 3])
    assert a | b == build_filter([1, 2, 3])
    assert (a & b).may_contain_many([1, 2, 3]).tolist() == [False, True, False]
    assert a == build_filter([1, 2])
    original = a
    a |= b
    a |= a
    assert original is a
    assert a == build_filter([1, 2, 3])
    a &= b
    assert a == b
    assert a != "a filter"


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (build_filter([5], seed=1), "seed"),
        (build_filter([5], capacity=9000), "block|size"),
        (lb.StringFilter(1000, 1e-6), "string"),
    ],
)
def test_incompatible_filters_are_not_combined(other, cause):
    f = build_filter([1])
    for combine in f.__or__, f.__ior__, f.__and__, f.__iand__:
        with pytest.raises(ValueError, match=cause):
            combine(other)
    assert f == build_filter([1])


@pytest.mark.parametrize("filter_type", [lb.IntFilter, lb.GrowingIntFilter, lb.WindowIntFilter])
@pytest.mark.parametrize("copy_function", [copy.copy, copy.deepcopy, lambda f: f.copy()])
def test_copy_is_independent(filter_type, copy_function):
    f = filter_type(100, 1e-6)
    f.insert(1)
    other = copy_function(f)
    other.insert(2)
    assert (type(other), 1 in other, 2 in f) == (filter_type, True, False)


def test_folding_keeps_the_keys():
    f = build_filter(range(100), size_bytes=2**16)
    assert f.folded(4).size_bytes == 2**14
    assert f.folded().may_contain_many(range(100)).all()


def test_stats_report_saturation():
    stats = build_filter(range(500)).stats()
    assert stats.estimated_count == pytest.approx(500, rel=0.05)
    assert "overfull=False, saturated=False" in repr(stats)
    stats = build_filter(np.arange(1_000_000), capacity=50).stats()
    assert (stats.fill, stats.overfull, stats.saturated) == (1, True, True)


def test_growing_filter_maintains_fpr():
    f = lb.GrowingIntFilter(capacity=100, fpr=0.01)
    keys = np.arange(200_000)
    f.insert_many(keys)
    assert f.part_count > 1
    assert f.may_contain_many(keys).all()
    assert_fpr_within_tolerance(f, 0.01)


def test_full_growing_filter_reports_inserted_keys():
    f = lb.GrowingIntFilter(capacity=100, fpr=1e-6, max_bytes=10_000)
    keys = pa.array([None if key % 3 == 0 else key for key in range(100_000)])
    with pytest.raises(lb.FilterFullError) as exception_info:
        f.insert_if_absent_many(keys)
    assert exception_info.value.answers.sum() >= 100
    assert np.array_equal(exception_info.value.answers, f.may_contain_many(keys))
    with pytest.raises(lb.FilterFullError):
        f.insert(-1)
    assert f.size_bytes <= f.max_bytes == 10_000


def test_window_filter_keeps_recent_keys():
    f = lb.WindowIntFilter(capacity=1000, fpr=0.01)
    f.insert_many(np.arange(10_000))
    assert (f.span, f.now) == (None, None)
    assert f.may_contain_many(range(9000, 10_000)).all()
    assert f.may_contain_many(range(5000)).mean() < 0.02


@pytest.mark.parametrize(
    ("start", "span"), [(0, 60), (datetime(2020, 1, 1, tzinfo=timezone.utc), timedelta(minutes=1))]
)
def test_keys_expire_after_the_span(start, span):
    f = lb.WindowStringFilter(capacity=100, fpr=1e-6, span=span)
    f.advance_to(start)
    f.insert("a")
    start_seconds = f.now
    f.advance_to(start + 0.9 * span)
    assert ("a" in f, f.span, f.now - start_seconds, f.holds_whole_span) == (True, 60, 54, True)
    f.advance_to(start + 2.1 * span)
    assert "a" not in f


@pytest.mark.parametrize("span", [0, -1, float("nan"), 1e18, "60", np.timedelta64(5, "ns")])
def test_invalid_span_error_names_the_parameter(span):
    with pytest.raises((ValueError, TypeError), match="span must"):
        lb.WindowIntFilter(10, span=span)
