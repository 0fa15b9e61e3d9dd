package linebloom;

import java.io.IOException;
import java.io.InputStream;
import java.nio.LongBuffer;
import java.nio.file.Path;
import java.util.function.LongPredicate;

/**
 * A filter of integer keys, compared by value: the int -7 and the long -7 are the same key.
 *
 * <p>A bulk call is equivalent to a loop of single-key calls. It reads a buffer's remaining keys
 * and does not change its position; {@link LongBuffer#wrap(long[], int, int)} passes an array
 * range. Results start at {@code out[0]}.
 */
public final class LongBloomFilter extends BloomFilter implements LongPredicate {
  private static final long serialVersionUID = 1;

  private LongBloomFilter(long handle) {
    super(handle);
  }

  /** Creates a fixed filter that meets {@code fpp} up to {@code expectedInsertions} keys. */
  public static LongBloomFilter create(long expectedInsertions, double fpp) {
    return create(createGuavaSpec(expectedInsertions, fpp));
  }

  /** Creates a fixed filter with Guava's default {@code fpp} of 0.03. */
  public static LongBloomFilter create(long expectedInsertions) {
    return create(expectedInsertions, DEFAULT_FPP);
  }

  public static LongBloomFilter create(FilterSpec spec) {
    return new LongBloomFilter(createHandle(Native.INTEGER_KEYS, spec));
  }

  /** Reads exactly one filter, of any type, and does not close {@code in}. */
  public static LongBloomFilter readFrom(InputStream in) throws IOException {
    return new LongBloomFilter(readHandle(Native.INTEGER_KEYS, in));
  }

  public static LongBloomFilter fromByteArray(byte[] bytes) throws IOException {
    return new LongBloomFilter(readHandle(Native.INTEGER_KEYS, bytes));
  }

  public static LongBloomFilter load(Path path) throws IOException {
    return new LongBloomFilter(Native.load(Native.INTEGER_KEYS, encodePath(path)));
  }

  @Override
  long getKeyKind() {
    return Native.INTEGER_KEYS;
  }

  @Override
  public LongBloomFilter copy() {
    return new LongBloomFilter(copyHandle());
  }

  @Override
  public LongBloomFilter emptyCopy() {
    return new LongBloomFilter(copyEmptyHandle());
  }

  /** Adds the keys of a {@linkplain #isCompatible compatible} filter. */
  public void putAll(LongBloomFilter other) {
    merge(other);
  }

  /** Inserts the key, and returns true if it was absent. A false positive returns false. */
  public boolean put(long key) {
    return putHash(key);
  }

  /** Returns false only if the key is definitely absent. */
  public boolean mightContain(long key) {
    return mightContainHash(key);
  }

  /** The same as {@link #mightContain}. */
  @Override
  public boolean test(long key) {
    return mightContain(key);
  }

  public void putAll(long[] keys) {
    putAll(LongBuffer.wrap(keys));
  }

  public void putAll(LongBuffer keys) {
    LongBatch.applyToKeys(this, Native.INSERT, keys, null);
  }

  /** Inserts the keys, sets {@code out[i]} if key i was absent, and returns the count of those. */
  public int putEach(long[] keys, boolean[] out) {
    return putEach(LongBuffer.wrap(keys), out);
  }

  public int putEach(LongBuffer keys, boolean[] out) {
    return LongBatch.applyToKeys(this, Native.INSERT_IF_ABSENT, keys, out);
  }

  /** Sets {@code out[i]} if key i may be present, and returns the positive count. */
  public int mightContainEach(long[] keys, boolean[] out) {
    return mightContainEach(LongBuffer.wrap(keys), out);
  }

  public int mightContainEach(LongBuffer keys, boolean[] out) {
    return LongBatch.applyToKeys(this, Native.QUERY, keys, out);
  }
}
