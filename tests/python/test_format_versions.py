"""Files of every format version, from the library's golden set."""

from pathlib import Path

import pyarrow as pa
import pytest

import linebloom as lb

GOLDEN_DIRECTORY = Path(__file__).parents[1] / "format/golden"
INTEGERS = [-(2**63), 2**63 - 1, *(i**7 for i in range(-99, 99))]
STRINGS = [bytes(i * 131 % 256 for i in range(size)) for size in range(300)]


@pytest.mark.parametrize(
    ("name", "filter_type", "keys", "new_key"),
    [
        ("int_seeded", lb.IntFilter, INTEGERS, 12345),
        ("string_seeded", lb.StringFilter, STRINGS, "new"),
        ("growing", lb.GrowingStringFilter, STRINGS, "new"),
        ("window", lb.WindowIntFilter, INTEGERS, 12345),
    ],
)
def test_format_1_file_supports_queries_inserts_and_saving(name, filter_type, keys, new_key):
    path = GOLDEN_DIRECTORY / f"{name}.lbf"
    for f in lb.load(path, mmap=True), lb.load(path):
        assert (type(f), f.format_version) == (filter_type, 1)
        assert f.may_contain_many(keys).all()
        assert f.may_contain_many(pa.array(keys)).all()
        assert all(key in f for key in keys)
        assert f.to_bytes() == path.read_bytes()
    assert f.insert_if_absent(new_key)
    restored = lb.from_bytes(f.to_bytes())
    assert (restored.format_version, new_key in restored) == (1, True)


@pytest.mark.parametrize(("name", "keys"), [("int_seeded", INTEGERS), ("string_seeded", STRINGS)])
def test_empty_copy_merges_with_its_format_only(name, keys):
    original = lb.load(GOLDEN_DIRECTORY / f"{name}.lbf", mmap=True)
    first, second = original.empty_copy(), original.empty_copy()
    assert (first.format_version, first.stats().fill) == (1, 0)
    first.insert_many(keys[:100])
    second.insert_many(pa.array(keys[100:]))
    assert (first | second).to_bytes() == original.to_bytes()

    current = type(original)(original.capacity, original.fpr, seed=original.seed)
    assert current.format_version == 2
    with pytest.raises(ValueError, match="format"):
        current |= original


def test_expiring_filter_file_loads_as_its_own_class():
    f = lb.load(GOLDEN_DIRECTORY / "format2/expiring.lbf")
    assert (type(f), f.span, f.now) == (lb.ExpiringIntFilter, 60, 1060)
    assert f.may_contain_many(INTEGERS).all()

    rebuilt = lb.ExpiringIntFilter(20, span=60)
    rebuilt.advance_to(1000)
    rebuilt.insert_many(INTEGERS[:100])
    rebuilt.advance_to(1060)
    rebuilt.insert_many(INTEGERS)
    assert rebuilt.to_bytes() == f.to_bytes()

    f.advance_to(1120)
    f.advance_to(1180)
    assert not f.may_contain_many(INTEGERS).any()
