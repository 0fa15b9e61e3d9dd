package linebloom;

import java.io.IOException;
import java.io.InputStream;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Keys and filter configurations shared by the tests. */
final class TestKeys {
  static final String ALL_TYPES = "linebloom.TestKeys#getAllTypes";

  private TestKeys() {}

  static Stream<FilterSpec> getAllTypes() {
    return Stream.of(
        FilterSpec.fixed(30_000, 0.01).withSeed(-7),
        FilterSpec.growing(1000, 0.01).withSeed(8),
        FilterSpec.window(30_000, 0.01).withSeed(9));
  }

  /** Reads a file under tests/format. */
  static byte[] readResource(String name) throws IOException {
    try (InputStream in = TestKeys.class.getResourceAsStream("/" + name)) {
      return in.readAllBytes();
    }
  }

  static long[] generateLongs(long seed, int count) {
    return new SplittableRandom(seed).longs(count).toArray();
  }

  /**
   * Distinct strings of many lengths, in one to four bytes a character, with no line terminators.
   */
  static String[] generateStrings(int count) {
    String[] suffixes = {"", "plain", "é", "żółć", "日本語", "😀", "\u0141\u0100"};
    return IntStream.range(0, count)
        .mapToObj(i -> i + ":" + "x".repeat(i % 300) + suffixes[i % suffixes.length])
        .toArray(String[]::new);
  }

  static LongBloomFilter createFilled(FilterSpec spec, long[] keys) {
    LongBloomFilter filter = LongBloomFilter.create(spec);
    filter.putAll(keys);
    return filter;
  }

  static int countPositives(LongBloomFilter filter, long[] keys) {
    return filter.mightContainEach(keys, new boolean[keys.length]);
  }
}
