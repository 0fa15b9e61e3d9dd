"""Single-key operations."""

import enum

import numpy as np
import pandas as pd
import pytest

import linebloom as lb

INT_TYPES = [lb.IntFilter, lb.GrowingIntFilter, lb.WindowIntFilter]
STRING_TYPES = [lb.StringFilter, lb.GrowingStringFilter, lb.WindowStringFilter]


@pytest.mark.parametrize(
    ("filter_type", "key", "other"),
    [(filter_type, 42, 43) for filter_type in INT_TYPES]
    + [(filter_type, "ann", "bob") for filter_type in STRING_TYPES],
)
def test_inserted_key_is_found(filter_type, key, other):
    f = filter_type(capacity=100, fpr=1e-6)
    assert key not in f
    assert f.insert(key) is None
    assert key in f
    assert (f.may_contain(key), f.may_contain(other)) == (True, False)
    assert [f.insert_if_absent(other), f.insert_if_absent(other)] == [True, False]
    f.clear()
    assert key not in f


def test_integer_width_does_not_change_the_key():
    f = lb.IntFilter(100, 1e-6)
    f.insert_many(np.array([-7], np.int32))
    for dtype in np.int8, np.int16, np.int64:
        assert dtype(-7) in f
        assert f.may_contain_many(np.array([-7], dtype)).all()
    assert -7 in f
    assert np.uint8(249) not in f


def test_ints_at_every_bit_boundary_equal_their_64_bits():
    boundary_keys = {
        sign * 2**bit + step for bit in range(65) for step in (-1, 0, 1) for sign in (1, -1)
    }
    for key in (key for key in boundary_keys if -(2**63) <= key < 2**64):
        from_single_key, from_list, from_array = (lb.IntFilter(10, 1e-6) for _ in range(3))
        from_single_key.insert(key)
        from_list.insert_many([key])
        from_array.insert_many(np.array([key % 2**64], np.uint64))
        assert from_single_key == from_list == from_array, key


@pytest.mark.parametrize("key", [2**64, -(2**63) - 1, -(2**64), 2**89, 2**90, 2**120 + 1])
def test_ints_beyond_64_bits_are_rejected(key):
    f = lb.IntFilter(10)
    with pytest.raises(OverflowError, match="64 bits"):
        f.insert(key)
    with pytest.raises(OverflowError, match="row 1"):
        f.may_contain_many([0, key])


def test_subclass_instances_hash_by_value():
    assert enum.IntEnum("Color", {"RED": 5}).RED in lb.from_keys([5], 1e-6)
    assert np.str_("é") in lb.from_keys(["é"], 1e-6)


@pytest.mark.parametrize("text", ["", "plain", "é", "żółć", "🙂", "a\0b", "x" * 1000])
def test_str_equals_its_utf8_encoding(text):
    data = text.encode()
    expected = lb.from_keys([data], 1e-6)
    # The second use of a str finds its UTF-8 form cached.
    for key in text, text, data, bytearray(data), memoryview(data):
        f = lb.StringFilter(1, 1e-6)
        f.insert(key)
        assert f == expected


def test_lone_surrogate_is_rejected():
    with pytest.raises(UnicodeEncodeError):
        lb.StringFilter(10).insert("\ud800")


@pytest.mark.parametrize("null", [None, pd.NA, pd.NaT])
@pytest.mark.parametrize("filter_type", [lb.IntFilter, lb.StringFilter])
def test_null_is_skipped_and_absent(filter_type, null):
    f = filter_type(10)
    f.insert(null)
    assert not f.insert_if_absent(null)
    assert null not in f
    assert f == filter_type(10)


@pytest.mark.parametrize(
    ("filter_type", "key", "message"),
    [
        (lb.IntFilter, 1.0, "floats are not keys"),
        (lb.IntFilter, float("nan"), "floats are not keys"),
        (lb.StringFilter, np.float32(1), "floats are not keys"),
        (lb.IntFilter, "42", "use a StringFilter"),
        (lb.StringFilter, 42, "use an IntFilter"),
        (lb.IntFilter, True, "type bool"),
        (lb.IntFilter, np.True_, "type numpy.bool"),
        (lb.IntFilter, np.timedelta64(1, "s"), "timedelta64"),
        (lb.IntFilter, [1], "insert_many"),
        (lb.IntFilter, np.arange(3), "insert_many"),
    ],
)
def test_unsupported_objects_are_rejected_with_a_suggestion(filter_type, key, message):
    f = filter_type(10)
    for call in f.insert, f.may_contain, f.insert_if_absent, f.__contains__:
        with pytest.raises(TypeError, match=message):
            call(key)


def test_uninitialized_filter_raises():
    with pytest.raises(TypeError, match="never initialized"):
        lb.IntFilter.__new__(lb.IntFilter).insert(1)
