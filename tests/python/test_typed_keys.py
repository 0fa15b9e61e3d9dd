"""UUIDs, times, decimals, 128-bit integers and tuples: equal values are one key everywhere."""

import csv
import pickle
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import linebloom as lb

UUIDS = [UUID(int=i * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**120 << 8) for i in range(60)]
DATES = [date(1969, 12, 1) + timedelta(days=37 * i) for i in range(60)]
DECIMALS = [Decimal(i * 125 - 3000) / 100 for i in range(60)]
INTEGERS = [i**3 - 1000 for i in range(60)]
LARGE_INTEGERS = [(i - 30) * 2**100 + i for i in range(60)]
WORDS = [f"word {i}" * (i % 4) + str(i) for i in range(60)]
ZONE = timezone(timedelta(hours=-5, minutes=-30))


def make_uuid_array(keys):
    return pa.array([key and key.bytes for key in keys], pa.uuid())


def convert_keys(convert, keys):
    return [None if key is None else convert(key) for key in keys]


def make_text_array(keys):
    return pa.array(convert_keys(str, keys))


def make_datetime64_factory(dtype):
    return lambda keys: np.array(keys, "M8[D]").astype(dtype)


def make_cast_factory(arrow_type):
    return lambda keys: pa.array(keys).cast(arrow_type)


FACTORIES = {
    "uuid": [
        make_uuid_array,
        make_text_array,
        lambda keys: make_uuid_array(keys).storage,
        lambda keys: make_uuid_array(keys).storage.cast(pa.large_binary()),
        lambda keys: make_text_array(keys).dictionary_encode(),
        lambda keys: pl.Series(convert_keys(lambda key: key.bytes, keys)),
        lambda keys: pl.Series(convert_keys(lambda key: str(key).upper(), keys)),
        lambda keys: pl.Series(keys, dtype=pl.Object),
        lambda keys: convert_keys(lambda key: key.bytes, keys),
        lambda keys: convert_keys(str, keys),
        pd.Series,
    ],
    "time": [
        pa.array,
        pl.Series,
        pd.Series,
        pd.to_datetime,
        make_text_array,
        make_cast_factory(pa.date64()),
        *(make_cast_factory(pa.timestamp(unit)) for unit in ("s", "ms", "us", "ns")),
        *map(make_datetime64_factory, ("M8[D]", "M8[6h]", ">M8[s]", "M8[ns]")),
        lambda keys: list(np.array(keys, "M8[s]")),
        lambda keys: np.array(keys, "M8[s]").repeat(2)[::2],
        lambda keys: np.ma.array(
            [key or date.min for key in keys], "M8[s]", mask=[key is None for key in keys]
        ),
        lambda keys: pd.to_datetime(keys).tz_localize("UTC").tz_convert(ZONE),
        lambda keys: pd.to_datetime(keys).tz_localize("UTC").tz_convert(ZONE).tolist(),
    ],
    "decimal": [
        pl.Series,
        pd.Series,
        make_text_array,
        make_cast_factory(pa.decimal32(9, 2)),
        make_cast_factory(pa.decimal64(18, 5)),
        make_cast_factory(pa.decimal128(38, 20)),
        make_cast_factory(pa.decimal256(76, 60)),
        lambda keys: convert_keys(Decimal.normalize, keys),
    ],
    "int128": [
        make_text_array,
        lambda keys: pl.Series(keys, dtype=pl.Int128),
        lambda keys: pl.Series(convert_keys(lambda key: key % 2**128, keys), dtype=pl.UInt128),
        lambda keys: pa.array(keys, pa.decimal128(38)),
    ],
}
KEYS = {"uuid": UUIDS, "time": DATES, "decimal": DECIMALS, "int128": LARGE_INTEGERS}


def assert_column_matches_objects(kind, keys, factory):
    """`factory` converts a list of keys and None to a column."""
    expected = lb.TypedFilter(kind, 100, 1e-6, seed=5)
    for key in keys[:30]:
        expected.insert(key)
    actual = expected.empty_copy()
    actual.insert_many(factory([*keys[:9], None, *keys[9:30]]))
    assert actual == expected
    for rows in keys, [None, *keys]:
        results = expected.may_contain_many(factory(rows))
        assert results.tolist() == [row in keys[:30] for row in rows]


