import com.google.common.hash.BloomFilter;
import com.google.common.hash.Funnel;
import com.google.common.hash.Funnels;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/**
 * Fills Guava filters and saves them in a directory. Each line of its cases.txt gives a file's key
 * type, name, capacity and rate, and Guava's positive count for the next 10,000 keys.
 * classic_test.cc generates the same keys.
 */
final class WriteFilters {
  private static final int[] CAPACITIES = {1, 7, 100, 4321, 100_000};
  private static final double[] RATES = {0.5, 0.03, 0.01, 1e-4, 1e-9};
  private static final int PROBE_COUNT = 10_000;

  private final Path outputDirectory;
  private final List<String> cases = new ArrayList<>();

  private WriteFilters(Path outputDirectory) {
    this.outputDirectory = outputDirectory;
  }

  public static void main(String[] args) throws IOException {
    WriteFilters writer = new WriteFilters(Path.of(args[0]));
    writer.writeFilters("int", Funnels.integerFunnel(), i -> i * 0x9E3779B1);
    writer.writeFilters("long", Funnels.longFunnel(), i -> i * 0x9E3779B97F4A7C15L);
    writer.writeFilters("string", Funnels.stringFunnel(StandardCharsets.UTF_8), WriteFilters::makeStringKey);
    Files.write(writer.outputDirectory.resolve("cases.txt"), writer.cases);
  }

  /** Covers the empty key, NULs, multi-byte characters and every tail length of the hash. */
  private static String makeStringKey(int i) {
    return i == 0 ? "" : i + "x".repeat(i % 40) + (i % 3 == 0 ? "\u017c\0\ud83c\udf38" : "");
  }

  private <T> void writeFilters(String type, Funnel<? super T> funnel, IntFunction<T> keyGenerator)
      throws IOException {
    for (int capacity : CAPACITIES) {
      for (double rate : RATES) {
        BloomFilter<T> filter = BloomFilter.create(funnel, capacity, rate);
        for (int i = 0; i < capacity; i++) {
          filter.put(keyGenerator.apply(i));
        }
        int positiveCount = 0;
        for (int i = capacity; i < capacity + PROBE_COUNT; i++) {
          positiveCount += filter.mightContain(keyGenerator.apply(i)) ? 1 : 0;
        }
        String name = cases.size() + ".bin";
        try (OutputStream out = Files.newOutputStream(outputDirectory.resolve(name))) {
          filter.writeTo(out);
        }
        cases.add(type + " " + name + " " + capacity + " " + rate + " " + positiveCount);
      }
    }
  }
}
