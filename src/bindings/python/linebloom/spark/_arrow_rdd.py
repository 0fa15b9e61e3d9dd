"""A DataFrame's column as an RDD of Arrow arrays.

These are the batches that DataFrame.toArrow() collects, left on the executors. mapInArrow() takes
three times as long to produce its batches: it wraps each row in a struct, and recomputes the batch
size after each row.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import pyarrow as pa
from pyspark import RDD
from pyspark.serializers import NoOpSerializer
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import to_arrow_schema


@contextmanager
def open_arrow_rdd(df: DataFrame) -> Iterator[RDD[pa.Array]]:
    """Yield the first column. Run the RDD's jobs inside the `with` block, on this thread."""
    context = df.sparkSession.sparkContext
    with ExitStack() as exit_stack:
        # Only DataFrame actions propagate the session's configuration to executors, and it affects
        # how some expressions are evaluated.
        for name, value in df.sparkSession.conf.getAll.items():
            if name.startswith("spark."):
                previous_value: Any = context.getLocalProperty(name)  # None unsets it
                exit_stack.callback(context.setLocalProperty, name, previous_value)
                context.setLocalProperty(name, value)

        # Batches carry no schema. The JVM's parsed setting decides the width of string offsets.
        has_large_offsets = df.sparkSession._jconf.arrowUseLargeVarTypes()
        schema = to_arrow_schema(df.schema, timezone="UTC", prefers_large_types=has_large_offsets)
        batches: RDD[bytes] = RDD(df._jdf.toArrowBatchRdd().toJavaRDD(), context, NoOpSerializer())
        yield batches.map(lambda data: pa.ipc.read_record_batch(pa.py_buffer(data), schema)[0])