@pytest.mark.parametrize(
    ("kind", "factory"), [(kind, factory) for kind in FACTORIES for factory in FACTORIES[kind]]
)
def test_column_has_the_keys_of_its_objects(kind, factory):
    assert_column_matches_objects(kind, KEYS[kind], factory)


def make_table(rows):
    """A null row has only one null field."""
    ids, words, days, uuids = zip(*(row or (1, "a", None, UUIDS[0]) for row in rows), strict=True)
    return pa.table({"id": ids, "word": words, "day": days, "uuid": make_text_array(uuids)})


def make_nested_struct(rows):
    """A null row is a null struct, whose fields are not valid keys."""
    ids, words, days, uuids = zip(
        *(row or (1, "", DATES[0], "") for row in [None, *rows]), strict=True
    )
    inner = pa.StructArray.from_arrays([pa.array(words), pa.array(days)], ["word", "day"])
    fields = [pa.array(ids, pa.int32()), inner, make_text_array(uuids)]
    mask = pa.array([row is None for row in [None, *rows]])
    return pa.StructArray.from_arrays(fields, ["id", "inner", "uuid"], mask=mask)[1:]


@pytest.mark.parametrize(
    "factory",
    [
        iter,
        make_table,
        make_nested_struct,
        lambda rows: make_table(rows).to_reader(max_chunksize=7),
        lambda rows: make_table(rows).to_pandas(),
        lambda rows: make_table(rows).to_pandas(date_as_object=False, categories=["word"]),
        lambda rows: pl.from_arrow(make_table(rows)).lazy(),
        lambda rows: pl.from_arrow(make_table(rows)).to_struct(),
        lambda rows: pl.from_arrow(make_table(rows)).with_columns(
            uuid=pl.Series([row[3] if row else UUIDS[0] for row in rows], dtype=pl.Object)
        ),
        lambda rows: duckdb.from_arrow(make_table(rows)),
        lambda rows: [row and (row[0], row[1:3], (row[3],)) for row in rows],
    ],
)
def test_table_has_the_keys_of_its_tuples(factory):
    rows = list(zip(INTEGERS, WORDS, DATES, UUIDS, strict=True))
    assert_column_matches_objects("integer,string,time,uuid", rows, factory)


def test_tuple_fields_are_ordered_and_delimited():
    f = lb.from_keys(pa.table({"first": ["ab"], "second": ["c"]}), 1e-6)
    assert f.key_kind == "string,string"
    keys = [("ab", "c"), ("a", "bc"), ("c", "ab"), ("ab", None)]
    assert f.may_contain_many(keys).tolist() == [True, False, False, False]
    assert not f.may_contain_many(pa.table({"first": ["ab"], "second": [None]})).any()


@pytest.mark.parametrize("kind", ["decimal", "int128"])
def test_integers_are_widened_by_value(kind):
    f = lb.from_keys([-1, 2**64 - 2], 1e-6, key_kind=kind)
    assert f.may_contain_many(np.array([-1, -2], np.int8)).tolist() == [True, False]
    assert f.may_contain_many(np.array([2**64 - 1, 2**64 - 2], np.uint64)).tolist() == [False, True]


def test_times_keep_their_nanoseconds_and_range():
    f = lb.from_keys([pd.Timestamp("2024-01-31 09:30:00.000000001"), date.max], 1e-6)
    assert np.datetime64("2024-01-31T09:30:00.000000001") in f
    assert datetime(2024, 1, 31, 9, 30) not in f
    assert f.may_contain_many(pa.array([date.max])).all()
    assert np.datetime64("2024-02") in lb.from_keys([date(2024, 2, 1)])


def test_numpy_arrays_hold_uuids_as_bytes_or_text():
    f = lb.from_keys(UUIDS, 1e-6)
    text = np.array([str(key) for key in UUIDS])
    matrix = np.array([list(key.bytes) for key in UUIDS], np.uint8)
    for column in matrix, text, text.astype("S36"):
        assert f.may_contain_many(column).all()


def test_parquet_uuids_match_between_pyarrow_and_duckdb(tmp_path):
    path = tmp_path / "uuids.parquet"
    pq.write_table(pa.table({"id": make_uuid_array(UUIDS)}), path)
    readers = pq.read_table, lambda path: duckdb.read_parquet(str(path))
    for read_for_build in readers:
        f = lb.from_keys(read_for_build(path))
        assert f.key_kind == "uuid"
        assert all(key in f for key in UUIDS)
        for read_for_query in readers:
            assert f.may_contain_many(read_for_query(path)).all()


