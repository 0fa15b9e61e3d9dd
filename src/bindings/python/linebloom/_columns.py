"""Unwraps the containers whose own interfaces would be slow, wrong or missing.

Dispatch on the container's type is cached, because it costs as much as processing several thousand
keys.
"""

import sys
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from types import ModuleType
from typing import Any

import numpy as np

_VALIDATION_BATCH_ROWS = 1 << 16
_DUCKDB_KINDS = {
    "integer": "tinyint smallint integer bigint utinyint usmallint uinteger ubigint",
    "string": "varchar blob enum",
    "uuid": "uuid",
    "time": "date timestamp timestamp_s timestamp_ms timestamp_ns",
    "decimal": "decimal",
    "int128": "hugeint uhugeint",
}
_KINDS_BY_DUCKDB_TYPE = {
    type_id: kind for kind, type_ids in _DUCKDB_KINDS.items() for type_id in type_ids.split()
}


def _unwrap_pandas_frame(pandas: ModuleType, keys: Any) -> object:
    columns = [column for _, column in keys.items()]
    if not columns:
        raise TypeError("expected at least one column of keys, got a table of 0 columns")
    if len(columns) == 1:
        return _unwrap_pandas_series(pandas, columns[0])
    pyarrow = sys.modules.get("pyarrow")
    # pyarrow's type inference would accept or reject other objects than a filter does.
    if pyarrow is None or any(column.dtype == object for column in columns):
        return zip(*map(_iterate_pandas_series, columns), strict=True)
    return pyarrow.table({str(index): column for index, column in enumerate(columns)})


def _iterate_pandas_series(keys: Any) -> Iterator[object]:
    # A categorical with nulls would convert its integers to floats if it were iterated.
    yield from keys.astype(object)


def _unwrap_pandas_series(pandas: ModuleType, keys: Any) -> object:
    if isinstance(keys.dtype, np.dtype):
        return keys.to_numpy()
    # pandas exports Arrow through pyarrow, which it imports if it is installed.
    if sys.modules.get("pyarrow") is None:
        return np.asarray(keys.astype(object))
    return pandas.Series(keys, copy=False)


def _unwrap_polars_frame(polars: ModuleType, keys: Any) -> object:
    if keys.width == 1:
        return _unwrap_polars_series(polars, keys.to_series())
    has_objects = any(type(dtype) is polars.Object for dtype in keys.dtypes)
    return keys.iter_rows() if has_objects else keys


def _unwrap_polars_series(polars: ModuleType, keys: Any) -> object:
    # Polars exports objects to Arrow as addresses, which would be read as 8-byte keys.
    return keys.to_list() if type(keys.dtype) is polars.Object else keys


def _reject_polars_expression(_keys: Any) -> object:
    raise TypeError(
        "only may_contain_many accepts a Polars expression: pass frame.select(expression) instead"
    )


def _unwrap_masked_array(keys: Any) -> object:
    if keys.ndim != 1:
        raise TypeError(f"a masked column must have one dimension, but the array has {keys.ndim}")
    if keys.dtype.kind == "S":
        validate_bytes_array(keys.filled(b""))
    if keys.dtype.kind == "M":
        return keys.filled(np.array("NaT", keys.dtype))
    # The buffer ignores the mask, whereas tolist() returns None for masked rows.
    return keys.tolist() if keys.dtype.kind in "iuSUTVO" else keys.data


def view_rows_as_keys(matrix: Any) -> object:
    """Return a two-dimensional uint8 array as one fixed-width key per row."""
    rows = np.asarray(matrix)
    if rows.strides[1] != 1:
        rows = np.ascontiguousarray(rows)
    return rows.view(f"V{rows.shape[1]}")[:, 0]


def is_time_array(keys: Any) -> bool:
    """Return whether `keys` is a datetime64 array."""
    return isinstance(keys, np.ndarray) and keys.dtype.kind == "M"


