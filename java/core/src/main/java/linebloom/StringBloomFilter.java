package linebloom;

import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;

/**
 * A filter of byte strings. A string is the same key as its {@code getBytes(UTF_8)}, in which an
 * unpaired surrogate becomes '?'.
 *
 * <p>A bulk call is equivalent to a loop of single-key calls, and rejects a batch with a
 * null key or invalid offsets before it inserts any key. Results start at {@code out[0]}.
 *
 * <p>Calls on two buffers take Arrow's layout: key i runs from {@code offsets[i]} to {@code
 * offsets[i + 1]} in {@code bytes}. Both are relative to their positions, which do not change.
 */
public final class StringBloomFilter extends BloomFilter implements Predicate<CharSequence> {
  private static final long serialVersionUID = 1;

  private StringBloomFilter(long handle) {
    super(handle);
  }

  /** Creates a fixed filter that meets {@code fpp} up to {@code expectedInsertions} keys. */
  public static StringBloomFilter create(long expectedInsertions, double fpp) {
    return create(createGuavaSpec(expectedInsertions, fpp));
  }

  /** Creates a fixed filter with Guava's default {@code fpp} of 0.03. */
  public static StringBloomFilter create(long expectedInsertions) {
    return create(expectedInsertions, DEFAULT_FPP);
  }

  public static StringBloomFilter create(FilterSpec spec) {
    return new StringBloomFilter(createHandle(Native.STRING_KEYS, spec));
  }

  /** Reads exactly one filter, of any type, and does not close {@code in}. */
  public static StringBloomFilter readFrom(InputStream in) throws IOException {
    return new StringBloomFilter(readHandle(Native.STRING_KEYS, in));
  }

  public static StringBloomFilter fromByteArray(byte[] bytes) throws IOException {
    return new StringBloomFilter(readHandle(Native.STRING_KEYS, bytes));
  }

  public static StringBloomFilter load(Path path) throws IOException {
    return new StringBloomFilter(Native.load(Native.STRING_KEYS, encodePath(path)));
  }

  @Override
  long getKeyKind() {
    return Native.STRING_KEYS;
  }

  @Override
  public StringBloomFilter copy() {
    return new StringBloomFilter(copyHandle());
  }

  @Override
  public StringBloomFilter emptyCopy() {
    return new StringBloomFilter(copyEmptyHandle());
  }

  /** Adds the keys of a {@linkplain #isCompatible compatible} filter. */
  public void putAll(StringBloomFilter other) {
    merge(other);
  }

  /** Inserts the key, and returns true if it was absent. A false positive returns false. */
  public boolean put(CharSequence key) {
    return applyToKey(Native.INSERT_IF_ABSENT, key.toString());
  }

  public boolean put(byte[] key) {
    return put(key, 0, key.length);
  }

  public boolean put(byte[] bytes, int offset, int length) {
    return applyToKey(Native.INSERT_IF_ABSENT, bytes, offset, length);
  }

  /** Returns false only if the key is definitely absent. */
  public boolean mightContain(CharSequence key) {
    return applyToKey(Native.QUERY, key.toString());
  }

  public boolean mightContain(byte[] key) {
    return mightContain(key, 0, key.length);
  }

  public boolean mightContain(byte[] bytes, int offset, int length) {
    return applyToKey(Native.QUERY, bytes, offset, length);
  }

  /** The same as {@link #mightContain(CharSequence)}. */
  @Override
  public boolean test(CharSequence key) {
    return mightContain(key);
  }

  public void putAll(String[] keys) {
    putAll(Arrays.asList(keys));
  }

  public void putAll(List<String> keys) {
    StringBatch.applyToObjects(this, Native.INSERT, keys, null);
  }

  public void putAll(byte[][] keys) {
    StringBatch.applyToObjects(this, Native.INSERT, Arrays.asList(keys), null);
  }

  public void putAll(IntBuffer offsets, ByteBuffer bytes) {
    StringBatch.applyToPacked(this, Native.INSERT, offsets, bytes, null);
  }

  /** Inserts the keys, sets {@code out[i]} if key i was absent, and returns the count of those. */
  public int putEach(String[] keys, boolean[] out) {
    return putEach(Arrays.asList(keys), out);
  }

  public int putEach(List<String> keys, boolean[] out) {
    return StringBatch.applyToObjects(this, Native.INSERT_IF_ABSENT, keys, out);
  }

  public int putEach(byte[][] keys, boolean[] out) {
    return StringBatch.applyToObjects(this, Native.INSERT_IF_ABSENT, Arrays.asList(keys), out);
  }

  public int putEach(IntBuffer offsets, ByteBuffer bytes, boolean[] out) {
    return StringBatch.applyToPacked(this, Native.INSERT_IF_ABSENT, offsets, bytes, out);
  }

  /** Sets {@code out[i]} if key i may be present, and returns the positive count. */
  public int mightContainEach(String[] keys, boolean[] out) {
    return mightContainEach(Arrays.asList(keys), out);
  }

  public int mightContainEach(List<String> keys, boolean[] out) {
    return StringBatch.applyToObjects(this, Native.QUERY, keys, out);
  }

  public int mightContainEach(byte[][] keys, boolean[] out) {
    return StringBatch.applyToObjects(this, Native.QUERY, Arrays.asList(keys), out);
  }

  public int mightContainEach(IntBuffer offsets, ByteBuffer bytes, boolean[] out) {
    return StringBatch.applyToPacked(this, Native.QUERY, offsets, bytes, out);
  }

  private boolean applyToKey(int operation, String key) {
    if (key.length() <= KeyBuffer.MAX_KEY_BYTES) {
      ByteBuffer keyBuffer = KeyBuffer.getForCurrentThread();
      if (KeyBuffer.putAscii(keyBuffer, key)) {
        return applyToKeyBuffer(operation, keyBuffer, key.length());
      }
    }
    byte[] utf8 = key.getBytes(StandardCharsets.UTF_8);
    return applyToKey(operation, utf8, 0, utf8.length);
  }

  private boolean applyToKey(int operation, byte[] bytes, int offset, int length) {
    Objects.checkFromIndexSize(offset, length, bytes.length);
    if (length <= KeyBuffer.MAX_KEY_BYTES) {
      return applyToKeyBuffer(
          operation, KeyBuffer.getForCurrentThread().put(0, bytes, offset, length), length);
    }
    try {
      return requireStillOpen(
          Native.applyToBytes(getHandleForSingleKeyCall(), operation, bytes, offset, length));
    } finally {
      keepReachable();
    }
  }

  private boolean applyToKeyBuffer(int operation, ByteBuffer keyBuffer, int length) {
    try {
      long address = KeyBuffer.getAddress(keyBuffer);
      return requireStillOpen(
          Native.applyToBytes(getHandleForSingleKeyCall(), operation, null, address, length));
    } finally {
      keepReachable();
      Reference.reachabilityFence(keyBuffer);
    }
  }
}
