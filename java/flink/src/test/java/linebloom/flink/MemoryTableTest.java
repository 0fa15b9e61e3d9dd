package linebloom.flink;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;
import linebloom.BloomFilter;
import linebloom.FilterSpec;
import linebloom.LongBloomFilter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Compares the memory table of docs/flink.md with filter sizes and with resident memory. */
class MemoryTableTest {
  private static final int GROUP_COUNT = 128;
  private static final double[] LOSS_RATES = {1e-2, 1e-3, 1e-4, 1e-6};
  private static final double MEBIBYTE = 1 << 20;

  @ParameterizedTest
  @CsvSource({"1 million, 1000000, 0.05", "100 million, 100000000, 0.5"})
  void tableMatchesFilterSizes(String label, long windowKeys, double roundingError)
      throws IOException {
    String manual = Files.readString(Path.of("../../docs/flink.md"));
    Matcher row = Pattern.compile("\\| " + label + " \\|(.*)\\|").matcher(manual);
    assertTrue(row.find(), "the table has no row " + label);
    String[] cells = row.group(1).replaceAll("MiB|,", "").split("\\|");
    assertArrayEquals(
        DoubleStream.of(LOSS_RATES)
            .map(lossRate -> computeTotalBytes(windowKeys, lossRate) / MEBIBYTE)
            .toArray(),
        Stream.of(cells).mapToDouble(Double::parseDouble).toArray(),
        roundingError);
  }

  /** Each part is about 1.1 MB, the worst case for an allocator that rounds up to huge pages. */
  @Test
  void residentMemoryIsWithinFivePercentOfFilterSizes() throws Exception {
    long windowKeys = 100_000_000;
    double lossRate = 1e-2;
    // A separate JVM with a constant resident heap, so that only the filters add to the total.
    Process process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xms32m", "-Xmx32m", "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC", "-Xint",
                "-cp", System.getProperty("java.class.path"),
                getClass().getName(), String.valueOf(windowKeys), String.valueOf(lossRate))
            .redirectErrorStream(true)
            .start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertEquals(0, process.waitFor(), output);
    double sizeBytes = computeTotalBytes(windowKeys, lossRate);
    assertEquals(sizeBytes, Long.parseLong(output.strip()), 0.05 * sizeBytes);
  }

  /** Prints the increase in resident bytes for the arguments windowKeys and lossRate. */
  public static void main(String[] arguments) throws IOException {
    FilterSpec spec =
        createGroupSpec(Long.parseLong(arguments[0]), Double.parseDouble(arguments[1]));
    // Enough keys to write to every page of a window filter.
    long[] keys = new SplittableRandom(1).longs(spec.capacity() * 5 / 4).toArray();
    try (LongBloomFilter warmUp = LongBloomFilter.create(spec)) {
      warmUp.putAll(keys);
    }
    long residentBefore = readResidentBytes();
    List<BloomFilter> filters = new ArrayList<>();
    for (int i = 0; i < GROUP_COUNT; i++) {
      LongBloomFilter filter = LongBloomFilter.create(spec);
      filter.putAll(keys);
      filters.add(filter);
    }
    System.out.println(readResidentBytes() - residentBefore);
    filters.forEach(BloomFilter::close);
  }

  private static FilterSpec createGroupSpec(long windowKeys, double lossRate) {
    return FilterSpec.window(
        ApproximateOperator.computeGroupCapacity(windowKeys, GROUP_COUNT), lossRate);
  }

  private static long computeTotalBytes(long windowKeys, double lossRate) {
    try (BloomFilter filter = LongBloomFilter.create(createGroupSpec(windowKeys, lossRate))) {
      return GROUP_COUNT * filter.info().sizeBytes();
    }
  }

  private static long readResidentBytes() throws IOException {
    String status = Files.readString(Path.of("/proc/self/status"));
    return Long.parseLong(status.replaceAll("(?s).*VmRSS:\\s*(\\d+).*", "$1")) << 10;
  }
}
