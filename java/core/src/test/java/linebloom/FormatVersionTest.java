package linebloom;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Filters of format 1, with the keys of tests/format/golden.h. */
class FormatVersionTest {
  private static final long[] GOLDEN_LONGS =
      LongStream.concat(
              LongStream.of(Long.MIN_VALUE, Long.MAX_VALUE),
              LongStream.range(-99, 99).map(i -> i * i * i * i * i * i * i))
          .toArray();

  private static byte[][] generateGoldenStrings() {
    byte[] longest = new byte[299];
    for (int i = 0; i < longest.length; i++) {
      longest[i] = (byte) (i * 131);
    }
    byte[][] keys = new byte[300][];
    Arrays.setAll(keys, length -> Arrays.copyOf(longest, length));
    return keys;
  }

  private static byte[] readGolden(String name) throws IOException {
    return TestKeys.readResource("golden/" + name + ".lbf");
  }

  @ParameterizedTest
  @ValueSource(strings = {"int_k2", "int_k4", "int_k8", "int_k16", "int_seeded"})
  void emptyCopiesOfIntegerFilterMergeToSameBytes(String name) throws IOException {
    LongBloomFilter golden = LongBloomFilter.fromByteArray(readGolden(name));
    assertEquals(1, golden.info().formatVersion());
    assertEquals(GOLDEN_LONGS.length, TestKeys.countPositives(golden, GOLDEN_LONGS));
    LongBloomFilter left = golden.emptyCopy();
    assertEquals(0, left.approximateElementCount());
    LongBloomFilter right = golden.emptyCopy();
    left.putAll(Arrays.copyOf(GOLDEN_LONGS, 100));
    Arrays.stream(GOLDEN_LONGS).skip(100).forEach(right::put);
    left.putAll(right);
    assertArrayEquals(readGolden(name), left.toByteArray());
  }

  @ParameterizedTest
  @ValueSource(strings = {"string", "string_seeded", "growing"})
  void stringFilterAnswersAndSavesSameBytes(String name, @TempDir Path directory)
      throws IOException {
    byte[][] keys = generateGoldenStrings();
    StringBloomFilter golden = StringBloomFilter.fromByteArray(readGolden(name));
    assertEquals(keys.length, golden.mightContainEach(keys, new boolean[keys.length]));
    assertTrue(Arrays.stream(keys).allMatch(golden::mightContain));
    StringBloomFilter rebuilt = golden.emptyCopy();
    rebuilt.putAll(Arrays.copyOf(keys, 150));
    Arrays.stream(keys).skip(150).forEach(rebuilt::put);
    Path path = directory.resolve("rebuilt.lbf");
    rebuilt.save(path);
    assertArrayEquals(readGolden(name), Files.readAllBytes(path));
  }

  @Test
  void windowFilterAcceptsInsertsAndKeepsItsFormat() throws IOException {
    LongBloomFilter window = LongBloomFilter.fromByteArray(readGolden("window"));
    assertEquals(GOLDEN_LONGS.length, TestKeys.countPositives(window, GOLDEN_LONGS));
    assertTrue(window.put(12345));
    LongBloomFilter restored = LongBloomFilter.fromByteArray(window.toByteArray());
    assertTrue(restored.mightContain(12345));
    assertEquals(1, restored.info().formatVersion());
  }

  @Test
  void mergingDifferentFormatsGivesTheFix() throws IOException {
    StringBloomFilter golden = StringBloomFilter.fromByteArray(readGolden("string"));
    StringBloomFilter current = StringBloomFilter.create(300, 1e-3);
    assertEquals(2, current.info().formatVersion());
    assertFalse(golden.isCompatible(current));
    String message =
        assertThrows(IllegalArgumentException.class, () -> golden.putAll(current)).getMessage();
    assertTrue(message.contains("format version (1 and 2)"), message);
    assertTrue(message.contains("rebuild"), message);
    assertArrayEquals(readGolden("string"), golden.toByteArray());
  }
}
