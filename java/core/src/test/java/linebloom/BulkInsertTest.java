package linebloom;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BulkInsertTest {
  /** Over 64 MiB, from which bulk inserts are buffered. */
  private static final FilterSpec LARGE_SPEC = FilterSpec.fixed(60_000_000, 0.01);

  private static final int BATCH_KEYS = 1 << 16;
  private static final int BATCH_COUNT = 48;

  private static void putBatch(LongBloomFilter filter, int index) {
    filter.putAll(TestKeys.generateLongs(index, BATCH_KEYS));
  }

  @Test
  void largeFilterBuffersBatchesUntilFirstQuery() {
    try (LongBloomFilter filter = LongBloomFilter.create(LARGE_SPEC);
        LongBloomFilter expected = filter.emptyCopy()) {
      for (int i = 0; i < BATCH_COUNT; i++) {
        expected.putEach(TestKeys.generateLongs(i, BATCH_KEYS), new boolean[BATCH_KEYS]);
        putBatch(filter, i);
      }
      long bytesWithBuffer = Native.getAllocatedBytes();
      assertTrue(filter.mightContain(TestKeys.generateLongs(BATCH_COUNT - 1, 1)[0]));
      assertTrue(bytesWithBuffer - Native.getAllocatedBytes() > filter.info().sizeBytes() / 4);
      assertEquals(expected, filter);
    }
  }

  @Test
  void mergeAndQueriesSeeKeysBufferedByOtherThreads() {
    try (LongBloomFilter filter = LongBloomFilter.create(LARGE_SPEC);
        LongBloomFilter union = filter.emptyCopy()) {
      IntStream.range(0, BATCH_COUNT).parallel().forEach(i -> putBatch(filter, i));
      union.putAll(filter);
      for (int i = 0; i < BATCH_COUNT; i++) {
        long[] keys = TestKeys.generateLongs(i, BATCH_KEYS);
        assertEquals(BATCH_KEYS, TestKeys.countPositives(union, keys));
        assertEquals(BATCH_KEYS, TestKeys.countPositives(filter, keys));
      }
    }
  }

  @Test
  void bufferedStringsAreFoundAndCleared() {
    List<String> padding = IntStream.range(0, BATCH_KEYS).mapToObj(Integer::toString).toList();
    try (StringBloomFilter filter = StringBloomFilter.create(LARGE_SPEC)) {
      IntStream.range(0, BATCH_COUNT).forEach(i -> filter.putAll(padding));
      filter.putAll(List.of("last"));
      assertEquals(1, filter.mightContainEach(List.of("last"), new boolean[1]));
      IntStream.range(0, BATCH_COUNT).forEach(i -> filter.putAll(padding));
      filter.clear();
      assertEquals(0, filter.approximateElementCount());
    }
  }

  @Test
  void putEachReportsNewKeysWhenFilterBecomesFull() {
    String[] keys = IntStream.range(0, 50_000).mapToObj(Integer::toString).toArray(String[]::new);
    StringBloomFilter filter =
        StringBloomFilter.create(FilterSpec.growing(1000, 0.01).withMaxBytes(30_000));
    StringBloomFilter reference = filter.emptyCopy();
    boolean[] expected = new boolean[keys.length];
    assertThrows(
        FilterFullException.class,
        () -> IntStream.range(0, keys.length).forEach(i -> expected[i] = reference.put(keys[i])));
    boolean[] out = new boolean[keys.length];
    Arrays.fill(out, true);
    assertThrows(FilterFullException.class, () -> filter.putEach(keys, out));
    assertTrue(out[0]);
    assertArrayEquals(expected, out);
    assertEquals(reference, filter);
  }
}
