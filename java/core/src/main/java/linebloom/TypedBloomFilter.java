package linebloom;

import java.io.IOException;
import java.io.InputStream;
import java.nio.LongBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collection;
import java.util.function.Predicate;

/**
 * A filter of UUIDs, times, decimals, tuples or any other {@link KeyType}.
 *
 * <p>A bulk call is equivalent to a loop of single-key calls in iteration order, and rejects a
 * batch with a null or invalid key before it inserts any key. Results start at {@code out[0]}.
 */
public final class TypedBloomFilter<K> extends BloomFilter implements Predicate<K> {
  /** A chunk of this size fits the CPU cache, and amortizes the native call. */
  private static final int CHUNK_BYTES = 1 << 15;

  private static final long serialVersionUID = 1;

  private final KeyType<K> keyType;

  private TypedBloomFilter(KeyType<K> keyType, long handle) {
    super(handle);
    this.keyType = keyType;
  }

  /** Creates a fixed filter that meets {@code fpp} up to {@code expectedInsertions} keys. */
  public static <K> TypedBloomFilter<K> create(
      KeyType<K> keyType, long expectedInsertions, double fpp) {
    return create(keyType, createGuavaSpec(expectedInsertions, fpp));
  }

  public static <K> TypedBloomFilter<K> create(KeyType<K> keyType, FilterSpec spec) {
    return new TypedBloomFilter<>(keyType, createHandle(keyType.getKind(), spec));
  }

  /** Reads exactly one filter, of any type, and does not close {@code in}. */
  public static <K> TypedBloomFilter<K> readFrom(InputStream in, KeyType<K> keyType)
      throws IOException {
    return new TypedBloomFilter<>(keyType, readHandle(keyType.getKind(), in));
  }

  public static <K> TypedBloomFilter<K> fromByteArray(byte[] bytes, KeyType<K> keyType)
      throws IOException {
    return new TypedBloomFilter<>(keyType, readHandle(keyType.getKind(), bytes));
  }

  public static <K> TypedBloomFilter<K> load(Path path, KeyType<K> keyType) throws IOException {
    return new TypedBloomFilter<>(keyType, Native.load(keyType.getKind(), encodePath(path)));
  }

  /** Deserialization reads the bits before {@link #keyType}; {@link Native#hashKeys} checks it. */
  @Override
  long getKeyKind() {
    return Native.ANY_KEYS;
  }

  @Override
  public TypedBloomFilter<K> copy() {
    return new TypedBloomFilter<>(keyType, copyHandle());
  }

  @Override
  public TypedBloomFilter<K> emptyCopy() {
    return new TypedBloomFilter<>(keyType, copyEmptyHandle());
  }

  /** Adds the keys of a {@linkplain #isCompatible compatible} filter. */
  public void putAll(TypedBloomFilter<?> other) {
    merge(other);
  }

  /** Inserts the key, and returns true if it was absent. A false positive returns false. */
  public boolean put(K key) {
    return putHash(hashKey(key));
  }

  /** Returns false only if the key is definitely absent. */
  public boolean mightContain(K key) {
    return mightContainHash(hashKey(key));
  }

  /** The same as {@link #mightContain}. */
  @Override
  public boolean test(K key) {
    return mightContain(key);
  }

  public void putAll(Collection<? extends K> keys) {
    LongBatch.applyToKeys(this, Native.INSERT, hashKeys(keys), null);
  }

  /** Inserts the keys, sets {@code out[i]} if key i was absent, and returns the count of those. */
  public int putEach(Collection<? extends K> keys, boolean[] out) {
    return LongBatch.applyToKeys(this, Native.INSERT_IF_ABSENT, hashKeys(keys), out);
  }

  /** Sets {@code out[i]} if key i may be present, and returns the positive count. */
  public int mightContainEach(Collection<? extends K> keys, boolean[] out) {
    return LongBatch.applyToKeys(this, Native.QUERY, hashKeys(keys), out);
  }

  private long hashKey(K key) {
    KeyEncoder encoder = new KeyEncoder();
    keyType.writeKey(encoder, key);
    long[] hash = new long[1];
    hashChunk(encoder, hash, 0, 1);
    return hash[0];
  }

  private LongBuffer hashKeys(Collection<? extends K> keys) {
    KeyEncoder encoder = new KeyEncoder();
    long[] hashes = new long[keys.size()];
    int hashedCount = 0;
    int encodedCount = 0;
    for (K key : keys) {
      // A concurrent collection can outgrow its size().
      if (encodedCount == hashes.length) {
        hashes = Arrays.copyOf(hashes, Math.addExact(encodedCount, encodedCount / 2 + 1));
      }
      keyType.writeKey(encoder, key);
      encodedCount++;
      if (encoder.getLength() >= CHUNK_BYTES) {
        hashChunk(encoder, hashes, hashedCount, encodedCount);
        hashedCount = encodedCount;
      }
    }
    hashChunk(encoder, hashes, hashedCount, encodedCount);
    return LongBuffer.wrap(hashes, 0, encodedCount);
  }

  private void hashChunk(KeyEncoder encoder, long[] hashes, int fromIndex, int toIndex) {
    try {
      Native.hashKeys(
          getOpenHandle(), keyType.getKind(), encoder.getArray(), encoder.getLength(), hashes,
          fromIndex, toIndex - fromIndex);
      encoder.clear();
    } finally {
      keepReachable();
    }
  }
}
