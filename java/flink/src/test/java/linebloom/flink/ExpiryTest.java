package linebloom.flink;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.junit.jupiter.api.Test;

/**
 * Tests expiry on the system clock. Timestamps taken before and after the operator bound the
 * processing time of each record, so the assertions do not depend on the speed of the job.
 */
class ExpiryTest {
  private static final long TTL_MILLIS = 40;
  private static final Duration TTL = Duration.ofMillis(TTL_MILLIS);
  private static final int RECORD_COUNT = 800;

  private static final long[] INPUT_MILLIS = new long[RECORD_COUNT];
  private static final long[] OUTPUT_MILLIS = new long[RECORD_COUNT];

  /** Four keys recur every 8 records, and the others every 202. */
  private static long computeKey(long index) {
    return index % 2 == 0 ? -1 - index % 8 : index % 101;
  }

  @Test
  void emitsKeyAgainAfterTtl() throws Exception {
    checkExpiry(in -> Dedup.distinct(in, ExpiryTest::computeKey, TTL), false, TTL_MILLIS);
  }

  @Test
  void duplicatesRenewKeyWithUpdateOnRead() throws Exception {
    StateTtlConfig renewing = StateTtlConfig.newBuilder(TTL).updateTtlOnReadAndWrite().build();
    checkExpiry(in -> Dedup.distinct(in, ExpiryTest::computeKey, renewing), true, TTL_MILLIS);
  }

  @Test
  void approximateKeyExpiresBetweenOneAndTwoSpans() throws Exception {
    checkExpiry(
        in -> Dedup.approximateDistinct(in, ExpiryTest::computeKey, 1000, 1e-6, TTL),
        true,
        2 * TTL_MILLIS + 1);
  }

  private static void checkExpiry(
      UnaryOperator<DataStream<Long>> mode, boolean renews, long maxRetentionMillis)
      throws Exception {
    DataStream<Long> timestamped =
        TestCluster.createEnvironment("rocksdb", "execution.buffer-timeout.interval", "0")
            .fromSequence(0, RECORD_COUNT - 1)
            .map(
                index -> {
                  Thread.sleep(1);
                  return recordTime(INPUT_MILLIS, index);
                },
                Types.LONG);
    List<Long> emitted = TestJob.run(
        mode.apply(timestamped).map(index -> recordTime(OUTPUT_MILLIS, index), Types.LONG));

    // A dropped record was processed before the next emitted one.
    long nextOutputMillis = System.currentTimeMillis();
    for (int index = RECORD_COUNT - 1; index >= 0; index--) {
      nextOutputMillis = emitted.contains((long) index) ? OUTPUT_MILLIS[index] : nextOutputMillis;
      OUTPUT_MILLIS[index] = nextOutputMillis;
    }

    Map<Long, Integer> lastWrite = new HashMap<>();
    for (int index = 0; index < RECORD_COUNT; index++) {
      boolean isEmitted = emitted.contains((long) index);
      Integer lastWriteIndex = lastWrite.get(computeKey(index));
      if (lastWriteIndex == null
          || INPUT_MILLIS[index] - OUTPUT_MILLIS[lastWriteIndex] >= maxRetentionMillis) {
        assertTrue(isEmitted, "record " + index + " was lost");
      } else if (OUTPUT_MILLIS[index] - INPUT_MILLIS[lastWriteIndex] < TTL_MILLIS) {
        assertFalse(isEmitted, "record " + index + " is a duplicate");
      }
      if (isEmitted || renews) {
        lastWrite.put(computeKey(index), index);
      }
    }
  }

  private static long recordTime(long[] times, long index) {
    times[(int) index] = System.currentTimeMillis();
    return index;
  }
}
