"""Saving, loading and pickling, and files shared with the command-line tool."""

import gzip
import io
import os
import pickle
import subprocess
from pathlib import Path

import numpy as np
import pytest

import linebloom as lb

CLI_PATH = os.environ.get("LINEBLOOM_TOOL", Path(__file__).parents[2] / "build/bin/linebloom")
INTS = [-(2**63), -7, 0, 2**64 - 1, *range(100, 3000, 7)]
STRINGS = ["żółć", "🙂", " padded ", *(f"key {i}" for i in range(500))]
parametrize_filter_types = pytest.mark.parametrize(
    ("filter_type", "keys"),
    [(filter_type, INTS) for filter_type in (lb.IntFilter, lb.GrowingIntFilter, lb.WindowIntFilter)]
    + [(cls, STRINGS) for cls in (lb.StringFilter, lb.GrowingStringFilter, lb.WindowStringFilter)],
)


@parametrize_filter_types
def test_round_trips_keep_type_and_bytes(filter_type, keys, tmp_path):
    f = filter_type(1000, seed=9)
    f.insert_many(keys)
    path = tmp_path / "f.lbf"
    f.save(path)
    assert path.read_bytes() == f.to_bytes()
    copies = [lb.load(path), lb.load(str(path), mmap=True), lb.from_bytes(f.to_bytes())]
    copies += [pickle.loads(pickle.dumps(f, protocol)) for protocol in (0, pickle.HIGHEST_PROTOCOL)]
    for restored in copies:
        assert type(restored) is filter_type
        assert restored.to_bytes() == f.to_bytes()
        assert restored.may_contain_many(keys).all()
        assert keys[0] in restored


@parametrize_filter_types
def test_file_objects_round_trip(filter_type, keys, tmp_path):
    f = filter_type(10**6)
    f.insert_many(keys)
    with gzip.open(tmp_path / "f.gz", "wb", compresslevel=1) as file:
        f.save(file)
    with gzip.open(tmp_path / "f.gz") as file:
        assert lb.load(file).to_bytes() == f.to_bytes()


def test_partial_reads_and_writes_of_a_raw_file_are_continued():
    class RawFile(io.RawIOBase):
        def write(self, data):
            return buffer.write(data[:100])

        def readinto(self, out):
            return buffer.readinto(memoryview(out)[:100])

    buffer, f = io.BytesIO(), lb.from_keys(INTS)
    f.save(RawFile())
    assert buffer.getvalue() == f.to_bytes()
    buffer.seek(0)
    assert lb.load(RawFile()) == f


def test_file_object_errors_name_the_cause():
    f = lb.from_keys(INTS)
    closed_file = io.BytesIO()
    closed_file.close()
    for call in f.save, lb.load:
        with pytest.raises(TypeError, match="text mode"):
            call(io.StringIO())
        with pytest.raises(TypeError, match="binary file object, got 5"):
            call(5)
        with pytest.raises(ValueError, match="closed file"):
            call(closed_file)
    with pytest.raises(ValueError, match="mmap=True needs a path"):
        lb.load(io.BytesIO(f.to_bytes()), mmap=True)
    with pytest.raises(lb.FormatError):
        lb.load(io.BytesIO(f.to_bytes()[:-1]))


def test_another_process_needs_no_options(tmp_path, run_python):
    lb.from_keys(STRINGS, seed=12345).save(tmp_path / "f.lbf")
    code = f"import linebloom; print(linebloom.load('f.lbf').may_contain_many({STRINGS!a}).all())"
    assert run_python(code) == "True\n"


@parametrize_filter_types
def test_mapped_filter_rejects_writes(filter_type, keys, tmp_path):
    filter_type(1000).save(tmp_path / "f.lbf")
    f = lb.load(tmp_path / "f.lbf", mmap=True)
    writes = [f.clear, lambda: f.insert(keys[0]), lambda: f.insert_if_absent(keys[0])]
    writes += [lambda: f.insert_many(keys), lambda: f.insert_if_absent_many(keys)]
    if isinstance(f, lb.FixedFilter):
        writes += [lambda: f.__ior__(f), lambda: f.__iand__(f)]
    if isinstance(f, lb.WindowFilter):
        writes.append(lambda: f.advance_to(1))
    for write in writes:
        with pytest.raises(ValueError, match="read-only"):
            write()
    writable = f.copy()
    writable.insert(keys[0])
    assert (f.read_only, writable.read_only) == (True, False)
    assert (keys[0] in f, keys[0] in writable) == (False, True)


def test_file_errors_are_os_errors(tmp_path):
    with pytest.raises(FileNotFoundError, match="missing"):
        lb.load(tmp_path / os.fsdecode(b"missing\xff"))
    with pytest.raises(FileNotFoundError, match="nonexistent"):
        lb.IntFilter(10).save(tmp_path / "nonexistent" / "f.lbf")


def test_corrupt_bytes_are_rejected():
    valid_bytes = lb.from_keys(np.arange(1000)).to_bytes()
    corrupt_bytes = bytearray(valid_bytes)
    corrupt_bytes[len(valid_bytes) // 2] ^= 1
    for data in b"", b"not a filter", valid_bytes[:-1], corrupt_bytes:
        with pytest.raises(lb.FormatError):
            lb.from_bytes(data)
    assert lb.from_bytes(corrupt_bytes, verify=False).capacity == 1000


def run_tool(*arguments, keys):
    lines = "".join(f"{key}\n" for key in keys).encode()
    return subprocess.run(
        [CLI_PATH, *arguments], input=lines, capture_output=True, check=True
    ).stdout


@pytest.mark.parametrize(
    ("filter_type", "kind", "keys"),
    [(lb.IntFilter, "int", INTS), (lb.StringFilter, "text", STRINGS)],
)
def test_command_line_tool_writes_identical_files(filter_type, kind, keys, tmp_path):
    cli_path, python_path = tmp_path / "tool.lbf", tmp_path / "python.lbf"
    options = "--capacity", "1000", "--fpr", "0.001", "--seed", "5", "--keys", kind
    run_tool("build", "-o", cli_path, *options, keys=keys)
    f = filter_type(1000, 0.001, seed=5)
    f.insert_many(keys)
    f.save(python_path)
    assert python_path.read_bytes() == cli_path.read_bytes()
    assert int(run_tool("query", "--count", python_path, keys=keys)) == len(keys)
