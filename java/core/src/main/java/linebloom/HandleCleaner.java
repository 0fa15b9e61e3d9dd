package linebloom;

import java.lang.ref.Cleaner;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Destroys the handles of unreachable filters.
 *
 * <p>A filter occupies a few bytes of heap, so creating filters would never trigger a garbage
 * collection. When native memory has doubled, this class allocates short-lived arrays, at most as
 * many bytes as on-heap filters would have. The collector then runs by its own policy, normally a
 * young collection.
 */
final class HandleCleaner {
  private static final long MIN_GROWTH_BYTES = 256L << 20;
  private static final int TEMPORARY_ARRAY_BYTES = 1 << 16;
  private static final Cleaner CLEANER = Cleaner.create();
  private static final Map<Reference<BloomFilter>, Cleaner.Cleanable> CLEANABLES =
      new ConcurrentHashMap<>();

  /** The minimum of the allocated bytes since the last collection that this class observed. */
  private static long baselineBytes;

  /** A volatile store prevents the JIT compiler from eliminating the allocation. */
  private static volatile byte[] temporaryArray;

  private HandleCleaner() {}

  static void register(BloomFilter owner, long handle) {
    Reference<BloomFilter> reference = new PhantomReference<>(owner, null);
    Runnable destroyHandle =
        () -> {
          Native.destroy(handle);
          CLEANABLES.remove(reference);
        };
    CLEANABLES.put(reference, CLEANER.register(owner, destroyHandle));
    Reference.reachabilityFence(owner);
    reclaimIfDoubled();
  }

  private static synchronized void reclaimIfDoubled() {
    long allocatedBytes = Native.getAllocatedBytes();
    baselineBytes = Math.min(baselineBytes, allocatedBytes);
    if (allocatedBytes <= 2 * baselineBytes + MIN_GROWTH_BYTES
        || !allocateUntilCollection(allocatedBytes - baselineBytes)) {
      return;
    }
    // Cleans synchronously, because the Cleaner's thread can fall behind under load.
    CLEANABLES.forEach(
        (reference, cleanable) -> {
          if (reference.refersTo(null)) {
            cleanable.clean();
          }
        });
    baselineBytes = Native.getAllocatedBytes();
  }

  /** Returns whether a garbage collection ran before {@code maxBytes} were allocated. */
  private static boolean allocateUntilCollection(long maxBytes) {
    Reference<Object> sentinel = new WeakReference<>(new Object());
    for (long bytes = 0; bytes < maxBytes; bytes += TEMPORARY_ARRAY_BYTES) {
      temporaryArray = new byte[TEMPORARY_ARRAY_BYTES];
      temporaryArray = null;
      if (sentinel.refersTo(null)) {
        return true;
      }
    }
    return false;
  }
}