def test_objects_give_the_bytes_that_the_library_writes():
    directory = Path(__file__).parents[1] / "format/typed_keys"
    expected = lb.load(directory / "tuple.lbf")
    parsers = UUID, str, Decimal, int, int, str
    actual = expected.empty_copy()
    for row in csv.reader((directory / "keys.csv").read_text("utf-8").splitlines()):
        actual.insert(tuple(parse(text) for parse, text in zip(parsers, row, strict=True)))
    assert actual == expected


def test_duckdb_relation_keeps_its_types():
    f = lb.from_keys(duckdb.sql("select (-1)::hugeint, '2024-01-31 00:00Z'::timestamptz"))
    assert f.key_kind == "int128,time"
    assert (-1, date(2024, 1, 31)) in f


@pytest.mark.parametrize(
    ("filter_type", "options"),
    [
        (lb.TypedFilter, {}),
        (lb.GrowingTypedFilter, {}),
        (lb.WindowTypedFilter, {}),
        (lb.ExpiringTypedFilter, {"span": 60}),
    ],
)
def test_serialization_keeps_the_key_kind(filter_type, options):
    f = filter_type("uuid,decimal", 100, **options)
    assert f.insert_if_absent((UUIDS[1], Decimal("1.50")))
    restored = pickle.loads(pickle.dumps(f))
    assert (type(restored), restored.key_kind) == (filter_type, "uuid,decimal")
    assert (UUIDS[1], Decimal("1.5")) in restored


@pytest.mark.parametrize(
    ("kind", "column", "error", "message"),
    [
        ("uuid", [(UUIDS[0], None)], TypeError, "at least 2 fields"),
        ("uuid", pa.table({"a": ["x"], "b": [None]}), TypeError, "at least 2 fields"),
        ("uuid", [1], TypeError, "holds uuid keys.*IntFilter"),
        ("uuid", ["sixteen letters!"], ValueError, "not a UUID"),
        ("uuid", pa.array(["sixteen letters!"]), ValueError, "not a UUID"),
        ("uuid", pa.array([b"short"]), ValueError, "not a UUID"),
        ("time", np.arange(3), TypeError, "holds time keys"),
        ("time", np.array([1], "M8[ps]"), TypeError, "finer than nanoseconds"),
        ("time", [timedelta(1)], TypeError, "timedelta"),
        ("decimal", [1.5], TypeError, "floats are not keys"),
        ("decimal", DATES, TypeError, 'key_kind="time"'),
        ("decimal", [Decimal("Infinity")], ValueError, "not a decimal"),
        ("int128", [2**128], ValueError, "2\\^128 - 1"),
        ("int128", pa.array(DECIMALS), TypeError, "scale 2"),
        ("integer,time", [(DATES[0], 1)], TypeError, "time,integer"),
        ("integer,time", [()], TypeError, "1 to 16 fields"),
        ("integer,time", [(1,) * 17], TypeError, "1 to 16 fields"),
        ("integer,time", pa.array([1]), TypeError, "holds integer,time keys"),
        ("integer,time", pa.table({"a": [1], "b": [1.5]}), TypeError, "floats are not keys"),
    ],
)
def test_other_kinds_and_invalid_text_are_rejected(kind, column, error, message):
    f = lb.TypedFilter(kind, 10)
    for call in f.insert_many, f.may_contain_many, f.insert_if_absent_many:
        with pytest.raises(error, match=message):
            call(column)


def test_unknown_key_kind_is_rejected_with_the_valid_names():
    with pytest.raises(ValueError, match="uuid"):
        lb.TypedFilter("guid", 10)


def test_invalid_text_in_a_stream_reports_earlier_results():
    column = pa.chunked_array([make_text_array([UUIDS[0], None, UUIDS[0]]), pa.array(["bob"])])
    f = lb.TypedFilter("uuid", 10)
    with pytest.raises(ValueError, match='"bob"') as exception_info:
        f.insert_if_absent_many(column)
    assert exception_info.value.answers.tolist() == [True, False, False, False]
