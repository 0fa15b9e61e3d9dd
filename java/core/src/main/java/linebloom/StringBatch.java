package linebloom;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.RandomAccess;

/** One bulk call on string keys, passed to native code in chunks of offsets and bytes. */
final class StringBatch {
  /** A chunk of this size fits the CPU cache, and amortizes lock acquisition. */
  private static final int MAX_PACKED_KEYS = 1 << 13;

  /** G1 would allocate a larger array as a humongous object. */
  private static final int MAX_PACKED_BYTES = 500_000;

  private static final int ESTIMATED_KEY_BYTES = 64;

  /** A pinned array blocks garbage collection, so each native call is limited to milliseconds. */
  private static final int MAX_PINNED_KEYS = 1 << 16;

  private static final int MAX_PINNED_BYTES = 1 << 24;

  private final StringBloomFilter filter;
  private final int operation;
  private final boolean[] out;
  private final int[] keyOffsets;
  private int processedCount;
  private int positiveCount;

  private StringBatch(
      StringBloomFilter filter, int operation, boolean[] out, int count, int chunkKeys) {
    filter.getOpenHandle();
    BloomFilter.prepareOutput(operation, out, count);
    this.filter = filter;
    this.operation = operation;
    this.out = out;
    this.keyOffsets = new int[Math.min(count, chunkKeys) + 1];
  }

  /** Each key is a String or a byte[]. */
  static int applyToObjects(StringBloomFilter filter, int operation, List<?> list, boolean[] out) {
    List<?> keys = list instanceof RandomAccess ? list : new ArrayList<>(list);
    int count = keys.size();
    for (int i = 0; i < count; i++) {
      if (keys.get(i) == null) {
        throw new NullPointerException("key " + i + " is null");
      }
    }
    StringBatch batch = new StringBatch(filter, operation, out, count, MAX_PACKED_KEYS);
    byte[] bytes = new byte[(int) Math.min(MAX_PACKED_BYTES, (long) count * ESTIMATED_KEY_BYTES)];
    while (batch.processedCount < count) {
      batch.packAndProcessChunk(
          keys, Math.min(count - batch.processedCount, MAX_PACKED_KEYS), bytes);
    }
    return batch.positiveCount;
  }

  /** Processes between 1 and {@code maxKeyCount} keys: as many as fit in {@code bytes}. */
  private void packAndProcessChunk(List<?> keys, int maxKeyCount, byte[] bytes) {
    int packedCount = 0;
    int end = 0;
    while (packedCount < maxKeyCount) {
      Object key = keys.get(processedCount + packedCount);
      if (key instanceof String text && putAscii(text, bytes, end)) {
        end += text.length();
      } else {
        byte[] utf8 =
            key instanceof String text ? text.getBytes(StandardCharsets.UTF_8) : (byte[]) key;
        if (utf8.length > bytes.length - end) {
          if (packedCount > 0) {
            break;
          }
          keyOffsets[1] = utf8.length;
          processChunk(1, utf8, 0, utf8.length);
          return;
        }
        System.arraycopy(utf8, 0, bytes, end, utf8.length);
        end += utf8.length;
      }
      keyOffsets[++packedCount] = end;
    }
    processChunk(packedCount, bytes, 0, end);
  }

  /** Copies the key, if it fits and is ASCII. */
  @SuppressWarnings("deprecation") // this getBytes is correct for ASCII, and allocates nothing
  private static boolean putAscii(String key, byte[] bytes, int offset) {
    int length = key.length();
    if (length > bytes.length - offset) {
      return false;
    }
    int combinedBits = 0;
    for (int i = 0; i < length; i++) {
      combinedBits |= key.charAt(i);
    }
    if (combinedBits >= 0x80) {
      return false;
    }
    key.getBytes(0, length, bytes, offset);
    return true;
  }

  static int applyToPacked(
      StringBloomFilter filter, int operation, IntBuffer sharedOffsets, ByteBuffer sharedBytes,
      boolean[] out) {
    // Other threads cannot change a private slice's bounds. They can change the offsets, so native
    // code receives a copy of each chunk, and validates it again.
    IntBuffer offsets = sharedOffsets.slice();
    ByteBuffer bytes = ensureNativeAccessible(sharedBytes.slice());
    checkOffsets(offsets, bytes.capacity());
    int count = Math.max(0, offsets.capacity() - 1);
    StringBatch batch = new StringBatch(filter, operation, out, count, MAX_PINNED_KEYS);
    byte[] array = bytes.isDirect() ? null : bytes.array();
    try {
      long start = bytes.isDirect() ? Native.getBufferAddress(bytes) : bytes.arrayOffset();
      while (batch.processedCount < count) {
        int size = Math.min(count - batch.processedCount, MAX_PINNED_KEYS);
        int firstOffset = offsets.get(batch.processedCount);
        while (size > 1
               && offsets.get(batch.processedCount + size) - firstOffset > MAX_PINNED_BYTES) {
          size /= 2;
        }
        offsets.get(batch.processedCount, batch.keyOffsets, 0, size + 1);
        batch.processChunk(size, array, start, bytes.capacity());
      }
      return batch.positiveCount;
    } finally {
      Reference.reachabilityFence(bytes);
    }
  }

  /** A read-only heap buffer does not expose its array, so it is copied. */
  private static ByteBuffer ensureNativeAccessible(ByteBuffer bytes) {
    if (bytes.isDirect() && bytes.hasRemaining()) {
      bytes.get(0); // throws if the buffer's memory segment is closed
      return bytes;
    }
    return bytes.hasArray() ? bytes : ByteBuffer.allocate(bytes.capacity()).put(bytes);
  }

  private static void checkOffsets(IntBuffer offsets, int byteCount) {
    int previous = 0;
    for (int i = 0; i < offsets.capacity(); i++) {
      int offset = offsets.get(i);
      if (offset < previous || offset > byteCount) {
        throw new IllegalArgumentException(
            "offset " + i + " must lie between " + previous + " and " + byteCount + ", got "
                + offset);
      }
      previous = offset;
    }
  }

  private void processChunk(int count, byte[] array, long offset, int length) {
    try {
      positiveCount += Native.applyToStrings(
          filter.getOpenHandle(), operation, keyOffsets, count, array, offset, length, out,
          processedCount, filter.bulkThreads());
      processedCount += count;
    } finally {
      filter.keepReachable();
    }
  }
}
