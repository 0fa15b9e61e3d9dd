"""Column types and session configuration that affect how keys and filters reach Python."""

import pytest

import linebloom
import linebloom.spark

WORDS = ["ab", "abcde", "", " x"]
TABLE_TYPES = {"char_5": "CHAR(5)", "char_10": "CHAR(10)", "padded": "STRING", "plain": "STRING"}


@pytest.fixture(scope="module")
def table(spark):
    """One column of WORDS per entry of TABLE_TYPES. `padded` holds the bytes of `char_5`."""
    columns = ", ".join(f"{name} {sql_type}" for name, sql_type in TABLE_TYPES.items())
    spark.sql(f"CREATE TABLE words ({columns}) USING parquet")
    rows = ", ".join(f"('{word}', '{word}', '{word:5}', '{word}')" for word in WORDS)
    spark.sql(f"INSERT INTO words VALUES {rows}, (null, null, null, null)")
    yield spark.table("words")
    spark.sql("DROP TABLE words")


@pytest.mark.parametrize(
    ("build_column", "probe_column"),
    [("char_5", "char_10"), ("char_5", "padded"), ("padded", "char_5")],
)
def test_pruned_join_on_char_columns_equals_plain_join(table, build_column, probe_column):
    left, right = table.select(build_column), table.select(probe_column)
    condition = left[build_column] == right[probe_column]
    assert left.join(right, condition).count() == len(WORDS)
    pruned = linebloom.spark.filter(right, probe_column, linebloom.spark.build(left, build_column))
    assert left.join(pruned, condition).count() == len(WORDS)


def test_sharded_filter_matches_char_columns_of_another_width(table, tmp_path):
    sharded = linebloom.spark.build_sharded(table, "char_5", tmp_path / "words", capacity=100)
    marked = sharded.mark(table, "char_10")
    assert marked.columns == [*table.columns, "may_contain"]
    assert {row.plain: row.may_contain for row in marked.collect()} == {
        None: False,
        **dict.fromkeys(WORDS, True),
    }


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("spark.sql.execution.arrow.useLargeVarTypes", "true"),
        ("spark.sql.execution.arrow.useLargeVarTypes", "True"),
        ("spark.sql.execution.arrow.compression.codec", "zstd"),
        ("spark.sql.artifact.isolation.enabled", "true"),
    ],
)
def test_configuration_does_not_change_keys_or_results(spark, name, value):
    session = spark.newSession()
    session.conf.set(name, value)
    df = session.range(100, numPartitions=1).selectExpr("string(id) AS key")
    expected = linebloom.StringFilter(100)
    expected.insert_many(map(str, range(100)))
    assert linebloom.spark.build(df, "key") == expected
    assert linebloom.spark.filter(df, "key", expected).count() == 100
