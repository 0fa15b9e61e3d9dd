package linebloom.bench;

import java.util.function.Consumer;
import java.util.function.ToIntBiFunction;
import linebloom.BloomFilter;

/** A linebloom filter that is called once per array. */
record BulkAdapter<A>(BloomFilter filter, Consumer<A> put, ToIntBiFunction<A, boolean[]> query)
    implements FilterAdapter<A> {
  @Override
  public void putAll(A keys) {
    put.accept(keys);
  }

  @Override
  public int mightContainEach(A keys, boolean[] out) {
    return query.applyAsInt(keys, out);
  }

  @Override
  public long sizeBits() {
    return filter.info().sizeBytes() * Byte.SIZE;
  }

  @Override
  public void close() {
    filter.close();
  }
}
