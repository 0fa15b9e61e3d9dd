"""Times linebloom beside its C++ calls and its Python peers, on one thread.

Every peer is tuned to linebloom's measured rate. Half of the probes are present. On a column, a
peer's time includes making the list that it needs; the list rows show it without.
"""

import argparse
import gc
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from candidates import PEERS, Candidate, NativeFilter, Variant, make_linebloom, to_list
from typed_columns import make_typed_columns

import linebloom

LINEBLOOM = "linebloom"
NATIVE = "C++"
Call = Callable[[], object]


@dataclass
class Dataset:
    """Keys, probes and absent keys, each as a column that C++ can read."""

    use_strings: bool
    keys: Any
    probes: Any
    absent: Any


def make_dataset(use_strings: bool, count: int) -> Dataset:
    random = np.random.default_rng(1)
    numbers = random.integers(0, 2**63, 2 * count)
    probes = np.where(
        random.random(count) < 0.5, random.permutation(numbers[:count]), numbers[count:]
    )
    columns = [numbers[:count], probes, numbers[count:]]
    if use_strings:
        columns = [
            pa.array([f"user:{n:x}" for n in c.tolist()], pa.large_string()) for c in columns
        ]
    return Dataset(use_strings, *columns)


def measure_fpr(candidate: Candidate, keys: list[Any], absent: list[Any]) -> float:
    candidate.variants["insert"][0](keys)
    query: Callable[[Any], Any] = candidate.variants["query"][0]
    if not np.all(query(keys)):
        raise SystemExit("a filter returned a false negative")
    return float(np.mean(query(absent)))


def make_candidates(data: Dataset, fpr: float, with_peers: bool) -> dict[str, Candidate]:
    count = len(data.keys)
    candidates = {LINEBLOOM: make_linebloom(data.use_strings, count, fpr)}
    if not with_peers:
        return candidates
    keys, absent = to_list(data.keys), to_list(data.absent)
    rates = {LINEBLOOM: measure_fpr(candidates[LINEBLOOM], keys, absent)}
    target = rates[LINEBLOOM] or fpr
    for name, make in PEERS.items():
        requested_fpr = fpr
        for _ in range(4):
            candidates[name] = make(data.use_strings, count, requested_fpr)
            rates[name] = measure_fpr(candidates[name], keys, absent)
            if rates[name] == 0 or abs(rates[name] / target - 1) < 0.03:
                break
            requested_fpr = min(0.5, requested_fpr * target / rates[name])
    print_row("measured rate, %", {name: 100 * rate for name, rate in rates.items()})
    print_row("bits per key", {name: c.size_bits / count for name, c in candidates.items()})
    return candidates


def call_with_list(variant: Variant, column: Any) -> object:
    return variant(to_list(column))


def bind_calls(candidate: Candidate, operation: str, keys: Any) -> list[Call]:
    if candidate.takes_columns or isinstance(keys, list):
        return [partial(variant, keys) for variant in candidate.variants[operation]]
    return [partial(call_with_list, variant, keys) for variant in candidate.variants[operation]]


def time_interleaved(
    calls: dict[str, list[Call]], reset: dict[str, Call], rounds: int
) -> dict[str, list[float]]:
    """Return each candidate's seconds per round, for the variant with the lowest median."""
    seconds: dict[str, list[list[float]]] = {
        n: [[] for _ in variants] for n, variants in calls.items()
    }
    for _ in range(rounds):
        for name, variants in calls.items():
            for call, times in zip(variants, seconds[name], strict=True):
                # The first run warms the cache, from which the other candidates evicted the filter.
                for _ in range(2):
                    if name in reset:
                        reset[name]()
                    start = time.perf_counter()
                    call()
                    elapsed = time.perf_counter() - start
                times.append(elapsed)
    return {name: min(variants, key=statistics.median) for name, variants in seconds.items()}


def compute_median_ratio(numerators: list[float], denominators: list[float]) -> float:
    return statistics.median(a / b for a, b in zip(numerators, denominators, strict=True))


COLUMNS = [LINEBLOOM, NATIVE, *PEERS, "/C++", "speedup"]


def print_row(label: str, cells: dict[str, float]) -> None:
    texts = (f"{cells[name]:10.2f}" if name in cells else " " * 10 for name in COLUMNS)
    print(f"{label:24}{''.join(texts)}".rstrip(), flush=True)


