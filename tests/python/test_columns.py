"""Every container gives the bytes and results of a loop over single keys."""

import array
import hashlib
import itertools
import os
import random
import uuid

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import linebloom as lb

# Beyond one chunk of objects and, on one thread, one batch of converted keys.
ROW_COUNT = 20_001


def add_nulls(keys):
    rng = random.Random(2)
    return [None if rng.random() < 0.2 else key for key in keys]


def make_strings():
    rng = random.Random(1)
    prefixes = ["", "a", "é", "żółć", "€", "🙂", "nul\0inside", "eleven byte", "long " * 6]
    return [rng.choice(prefixes) + str(rng.randrange(9999))[: i % 5] for i in range(ROW_COUNT)]


INTS = np.random.default_rng(1).integers(-20_000, 20_000, ROW_COUNT).tolist()
STRINGS = make_strings()


def encode_utf8(keys):
    return [None if key is None else key.encode() for key in keys]


def make_sliced_factory(factory):
    return lambda keys: factory(keys[:11] + keys + keys[:5])[11:-5]


def make_chunked_factory(factory):
    def build(keys):
        boundaries = [0, 0, 3, 1000, 1001, 6000, len(keys)]
        full_array = factory(keys)
        return pa.chunked_array([full_array[a:b] for a, b in itertools.pairwise(boundaries)])

    return build


def make_arrow_factory(arrow_type, convert=list):
    return lambda keys: pa.array(convert(keys), arrow_type)


def make_unaligned_array(keys):
    return np.frombuffer(b"\0" + np.array(keys, np.int64).tobytes(), np.int64, offset=1)


def make_duckdb_relation(keys):
    return duckdb.from_arrow(pa.table({"key": keys}))


def make_masked_array(keys):
    filled = [keys[0] if key is None else key for key in keys]
    return np.ma.array(filled, mask=[key is None for key in keys])


class Proxy:
    def __init__(self, target):
        self.target = target

    def __getattr__(self, name):
        return getattr(self.target, name)

    @property
    def __class__(self):
        return type(self.target)


def make_struct_with_null_rows(keys):
    filled = pa.array([keys[0] if key is None else key for key in keys])
    return pa.StructArray.from_arrays([filled], ["key"], mask=pa.array([k is None for k in keys]))


GENERIC_CONTAINERS = {
    "list": list,
    "tuple": tuple,
    "generator": lambda keys: (key for key in keys),
    "object array": lambda keys: np.array(keys, object),
    "reversed object array": lambda keys: np.array(keys[::-1], object)[::-1],
    "masked array": make_masked_array,
    "arrow": pa.array,
    "sliced arrow": make_sliced_factory(pa.array),
    "chunked arrow": make_chunked_factory(pa.array),
    "dictionary": make_sliced_factory(lambda keys: pa.array(keys).dictionary_encode()),
    "chunked dictionary": make_chunked_factory(lambda keys: pa.array(keys).dictionary_encode()),
    "dictionary with a null": lambda keys: pa.array(keys).dictionary_encode("encode"),
    "table": lambda keys: pa.table({"key": keys}),
    "record batch": make_sliced_factory(lambda keys: pa.record_batch({"key": keys})),
    "batch reader": lambda keys: pa.table({"key": keys}).to_reader(max_chunksize=5000),
    "struct": make_sliced_factory(make_struct_with_null_rows),
    "pandas object": lambda keys: pd.Series(keys, dtype=object),
    "pandas array": pd.array,
    "pandas index": lambda keys: pd.Index(pd.array(keys)),
    "pandas category": lambda keys: pd.Series(pd.array(keys)).astype("category"),
    "pandas frame": lambda keys: pd.DataFrame(
        {"key": pd.array(keys)}, index=range(len(keys))[::-1]
    ),
    "polars": make_sliced_factory(pl.Series),
    "polars chunks": lambda keys: pl.Series(keys[:100]).append(pl.Series(keys[100:])),
    "polars objects": lambda keys: pl.Series(keys, dtype=pl.Object).to_frame(),
    "proxy for polars objects": lambda keys: Proxy(pl.Series(keys, dtype=pl.Object)),
    "polars frame": lambda keys: pl.DataFrame({"key": keys}),
    "polars lazy frame": lambda keys: pl.LazyFrame({"key": keys}),
    "duckdb": make_duckdb_relation,
}
STRING_CONTAINERS = {
    "bytes": encode_utf8,
    "pandas str": pd.Series,
    "NaN for null": lambda keys: [np.nan if key is None else key for key in keys],
    "StringDType": lambda keys: np.array(keys, np.dtypes.StringDType(na_object=None)),
    "masked StringDType": lambda keys: make_masked_array(keys).astype(np.dtypes.StringDType()),
    "large_string": make_sliced_factory(make_arrow_factory(pa.large_string())),
    "string_view": make_sliced_factory(make_arrow_factory(pa.string_view())),
    "binary": make_arrow_factory(pa.binary(), encode_utf8),
    "large_binary": make_arrow_factory(pa.large_binary(), encode_utf8),
    "binary_view": make_chunked_factory(make_arrow_factory(pa.binary_view(), encode_utf8)),
    "polars categorical": lambda keys: pl.Series(keys, dtype=pl.Categorical),
}
NUMPY_INTS = {
    "strided": lambda keys: np.repeat(keys, 3)[::3],
    "reversed": lambda keys: np.array(keys[::-1])[::-1],
    "unaligned": make_unaligned_array,
    "array.array": lambda keys: array.array("i", keys),
    "pandas": pd.Series,
}
NUMPY_STRINGS = {
    "U": np.array,
    "large_key-endian U": lambda keys: np.array(keys, ">U40"),
    "S": lambda keys: np.array(encode_utf8(keys)),
    "strided S": lambda keys: np.repeat(encode_utf8(keys), 2)[::2],
}


