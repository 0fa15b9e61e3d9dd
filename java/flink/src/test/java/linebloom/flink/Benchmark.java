package linebloom.flink;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.accumulators.LongCounter;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFilterFunction;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.FileUtils;

/** Whole jobs on RocksDB, with and without linebloom. java/flink/bench runs it. */
public final class Benchmark {
  /** One record in this many repeats an earlier key. */
  private static final long DUPLICATE_PERIOD = 20;

  private static final long WARM_UP_KEYS = 300_000;
  private static final long MAX_KEYS_FOR_UNPARTITIONED_FILTERS = 2_000_000;
  private static final double LOSS_RATE = 0.001;

  private enum Candidate {
    PLAIN("plain keyed state"),
    PLAIN_WITH_FILTERS("plain, RocksDB's filters on"),
    EXACT("exact"),
    APPROXIMATE("approximate, loss rate " + LOSS_RATE);

    private final String label;

    Candidate(String label) {
      this.label = label;
    }
  }

  private record Result(long millis, long emittedCount, long readsSaved) {}

  private Benchmark() {}

  public static void main(String[] args) throws Exception {
    if (args.length > 2 || !List.of(args).stream().allMatch(a -> a.matches("[1-9]\\d{0,8}"))) {
      System.err.println("usage: bench [KEYS [ROUNDS]], both integers from 1 to 999999999");
      System.exit(2);
    }
    long keyCount = args.length > 0 ? Long.parseLong(args[0]) : 2_000_000;
    int rounds = args.length > 1 ? Integer.parseInt(args[1]) : 3;

    List<List<Result>> results = new ArrayList<>();
    // The managed memory of a TaskManager of default size.
    MiniCluster cluster = TestCluster.start(1, Map.of("taskmanager.memory.managed.size", "512m"));
    try {
      runRound(cluster, Math.min(keyCount, WARM_UP_KEYS));
      while (results.size() < rounds) {
        results.add(runRound(cluster, keyCount));
      }
    } finally {
      cluster.close();
    }
    printReport(keyCount, results);
  }

  private static List<Result> runRound(MiniCluster cluster, long keyCount) throws Exception {
    List<Result> results = new ArrayList<>();
    for (Candidate candidate : Candidate.values()) {
      Path checkpoints = Files.createTempDirectory("linebloom-bench");
      try {
        Result result = runJob(cluster, candidate, keyCount, checkpoints);
        System.err.printf("%d keys, %s: %d s%n", keyCount, candidate.label, result.millis() / 1000);
        results.add(result);
      } finally {
        FileUtils.deleteDirectory(checkpoints.toFile());
      }
    }
    return results;
  }

  private static Result runJob(
      MiniCluster cluster, Candidate candidate, long keyCount, Path checkpoints) throws Exception {
    boolean rocksDbFilters = candidate == Candidate.PLAIN_WITH_FILTERS;
    StreamExecutionEnvironment env =
        TestCluster.createEnvironment(
            "rocksdb",
            "state.backend.rocksdb.use-bloom-filter", String.valueOf(rocksDbFilters),
            // An unpartitioned filter of a large SST file is evicted, and reread for each key.
            "state.backend.rocksdb.memory.partitioned-index-filters",
                String.valueOf(rocksDbFilters && keyCount > MAX_KEYS_FOR_UNPARTITIONED_FILTERS),
            "pipeline.object-reuse", "true",
            "restart-strategy.type", "none",
            "execution.checkpointing.interval", "30s",
            "execution.checkpointing.incremental", "true",
            "execution.checkpointing.dir", checkpoints.toUri().toString());
    DataStream<Long> ids =
        env.fromSequence(1, computeRecordCount(keyCount)).map(Benchmark::generateId);
    DataStream<Long> out =
        switch (candidate) {
          case PLAIN, PLAIN_WITH_FILTERS -> PlainDedup.distinct(ids, id -> id);
          case EXACT -> Dedup.distinct(ids, id -> id);
          case APPROXIMATE -> Dedup.approximateDistinct(ids, id -> id, keyCount, LOSS_RATE);
        };
    out.filter(new RecordCounter());

    JobExecutionResult job = cluster.executeJobBlocking(env.getStreamGraph().getJobGraph());
    long emittedCount = job.<Long>getAccumulatorResult("emitted");
    boolean isExact = candidate != Candidate.APPROXIMATE;
    if (emittedCount > keyCount || (isExact && emittedCount < keyCount)) {
      throw new AssertionError(
          candidate.label + " emitted " + emittedCount + " of " + keyCount + " keys");
    }
    return new Result(
        job.getNetRuntime(), emittedCount,
        RecordedMetrics.sumCounters(job.getJobID(), "stateReadsSaved"));
  }

  private static long computeRecordCount(long keyCount) {
    return keyCount + keyCount / (DUPLICATE_PERIOD - 1);
  }

  /** Keys are unordered, like hashed IDs. A duplicate may repeat any earlier key. */
  private static long generateId(long index) {
    long distinctCount = index - index / DUPLICATE_PERIOD;
    boolean isDuplicate = index % DUPLICATE_PERIOD == 0;
    return mixBits(isDuplicate ? 1 + Math.floorMod(mixBits(index), distinctCount) : distinctCount);
  }

  private static long mixBits(long value) {
    long product = value * 0x9E3779B97F4A7C15L;
    return product ^ product >>> 29;
  }

  private static void printReport(long keyCount, List<List<Result>> rounds) {
    System.out.printf(
        "%d keys in %d records, RocksDB, parallelism 1, medians of %d rounds%n",
        keyCount, computeRecordCount(keyCount), rounds.size());
    System.out.printf(
        "%-29s %10s %9s %11s %12s %10s%n",
        "", "records/s", "vs plain", "vs filters", "reads saved", "keys lost");
    for (Candidate candidate : Candidate.values()) {
      int column = candidate.ordinal();
      Result last = rounds.get(rounds.size() - 1).get(column);
      long reads = candidate == Candidate.APPROXIMATE ? computeRecordCount(keyCount) : keyCount;
      System.out.printf(
          "%-29s %10.0f %8.2fx %10.2fx %11.2f%% %10d%n", candidate.label,
          computeMedian(
              rounds, round -> 1000.0 * computeRecordCount(keyCount) / round.get(column).millis()),
          computeMedian(rounds, round -> computeSpeedup(round, candidate, Candidate.PLAIN)),
          computeMedian(
              rounds, round -> computeSpeedup(round, candidate, Candidate.PLAIN_WITH_FILTERS)),
          100.0 * last.readsSaved() / reads, keyCount - last.emittedCount());
    }
    System.out.println("Exact mode's reads saved are a fraction of the new keys.");
  }

  private static double computeSpeedup(
      List<Result> round, Candidate candidate, Candidate baseline) {
    return (double) round.get(baseline.ordinal()).millis()
        / round.get(candidate.ordinal()).millis();
  }

  private static double computeMedian(
      List<List<Result>> rounds, ToDoubleFunction<List<Result>> metric) {
    double[] sorted = rounds.stream().mapToDouble(metric).sorted().toArray();
    return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }

  private static final class RecordCounter extends RichFilterFunction<Long> {
    private static final long serialVersionUID = 1;

    private final LongCounter emittedCount = new LongCounter();

    @Override
    public void open(OpenContext context) {
      getRuntimeContext().addAccumulator("emitted", emittedCount);
    }

    @Override
    public boolean filter(Long id) {
      emittedCount.add(1L);
      return false;
    }
  }
  }
