"""Columns of each typed key, in the containers that users hold them in."""

import datetime
import uuid
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa


def make_typed_columns(count: int) -> dict[str, tuple[str, Any]]:
    """Maps a label to a key kind and a column. The first is plain integers, for comparison."""
    random = np.random.default_rng(1)
    first, second = random.integers(0, 2**50, (2, count))
    pairs = {"first": first, "second": second}
    uuid_bytes = pa.Array.from_buffers(
        pa.binary(16), count, [None, pa.py_buffer(random.bytes(16 * count))]
    )
    uuids = [uuid.UUID(bytes=value) for value in uuid_bytes.to_pylist()]
    times = first.view("datetime64[us]")
    datetimes: list[datetime.datetime] = times.tolist()
    decimals = [Decimal(value).scaleb(-2) for value in first.tolist()]
    return {
        "integers, NumPy": ("integer", first),
        "pairs, Arrow": ("integer,integer", pa.table(pairs)),
        "pairs, Polars": ("integer,integer", pl.DataFrame(pairs)),
        "UUIDs, Arrow": ("uuid", uuid_bytes.cast(pa.uuid())),
        "UUIDs, Arrow text": ("uuid", pa.array(map(str, uuids))),
        "times, NumPy": ("time", times),
        "times, Arrow": ("time", pa.array(times)),
        "decimals, Arrow": ("decimal", pa.array(decimals, pa.decimal128(18, 2))),
        "pairs, list": ("integer,integer", list(zip(first.tolist(), second.tolist(), strict=True))),
        "UUIDs, list": ("uuid", uuids),
        "times, list": ("time", datetimes),
        "decimals, list": ("decimal", decimals),
    }
