package linebloom.flink;

import java.time.Duration;
import java.util.Objects;
import linebloom.FilterSpec;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;

/**
 * Keeps the first record of each key in a stream. Give the result a {@code uid}, as for any
 * stateful operator. See docs/flink.md.
 */
public final class Dedup {
  private Dedup() {}

  /**
   * Emits exactly the first record of each key. Keys are stored in keyed state, and a filter
   * avoids the state read for nearly all new keys.
   */
  public static <T, K> SingleOutputStreamOperator<T> distinct(
      DataStream<T> stream, KeySelector<T, K> key) {
    return distinct(stream, key, StateTtlConfig.DISABLED);
  }

  /** Exact, but a key expires {@code ttl} of processing time after it was last emitted. */
  public static <T, K> SingleOutputStreamOperator<T> distinct(
      DataStream<T> stream, KeySelector<T, K> key, Duration ttl) {
    requireAtLeastOneMillisecond("ttl", ttl);
    return distinct(stream, key, StateTtlConfig.newBuilder(ttl).build());
  }

  /** Exact, with Flink's own settings for renewing and cleaning up expired keys. */
  public static <T, K> SingleOutputStreamOperator<T> distinct(
      DataStream<T> stream, KeySelector<T, K> key, StateTtlConfig ttl) {
    Objects.requireNonNull(ttl, "ttl");
    return stream.keyBy(key).transform("distinct", stream.getType(), new ExactOperator<T, K>(ttl));
  }

  /**
   * Drops duplicates within a window, in fixed memory and without per-key state. It also drops some
   * records that are not duplicates.
   *
   * @param windowKeys a key is retained until this many distinct keys have followed its last
   *     record, counted over all subtasks
   * @param lossRate the maximum probability that a new key is dropped
   */
  public static <T, K> SingleOutputStreamOperator<T> approximateDistinct(
      DataStream<T> stream, KeySelector<T, K> key, long windowKeys, double lossRate) {
    return addApproximateOperator(stream, key, windowKeys, lossRate, Duration.ZERO);
  }

  /**
   * Approximate, with a window in processing time: a key is retained for {@code span} after its
   * last record, and expires within twice that.
   *
   * @param windowKeys the maximum distinct key count per span; a burst beyond it shortens the
   *     window and preserves the loss rate
   */
  public static <T, K> SingleOutputStreamOperator<T> approximateDistinct(
      DataStream<T> stream, KeySelector<T, K> key, long windowKeys, double lossRate,
      Duration span) {
    requireAtLeastOneMillisecond("span", span);
    return addApproximateOperator(stream, key, windowKeys, lossRate, span);
  }

  private static <T, K> SingleOutputStreamOperator<T> addApproximateOperator(
      DataStream<T> stream, KeySelector<T, K> key, long windowKeys, double lossRate,
      Duration span) {
    if (windowKeys < 1) {
      throw new IllegalArgumentException("windowKeys must be at least 1, got " + windowKeys);
    }
    if (!(lossRate > 0 && lossRate < 1)) {
      throw new IllegalArgumentException("lossRate must lie between 0 and 1, got " + lossRate);
    }
    FilterSpec window =
        span.isZero()
            ? FilterSpec.window(windowKeys, lossRate)
            : FilterSpec.window(windowKeys, lossRate, span);
    return stream
        .keyBy(key)
        .transform("approximateDistinct", stream.getType(), new ApproximateOperator<T, K>(window));
  }

  private static void requireAtLeastOneMillisecond(String name, Duration duration) {
    if (Objects.requireNonNull(duration, name).compareTo(Duration.ofMillis(1)) < 0) {
      throw new IllegalArgumentException(name + " must be at least a millisecond, got " + duration);
    }
  }
}
