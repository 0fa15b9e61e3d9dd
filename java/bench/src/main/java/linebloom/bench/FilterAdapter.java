package linebloom.bench;

/** One filter under test. A is the type of its key arrays. */
interface FilterAdapter<A> extends AutoCloseable {
  void putAll(A keys);

  /** Stores each result in {@code out}, and returns the positive count. */
  int mightContainEach(A keys, boolean[] out);

  long sizeBits();

  @Override
  void close();
}
