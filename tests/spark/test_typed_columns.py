"""One Parquet file gives the same keys in every reader."""

import os
import subprocess
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.sql import functions as sf

import linebloom
import linebloom.spark

ROW_COUNT = 100
# Filters are built from this many leading rows, and queried with all rows.
BUILD_ROW_COUNT = 60
FPR = 1e-6
READERS = {
    "pyarrow": lambda path, columns: pq.read_table(path, columns=columns),
    "pandas": lambda path, columns: pd.read_parquet(path, columns=columns),
    "polars": lambda path, columns: pl.read_parquet(path, columns=columns),
    "duckdb": lambda path, columns: duckdb.read_parquet(str(path)).select(*columns),
}
parametrize_keys = pytest.mark.parametrize(
    ("columns", "kind"),
    [
        (["session"], "uuid"),
        (["day"], "time"),
        (["instant"], "time"),
        (["price"], "decimal"),
        (["id", "name", "session", "instant", "price"], "integer,string,uuid,time,decimal"),
    ],
)


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    """Holds build.parquet and query.parquet."""
    path = tmp_path_factory.mktemp("typed")
    ids = range(ROW_COUNT)
    start = datetime(1969, 6, 1, tzinfo=timezone.utc)
    table = pa.table(
        {
            "id": ids,
            "name": [f'name, "{i}"' for i in ids],
            "session": pa.array([UUID(int=i * 3**70 << 8).bytes for i in ids], pa.uuid()),
            "day": [date(1969, 6, 1) + timedelta(days=41 * i) for i in ids],
            "instant": [start + timedelta(days=i * 9, microseconds=i * 1001) for i in ids],
            "price": pa.array([Decimal(i - 50) / 4 for i in ids], pa.decimal128(12, 3)),
        }
    )
    for name, rows in ("build", table[:BUILD_ROW_COUNT]), ("query", table):
        pq.write_table(rows, path / f"{name}.parquet")
    return path


def build_reference_filter(directory, columns):
    """Each reader must build these bytes and query them, which covers every pairing of readers."""
    table = pq.read_table(directory / "build.parquet", columns=columns)
    return linebloom.from_keys([tuple(row.values()) for row in table.to_pylist()], FPR, seed=3)


@parametrize_keys
@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_python_reader_builds_and_queries_the_reference(directory, read, columns, kind):
    expected = build_reference_filter(directory, columns)
    keys = read(directory / "build.parquet", columns)
    assert linebloom.from_keys(keys, FPR, seed=3, key_kind=kind) == expected
    results = expected.may_contain_many(read(directory / "query.parquet", columns))
    assert results.tolist() == [row < BUILD_ROW_COUNT for row in range(ROW_COUNT)]


@parametrize_keys
def test_tool_builds_and_queries_the_reference_from_csv(directory, tmp_path, columns, kind):
    def run_tool(command, *args):
        csv_path = tmp_path / f"{command}.csv"
        duckdb.read_parquet(str(directory / f"{command}.parquet")).write_csv(str(csv_path))
        options = ["--format", "csv", *(f"--column={column}" for column in columns)]
        arguments = [os.environ["LINEBLOOM_TOOL"], command, *args, csv_path, *options]
        return subprocess.check_output([str(argument) for argument in arguments])

    expected = build_reference_filter(directory, columns)
    path = tmp_path / "filter.lbf"
    keys = kind.replace("integer", "int").replace("string", "text")
    run_tool("build", "-o", path, "--keys", keys, "--fpr", FPR, "--seed", 3)
    assert linebloom.load(path) == expected
    assert int(run_tool("query", path, "--count")) == BUILD_ROW_COUNT


def read_with_spark(spark, path):
    # Spark has no UUID type, so the schema names that column as binary.
    schema = (
        "id LONG, name STRING, session BINARY, day DATE, instant TIMESTAMP, price DECIMAL(12,3)"
    )
    return spark.read.schema(schema).parquet(str(path))


@parametrize_keys
def test_spark_builds_and_queries_the_reference(spark, directory, columns, kind):
    expected = build_reference_filter(directory, columns)
    df = read_with_spark(spark, directory / "build.parquet")
    options = {"capacity": expected.capacity, "fpr": FPR, "seed": 3, "key_kind": kind}
    assert linebloom.spark.build(df, columns, **options) == expected
    df = read_with_spark(spark, directory / "query.parquet")
    ids = linebloom.spark.filter(df, columns, expected).select("id").toArrow()["id"]
    assert sorted(ids.to_pylist()) == list(range(BUILD_ROW_COUNT))


def test_sharded_filter_treats_a_tuple_with_a_null_field_as_null(spark, tmp_path):
    df = spark.range(100, numPartitions=1).selectExpr(
        "id", "timestamp_ntz '2024-01-31 09:30:00' AS time", "nullif(id % 10, 0) AS digit"
    )
    sharded = linebloom.spark.build_sharded(
        df.where("id < 50"), ["id", "time", "digit"], tmp_path / "shards", fpr=FPR, shard_bytes=256
    )
    assert (sharded.key_kind, sharded.format_version) == ("integer,time,integer", 2)
    assert sharded.shard_count > 1
    ids = sharded.filter(df, sf.struct("id", sf.struct("time", "digit"))).toArrow()["id"]
    assert sorted(ids.to_pylist()) == [i for i in range(50) if i % 10 != 0]
    with pytest.raises(TypeError, match="holds integer,time,integer keys"):
        sharded.filter(df, ["id", "digit", "time"])
