package linebloom;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedList;
import java.util.List;
import java.util.function.ToIntBiFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class StringBloomFilterTest {
  private static final FilterSpec LOW_FPP_SPEC = FilterSpec.fixed(1000, 1e-6);

  @ParameterizedTest
  @ValueSource(
      strings = {"", "abcde", "a\0b", "\u007f", "\u0080", "café", "😀", "a\ud800", "\udc00abc"})
  void stringKeyEqualsItsUtf8Bytes(String key) {
    StringBloomFilter expected = StringBloomFilter.create(LOW_FPP_SPEC);
    expected.put(key.getBytes(UTF_8));
    StringBloomFilter single = StringBloomFilter.create(LOW_FPP_SPEC);
    single.put(new StringBuilder(key));
    StringBloomFilter bulk = StringBloomFilter.create(LOW_FPP_SPEC);
    bulk.putAll(new String[] {key});
    assertEquals(expected, single);
    assertEquals(expected, bulk);
  }

  @Test
  void nulAndEmojiUseStandardUtf8() {
    StringBloomFilter filter = StringBloomFilter.create(LOW_FPP_SPEC);
    filter.put("a\0b");
    filter.put("😀");
    assertTrue(filter.mightContain(new byte[] {'a', 0, 'b'}));
    assertTrue(filter.mightContain(HexFormat.of().parseHex("f09f9880")));
    assertFalse(filter.mightContain(new byte[] {'a', (byte) 0xC0, (byte) 0x80, 'b'}));
    assertFalse(filter.mightContain("a"));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 3, KeyBuffer.MAX_KEY_BYTES, KeyBuffer.MAX_KEY_BYTES + 1})
  void acceptsArrayRangeAsKey(int length) {
    StringBloomFilter filter = StringBloomFilter.create(LOW_FPP_SPEC);
    String key = "k".repeat(length);
    byte[] bytes = ("<<" + key + ">").getBytes(UTF_8);
    assertTrue(filter.put(bytes, 2, length));
    assertFalse(filter.put(key));
    assertFalse(filter.mightContain(bytes, 2, length + 1));
    assertThrows(IndexOutOfBoundsException.class, () -> filter.put(bytes, 4, length));
    assertThrows(IndexOutOfBoundsException.class, () -> filter.mightContain(bytes, -1, length));
  }

  @ParameterizedTest
  @MethodSource(TestKeys.ALL_TYPES)
  void everyBulkOverloadMatchesSingleKeyCalls(FilterSpec spec) {
    String[] keys = TestKeys.generateStrings(9000);
    keys[0] = "";
    keys[100] = "longer than a chunk".repeat(30_000);
    keys[101] = "ż".repeat(300_000);
    keys[8000] = keys[5];
    StringBloomFilter single = StringBloomFilter.create(spec);
    boolean[] expected = new boolean[keys.length];
    for (int i = 0; i < keys.length; i++) {
      expected[i] = single.put(keys[i]);
    }
    long newKeyCount = IntStream.range(0, keys.length).filter(i -> expected[i]).count();

    byte[][] arrays = Arrays.stream(keys).map(key -> key.getBytes(UTF_8)).toArray(byte[][]::new);
    IntBuffer offsets = computeOffsets(arrays);
    ByteBuffer heap = ByteBuffer.wrap(("..." + String.join("", keys)).getBytes(UTF_8)).position(3);
    ByteBuffer direct = ByteBuffer.allocateDirect(heap.capacity()).put(heap.array()).position(3);
    List<ToIntBiFunction<StringBloomFilter, boolean[]>> overloads =
        List.of(
            (filter, out) -> filter.putEach(keys, out),
            (filter, out) -> filter.putEach(new LinkedList<>(List.of(keys)), out),
            (filter, out) -> filter.putEach(arrays, out),
            (filter, out) -> filter.putEach(offsets, heap, out),
            (filter, out) -> filter.putEach(offsets, heap.asReadOnlyBuffer(), out),
            (filter, out) -> filter.putEach(offsets, direct, out));
    for (var overload : overloads) {
      StringBloomFilter bulk = StringBloomFilter.create(spec);
      boolean[] out = new boolean[keys.length];
      assertEquals(newKeyCount, overload.applyAsInt(bulk, out));
      assertArrayEquals(expected, out);
      assertEquals(single, bulk);
    }
    boolean[] out = new boolean[keys.length];
    assertEquals(keys.length, single.mightContainEach(keys, out));
    assertEquals(keys.length, single.mightContainEach(arrays, out));
    assertEquals(keys.length, single.mightContainEach(offsets, direct, out));
  }

  @Test
  void packedKeyOffsetsAreCorrectAcrossChunks() {
    byte[][] keys = new byte[70_000][];
    Arrays.setAll(keys, i -> (i + " ".repeat(i % 600)).getBytes(UTF_8));
    IntBuffer offsets = computeOffsets(keys);
    ByteBuffer bytes = ByteBuffer.allocateDirect(offsets.get(keys.length));
    Arrays.stream(keys).forEach(bytes::put);
    StringBloomFilter packed = StringBloomFilter.create(keys.length);
    packed.putAll(offsets, bytes.flip());
    StringBloomFilter expected = StringBloomFilter.create(keys.length);
    expected.putAll(keys);
    assertEquals(expected, packed);
  }

  @Test
  void rejectsInvalidBatchBeforeInserting() {
    StringBloomFilter filter = StringBloomFilter.create(LOW_FPP_SPEC);
    String[] keys = TestKeys.generateStrings(5000);
    assertThrows(IllegalArgumentException.class, () -> filter.putEach(keys, new boolean[4999]));
    keys[4999] = null;
    Exception e = assertThrows(NullPointerException.class, () -> filter.putAll(keys));
    assertEquals("key 4999 is null", e.getMessage());
    for (int[] offsets : new int[][] {{0, 1, 5}, {0, 2, 1}, {-1, 1}}) {
      assertThrows(
          IllegalArgumentException.class,
          () -> filter.putAll(IntBuffer.wrap(offsets), ByteBuffer.allocate(4)));
    }
    assertEquals(0, filter.stats().fill());
  }

  @Test
  void acceptsEmptyBatchesAndEmptyKeys() {
    StringBloomFilter filter = StringBloomFilter.create(LOW_FPP_SPEC);
    filter.putAll(List.of());
    filter.putAll(IntBuffer.allocate(0), ByteBuffer.allocateDirect(0));
    assertFalse(filter.mightContain(""));
    filter.putAll(IntBuffer.allocate(2), ByteBuffer.allocateDirect(0));
    assertTrue(filter.mightContain(""));
  }

  private static IntBuffer computeOffsets(byte[][] keys) {
    int[] offsets = new int[keys.length + 1];
    for (int i = 0; i < keys.length; i++) {
      offsets[i + 1] = offsets[i] + keys[i].length;
    }
    return IntBuffer.wrap(offsets);
  }
}
