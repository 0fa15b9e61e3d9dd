"""Key column validation and helpers shared by the sharded and unsharded filters."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product
from operator import and_, or_
from typing import Any

from pyspark import TaskContext
from pyspark.sql import Column, DataFrame, types
from pyspark.sql import functions as sf

from .._core import _is_convertible

# A name or an expression, or several for a tuple key.
KeyColumns = str | Column | Sequence[str | Column]


@dataclass
class KeyColumn:
    """A validated column of keys."""

    kind: str
    # A row matches if any of these expressions does. CHAR(n) has two, padded and trimmed, because
    # Spark compares it to STRING with its padding and to CHAR(m) without.
    forms: list[Column]

    def select_keys(self, df: DataFrame) -> DataFrame:
        """Return the keys to insert, as a one-column DataFrame."""
        if len(self.forms) == 1:
            return df.select(self.forms[0].alias("key"))
        return df.select(sf.explode(sf.array_distinct(sf.array(*self.forms))).alias("key"))

    def mark_rows(
        self, df: DataFrame, name: str, add_result: Callable[[DataFrame, Column, str], DataFrame]
    ) -> DataFrame:
        """Add the column `name`, as the OR of `add_result(df, form, name)` over all forms."""
        result_names = [generate_unique_name() for _ in self.forms]
        for form, result_name in zip(self.forms, result_names, strict=True):
            df = add_result(df, form, result_name)
        return df.withColumn(name, reduce(or_, map(sf.col, result_names))).drop(*result_names)


def _flatten_structs(
    keys: Column, field: types.StructField
) -> Iterator[tuple[Column, types.StructField]]:
    if isinstance(field.dataType, types.StructType):
        for child in field.dataType.fields:
            yield from _flatten_structs(keys.getField(child.name), child)
    else:
        yield keys, field


def _describe_field(field: types.StructField) -> str:
    return f"column {field.name} has type {field.dataType.simpleString()}"


def _get_field_kind(field: types.StructField) -> str:
    key_type = field.dataType
    if isinstance(key_type, types.IntegralType):
        return "integer"
    if isinstance(key_type, types.DecimalType):
        return "decimal"
    if isinstance(key_type, types.DateType | types.TimestampType | types.TimestampNTZType):
        return "time"
    if key_type in (types.StringType(), types.BinaryType()):
        return "string"
    if isinstance(key_type, types.StringType):
        # Spark would join keys whose bytes differ, so pruning would lose rows.
        raise TypeError(
            f"{_describe_field(field)}, but a filter compares bytes: normalize the keys, "
            "then apply collate(keys, 'UTF8_BINARY')"
        )
    raise TypeError(
        f"{_describe_field(field)}, but keys are integers, strings, binary, dates, timestamps, "
        "decimals or structs of them: cast it to one"
    )


def _list_forms(keys: Column, field: types.StructField, kind: str) -> list[Column]:
    is_padded = field.metadata.get("__CHAR_VARCHAR_TYPE_STRING", "").startswith("char(")
    # Parsing text as another kind ignores its padding.
    return [keys, sf.rtrim(keys)] if is_padded and kind == "string" else [keys]


def _combine_fields(fields: Sequence[Column]) -> Column:
    """Return the key as one column, which is null if any field is."""
    if len(fields) == 1:
        return fields[0]
    struct = sf.struct(*(field.alias(f"field_{index}") for index, field in enumerate(fields)))
    return sf.when(reduce(and_, (field.isNotNull() for field in fields)), struct)


def resolve_key_column(
    df: DataFrame, column: KeyColumns, expected_kind: str | None = None
) -> KeyColumn:
    """Validate the type of `column`. It must be convertible to `expected_kind` if that is set."""
    fields: list[tuple[Column, types.StructField]] = []
    for item in [column] if isinstance(column, str | Column) else column:
        keys = df[item] if isinstance(item, str) else item
        selected = df.select(keys).schema.fields
        if len(selected) != 1:
            raise TypeError(f"expected one column per expression, got {len(selected)}: pass a list")
        fields += _flatten_structs(keys, selected[0])
    if not fields:
        raise TypeError("expected at least one column of keys, got 0")

    column_kind = ",".join(_get_field_kind(field) for _, field in fields)
    kind = column_kind if expected_kind is None else expected_kind
    if not _is_convertible(column_kind, kind):
        description = " and ".join(_describe_field(field) for _, field in fields)
        raise TypeError(f"{description}, but the filter holds {kind} keys: cast it to match")
    field_forms = [
        _list_forms(keys, field, field_kind)
        for (keys, field), field_kind in zip(fields, kind.split(","), strict=True)
    ]
    return KeyColumn(kind, [_combine_fields(form) for form in product(*field_forms)])


def arrow_udf(function: Callable[..., object], return_type: str) -> Any:
    """Call Spark's arrow_udf, which its type stubs don't export."""
    return sf.arrow_udf(function, return_type)  # type: ignore[attr-defined]


def generate_unique_name() -> str:
    """Return a random name that cannot collide with an existing column or file."""
    return f"linebloom_{uuid.uuid4().hex}"


def filter_marked_rows(mark: Callable[[str], DataFrame], absent: bool) -> DataFrame:
    """Filter by the boolean column that `mark` adds under the name it is given."""
    name = generate_unique_name()
    marked = mark(name)
    return marked.where(~marked[name] if absent else marked[name]).drop(name)


def get_task_thread_count() -> int:
    """Return the number of cores that Spark allocated to the running task."""
    context = TaskContext.get()
    assert context is not None, "only called on executors"
    return context.cpus()
