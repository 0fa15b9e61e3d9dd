package linebloom.bench;

import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.function.LongFunction;

/** The keys common to all candidates, and a factory for each candidate's filter. */
record Workload<A>(
    LongFunction<A> keyGenerator, Function<Candidate, FilterAdapter<A>> adapterFactory) {
  static Workload<?> of(boolean strings, int count, double fpp) {
    if (strings) {
      return new Workload<>(
          seed -> generateUrls(seed, count), candidate -> candidate.createForStrings(count, fpp));
    }
    return new Workload<>(
        seed -> new SplittableRandom(seed).longs(count).toArray(),
        candidate -> candidate.createForLongs(count, fpp));
  }

  private static String[] generateUrls(long seed, int count) {
    return new SplittableRandom(seed)
        .longs(count)
        .mapToObj(id -> "https://example.org/" + Long.toUnsignedString(id, Character.MAX_RADIX))
        .toArray(String[]::new);
  }

  A generatePresentKeys() {
    return keyGenerator.apply(1);
  }

  A generateAbsentKeys() {
    return keyGenerator.apply(2);
  }
}
