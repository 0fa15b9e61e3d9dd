package linebloom;

import static linebloom.TestKeys.countPositives;
import static linebloom.TestKeys.createFilled;
import static linebloom.TestKeys.generateLongs;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ConcurrencyTest {
  private final ExecutorService pool = Executors.newCachedThreadPool();

  @AfterEach
  void stopThreads() {
    pool.shutdown();
  }

  @ParameterizedTest
  @MethodSource(TestKeys.ALL_TYPES)
  void concurrentInsertsLoseNoKeyAndReportEachNewOnce(FilterSpec spec) {
    long[] keys = generateLongs(1, 25_000);
    LongBloomFilter filter = LongBloomFilter.create(spec);
    AtomicIntegerArray newReportCounts = new AtomicIntegerArray(keys.length);
    Executable single =
        () -> {
          for (int i = 0; i < keys.length; i++) {
            newReportCounts.addAndGet(i, filter.put(keys[i]) ? 1 : 0);
            assertTrue(filter.mightContain(keys[i]));
          }
        };
    Executable bulk =
        () -> {
          boolean[] out = new boolean[keys.length];
          filter.putEach(keys, out);
          IntStream.range(0, keys.length)
              .filter(i -> out[i])
              .forEach(newReportCounts::incrementAndGet);
        };
    runConcurrently(single, single, single, single, bulk, bulk, filter::toByteArray, System::gc);
    assertEquals(keys.length, countPositives(filter, keys));
    assertEquals(1, IntStream.range(0, keys.length).map(newReportCounts::get).max().orElseThrow());
  }

  @ParameterizedTest
  @MethodSource(TestKeys.ALL_TYPES)
  void callRacingWithCloseIsCorrectOrThrows(FilterSpec spec) {
    long[] keys = generateLongs(1, 2000);
    for (int round = 0; round < 30; round++) {
      LongBloomFilter filter = createFilled(spec, keys);
      runConcurrently(
          repeatUntilClosed(() -> assertTrue(filter.mightContain(keys[7]))),
          repeatUntilClosed(() -> assertTrue(!filter.put(keys[8]))),
          repeatUntilClosed(() -> assertEquals(keys.length, countPositives(filter, keys))),
          repeatUntilClosed(() -> assertEquals(keys.length, countPositives(filter.copy(), keys))),
          filter::close,
          filter::close);
    }
  }

  @ParameterizedTest
  @MethodSource(TestKeys.ALL_TYPES)
  @Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void twoFilterCallsInOppositeOrderDoNotDeadlock(FilterSpec spec) {
    LongBloomFilter left = LongBloomFilter.create(spec);
    LongBloomFilter right = left.copy();
    runConcurrently(() -> combineRepeatedly(left, right), () -> combineRepeatedly(right, left));
  }

  private static void combineRepeatedly(LongBloomFilter target, LongBloomFilter source) {
    for (int i = 0; i < 500; i++) {
      if (target.isCompatible(source)) {
        target.putAll(source);
      }
      assertEquals(target, source);
    }
  }

  private static Executable repeatUntilClosed(Executable call) {
    return () ->
        assertThrows(
            IllegalStateException.class,
            () -> {
              while (true) {
                call.execute();
              }
            });
  }

  private void runConcurrently(Executable... tasks) {
    CyclicBarrier startBarrier = new CyclicBarrier(tasks.length);
    List<CompletableFuture<Void>> futures =
        List.of(tasks)
            .stream()
            .map(
                task -> CompletableFuture.runAsync(() -> runAfterBarrier(startBarrier, task), pool))
            .toList();
    futures.forEach(CompletableFuture::join);
  }

  private static void runAfterBarrier(CyclicBarrier startBarrier, Executable task) {
    try {
      startBarrier.await();
      task.execute();
    } catch (Throwable e) {
      throw new AssertionError(e);
    }
  }
}
