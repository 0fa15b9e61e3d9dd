"""Describes the Python objects that are UUID, time or decimal keys."""

import operator
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from functools import lru_cache
from typing import Any
from uuid import UUID

import numpy as np

from ._columns import view_time_counts

_KIND_NAMES = {UUID: "uuid", date: "time", np.datetime64: "time", Decimal: "decimal"}
_NAIVE_EPOCH = datetime(1970, 1, 1)
_UTC_EPOCH = _NAIVE_EPOCH.replace(tzinfo=timezone.utc)
_EPOCH_ORDINAL = _NAIVE_EPOCH.toordinal()
_MICROSECOND = timedelta(microseconds=1)


@lru_cache
def get_kind_name(key_type: type) -> str | None:
    """Return the key kind of instances of `key_type`, or None."""
    return next((name for base, name in _KIND_NAMES.items() if issubclass(key_type, base)), None)


def get_epoch_nanoseconds(time: date | np.datetime64) -> int:
    """Return the nanoseconds since 1970-01-01 UTC. A time without a zone is in UTC."""
    # Subtraction is faster than reading each field, but a subclass may redefine it.
    if type(time) is datetime:
        elapsed = time - (_NAIVE_EPOCH if time.utcoffset() is None else _UTC_EPOCH)
        return (elapsed.days * 86_400 + elapsed.seconds) * 10**9 + elapsed.microseconds * 1000
    if isinstance(time, np.datetime64):
        counts, unit_nanoseconds, _ = view_time_counts(np.array([time]))
        return int(counts[0]) * unit_nanoseconds
    seconds = (time.toordinal() - _EPOCH_ORDINAL) * 86_400
    if not isinstance(time, datetime):
        return seconds * 10**9
    seconds += (time.hour * 60 + time.minute) * 60 + time.second
    offset_microseconds = (time.utcoffset() or timedelta()) // _MICROSECOND
    microseconds = seconds * 10**6 + time.microsecond - offset_microseconds
    nanoseconds: int = getattr(time, "nanosecond", 0)  # pandas.Timestamp has them
    return microseconds * 1000 + nanoseconds


def format_number(number: Any) -> str:
    """Return the text of a Decimal or an integer, ignoring a subclass's own formatting."""
    return Decimal.__str__(number) if isinstance(number, Decimal) else str(operator.index(number))
