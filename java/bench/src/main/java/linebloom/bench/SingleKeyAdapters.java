package linebloom.bench;

import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.LongPredicate;
import java.util.function.Predicate;

/**
 * Adapters that call the filter once per key. Each measurement runs in a separate JVM, so every
 * call site is monomorphic and the JIT inlines it.
 */
final class SingleKeyAdapters {
  private SingleKeyAdapters() {}

  record OfLongs(LongConsumer put, LongPredicate query, long sizeBits, Runnable closeAction)
      implements FilterAdapter<long[]> {
    OfLongs(LongConsumer put, LongPredicate query, long sizeBits) {
      this(put, query, sizeBits, () -> {});
    }

    @Override
    public void putAll(long[] keys) {
      LongConsumer target = put;
      for (long key : keys) {
        target.accept(key);
      }
    }

    @Override
    public int mightContainEach(long[] keys, boolean[] out) {
      LongPredicate target = query;
      int positiveCount = 0;
      for (int i = 0; i < keys.length; i++) {
        boolean isPositive = target.test(keys[i]);
        out[i] = isPositive;
        positiveCount += isPositive ? 1 : 0;
      }
      return positiveCount;
    }

    @Override
    public void close() {
      closeAction.run();
    }
  }

  record OfStrings(
      Consumer<String> put, Predicate<String> query, long sizeBits, Runnable closeAction)
      implements FilterAdapter<String[]> {
    OfStrings(Consumer<String> put, Predicate<String> query, long sizeBits) {
      this(put, query, sizeBits, () -> {});
    }

    @Override
    public void putAll(String[] keys) {
      Consumer<String> target = put;
      for (String key : keys) {
        target.accept(key);
      }
    }

    @Override
    public int mightContainEach(String[] keys, boolean[] out) {
      Predicate<String> target = query;
      int positiveCount = 0;
      for (int i = 0; i < keys.length; i++) {
        boolean isPositive = target.test(keys[i]);
        out[i] = isPositive;
        positiveCount += isPositive ? 1 : 0;
      }
      return positiveCount;
    }

    @Override
    public void close() {
      closeAction.run();
    }
  }
}
