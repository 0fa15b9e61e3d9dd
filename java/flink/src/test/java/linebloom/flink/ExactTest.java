package linebloom.flink;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.LongStream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.Test;

class ExactTest {
  private static final long RECORD_COUNT = 20_000;

  /** Produces duplicates at all distances. */
  private static long computeId(long index) {
    return index * index % 10_007 - 5_000;
  }

  /** A key whose equal instances serialize differently. */
  public static final class CaseInsensitiveKey {
    public String text;

    static CaseInsensitiveKey of(long index) {
      CaseInsensitiveKey name = new CaseInsensitiveKey();
      name.text = (index % 2 == 0 ? "id" : "ID") + computeId(index);
      return name;
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof CaseInsensitiveKey name && text.equalsIgnoreCase(name.text);
    }

    @Override
    public int hashCode() {
      return text.toLowerCase(Locale.ROOT).hashCode();
    }
  }

  private static final class TupleKeySelector implements KeySelector<Long, Tuple2<String, Long>> {
    private static final long serialVersionUID = 1;

    @Override
    public Tuple2<String, Long> getKey(Long index) {
      return Tuple2.of("tenant" + index % 3, computeId(index));
    }
  }

  private static DataStream<Long> generateIndices(String backend, long count) {
    return TestCluster.createEnvironment(backend).fromSequence(0, count - 1);
  }

  private static <K> void assertEqualsPlain(String backend, KeySelector<Long, K> key)
      throws Exception {
    List<Long> plain =
        TestJob.run(PlainDedup.distinct(generateIndices(backend, RECORD_COUNT), key));
    assertTrue(plain.size() > RECORD_COUNT / 10 && plain.size() < RECORD_COUNT);
    assertEquals(plain, TestJob.run(Dedup.distinct(generateIndices(backend, RECORD_COUNT), key)));
  }

  @Test
  void outputEqualsPlainStateForIntegerAndTupleKeys() throws Exception {
    assertEqualsPlain("rocksdb", index -> (int) computeId(index));
    assertEqualsPlain("rocksdb", new TupleKeySelector());
    assertEqualsPlain("hashmap", new TupleKeySelector());
  }

  @Test
  void keyEqualityMatchesBackend() throws Exception {
    assertEqualsPlain("hashmap", CaseInsensitiveKey::of);
    assertEqualsPlain("rocksdb", CaseInsensitiveKey::of);
    assertEqualsPlain("forst", CaseInsensitiveKey::of);
  }

  @Test
  void batchExecutionKeepsOneRecordOfEachKey() throws Exception {
    DataStream<Long> ids =
        TestCluster.createEnvironment("hashmap", "execution.runtime-mode", "BATCH")
            .fromSequence(0, RECORD_COUNT)
            .map(ExactTest::computeId);
    LongStream expected =
        LongStream.rangeClosed(0, RECORD_COUNT).map(ExactTest::computeId).distinct();
    assertEquals(
        expected.sorted().boxed().toList(),
        TestJob.run(Dedup.distinct(ids, id -> id)).stream().sorted().toList());
  }

  @Test
  void recordsKeepTheirTimestamps() throws Exception {
    DataStream<Long> timestamped =
        generateIndices("hashmap", 6)
            .assignTimestampsAndWatermarks(
                WatermarkStrategy.<Long>noWatermarks()
                    .withTimestampAssigner((index, previous) -> 100 + index));
    ProcessFunction<Long, Long> timestamp =
        new ProcessFunction<>() {
          private static final long serialVersionUID = 1;

          @Override
          public void processElement(Long index, Context context, Collector<Long> out) {
            out.collect(context.timestamp());
          }
        };
    assertEquals(
        List.of(100L, 102L, 104L),
        TestJob.run(
            Dedup.distinct(timestamped, index -> index / 2).process(timestamp, Types.LONG)));
  }

  @Test
  void newKeysSkipStateReadAndUpdateMetrics() throws Exception {
    long keyCount = 200_000;
    long duplicateCount = 30_000;
    TestJob job = new TestJob().throttleAfter(keyCount);
    DataStream<Long> ids =
        generateIndices("rocksdb", keyCount + duplicateCount).map(job.createThrottle());
    job.start(Dedup.distinct(ids, index -> index % keyCount), graph -> {});
    job.waitUntil(() -> RecordedMetrics.sumCounters(job.id, "recordsIn") >= keyCount);
    double fpp = RecordedMetrics.readGauges(job.id, "currentFpp").get(0);
    assertTrue(fpp > 0 && fpp <= 0.01, "currentFpp is " + fpp);

    assertEquals(keyCount, job.finish().size());
    assertEquals(keyCount + duplicateCount, RecordedMetrics.sumCounters(job.id, "recordsIn"));
    assertEquals(duplicateCount, RecordedMetrics.sumCounters(job.id, "duplicates"));
    long savedReadCount = RecordedMetrics.sumCounters(job.id, "stateReadsSaved");
    assertTrue(
        savedReadCount >= 0.99 * keyCount && savedReadCount <= keyCount,
        savedReadCount + " reads were saved");
  }

  @Test
  void acceptsTtlBeyondNanosecondRange() throws Exception {
    Duration ttl = Duration.ofDays(1000 * 365);
    DataStream<Long> ids = generateIndices("hashmap", 6);
    assertEquals(List.of(0L, 1L), TestJob.run(Dedup.distinct(ids, index -> index % 2, ttl)));
  }

  @Test
  void rejectsTtlUnderOneMillisecond() {
    DataStream<Long> ids = generateIndices("hashmap", 1);
    for (Duration ttl : List.of(Duration.ZERO, Duration.ofNanos(5), Duration.ofDays(-1))) {
      Exception e =
          assertThrows(IllegalArgumentException.class, () -> Dedup.distinct(ids, id -> id, ttl));
      assertEquals("ttl must be at least a millisecond, got " + ttl, e.getMessage());
    }
  }
}
