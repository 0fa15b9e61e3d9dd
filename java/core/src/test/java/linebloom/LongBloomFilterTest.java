package linebloom;

import static linebloom.TestKeys.countPositives;
import static linebloom.TestKeys.createFilled;
import static linebloom.TestKeys.generateLongs;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class LongBloomFilterTest {
  private static final FilterSpec SMALL_SPEC = FilterSpec.fixed(20_000, 0.01);

  @ParameterizedTest
  @ValueSource(doubles = {0.1, 0.01, 0.001})
  void findsEveryKeyAndMeetsFpp(double fpp) {
    int count = 200_000;
    LongBloomFilter filter = createFilled(FilterSpec.fixed(count, fpp), generateLongs(1, count));
    assertEquals(count, countPositives(filter, generateLongs(1, count)));
    double rate = (double) countPositives(filter, generateLongs(2, count)) / count;
    double tolerance = 4 * Math.sqrt(fpp / count);
    assertTrue(rate <= fpp + tolerance, "rate " + rate);
    assertEquals(rate, filter.expectedFpp(), tolerance);
    assertEquals(count, filter.approximateElementCount(), count * 0.01);
  }

  @ParameterizedTest
  @MethodSource(TestKeys.ALL_TYPES)
  void bulkCallsMatchSingleCalls(FilterSpec spec) {
    long[] keys = LongStream.range(0, 30_000).map(i -> i * i % 20_011).toArray();
    LongBloomFilter single = LongBloomFilter.create(spec);
    boolean[] expected = new boolean[keys.length];
    int newKeyCount = 0;
    for (int i = 0; i < keys.length; i++) {
      expected[i] = single.put(keys[i]);
      newKeyCount += expected[i] ? 1 : 0;
    }
    LongBloomFilter bulk = LongBloomFilter.create(spec);
    boolean[] out = new boolean[keys.length];
    assertEquals(newKeyCount, bulk.putEach(keys, out));
    assertArrayEquals(expected, out);
    assertEquals(single, bulk);
    assertEquals(single, createFilled(spec, keys));

    long[] probes = LongStream.range(0, keys.length).toArray();
    bulk.mightContainEach(probes, out);
    for (int i = 0; i < probes.length; i++) {
      assertEquals(single.mightContain(probes[i]), out[i]);
    }
  }

  @Test
  void resultIndicesMatchAcrossChunksAndThreads() {
    long[] keys = generateLongs(3, (1 << 20) + 1001);
    FilterSpec spec = FilterSpec.fixed(keys.length, 0.01);
    LongBloomFilter threaded = createFilled(spec, keys);
    LongBloomFilter serial = LongBloomFilter.create(spec);
    serial.setBulkThreads(1);
    serial.putAll(keys);
    assertEquals(serial, threaded);
    for (int i = 0; i < keys.length; i += 3) {
      keys[i]++;
    }
    boolean[] out = new boolean[keys.length];
    threaded.mightContainEach(keys, out);
    for (int i = 0; i < keys.length; i++) {
      assertEquals(serial.mightContain(keys[i]), out[i]);
    }
  }

  @Test
  void allBufferTypesYieldTheSameKeys() {
    long[] keys = generateLongs(4, 20_000);
    int bytes = keys.length * Long.BYTES;
    ByteOrder order = ByteOrder.nativeOrder();
    long[] padded = new long[keys.length + 3];
    System.arraycopy(keys, 0, padded, 3, keys.length);
    List<LongBuffer> buffers =
        List.of(
            LongBuffer.wrap(padded).slice(3, keys.length),
            LongBuffer.wrap(keys).asReadOnlyBuffer(),
            ByteBuffer.allocate(bytes).asLongBuffer().put(keys),
            ByteBuffer.allocateDirect(bytes).asLongBuffer().put(keys),
            ByteBuffer.allocateDirect(bytes).order(order).asLongBuffer().put(keys),
            ByteBuffer.allocateDirect(bytes + 1).position(1).order(order).asLongBuffer().put(keys));
    long[] expectedKeys = Arrays.copyOfRange(keys, 5, 19_000);
    for (LongBuffer buffer : buffers) {
      LongBloomFilter filter = LongBloomFilter.create(SMALL_SPEC);
      filter.putAll(buffer.limit(19_000).position(5));
      assertEquals(createFilled(SMALL_SPEC, expectedKeys), filter);
      assertEquals(5, buffer.position());
      boolean[] out = new boolean[expectedKeys.length + 1];
      assertEquals(expectedKeys.length, filter.mightContainEach(buffer, out));
      assertTrue(out[expectedKeys.length - 1]);
      assertFalse(out[expectedKeys.length]);
      assertEquals(0, filter.putEach(buffer.position(19_000), new boolean[0]));
    }
  }

  @Test
  void rejectsShortOutputBeforeInserting() {
    LongBloomFilter filter = LongBloomFilter.create(SMALL_SPEC);
    assertThrows(IllegalArgumentException.class, () -> filter.putEach(new long[2], new boolean[1]));
    assertThrows(NullPointerException.class, () -> filter.putEach(new long[2], null));
    assertFalse(filter.mightContain(0));
  }

  @Test
  void rejectsInvalidParameters() {
    for (double fpp : new double[] {0, 1, 5, -0.1, Double.NaN}) {
      Exception e =
          assertThrows(IllegalArgumentException.class, () -> LongBloomFilter.create(10, fpp));
      assertTrue(e.getMessage().contains("between 0 and 1"), e.getMessage());
    }
    for (long capacity : new long[] {-1, (long) 1e17, Long.MAX_VALUE}) {
      assertThrows(IllegalArgumentException.class, () -> LongBloomFilter.create(capacity));
    }
    assertThrows(IllegalArgumentException.class, () -> SMALL_SPEC.withMaxBytes(1));
    assertThrows(IllegalArgumentException.class, () -> FilterSpec.window(1, 0.1, Duration.ZERO));
    assertThrows(
        IllegalArgumentException.class, () -> LongBloomFilter.create(SMALL_SPEC).setBulkThreads(0));
  }

  @Test
  void acceptsZeroExpectedInsertionsLikeGuava() {
    assertTrue(LongBloomFilter.create(0).put(1));
  }

  @Test
  void reportsSaturation() {
    FilterStats stats = createFilled(FilterSpec.fixed(50, 0.01), generateLongs(5, 100_000)).stats();
    assertTrue(stats.saturated() && stats.overfull() && stats.estimatedCount() > 50);
  }

  @Test
  void mergingEqualsPuttingBothKeySets() {
    LongBloomFilter filter = createFilled(SMALL_SPEC, generateLongs(1, 5000));
    LongBloomFilter expected = filter.copy();
    expected.putAll(generateLongs(2, 5000));
    assertNotEquals(expected, filter);
    LongBloomFilter other = createFilled(SMALL_SPEC, generateLongs(2, 5000));
    assertTrue(filter.isCompatible(other));
    filter.putAll(other);
    assertEquals(expected, filter);
    assertEquals(expected.hashCode(), filter.hashCode());
  }

  @Test
  void rejectsMergeWithItselfLikeGuava() {
    LongBloomFilter filter = createFilled(SMALL_SPEC, generateLongs(1, 100));
    assertFalse(filter.isCompatible(filter));
    assertThrows(IllegalArgumentException.class, () -> filter.putAll(filter));
    assertTrue(filter.isCompatible(filter.copy()));
  }

  @Test
  void rejectsMergeOfIncompatibleFilter() {
    LongBloomFilter filter = LongBloomFilter.create(SMALL_SPEC);
    assertFalse(filter.isCompatible(StringBloomFilter.create(SMALL_SPEC)));
    for (FilterSpec spec : List.of(
             SMALL_SPEC.withSeed(1), FilterSpec.fixed(9, 0.01), FilterSpec.growing(20_000, 0.01))) {
      LongBloomFilter other = createFilled(spec, generateLongs(1, 9));
      assertFalse(filter.isCompatible(other));
      assertThrows(IllegalArgumentException.class, () -> filter.putAll(other));
    }
    assertEquals(0, filter.stats().fill());
  }

  @ParameterizedTest
  @MethodSource(TestKeys.ALL_TYPES)
  void clearRemovesAllKeysAndDoesNotAffectCopies(FilterSpec spec) {
    long[] keys = generateLongs(1, 5000);
    LongBloomFilter filter = createFilled(spec, keys);
    LongBloomFilter copy = filter.copy();
    filter.clear();
    assertEquals(0, countPositives(filter, keys));
    assertEquals(keys.length, countPositives(copy, keys));
    assertEquals(spec.type(), copy.info().type());
    assertEquals(spec.seed(), copy.info().seed());
    assertEquals(spec.fpp(), copy.info().fpp());
  }

  @Test
  void growingFilterRetainsKeysAtMaxBytes() {
    LongBloomFilter filter =
        LongBloomFilter.create(FilterSpec.growing(1000, 0.01).withMaxBytes(50_000));
    assertThrows(FilterFullException.class, () -> filter.putAll(generateLongs(1, 100_000)));
    assertEquals(2000, countPositives(filter, generateLongs(1, 2000)));
    assertTrue(filter.info().partCount() > 1 && filter.info().sizeBytes() <= 50_000);
    assertThrows(
        FilterFullException.class, () -> LongStream.range(0, 1000).forEach(filter::put));
  }

  @Test
  void timedWindowExpiresKeysAndReportsEarlyEviction() {
    LongBloomFilter filter =
        LongBloomFilter.create(FilterSpec.window(1000, 0.01, Duration.ofMinutes(1)));
    filter.advanceTo(0, TimeUnit.SECONDS);
    filter.put(7);
    filter.advanceTo(59, TimeUnit.SECONDS);
    assertTrue(filter.mightContain(7));
    filter.advanceTo(121_000, TimeUnit.MILLISECONDS);
    assertFalse(filter.mightContain(7));
    assertTrue(filter.holdsWholeSpan());
    filter.putAll(generateLongs(1, 10_000));
    assertFalse(filter.holdsWholeSpan());
    filter.advanceTo(Long.MAX_VALUE, TimeUnit.DAYS);
    assertTrue(filter.holdsWholeSpan());
  }

  @Test
  void expiringFilterRetainsBurstForWholeSpanAndSerializes() throws IOException {
    long[] keys = generateLongs(1, 50_000);
    LongBloomFilter filter =
        LongBloomFilter.create(FilterSpec.expiring(1000, 0.01, Duration.ofMinutes(1)));
    filter.advanceTo(0, TimeUnit.MINUTES);
    filter.putAll(keys);
    filter.advanceTo(1, TimeUnit.MINUTES);
    LongBloomFilter restored = LongBloomFilter.fromByteArray(filter.toByteArray());
    assertEquals(filter.copy(), restored);
    assertEquals(FilterType.EXPIRING, restored.info().type());
    assertEquals(keys.length, countPositives(restored, keys));
    assertTrue(restored.holdsWholeSpan());
    restored.advanceTo(2, TimeUnit.MINUTES);
    assertEquals(0, countPositives(restored, keys));
    assertThrows(IllegalArgumentException.class, () -> FilterSpec.expiring(1, 0.1, Duration.ZERO));
  }

  @ParameterizedTest
  @MethodSource(TestKeys.ALL_TYPES)
  void advanceToRequiresSpan(FilterSpec spec) {
    LongBloomFilter filter = LongBloomFilter.create(spec);
    assertThrows(UnsupportedOperationException.class, () -> filter.advanceTo(1, TimeUnit.DAYS));
  }
}