def report_timings(label: str, seconds: dict[str, list[float]], count: int) -> None:
    cells = {name: statistics.median(times) * 1e9 / count for name, times in seconds.items()}
    if NATIVE in seconds:
        cells["/C++"] = compute_median_ratio(seconds[LINEBLOOM], seconds[NATIVE])
    if peers := [
        compute_median_ratio(seconds[name], seconds[LINEBLOOM]) for name in PEERS if name in seconds
    ]:
        cells["speedup"] = min(peers)
    print_row(label, cells)


def report_lookups(candidates: dict[str, Candidate], data: Dataset, rounds: int) -> None:
    """Time `key in f` on other probes. A new str has no hash yet for a peer to reuse."""
    keys: list[Any] = []

    def refill(column: Any) -> None:
        keys[:] = to_list(column)

    calls = {name: bind_calls(c, "query one", keys) for name, c in candidates.items()}
    for label, column in ("absent", data.absent), ("present", data.keys):
        refill(column)
        report_timings(f"query, one {label} key", time_interleaved(calls, {}, rounds), len(keys))
    if data.use_strings:
        reset: dict[str, Call] = dict.fromkeys(candidates, partial(refill, data.probes))
        report_timings("query, one new str", time_interleaved(calls, reset, rounds), len(keys))


def run_key_kind(use_strings: bool, options: argparse.Namespace) -> None:
    count = int(options.keys)
    print(f"{'strings' if use_strings else 'integers':24}" + "".join(f"{c:>10}" for c in COLUMNS))
    data = make_dataset(use_strings, count)
    candidates = make_candidates(data, options.fpr, not options.columns_only)
    native = NativeFilter(options.native, use_strings, count, options.fpr)

    # A label, how to make the container from a column, and the suffix of the operation's name.
    containers: list[tuple[str, Variant, str]] = [
        ("Arrow" if use_strings else "NumPy", lambda c: c, "")
    ]
    containers.append(("Polars", pl.Series, ""))
    if not options.columns_only:
        containers += [("list", to_list, ""), ("one key a call", to_list, " one")]
    for label, convert, suffix in containers:
        # Insert runs first, and populates the filters for the query.
        for operation, column in ("insert", data.keys), ("query", data.probes):
            keys = convert(column)
            calls = {
                name: bind_calls(c, operation + suffix, keys) for name, c in candidates.items()
            }
            if not isinstance(keys, list):
                calls[NATIVE] = [native.bind_call(operation, column)]
            reset = {name: c.clear for name, c in candidates.items()} | {NATIVE: native.clear}
            seconds = time_interleaved(
                calls, reset if operation == "insert" else {}, options.rounds
            )
            report_timings(f"{operation}, {label}", seconds, count)
    if not options.columns_only:
        report_lookups(candidates, data, options.rounds)
    native.close()


def run_typed_keys(options: argparse.Namespace) -> None:
    """Every probe is present. The ratio is to the time of integers."""
    count = int(options.keys)
    calls: dict[str, list[Call]] = {}
    for label, (key_kind, column) in make_typed_columns(count).items():
        bloom = linebloom.TypedFilter(key_kind, count, options.fpr)
        calls[f"insert, {label}"] = [partial(bloom.insert_many, column, threads=1)]
        calls[f"query, {label}"] = [partial(bloom.may_contain_many, column, threads=1)]
    seconds = time_interleaved(calls, {}, options.rounds)
    print(f"{'typed keys':28}{LINEBLOOM:>10}{'/integers':>10}")
    for label, times in seconds.items():
        ratio = compute_median_ratio(times, seconds[f"{label.split(',')[0]}, integers, NumPy"])
        print(f"{label:28}{statistics.median(times) * 1e9 / count:10.2f}{ratio:10.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keys", type=float, default=5e5)
    parser.add_argument("--fpr", type=float, default=0.01)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--columns-only", action="store_true", help="no peers: for large sizes")
    parser.add_argument("--native", required=True, help="the library built from native.cc")
    options = parser.parse_args()
    gc.disable()
    print(
        f"{int(options.keys):,} keys, {linebloom.simd_target()}; "
        f"ns per key and ratios are medians of {options.rounds} rounds"
    )
    for use_strings in False, True:
        run_key_kind(use_strings, options)
    if not options.columns_only:
        run_typed_keys(options)


if __name__ == "__main__":
    main()
