package linebloom.bench;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import linebloom.bench.FilterBenchmark.Operation;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs the candidates under JMH in interleaved rounds, and prints medians over the rounds. */
public final class Main {
  private static final String USAGE =
      "usage: java -jar linebloom-bench.jar [--quick] [--strings] [--keys=1e7] [--fpp=0.01]"
          + " [--rounds=N] [--only=CANDIDATE,...]\ncandidates: "
          + Arrays.toString(Candidate.values()).toLowerCase(Locale.ROOT);

  private boolean quick;
  private boolean strings;
  private int keyCount = 10_000_000;
  private double fpp = Candidate.DEFAULT_FPP;
  private int roundCount;
  private final List<Candidate> candidates = new ArrayList<>(List.of(Candidate.values()));

  /** Nanoseconds per key, by operation and round. */
  private final Map<Candidate, double[][]> times = new EnumMap<>(Candidate.class);

  private Main(String[] arguments) {
    for (String argument : arguments) {
      int equalsIndex = argument.indexOf('=');
      String value = argument.substring(equalsIndex + 1);
      switch (equalsIndex < 0 ? argument : argument.substring(0, equalsIndex + 1)) {
        case "--quick" -> quick = true;
        case "--strings" -> strings = true;
        case "--keys=" -> keyCount = parseCount(value);
        case "--fpp=" -> fpp = parseRate(value);
        case "--rounds=" -> roundCount = parseCount(value);
        case "--only=" ->
            candidates.retainAll(
                Arrays.stream(("guava," + value).toUpperCase(Locale.ROOT).split(","))
                    .map(Candidate::valueOf)
                    .toList());
        default -> throw new IllegalArgumentException("unknown argument " + argument);
      }
    }
    if (roundCount == 0) {
      roundCount = quick ? 3 : 5;
    }
    if (strings || fpp != Candidate.DEFAULT_FPP) {
      candidates.remove(Candidate.FASTFILTER);
    }
  }

  private static int parseCount(String text) {
    double value = Double.parseDouble(text);
    if (!(value >= 1 && value <= 1e9)) {
      throw new IllegalArgumentException("a count must lie between 1 and 1e9, got " + text);
    }
    return (int) value;
  }

  private static double parseRate(String text) {
    double value = Double.parseDouble(text);
    if (!(value > 0 && value < 1)) {
      throw new IllegalArgumentException("a rate must lie between 0 and 1, got " + text);
    }
    return value;
  }

  public static void main(String[] arguments) throws RunnerException {
    Main main;
    try {
      main = new Main(arguments);
    } catch (IllegalArgumentException e) {
      System.err.println(e.getMessage() + "\n" + USAGE);
      System.exit(2);
      return;
    }
    main.runRounds();
    main.printReport(Workload.of(main.strings, main.keyCount, main.fpp));
  }

  private void runRounds() throws RunnerException {
    candidates.forEach(
        candidate -> times.put(candidate, new double[Operation.values().length][roundCount]));
    for (int round = 0; round < roundCount; round++) {
      System.err.printf("round %d of %d%n", round + 1, roundCount);
      for (Operation operation : Operation.values()) {
        for (Candidate candidate : candidates) {
          times.get(candidate)[operation.ordinal()][round] =
              measureNanosPerKey(candidate, operation);
        }
      }
    }
  }

  private double measureNanosPerKey(Candidate candidate, Operation operation)
      throws RunnerException {
    // An iteration lasts at least one whole pass.
    TimeValue iteration = TimeValue.milliseconds(quick ? 200 : 1000);
    long heapMebibytes = 512 + (keyCount * (strings ? 250L : 40L) >> 20);
    Options options =
        new OptionsBuilder()
            .include(FilterBenchmark.class.getName())
            .param("candidate", candidate.name())
            .param("operation", operation.name())
            .param("keyCount", Integer.toString(keyCount))
            .param("fpp", Double.toString(fpp))
            .param("strings", Boolean.toString(strings))
            .forks(1)
            // The peers get huge pages too, and the collector with the cheapest barriers.
            .jvmArgsAppend(
                "-Xms" + heapMebibytes + "m",
                "-Xmx" + heapMebibytes + "m",
                "-XX:+UseTransparentHugePages",
                "-XX:+UseParallelGC")
            .warmupIterations(quick ? 1 : 2)
            .warmupTime(iteration)
            .measurementIterations(quick ? 1 : 3)
            .measurementTime(iteration)
            .shouldFailOnError(true)
            .verbosity(VerboseMode.SILENT)
            .build();
    return new Runner(options).runSingle().getPrimaryResult().getScore() / keyCount;
  }

  private <A> void printReport(Workload<A> workload) {
    System.out.printf(
        "%,d %s at a rate of %s, median of %d rounds. Each triple is put, hit, miss.%n",
        keyCount, strings ? "URLs" : "longs", fpp, roundCount);
    System.out.printf(
        "%-18s %8s %7s %21s %21s %21s%n",
        "", "bits/key", "rate", "ns per key", "speed over Guava", "over the fastest peer");
    A present = workload.generatePresentKeys();
    A absent = workload.generateAbsentKeys();
    boolean[] out = new boolean[keyCount];
    for (Candidate candidate : candidates) {
      try (FilterAdapter<A> adapter = workload.adapterFactory().apply(candidate)) {
        adapter.putAll(present);
        if (adapter.mightContainEach(present, out) != keyCount) {
          throw new IllegalStateException(candidate + " returned false negatives");
        }
        System.out.printf(
            "%-18s %8.2f %6.4f%%",
            candidate.name().toLowerCase(Locale.ROOT),
            (double) adapter.sizeBits() / keyCount,
            100.0 * adapter.mightContainEach(absent, out) / keyCount);
      }
      printTimes(times.get(candidate));
    }
  }

  private void printTimes(double[][] candidateTimes) {
    StringBuilder nanos = new StringBuilder(" ");
    StringBuilder overGuava = new StringBuilder(" ");
    StringBuilder overFastest = new StringBuilder(" ");
    for (Operation operation : Operation.values()) {
      double[] roundTimes = candidateTimes[operation.ordinal()];
      double[] guava = times.get(Candidate.GUAVA)[operation.ordinal()];
      nanos.append("%7.1f".formatted(computeMedian(round -> roundTimes[round])));
      overGuava.append(
          "%6.1fx".formatted(computeMedian(round -> guava[round] / roundTimes[round])));
      double minSpeedup =
          candidates.stream()
              .filter(Candidate::isPeer)
              .map(peer -> times.get(peer)[operation.ordinal()])
              .mapToDouble(peer -> computeMedian(round -> peer[round] / roundTimes[round]))
              .min()
              .orElseThrow();
      overFastest.append("%6.2fx".formatted(minSpeedup));
    }
    System.out.println(nanos.append(overGuava).append(overFastest));
  }

  private double computeMedian(IntToDoubleFunction valueByRound) {
    double[] sorted = IntStream.range(0, roundCount).mapToDouble(valueByRound).sorted().toArray();
    return (sorted[(roundCount - 1) / 2] + sorted[roundCount / 2]) / 2;
  }
}
