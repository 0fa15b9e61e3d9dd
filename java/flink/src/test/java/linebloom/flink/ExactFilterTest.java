package linebloom.flink;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import linebloom.LongBloomFilter;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.junit.jupiter.api.Test;

/** Tests the filter of exact mode on a simulated clock. */
class ExactFilterTest {
  private static final long TTL_MILLIS = 1000;
  private static final StateTtlConfig TTL =
      StateTtlConfig.newBuilder(Duration.ofMillis(TTL_MILLIS)).build();

  private static LongBloomFilter createFilter(StateTtlConfig ttl) {
    return LongBloomFilter.create(ExactOperator.createFilterSpec(ttl));
  }

  @Test
  void retainsUnexpiredKeysThroughBurstsAndIdlePeriods() {
    Random random = new Random(1);
    Map<Long, Long> writeTimes = new HashMap<>();
    long now = 0;
    try (LongBloomFilter filter = createFilter(TTL)) {
      for (int step = 0; step < 400; step++) {
        int burstSize = step % 50 == 49 ? 30_000 : 500;
        for (int i = 0; i < burstSize; i++) {
          long key = random.nextInt(50_000);
          filter.advanceTo(now, TimeUnit.MILLISECONDS);
          if (filter.put(key)) {
            assertFalse(
                writeTimes.getOrDefault(key, -TTL_MILLIS) + TTL_MILLIS > now, "lost key " + key);
          }
          // The task may stall between the filter and the state.
          now += i == burstSize - 1
              ? random.nextLong(step % 10 == 0 ? 3 * TTL_MILLIS : TTL_MILLIS / 3)
              : 0;
          writeTimes.put(key, now);
        }
      }
    }
  }

  @Test
  void shrinksAfterBurstAndMeetsFpp() {
    long key = 0;
    try (LongBloomFilter filter = createFilter(TTL)) {
      for (int period = 0; period < 40; period++) {
        filter.advanceTo(period * TTL_MILLIS, TimeUnit.MILLISECONDS);
        long keyCount = period == 5 ? 500_000 : 20_000;
        assertSavesReads(filter, key, keyCount);
        key += keyCount;
      }
      assertTrue(filter.info().sizeBytes() < 2 * 20_000 * 4, filter.info().sizeBytes() + " bytes");
    }
  }

  @Test
  void growsWithoutTtl() {
    try (LongBloomFilter filter = createFilter(StateTtlConfig.DISABLED)) {
      assertSavesReads(filter, 0, 4_000_000);
    }
  }

  private static void assertSavesReads(LongBloomFilter filter, long firstKey, long keyCount) {
    long readCount = 0;
    for (long key = firstKey; key < firstKey + keyCount; key++) {
      readCount += filter.put(key) ? 0 : 1;
    }
    double maxMeanReadCount = ExactOperator.FPP * keyCount;
    assertTrue(
        readCount <= maxMeanReadCount + 4 * Math.sqrt(maxMeanReadCount),
        readCount + " reads for " + keyCount + " new keys");
    assertTrue(filter.expectedFpp() <= ExactOperator.FPP, "currentFpp is " + filter.expectedFpp());
  }
}
