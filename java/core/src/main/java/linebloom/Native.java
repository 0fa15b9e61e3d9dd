package linebloom;

import java.io.IOException;
import java.nio.Buffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.NoSuchFileException;

/**
 * The JNI methods of src/bindings/java. Callers must validate bounds, and keep the owner of a
 * handle reachable until the call returns.
 *
 * <p>Memory is passed as a primitive array and a byte offset into it, or as null and an address.
 */
final class Native {
  // Values of the operation parameter.
  static final int QUERY = 0;
  static final int INSERT_IF_ABSENT = 1;
  static final int INSERT = 2;

  // linebloom::KeyKind
  static final long INTEGER_KEYS = 1;
  static final long STRING_KEYS = 2;
  static final long UUID_KEYS = 3;
  static final long TIME_KEYS = 4;
  static final long DECIMAL_KEYS = 5;
  static final long INT128_KEYS = 6;

  /** Makes {@link #read} accept every key kind. */
  static final long ANY_KEYS = 0;

  static {
    NativeLoader.load();
  }

  private Native() {}

  static native long create(
      long keyKind, int type, long capacity, double fpp, long seed, long maxBytes, long spanNanos);

  static native long read(long keyKind, Streams.Source source) throws IOException;

  static native long load(long keyKind, byte[] path) throws IOException;

  static native long copy(long handle);

  static native long copyEmpty(long handle);

  /** Returns the key kind of a tuple. */
  static native long combineKeyKinds(long[] fieldKinds);

  /** Hashes {@code count} keys that a {@link KeyEncoder} wrote. */
  static native void hashKeys(
      long handle, long keyKind, byte[] encoded, int length, long[] out, int outOffset, int count);

  /**
   * Frees the filter's memory. The handle remains valid until {@link #destroy}, but for single-key
   * calls only if {@code hasConcurrentCallers}.
   */
  static native void close(long handle, boolean hasConcurrentCallers);

  static native void destroy(long handle);

  /** Returns the native memory of all handles that are not yet destroyed. */
  static native long getAllocatedBytes();

  /** Here and in {@link #applyToLongs}, a long is a hash. An integer key is its own hash. */
  static native boolean put(long handle, long key);

  static native boolean mightContain(long handle, long key);

  static native boolean
  applyToBytes(long handle, int operation, byte[] array, long offset, int length);

  /** Returns the positive count. {@code out} is null for {@link #INSERT}. */
  static native int applyToLongs(
      long handle, int operation, long[] array, long offset, int count, boolean[] out,
      int outOffset, int threadCount);

  /**
   * Key i spans {@code keyOffsets[i]} to {@code keyOffsets[i + 1]}, an array that must be confined
   * to the calling thread.
   */
  static native int applyToStrings(
      long handle, int operation, int[] keyOffsets, int count, byte[] array, long offset,
      int length, boolean[] out, int outOffset, int threadCount);

  /** The fields of {@link FilterInfo}, in order, with doubles as their bits. */
  static native long[] getInfo(long handle);

  /** The fields of {@link FilterStats}, in order, with doubles as their bits. */
  static native long[] computeStats(long handle);

  static native long getSerializedSize(long handle);

  /** Here and in the next two methods, the handles must differ. */
  static native boolean isCompatible(long handle, long otherHandle);

  static native void merge(long handle, long otherHandle);

  static native boolean contentEquals(long handle, long otherHandle);

  static native void clear(long handle);

  static native void advanceTo(long handle, long nanos);

  static native boolean holdsWholeSpan(long handle);

  static native void write(long handle, Streams.Sink sink) throws IOException;

  static native void save(long handle, byte[] path) throws IOException;

  static native long getBufferAddress(Buffer directBuffer);

  /** Called from native code; see ExceptionKind in jni_support.cc. */
  private static Throwable createException(int exceptionKind, byte[] utf8) {
    String message = new String(utf8, StandardCharsets.UTF_8);
    return switch (exceptionKind) {
      case 0 -> new IllegalArgumentException(message);
      case 1 -> new OutOfMemoryError(message);
      case 2 -> new FilterFullException(message);
      case 3 -> new IOException(message);
      case 4 -> new NoSuchFileException(null, null, message);
      case 5 -> new UnsupportedOperationException(message);
      default -> new IllegalStateException(message);
    };
  }
}