def parametrize_containers(containers):
    return pytest.mark.parametrize("container", containers.values(), ids=containers.keys())


def assert_matches_single_key_calls(filter_type, keys, container):
    # A nonzero seed shows that every container is hashed by the filter's own hasher.
    expected = filter_type(len(keys), 1e-4, seed=11)
    was_new = [expected.insert_if_absent(key) for key in keys]

    f = filter_type(len(keys), 1e-4, seed=11)
    assert f.insert_many(container(keys), threads=1) is None
    assert f == expected

    f.clear()
    assert np.array_equal(f.insert_if_absent_many(container(keys), threads=1), was_new)
    assert f == expected

    f.clear()
    f.insert_many(keys[: len(keys) // 10])
    mask = f.may_contain_many(container(keys), threads=1)
    assert mask.dtype == np.bool_
    assert np.array_equal(mask.view(np.uint8), [key in f for key in keys])


@parametrize_containers(GENERIC_CONTAINERS)
@pytest.mark.parametrize("transform", [list, add_nulls])
def test_integer_columns(container, transform):
    assert_matches_single_key_calls(lb.IntFilter, transform(INTS), container)


@parametrize_containers(GENERIC_CONTAINERS | STRING_CONTAINERS)
@pytest.mark.parametrize("transform", [list, add_nulls])
def test_string_columns(container, transform):
    assert_matches_single_key_calls(lb.StringFilter, transform(STRINGS), container)


@parametrize_containers(NUMPY_INTS)
def test_integer_buffers(container):
    assert_matches_single_key_calls(lb.IntFilter, INTS, container)


@parametrize_containers(NUMPY_STRINGS)
def test_fixed_width_numpy_strings(container):
    assert_matches_single_key_calls(lb.StringFilter, STRINGS, container)


@pytest.mark.parametrize("code", "bBhHiIlLqQ")
def test_every_integer_type_in_either_byte_order(code):
    limits = np.iinfo(code)
    keys = [limits.min, limits.max, 0, 1]
    keys += np.random.default_rng(3).integers(limits.min, limits.max, 300, code).tolist()
    for order in "<>":
        dtype = np.dtype(code).newbyteorder(order)
        assert_matches_single_key_calls(
            lb.IntFilter, keys, lambda keys, dtype=dtype: np.array(keys, dtype)
        )
    assert_matches_single_key_calls(
        lb.IntFilter,
        add_nulls(keys),
        make_sliced_factory(make_arrow_factory(pa.from_numpy_dtype(np.dtype(code)))),
    )


def test_fixed_size_binary_keeps_trailing_zeros():
    keys = add_nulls([i.to_bytes(16, "little") for i in range(1000)])
    assert_matches_single_key_calls(
        lb.StringFilter, keys, make_sliced_factory(make_arrow_factory(pa.binary(16)))
    )
    assert_matches_single_key_calls(lb.StringFilter, keys, make_arrow_factory(pa.uuid()))
    assert_matches_single_key_calls(
        lb.StringFilter, [b"", None, b""], make_arrow_factory(pa.binary(0))
    )


DIGESTS = [hashlib.sha256(b"%d" % i).digest() for i in range(2000)]


def make_byte_matrix(keys):
    return np.frombuffer(b"".join(keys), np.uint8).reshape(len(keys), -1)


@parametrize_containers(
    {
        "V": lambda keys: np.array(keys).view("V32"),
        "strided V": lambda keys: np.repeat(np.array(keys, "V32"), 2)[::2],
        "masked V": lambda keys: np.ma.array(np.array(keys, "V32")),
        "uint8 matrix": make_byte_matrix,
        "column-major uint8 matrix": lambda keys: np.asfortranarray(make_byte_matrix(keys)),
    }
)
def test_binary_numpy_keys_keep_trailing_nul_bytes(container):
    assert any(digest.endswith(b"\0") for digest in DIGESTS)
    assert_matches_single_key_calls(lb.StringFilter, DIGESTS, container)


@pytest.mark.parametrize("container", [np.array, np.ma.array])
def test_binary_keys_truncated_by_dtype_s_are_rejected(container):
    row = next(i for i, digest in enumerate(DIGESTS) if digest.endswith(b"\0"))
    f = lb.StringFilter(10)
    for call in f.insert_many, f.may_contain_many, lb.from_keys:
        with pytest.raises(TypeError, match=rf"row {row} .*view\('V32'\)"):
            call(container(DIGESTS))
    assert f == lb.StringFilter(10)


@pytest.mark.parametrize("container", [list, np.array, iter])
def test_undecodable_file_names_equal_their_bytes(container):
    names = [b"caf\xe9", "café".encode(), b"\x80\xff"]
    assert_matches_single_key_calls(
        lb.StringFilter, names, lambda keys: container(list(map(os.fsdecode, keys)))
    )
    assert os.fsdecode(names[0]) in lb.from_keys(names)


def test_unpaired_surrogate_error_names_the_row():
    with pytest.raises(UnicodeEncodeError, match="row 1"):
        lb.StringFilter(10).insert_many(["a", "\ud800"])


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
def test_polars_expression_gives_a_boolean_expression(engine):
    f = lb.from_keys(["ann", "bob"], 1e-6)
    frame = pl.DataFrame({"name": ["Ann", "Eve", None, "Bob"]})
    predicate = f.may_contain_many(pl.col("name").str.to_lowercase())
    assert frame.select(predicate).to_dict(as_series=False) == {"name": [True, False, False, True]}
    assert frame.lazy().filter(~predicate).collect(engine=engine)["name"].to_list() == ["Eve", None]


def test_polars_expression_cannot_be_inserted():
    with pytest.raises(TypeError, match=r"frame\.select"):
        lb.IntFilter(10).insert_many(pl.col("id"))


def test_converted_keys_with_multiple_threads():
    column = pl.Series(add_nulls(STRINGS) * 15)
    f = lb.StringFilter(ROW_COUNT)
    f.insert_many(column, threads=3)
    expected = lb.StringFilter(ROW_COUNT)
    expected.insert_many(add_nulls(STRINGS))
    assert f == expected
    assert np.array_equal(f.may_contain_many(column, threads=3), column.is_not_null())


def test_nulls_at_every_bit_offset():
    keys = add_nulls(list(range(60)))
    for first in range(17):
        assert_matches_single_key_calls(
            lb.IntFilter, keys[first:], lambda _, first=first: pa.array(keys)[first:]
        )


@pytest.mark.parametrize("filter_type", [lb.IntFilter, lb.StringFilter])
@pytest.mark.parametrize(
    "column",
    [[], np.array([]), pa.array([]), pl.Series([]), [None] * 3, pa.nulls(3), pl.Series([None] * 3)],
)
def test_columns_without_keys_match_both_key_kinds(filter_type, column):
    f = filter_type(10)
    f.insert_many(column)
    assert f == filter_type(10)
    assert f.may_contain_many(column).tolist() == [False] * len(column)


def test_column_longer_than_one_slice():
    keys = np.zeros(2**24 + 2, np.int8)
    keys[-2:] = 1, 2
    for column in keys, keys[::-1].copy()[::-1]:
        f = lb.IntFilter(10, 1e-6)
        f.insert_many(column)
        assert f.may_contain_many([0, 1, 2, 3]).tolist() == [True, True, True, False]
        assert lb.from_keys([1], 1e-6).may_contain_many(column).nonzero()[0].tolist() == [2**24]


def test_mask_filters_data_frames():
    f = lb.from_keys([1, 3], 1e-6)
    data = {"id": [1, 2, 3]}
    frame, polars, table = pd.DataFrame(data), pl.DataFrame(data), pa.table(data)
    assert frame[f.may_contain_many(frame["id"])]["id"].tolist() == [1, 3]
    assert polars.filter(f.may_contain_many(polars["id"]))["id"].to_list() == [1, 3]
    assert table.filter(f.may_contain_many(table["id"]))["id"].to_pylist() == [1, 3]


def test_pandas_works_without_pyarrow(run_python):
    code = """
        import sys
        sys.modules["pyarrow"] = None
        import linebloom, pandas as pd
        large_key = 2**60 + 1
        for column in pd.array([large_key, None]), pd.Categorical([large_key, None]):
            print(linebloom.from_keys([large_key]).may_contain_many(pd.Series(column)).tolist())
        print(linebloom.from_keys(["a"]).may_contain_many(pd.Series(["a", None])).tolist())
    """
    assert run_python(code) == "[True, False]\n" * 3


def test_no_data_frame_library_is_imported(run_python):
    code = """
        import sys, linebloom
        linebloom.from_keys(range(5)).may_contain_many({1, 2})
        print({"pyarrow", "pandas", "polars", "duckdb", "pyspark"} & set(sys.modules))
    """
    assert run_python(code) == "set()\n"


def test_arrow_memory_is_released():
    before = pa.total_allocated_bytes()
    for factory in pa.array, make_chunked_factory(pa.array):
        lb.IntFilter(10).insert_many(factory(INTS))
        with pytest.raises(TypeError):
            lb.StringFilter(10).insert_many(factory(INTS))
    assert pa.total_allocated_bytes() <= before


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (np.array([1.0]), "floats are not keys"),
        ([1, 2.0], "row 1 has type float"),
        (pd.Series([1, None]), 'dtype="Int64"'),
        (pa.array([1.5]), "floats are not keys"),
        (pl.Series([1.5]), "floats are not keys"),
        (np.ma.array([1.5]), "floats are not keys"),
        (np.array(["a"]), "holds strings, but the filter holds integer keys"),
        (pl.Series(["a"]), "use a StringFilter"),
        ([1, "2"], "row 1 has type str"),
        ("123", "single str"),
        (b"123", "single bytes"),
        (123, "expected a column"),
        (None, "expected a column"),
        (np.zeros((2, 2), int), "one dimension"),
        (np.ma.zeros((2, 2), np.uint8), "one dimension"),
        (np.array([True]), "booleans"),
        (pa.array([True]), "booleans"),
        (np.array(["2020-01-01"], "M8[D]"), "holds times, but the filter holds integer"),
        (np.array([1], "m8[ns]"), "timedelta64"),
        (pa.array([1], pa.timestamp("s")), "holds times"),
        (pa.array([1], pa.duration("s")), "durations"),
        (pa.array([1], pa.decimal128(5)), "decimals"),
        (pa.array([[1]]), "nested"),
        (pa.table({"a": [1], "b": [2]}), "2 columns"),
        (pd.DataFrame({"a": [1], "b": [2]}), "2 columns"),
    ],
)
def test_unsupported_columns_are_rejected_with_the_cause(column, message):
    f = lb.IntFilter(10)
    for call in f.insert_many, f.may_contain_many, f.insert_if_absent_many:
        with pytest.raises(TypeError, match=message):
            call(column)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ("abc", "single str"),
        (np.arange(3), "use an IntFilter"),
        ([uuid.UUID(int=1)], "type UUID"),
        (pd.Series([pd.Period("2020")]), "extension type"),
    ],
)
def test_string_filter_rejects_other_columns(column, message):
    with pytest.raises(TypeError, match=message):
        lb.StringFilter(10).insert_many(column)


