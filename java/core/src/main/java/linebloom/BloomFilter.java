package linebloom;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.lang.ref.Reference;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/**
 * The base class of {@link LongBloomFilter}, {@link StringBloomFilter} and {@link
 * TypedBloomFilter}.
 *
 * <p>All methods are thread-safe. Single-key queries on a fixed filter are lock-free, except
 * directly after a bulk insert into a large one; the other types acquire a mutex for each call.
 *
 * <p>The bit array is in native memory, which {@link #close} or the garbage collector frees. Using
 * a closed filter throws {@link IllegalStateException}.
 */
public abstract sealed class BloomFilter implements AutoCloseable, Serializable
    permits LongBloomFilter, StringBloomFilter, TypedBloomFilter {
  private static final long serialVersionUID = 1;

  static final double DEFAULT_FPP = 0.03;

  private static final int MAX_ARRAY_LENGTH = Integer.MAX_VALUE - 8;
  private static final int PROCESSOR_COUNT = Runtime.getRuntime().availableProcessors();
  private static final Object MULTIPLE_THREADS = new Object();

  /** 0 once closed. */
  private transient volatile long handle;

  /** The caller of single-key methods: null, one thread, or {@link #MULTIPLE_THREADS}. */
  private transient volatile Object singleKeyCaller;

  private transient volatile int bulkThreads;
  private transient int settingsHash;

  BloomFilter(long handle) {
    takeOwnership(handle);
  }

  private void takeOwnership(long newHandle) {
    handle = newHandle;
    HandleCleaner.register(this, newHandle);
    bulkThreads = PROCESSOR_COUNT;
    FilterInfo info = info();
    settingsHash = Objects.hash(info.type().ordinal(), info.fpp(), info.seed());
  }

  abstract long getKeyKind();

  /** Returns the handle for a native call. Call {@link #keepReachable} in a finally block. */
  final long getOpenHandle() {
    long openHandle = handle;
    if (openHandle == 0) {
      throw new IllegalStateException("the filter is closed");
    }
    return openHandle;
  }

  /**
   * {@link #getOpenHandle} for a single-key call. These calls do not block {@link #close}, which
   * would cost an atomic operation each. Instead a thread registers once, before it reads the
   * handle, so that close() can detect that such a call may be in progress.
   */
  final long getHandleForSingleKeyCall() {
    Object caller = singleKeyCaller;
    if (caller != Thread.currentThread() && caller != MULTIPLE_THREADS) {
      registerCallingThread();
    }
    return getOpenHandle();
  }

  private void registerCallingThread() {
    synchronized (MULTIPLE_THREADS) {
      singleKeyCaller = singleKeyCaller == null ? Thread.currentThread() : MULTIPLE_THREADS;
    }
  }

  /** Keeps the handle from being destroyed before this point. */
  final void keepReachable() {
    Reference.reachabilityFence(this);
  }

  /** A single-key call that races with {@link #close} may read zeroed bits, so it must throw. */
  final boolean requireStillOpen(boolean result) {
    getOpenHandle();
    return result;
  }

  /** As in Guava, an {@code expectedInsertions} of 0 is treated as 1. */
  static FilterSpec createGuavaSpec(long expectedInsertions, double fpp) {
    return FilterSpec.fixed(expectedInsertions == 0 ? 1 : expectedInsertions, fpp);
  }

  static long createHandle(long keyKind, FilterSpec spec) {
    return Native.create(
        keyKind, spec.type().ordinal(), spec.capacity(), spec.fpp(), spec.seed(), spec.maxBytes(),
        spec.span().toNanos());
  }

  static long readHandle(long keyKind, InputStream in) throws IOException {
    return Native.read(keyKind, new Streams.Source(Objects.requireNonNull(in, "in")));
  }

  static long readHandle(long keyKind, byte[] bytes) throws IOException {
    ByteArrayInputStream in = new ByteArrayInputStream(bytes);
    long newHandle = readHandle(keyKind, in);
    if (in.available() > 0) {
      Native.destroy(newHandle);
      throw new IOException(in.available() + " trailing bytes after the serialized filter");
    }
    return newHandle;
  }

  static byte[] encodePath(Path path) throws IOException {
    // toFile() rejects paths of non-default file systems, such as a zip file system.
    String name = path.toFile().getAbsolutePath();
    Charset charset = Charset.forName(System.getProperty("sun.jnu.encoding"));
    // A file name that does not round-trip through the charset would identify a different file.
    if (!charset.newEncoder().canEncode(name) || !Path.of(name).equals(path.toAbsolutePath())) {
      throw new IOException(name + " is not a valid " + charset + " name; use a stream instead");
    }
    return name.getBytes(charset);
  }

  final long copyHandle() {
    try {
      return Native.copy(getOpenHandle());
    } finally {
      keepReachable();
    }
  }

  final long copyEmptyHandle() {
    try {
      return Native.copyEmpty(getOpenHandle());
    } finally {
      keepReachable();
    }
  }

  final boolean putHash(long hash) {
    try {
      return requireStillOpen(Native.put(getHandleForSingleKeyCall(), hash));
    } finally {
      keepReachable();
    }
  }

  final boolean mightContainHash(long hash) {
    try {
      return requireStillOpen(Native.mightContain(getHandleForSingleKeyCall(), hash));
    } finally {
      keepReachable();
    }
  }

  final void merge(BloomFilter other) {
    if (other == this) {
      throw new IllegalArgumentException("other must not be this filter");
    }
    try {
      Native.merge(getOpenHandle(), other.getOpenHandle());
    } finally {
      keepReachable();
      Reference.reachabilityFence(other);
    }
  }

  /** Returns an independent filter with the same configuration and keys. */
  public abstract BloomFilter copy();

  /** Returns a filter with the same configuration and format version, and no keys. */
  public abstract BloomFilter emptyCopy();

  /** Returns the configuration and size, without reading the bit array. */
  public final FilterInfo info() {
    try {
      long[] fields = Native.getInfo(getOpenHandle());
      return new FilterInfo(
          FilterType.values()[(int) fields[0]], fields[1], Double.longBitsToDouble(fields[2]),
          fields[3], (int) fields[4], fields[5], (int) fields[6], (int) fields[7]);
    } finally {
      keepReachable();
    }
  }

  /** Computes statistics in one pass over the bit array. */
  public final FilterStats stats() {
    try {
      long[] fields = Native.computeStats(getOpenHandle());
      return new FilterStats(
          Double.longBitsToDouble(fields[0]), fields[1], Double.longBitsToDouble(fields[2]),
          fields[3] != 0, fields[4] != 0);
    } finally {
      keepReachable();
    }
  }

  /** Computes the current false positive probability in one pass over the bit array. */
  public final double expectedFpp() {
    return stats().currentFpp();
  }

  /** Estimates the distinct key count in one pass over the bit array. */
  public final long approximateElementCount() {
    return stats().estimatedCount();
  }

  /**
   * Returns whether {@code putAll(other)} is valid: both filters are fixed, with the same key kind,
   * hash functions and size. As in Guava, a filter is not compatible with itself.
   */
  public final boolean isCompatible(BloomFilter other) {
    try {
      return other != this && Native.isCompatible(getOpenHandle(), other.getOpenHandle());
    } finally {
      keepReachable();
      other.keepReachable();
    }
  }

  /** Removes all keys. */
  public final void clear() {
    try {
      Native.clear(getOpenHandle());
    } finally {
      keepReachable();
    }
  }

  /**
   * Advances the clock to {@code now}, which removes expired keys. An earlier time is ignored.
   *
   * @throws UnsupportedOperationException if the filter has no span
   */
  public final void advanceTo(long now, TimeUnit unit) {
    try {
      Native.advanceTo(getOpenHandle(), unit.toNanos(now));
    } finally {
      keepReachable();
    }
  }

  /**
   * Returns whether the filter contains every key inserted within the span. A burst beyond the
   * capacity evicts keys early, and makes this false until they would have expired.
   *
   * @throws UnsupportedOperationException if the filter has no span
   */
  public final boolean holdsWholeSpan() {
    try {
      return Native.holdsWholeSpan(getOpenHandle());
    } finally {
      keepReachable();
    }
  }

  /** Returns the maximum thread count of a bulk call; by default, the processor count. */
  public final int bulkThreads() {
    return bulkThreads;
  }

  /** Sets {@link #bulkThreads}. It affects no result, and is neither copied nor serialized. */
  public final void setBulkThreads(int threads) {
    if (threads < 1) {
      throw new IllegalArgumentException("threads must be at least 1, got " + threads);
    }
    bulkThreads = Math.min(threads, PROCESSOR_COUNT);
  }

  /**
   * Writes the filter in the file format, and does not close {@code out}. It serializes a snapshot,
   * which temporarily doubles memory use, so that a slow stream blocks no other thread.
   */
  public final void writeTo(OutputStream out) throws IOException {
    try {
      Native.write(getOpenHandle(), new Streams.Sink(Objects.requireNonNull(out, "out")));
    } finally {
      keepReachable();
    }
  }

  /** Returns the output of {@link #writeTo}, for a filter under 2 GiB. */
  public final byte[] toByteArray() {
    long size;
    try {
      size = Native.getSerializedSize(getOpenHandle());
    } finally {
      keepReachable();
    }
    if (size > MAX_ARRAY_LENGTH) {
      throw new UnsupportedOperationException(
          "the serialized size " + size + " exceeds the maximum array length; use writeTo or save");
    }
    ByteArrayOutputStream out = new ByteArrayOutputStream((int) size);
    try {
      writeTo(out);
    } catch (IOException e) {
      throw new AssertionError("a ByteArrayOutputStream does not fail", e);
    }
    return out.toByteArray();
  }

  /** Replaces the file atomically and durably: it is never partially written. */
  public final void save(Path path) throws IOException {
    try {
      Native.save(getOpenHandle(), encodePath(path));
    } finally {
      keepReachable();
    }
  }

  /** Frees the native memory. Idempotent. */
  @Override
  public final void close() {
    long openHandle = handle;
    handle = 0;
    Object caller = singleKeyCaller;
    try {
      if (openHandle != 0) {
        Native.close(openHandle, caller != null && caller != Thread.currentThread());
      }
    } finally {
      keepReachable();
    }
  }

  /** Compares the serialized bytes. A closed filter equals only itself. */
  @Override
  public final boolean equals(Object object) {
    if (object == this) {
      return true;
    }
    if (!(object instanceof BloomFilter other) || settingsHash != other.settingsHash) {
      return false;
    }
    try {
      long thisHandle = handle;
      long otherHandle = other.handle;
      return thisHandle != 0 && otherHandle != 0 && Native.contentEquals(thisHandle, otherHandle);
    } finally {
      keepReachable();
      other.keepReachable();
    }
  }

  @Override
  public final int hashCode() {
    return settingsHash;
  }

  @Override
  public final String toString() {
    String name = getClass().getSimpleName();
    try {
      return name + "[" + info() + "]";
    } catch (IllegalStateException closed) {
      return name + "[closed]";
    }
  }

  private void writeObject(ObjectOutputStream out) throws IOException {
    out.defaultWriteObject();
    writeTo(out);
  }

  private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
    in.defaultReadObject();
    takeOwnership(readHandle(getKeyKind(), in));
  }

  private void readObjectNoData() throws InvalidObjectException {
    throw new InvalidObjectException("the stream contains no BloomFilter data");
  }

  /** Validates {@code out}. An insert may stop early, so its results start as false. */
  static void prepareOutput(int operation, boolean[] out, int count) {
    if (operation == Native.INSERT) {
      return;
    }
    if (out.length < count) {
      throw new IllegalArgumentException(
          "out.length must be at least the key count " + count + ", got " + out.length);
    }
    if (operation == Native.INSERT_IF_ABSENT) {
      Arrays.fill(out, 0, count, false);
    }
  }
}
