"""Each library's variants of each operation. The benchmark times them all and keeps the fastest."""

import ctypes
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import abloom
import fastbloom_rs
import numpy as np
import polars as pl
import pyarrow as pa
import pybloomfilter
import rbloom

import linebloom

Variant = Callable[[Any], object]


def query_each(bloom: Any, keys: Iterable[object]) -> None:
    for key in keys:
        key in bloom  # noqa: B015


def add_each(bloom: Any, keys: Iterable[object]) -> None:
    for key in keys:
        bloom.add(key)


def insert_each(bloom: linebloom.Filter, keys: Iterable[Any]) -> None:
    for key in keys:
        bloom.insert(key)


def call_each(method: Variant, keys: Iterable[object]) -> None:
    for key in keys:
        method(key)


@dataclass
class Candidate:
    """A filter, and its variants for each of "insert", "query", "insert one" and "query one"."""

    clear: Callable[[], object]
    size_bits: int
    variants: dict[str, list[Variant]]
    takes_columns: bool = False


def make_linebloom(use_strings: bool, capacity: int, fpr: float) -> Candidate:
    bloom = (linebloom.StringFilter if use_strings else linebloom.IntFilter)(capacity, fpr)
    variants: dict[str, list[Variant]] = {
        "insert": [partial(bloom.insert_many, threads=1)],
        "query": [partial(bloom.may_contain_many, threads=1)],
        "insert one": [partial(insert_each, bloom)],
        "query one": [partial(query_each, bloom)],
    }
    return Candidate(bloom.clear, 8 * bloom.size_bytes, variants, takes_columns=True)


def wrap_set_like(bloom: Any, clear: Callable[[], object], size_bits: int) -> Candidate:
    variants: dict[str, list[Variant]] = {
        "insert": [bloom.update],
        "query": [
            lambda keys: [key in bloom for key in keys],
            lambda keys: list(map(bloom.__contains__, keys)),
        ],
        "insert one": [partial(add_each, bloom)],
        "query one": [partial(query_each, bloom)],
    }
    return Candidate(clear, size_bits, variants)


def make_abloom(
    _use_strings: bool, capacity: int, fpr: float, serializable: bool = False
) -> Candidate:
    bloom = abloom.BloomFilter(capacity, fpr, serializable=serializable)
    return wrap_set_like(bloom, bloom.clear, bloom.bit_count)


def make_rbloom(_use_strings: bool, capacity: int, fpr: float) -> Candidate:
    bloom = rbloom.Bloom(capacity, fpr)
    return wrap_set_like(bloom, bloom.clear, bloom.size_in_bits)


def make_mmap3(_use_strings: bool, capacity: int, fpr: float) -> Candidate:
    bloom = pybloomfilter.BloomFilter(capacity, fpr)
    return wrap_set_like(bloom, bloom.clear_all, bloom.num_bits)


def make_fastbloom(use_strings: bool, capacity: int, fpr: float) -> Candidate:
    # The Rust object itself, without the type checks of its Python wrapper.
    wrapper: Any = fastbloom_rs.BloomFilter(capacity, fpr)
    bloom, kind = wrapper._py_bloom, "str" if use_strings else "int"
    variants: dict[str, list[Variant]] = {
        "insert": [getattr(bloom, f"add_{kind}_batch")],
        "query": [getattr(bloom, f"contains_{kind}_batch")],
        "insert one": [partial(call_each, getattr(bloom, f"add_{kind}"))],
        "query one": [partial(call_each, getattr(bloom, f"contains_{kind}"))],
    }
    return Candidate(bloom.clear, wrapper.config().size(), variants)


# By default abloom and rbloom use Python's hash(), which a str computes once and keeps, and which
# differs in the next process. "abloom-s" is abloom's mode for filters that can be saved.
PEERS: dict[str, Callable[[bool, int, float], Candidate]] = {
    "abloom": make_abloom,
    "abloom-s": partial(make_abloom, serializable=True),
    "rbloom": make_rbloom,
    "fastbloom": make_fastbloom,
    "mmap3": make_mmap3,
}


def to_list(column: Any) -> Any:
    """Convert a column to the list that the peers need, by the fastest method."""
    if isinstance(column, np.ndarray):
        return column.tolist()
    return (column if isinstance(column, pl.Series) else pl.Series(column)).to_list()


class NativeFilter:
    """linebloom's C++ calls, on a NumPy int64 array or an Arrow large_string array."""

    def __init__(self, library: str, use_strings: bool, capacity: int, fpr: float) -> None:
        self._library = ctypes.CDLL(library)
        self._library.make_filter.restype = ctypes.c_void_p
        self._filter = ctypes.c_void_p(
            self._library.make_filter(use_strings, ctypes.c_uint64(capacity), ctypes.c_double(fpr))
        )
        self._results = np.ones(capacity, np.bool_)

    def close(self) -> None:
        self._library.destroy_filter(self._filter)

    def clear(self) -> None:
        self._library.clear_filter(self._filter)

    def bind_call(self, operation: str, column: Any) -> Callable[[], object]:
        """Return the call with its arguments bound, so that only C++ is timed."""
        if isinstance(column, pa.Array):
            items, text = (buffer.address for buffer in column.buffers()[1:])
        else:
            items, text = column.ctypes.data, None
        keys = ctypes.c_void_p(items), ctypes.c_size_t(len(column)), ctypes.c_void_p(text)
        if operation == "insert":
            return partial(self._library.insert_many, self._filter, *keys)
        results = ctypes.c_void_p(self._results.ctypes.data)
        return partial(self._library.may_contain_many, self._filter, *keys, results)
