package linebloom;

import java.lang.ref.Reference;
import java.nio.ByteOrder;
import java.nio.LongBuffer;

/** Bulk calls on integer keys or hashes, passed to native code in chunks. */
final class LongBatch {
  /** A pinned array blocks garbage collection, so each native call is limited to milliseconds. */
  private static final int MAX_PINNED_KEYS = 1 << 20;

  private static final int MAX_COPIED_KEYS = 1 << 13;

  private LongBatch() {}

  static int applyToKeys(BloomFilter filter, int operation, LongBuffer sharedKeys, boolean[] out) {
    // Other threads cannot change a private slice's bounds after they are validated.
    LongBuffer keys = sharedKeys.slice();
    int count = keys.capacity();
    BloomFilter.prepareOutput(operation, out, count);
    long[] array = keys.hasArray() ? keys.array() : null;
    long start = array != null ? (long) keys.arrayOffset() * Long.BYTES : getDirectAddress(keys);
    boolean needsCopy = array == null && start == 0;
    int maxChunkSize = needsCopy ? MAX_COPIED_KEYS : MAX_PINNED_KEYS;
    if (needsCopy) {
      array = new long[Math.min(count, maxChunkSize)];
    }
    try {
      int positiveCount = 0;
      int processedCount = 0;
      do {
        int chunkSize = Math.min(maxChunkSize, count - processedCount);
        if (needsCopy) {
          keys.get(array, 0, chunkSize);
        }
        long offset = needsCopy ? 0 : start + (long) processedCount * Long.BYTES;
        positiveCount += Native.applyToLongs(
            filter.getOpenHandle(), operation, array, offset, chunkSize, out, processedCount,
            filter.bulkThreads());
        processedCount += chunkSize;
      } while (processedCount < count);
      return positiveCount;
    } finally {
      filter.keepReachable();
      Reference.reachabilityFence(keys);
    }
  }

  /** Returns the address of the keys, or 0 if native code cannot read them without a copy. */
  private static long getDirectAddress(LongBuffer keys) {
    if (!keys.isDirect() || keys.order() != ByteOrder.nativeOrder() || !keys.hasRemaining()) {
      return 0;
    }
    keys.get(0); // throws if the buffer's memory segment is closed
    long address = Native.getBufferAddress(keys);
    return address % Long.BYTES == 0 ? address : 0;
  }
}
