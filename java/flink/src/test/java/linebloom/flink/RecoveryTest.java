package linebloom.flink;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.core.execution.RecoveryClaimMode;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.checkpoint.CompletedCheckpointStats;
import org.apache.flink.runtime.client.JobExecutionException;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.executiongraph.AccessExecutionVertex;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.ExceptionUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each key occurs three times, far apart, so that every restore is followed by old keys. */
class RecoveryTest {
  private static final long KEY_COUNT = 40_000;
  private static final long RECORDS_PER_PHASE = 6_000;
  private static final double LOSS_RATE = 0.01;
  private static final Duration DAY = Duration.ofDays(1);

  private interface Mode extends Function<DataStream<Long>, SingleOutputStreamOperator<Long>> {}

  private static final Mode EXACT = in -> Dedup.distinct(in, id -> id);
  private static final Mode APPROXIMATE =
      in -> Dedup.approximateDistinct(in, id -> id, KEY_COUNT, LOSS_RATE);

  @TempDir Path directory;

  private String backend = "rocksdb";
  private String timerService = "ROCKSDB";
  private boolean unaligned;
  private boolean changelog;

  @Test
  void exactOnRocksDbSurvivesFailureAndRescaling() throws Exception {
    assertEachKeyOnce(failAndRescale(EXACT), 0);
  }

  @Test
  void exactOnTheHeapSurvivesFailureAndRescaling() throws Exception {
    backend = "hashmap";
    assertEachKeyOnce(failAndRescale(EXACT), 0);
  }

  @Test
  void exactWithTtlAndStringKeysSurvivesUnalignedCheckpoints() throws Exception {
    unaligned = true;
    assertEachKeyOnce(failAndRescale(in -> Dedup.distinct(in, id -> "é\0😀" + id, DAY)), 0);
  }

  @Test
  void approximateOnRocksDbWithHeapTimersSurvivesUnalignedCheckpoints() throws Exception {
    timerService = "HEAP";
    unaligned = true;
    assertEachKeyOnce(failAndRescale(APPROXIMATE), LOSS_RATE);
  }

  @Test
  void approximateWithSpanOnTheHeapSurvivesFailureAndRescaling() throws Exception {
    backend = "hashmap";
    Mode mode = in -> Dedup.approximateDistinct(in, id -> "id" + id, KEY_COUNT, LOSS_RATE, DAY);
    assertEachKeyOnce(failAndRescale(mode), LOSS_RATE);
  }

  @ParameterizedTest
  @CsvSource({"forst, false", "rocksdb, true", "hashmap, true"})
  void bothModesSurviveOnForStAndWithChangelog(String backendType, boolean withChangelog)
      throws Exception {
    backend = backendType;
    changelog = withChangelog;
    assertEachKeyOnce(failAndRescale(in -> Dedup.distinct(in, Long::intValue)), 0);
    assertEachKeyOnce(failAndRescale(APPROXIMATE), LOSS_RATE);
  }

  @Test
  void onlyExactModeRestoresPlainStateSavepoint() throws Exception {
    String savepoint =
        stopWithSavepoint(startJob(in -> PlainDedup.distinct(in, id -> id), 2, null));
    assertRestoreRejected(
        APPROXIMATE, savepoint, "cannot restore the state of exact de-duplication");
    assertEachKeyOnce(startJob(EXACT, 1, savepoint).finish(), 0);
  }

  @Test
  void windowRestoresOnAnyBackendOnlyWithSameSettings() throws Exception {
    String savepoint = stopWithSavepoint(startJob(APPROXIMATE, 1, null));
    assertRestoreRejected(
        EXACT, savepoint, "cannot restore the state of approximate de-duplication");
    assertRestoreRejected(
        in -> Dedup.approximateDistinct(in, id -> id, KEY_COUNT, 0.5, DAY),
        savepoint,
        "40000 keys at loss rate 0.01 as one of 40000 keys in PT24H at loss rate 0.5");
    backend = "hashmap";
    assertEachKeyOnce(startJob(APPROXIMATE, 2, savepoint).finish(), LOSS_RATE);
  }

  /** Fails after a checkpoint, scales up from a checkpoint, and scales down from a savepoint. */
  private List<Long> failAndRescale(Mode mode) throws Exception {
    TestJob first = startJob(mode, 2, null);
    triggerCheckpoint(first);
    first.throttleAfter(RECORDS_PER_PHASE).awaitThrottling();
    first.injectFailure();
    first.throttleAfter(RECORDS_PER_PHASE);
    String checkpoint = triggerCheckpoint(first);
    first.cancel();

    String savepoint = stopWithSavepoint(startJob(mode, 3, checkpoint));
    return startJob(mode, 1, savepoint).finish();
  }