def test_numpy_string_without_a_utf8_form_is_rejected():
    with pytest.raises(ValueError, match="UTF-8"):
        lb.StringFilter(10).insert_many(np.array(["\ud800"]))


def test_keys_before_an_iterators_failure_are_inserted():
    def generate_keys():
        yield from range(5000)
        raise KeyError

    f = lb.IntFilter(5000)
    with pytest.raises(KeyError):
        f.insert_many(generate_keys())
    assert f.may_contain_many(range(5000)).all()


def test_invalid_key_leaves_filter_unchanged():
    f = lb.IntFilter(10_000)
    with pytest.raises(TypeError, match="row 9000"):
        f.insert_if_absent_many([*range(9000), "x"])
    assert f == lb.IntFilter(10_000)


def test_failing_stream_reports_its_cause_and_partial_results():
    def generate_batches():
        yield pa.record_batch({"key": [1, 1, 2]})
        raise OSError("simulated I/O error")

    reader = pa.RecordBatchReader.from_batches(pa.schema({"key": pa.int64()}), generate_batches())
    with pytest.raises(RuntimeError, match="simulated I/O error") as exception_info:
        lb.IntFilter(10, 1e-6).insert_if_absent_many(reader)
    assert exception_info.value.answers.tolist() == [True, False, True]


def test_list_may_change_while_it_is_read():
    class ClearsListOnIndex:
        def __index__(self):
            keys.clear()
            return 7

    keys = [1, ClearsListOnIndex(), *range(10_000)]
    assert lb.from_keys([7], 1e-6).may_contain_many(keys).tolist() == [False, True]


def test_generator_may_use_the_filter():
    f = lb.IntFilter(10_000, 1e-6)
    f.insert_many(key for key in range(10_000) if key not in f)
    assert f.may_contain_many(range(10_000)).all()
