import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.util.sketch.BloomFilter;

/** Probes Spark's own filter without leaving the JVM: a broadcast and a compiled function. */
public final class StatProbe {
  private StatProbe() {}

  /** Counts the rows whose "key" may be in the filter. */
  public static long countPositives(
      JavaSparkContext context, Dataset<Row> rows, BloomFilter filter) {
    Broadcast<BloomFilter> broadcast = context.broadcast(filter);
    UDF1<Long, Boolean> mightContain = key -> broadcast.value().mightContainLong(key);
    long count =
        rows.where(functions.udf(mightContain, DataTypes.BooleanType).apply(rows.col("key")))
            .count();
    broadcast.destroy();
    return count;
  }
}