  private TestJob startJob(Mode mode, int parallelism, String restorePath) throws Exception {
    StreamExecutionEnvironment env =
        TestCluster.createEnvironment(
            backend,
            "state.backend.rocksdb.timer-service.factory", timerService,
            "state.changelog.enabled", String.valueOf(changelog),
            "state.changelog.storage", "filesystem",
            "state.changelog.dstl.dfs.base-path", directory.toUri().toString(),
            "execution.checkpointing.interval", "1h",
            "execution.checkpointing.dir", directory.toUri().toString(),
            "execution.checkpointing.incremental", "true",
            "execution.checkpointing.unaligned.enabled", String.valueOf(unaligned),
            "execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION",
            "restart-strategy.type", "fixed-delay",
            "restart-strategy.fixed-delay.attempts", "1",
            "restart-strategy.fixed-delay.delay", "0s");
    TestJob job = new TestJob().throttleAfter(RECORDS_PER_PHASE);
    DataStream<Long> stream =
        env.fromSequence(0, 3 * KEY_COUNT - 1).uid("source").map(i -> i % KEY_COUNT);
    // Throttling the output fills the buffers that an unaligned checkpoint must save.
    boolean throttleOutput = unaligned && restorePath == null;
    MapFunction<Long, Long> identity = id -> id;
    stream = stream.map(throttleOutput ? identity : job.createThrottle(), Types.LONG).uid("input");
    stream = mode.apply(stream).uid("dedup").setParallelism(parallelism);
    stream =
        stream
            .map(throttleOutput ? job.createThrottle() : identity, Types.LONG)
            .uid("output")
            .setParallelism(parallelism);
    // The changelog backend does not support NO_CLAIM.
    RecoveryClaimMode claimMode = changelog ? RecoveryClaimMode.CLAIM : RecoveryClaimMode.NO_CLAIM;
    return job.start(
        stream,
        graph -> {
          if (restorePath != null) {
            graph.setSavepointRestoreSettings(
                SavepointRestoreSettings.forPath(restorePath, false, claimMode));
          }
        });
  }

  private String triggerCheckpoint(TestJob job) throws Exception {
    awaitAllTasksRunning(job);
    String path = TestCluster.getShared().triggerCheckpoint(job.id).get();
    long inFlightBytes = awaitCheckpointStats(job, path).getPersistedData();
    assertEquals(unaligned, inFlightBytes > 0, "whether records in flight were saved");
    return path;
  }

  /** Flink can complete a checkpoint's future before it records the statistics. */
  private static CompletedCheckpointStats awaitCheckpointStats(TestJob job, String path)
      throws Exception {
    while (true) {
      AccessExecutionGraph graph = getExecutionGraph(job);
      assertEquals(JobStatus.RUNNING, graph.getState());
      CompletedCheckpointStats stats =
          graph.getCheckpointStatsSnapshot().getHistory().getLatestCompletedCheckpoint();
      if (stats != null && path.equals(stats.getExternalPath())) {
        return stats;
      }
      Thread.sleep(10);
    }
  }

  private String stopWithSavepoint(TestJob job) throws Exception {
    awaitAllTasksRunning(job);
    // ForSt does not support canonical savepoints.
    SavepointFormatType format =
        backend.equals("forst") ? SavepointFormatType.NATIVE : SavepointFormatType.CANONICAL;
    return TestCluster.getShared()
        .stopWithSavepoint(job.id, directory.toString(), false, format)
        .get();
  }

  private static void awaitAllTasksRunning(TestJob job) throws Exception {
    job.awaitThrottling();
    // Flink declines a checkpoint while any task is still starting.
    for (boolean running = false; !running; Thread.sleep(10)) {
      AccessExecutionGraph graph = getExecutionGraph(job);
      assertEquals(JobStatus.RUNNING, graph.getState());
      running = true;
      for (AccessExecutionVertex task : graph.getAllExecutionVertices()) {
        running &= task.getExecutionState() == ExecutionState.RUNNING;
      }
    }
  }

  private static AccessExecutionGraph getExecutionGraph(TestJob job) throws Exception {
    return TestCluster.getShared().getArchivedExecutionGraph(job.id).get();
  }

  private void assertRestoreRejected(Mode mode, String savepoint, String message) {
    Exception e =
        assertThrows(JobExecutionException.class, () -> startJob(mode, 1, savepoint).finish());
    assertTrue(
        ExceptionUtils.findThrowableWithMessage(e, message).isPresent(),
        ExceptionUtils.stringifyException(e));
  }

  private static void assertEachKeyOnce(List<Long> output, double lossRate) {
    assertEquals(Set.copyOf(output).size(), output.size(), "a key was emitted twice");
    long lostCount = KEY_COUNT - output.size();
    assertTrue(lostCount >= 0 && lostCount <= lossRate * KEY_COUNT, lostCount + " keys were lost");
  }
}
