package linebloom.flink;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.junit.jupiter.api.Test;

/**
 * Restores a savepoint whose filters are in file format 1. Never regenerate it: it stands for the
 * savepoints of running jobs.
 *
 * <p>Flink 2.0.0 wrote it at parallelism 1, after both operators had received the IDs below {@link
 * #SAVED_ID_COUNT}. Most key groups have no saved filter, so restored and new filters coexist.
 */
class SavepointCompatibilityTest {
  private static final long SAVED_ID_COUNT = 50;
  private static final long ID_COUNT = 500;
  private static final long WINDOW_KEYS = 1000;
  private static final double LOSS_RATE = 1e-6;

  static DataStream<Long> dedupByLongKey(DataStream<Long> ids, int parallelism) {
    return Dedup.approximateDistinct(ids, id -> id, WINDOW_KEYS, LOSS_RATE)
        .uid("long-keys")
        .setParallelism(parallelism);
  }

  static DataStream<Long> dedupByStringKey(DataStream<Long> ids, int parallelism) {
    KeySelector<Long, String> key = id -> "https://example.org/" + "é".repeat(id.intValue()) + id;
    return Dedup.approximateDistinct(ids, key, WINDOW_KEYS, LOSS_RATE, Duration.ofDays(36_500))
        .uid("string-keys")
        .setParallelism(parallelism);
  }

  @Test
  void restoresAndRescalesFormat1FiltersOfLongKeys() throws Exception {
    assertEmitsOnlyNewIds(dedupByLongKey(generateEachIdTwice(), 2));
  }

  @Test
  void restoresAndRescalesFormat1FiltersOfStringKeys() throws Exception {
    assertEmitsOnlyNewIds(dedupByStringKey(generateEachIdTwice(), 3));
  }

  private static DataStream<Long> generateEachIdTwice() {
    return TestCluster.createEnvironment("hashmap")
        .fromSequence(0, 2 * ID_COUNT - 1)
        .uid("new-source")
        .map(index -> index % ID_COUNT);
  }

  private void assertEmitsOnlyNewIds(DataStream<Long> stream) throws Exception {
    String path = getClass().getResource("/savepoint-format-1/_metadata").toURI().toString();
    SavepointRestoreSettings settings = SavepointRestoreSettings.forPath(path, true);
    List<Long> output =
        new TestJob().start(stream, graph -> graph.setSavepointRestoreSettings(settings)).finish();
    assertEquals(
        LongStream.range(SAVED_ID_COUNT, ID_COUNT).boxed().toList(),
        output.stream().sorted().toList());
  }
}
