package linebloom.flink;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.runtime.client.JobExecutionException;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.util.ExceptionUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class ApproximateTest {
  private static final long WINDOW_KEYS = 10_000;
  private static final double LOSS_RATE = 0.01;

  private static DataStream<Long> generateIndices(long count) {
    return TestCluster.createEnvironment("hashmap").fromSequence(0, count - 1);
  }

  private static List<Long> runDedup(DataStream<Long> ids, KeySelector<Long, Long> key)
      throws Exception {
    return TestJob.run(
        Dedup.approximateDistinct(ids, key, WINDOW_KEYS, LOSS_RATE).setParallelism(2));
  }

  private static void assertLossWithinRate(long keyCount, List<Long> output) {
    long lostCount = keyCount - output.size();
    assertTrue(
        lostCount >= 0 && lostCount <= LOSS_RATE * keyCount,
        lostCount + " of " + keyCount + " keys were lost");
  }

  @Test
  void dropsDuplicatesAtWindowBoundaryOnLongStream() throws Exception {
    long keyCount = 20 * WINDOW_KEYS;
    // Each run of WINDOW_KEYS keys occurs twice.
    DataStream<Long> ids = generateIndices(2 * keyCount)
                               .map(i -> i / (2 * WINDOW_KEYS) * WINDOW_KEYS + i % WINDOW_KEYS);
    TestJob job = new TestJob();
    List<Long> output =
        job.start(Dedup.approximateDistinct(ids, id -> id, WINDOW_KEYS, LOSS_RATE), graph -> {})
            .finish();
    assertEquals(Set.copyOf(output).size(), output.size(), "a key was emitted twice");
    assertLossWithinRate(keyCount, output);
    assertEquals(2 * keyCount, RecordedMetrics.sumCounters(job.id, "recordsIn"));
    assertEquals(2 * keyCount, RecordedMetrics.sumCounters(job.id, "stateReadsSaved"));
    assertEquals(2 * keyCount - output.size(), RecordedMetrics.sumCounters(job.id, "duplicates"));
  }

  @Test
  void emitsKeysAgainAfterEviction() throws Exception {
    assertLossWithinRate(
        20 * WINDOW_KEYS, runDedup(generateIndices(20 * WINDOW_KEYS), i -> i % (10 * WINDOW_KEYS)));
  }

  @Test
  void meetsLossRateWhenAllKeysMapToOneGroup() throws Exception {
    // Long.hashCode() is 0 for all of these.
    assertLossWithinRate(
        5 * WINDOW_KEYS, runDedup(generateIndices(5 * WINDOW_KEYS), i -> i << 32 | i));
  }

  @Test
  void batchExecutionWithAdaptiveParallelismAcceptsAnyKeyGroup() throws Exception {
    // The adaptive scheduler balances data volume, so skewed keys shift the key group ranges.
    DataStream<Long> ids =
        TestCluster.createEnvironment("hashmap", "execution.runtime-mode", "BATCH")
            .setParallelism(3)
            .fromSequence(0, 4 * WINDOW_KEYS - 1)
            .map(index -> index < 2 * WINDOW_KEYS ? index % WINDOW_KEYS : 0L, Types.LONG);
    DataStream<Long> unique =
        Dedup.approximateDistinct(ids, id -> id, WINDOW_KEYS, LOSS_RATE).setMaxParallelism(128);
    TestJob job = new TestJob();
    List<Long> output = job.start(unique, graph -> {}).finish();
    assertTrue(RecordedMetrics.readGauges(job.id, "currentFpp").size() > 1, "subtask count");
    assertEquals(Set.copyOf(output).size(), output.size(), "a key was emitted twice");
    assertLossWithinRate(WINDOW_KEYS, output);
  }

  @Test
  void gaugeReportsCurrentLossRate() throws Exception {
    TestJob job = new TestJob().throttleAfter(4 * WINDOW_KEYS);
    DataStream<Long> ids = generateIndices(8 * WINDOW_KEYS).map(job.createThrottle());
    job.start(Dedup.approximateDistinct(ids, id -> id, WINDOW_KEYS, LOSS_RATE), graph -> {});
    job.waitUntil(() -> RecordedMetrics.sumCounters(job.id, "recordsIn") >= 4 * WINDOW_KEYS);
    double fpp = RecordedMetrics.readGauges(job.id, "currentFpp").get(0);
    job.cancel();
    assertTrue(fpp > LOSS_RATE / 100 && fpp <= LOSS_RATE, "currentFpp is " + fpp);
  }

  @Test
  void rejectsInvalidParametersAtJobConstruction() {
    DataStream<Long> ids = generateIndices(1);
    assertRejected(
        "windowKeys must be at least 1, got 0",
        () -> Dedup.approximateDistinct(ids, id -> id, 0, 0.01));
    assertRejected(
        "span must be at least a millisecond, got PT0S",
        () -> Dedup.approximateDistinct(ids, id -> id, 10, 0.01, Duration.ZERO));
    for (double rate : new double[] {0, 1, 5, -0.1, Double.NaN}) {
      assertRejected(
          "lossRate must lie between 0 and 1, got " + rate,
          () -> Dedup.approximateDistinct(ids, id -> id, 10, rate));
    }
  }

  @Test
  void oversizedWindowFailsAtStartup() {
    assertFails(300_000_000, "raise the maximum parallelism");
    assertFails(Long.MAX_VALUE, "cannot create a window of " + Long.MAX_VALUE + " keys");
  }

  private static void assertFails(long window, String message) {
    DataStream<Long> out =
        Dedup.approximateDistinct(generateIndices(1), id -> id, window, LOSS_RATE)
            .setMaxParallelism(1);
    Exception e = assertThrows(JobExecutionException.class, () -> TestJob.run(out));
    assertTrue(
        ExceptionUtils.findThrowableWithMessage(e, message).isPresent(),
        ExceptionUtils.stringifyException(e));
  }

  private static void assertRejected(String message, Executable call) {
    assertEquals(message, assertThrows(IllegalArgumentException.class, call).getMessage());
  }
}
