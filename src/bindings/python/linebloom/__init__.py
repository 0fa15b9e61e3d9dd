"""Cache-line Bloom filters for NumPy arrays, Arrow columns and Python objects."""

from linebloom import _core
from linebloom._core import (
    ExpiringFilter,
    ExpiringIntFilter,
    ExpiringStringFilter,
    ExpiringTypedFilter,
    Filter,
    FilterFullError,
    FixedFilter,
    FormatError,
    GrowingFilter,
    GrowingIntFilter,
    GrowingStringFilter,
    GrowingTypedFilter,
    IntFilter,
    Stats,
    StringFilter,
    TypedFilter,
    WindowFilter,
    WindowIntFilter,
    WindowStringFilter,
    WindowTypedFilter,
    __version__,
    from_keys,
    load,
    simd_target,
)

__all__ = [
    "ExpiringFilter",
    "ExpiringIntFilter",
    "ExpiringStringFilter",
    "ExpiringTypedFilter",
    "Filter",
    "FilterFullError",
    "FixedFilter",
    "FormatError",
    "GrowingFilter",
    "GrowingIntFilter",
    "GrowingStringFilter",
    "GrowingTypedFilter",
    "IntFilter",
    "Stats",
    "StringFilter",
    "TypedFilter",
    "WindowFilter",
    "WindowIntFilter",
    "WindowStringFilter",
    "WindowTypedFilter",
    "__version__",
    "from_bytes",
    "from_keys",
    "load",
    "simd_target",
]


# Pickles reference this function by name, which is not possible for a nanobind function.
def from_bytes(data: bytes | bytearray | memoryview, *, verify: bool = True) -> Filter:
    """Deserialize a filter from the output of `to_bytes()`."""
    return _core.from_bytes(data, verify=verify)