def view_time_counts(times: Any) -> tuple[Any, int, bytes]:
    """Return a datetime64 array's counts, their unit in nanoseconds, and its validity bitmap.

    The bitmap is empty if no row is NaT.
    """
    if times.ndim != 1:
        raise TypeError(f"a column must have one dimension, but the array has {times.ndim}")
    unit, step = np.datetime_data(times.dtype)
    if unit in ("ps", "fs", "as"):
        raise TypeError(f"{times.dtype} is finer than nanoseconds: convert it to datetime64[ns]")
    if unit in ("Y", "M", "generic"):  # these have no fixed length
        unit, step = "D", 1
    times = np.ascontiguousarray(times, f"M8[{step}{unit}]")
    is_null = np.isnat(times)
    validity = np.packbits(~is_null, bitorder="little").tobytes() if is_null.any() else b""
    unit_nanoseconds = int(np.array(1, f"m8[{unit}]").astype("m8[ns]").view(np.int64))
    return times.view(np.int64), step * unit_nanoseconds, validity


def get_dropped_kind_name(keys: Any) -> str | None:
    """Return the key kind of a DuckDB relation, whose Arrow export drops UUID and HUGEINT."""
    duckdb = sys.modules.get("duckdb")
    if duckdb is None or not isinstance(keys, duckdb.DuckDBPyRelation):
        return None
    type_ids = [column_type.id.removesuffix(" with time zone") for column_type in keys.types]
    if not all(type_id in _KINDS_BY_DUCKDB_TYPE for type_id in type_ids):
        return None
    return ",".join(_KINDS_BY_DUCKDB_TYPE[type_id] for type_id in type_ids)


def validate_bytes_array(keys: Any) -> None:
    """Reject binary data of dtype S whose trailing NULs cannot be distinguished from padding."""
    array = np.asarray(keys)
    for first in range(0, len(array), _VALIDATION_BATCH_ROWS):
        batch = array[first : first + _VALIDATION_BATCH_ROWS]
        matrix = batch[:, np.newaxis].view(np.uint8)
        if matrix.max(initial=0) < 0x80:
            continue
        padded_rows = np.flatnonzero(matrix[:, -1] == 0)
        try:
            batch[padded_rows].tobytes().decode()
        except UnicodeDecodeError as error:
            row = first + padded_rows[error.start // array.itemsize]
            raise TypeError(
                f"row {row} is not UTF-8 text and ends in a NUL byte, which dtype "
                f"S{array.itemsize} treats as padding: pass keys.view('V{array.itemsize}') to keep "
                "every byte, or keys.tolist() to drop trailing NULs"
            ) from None


@lru_cache
def is_polars_expression(container: type) -> bool:
    """Return whether `container` is polars.Expr or a subclass, without importing Polars."""
    polars = sys.modules.get("polars")
    return polars is not None and issubclass(container, polars.Expr)


@lru_cache
def get_unwrapper(container: type) -> Callable[[Any], object] | None:
    """Return a converter from `container` to a NumPy array, Arrow data or an iterable, or None."""
    # A library that was never imported cannot have made the container.
    if pandas := sys.modules.get("pandas"):
        if issubclass(container, pandas.DataFrame):
            return partial(_unwrap_pandas_frame, pandas)
        if issubclass(
            container, pandas.Series | pandas.Index | pandas.api.extensions.ExtensionArray
        ):
            return partial(_unwrap_pandas_series, pandas)
    if polars := sys.modules.get("polars"):
        if issubclass(container, polars.DataFrame):
            return partial(_unwrap_polars_frame, polars)
        if issubclass(container, polars.LazyFrame):
            return lambda keys: _unwrap_polars_frame(polars, keys.collect())
        if issubclass(container, polars.Expr):
            return _reject_polars_expression
        if issubclass(container, polars.Series):
            return partial(_unwrap_polars_series, polars)
    masked = sys.modules.get("numpy.ma")
    return _unwrap_masked_array if masked and issubclass(container, masked.MaskedArray) else None


@lru_cache
def get_stream_traits(container: type) -> tuple[bool, bool]:
    """Return whether an Arrow stream type also exports an array, and whether it is materialized."""
    return hasattr(container, "__arrow_c_array__"), hasattr(container, "__array__")
