"""Build and use filters in Spark jobs. Install with `pip install 'linebloom[spark]'`."""

try:
    from pyspark.sql.functions import arrow_udf  # type: ignore[attr-defined] # noqa: F401
except ImportError as error:
    raise ImportError(
        "linebloom.spark needs pyspark 4.1 or later: pip install 'linebloom[spark]'"
    ) from error

from ._sharded import ShardedFilter, build_sharded
from ._unsharded import build, filter, mark

__all__ = ["ShardedFilter", "build", "build_sharded", "filter", "mark"]
