package linebloom;

import static linebloom.TestKeys.createFilled;
import static linebloom.TestKeys.generateLongs;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class LifetimeTest {
  @ParameterizedTest
  @MethodSource(TestKeys.ALL_TYPES)
  void everyCallAfterCloseThrows(FilterSpec spec) {
    LongBloomFilter ids = LongBloomFilter.create(spec);
    LongBloomFilter openFilter = ids.copy();
    StringBloomFilter words = StringBloomFilter.create(spec);
    ids.close();
    ids.close();
    words.close();
    List<Executable> calls =
        List.of(
            () -> ids.put(1),
            () -> ids.mightContain(1),
            () -> ids.putAll(new long[0]),
            () -> ids.putAll(openFilter),
            () -> openFilter.putAll(ids),
            () -> ids.writeTo(OutputStream.nullOutputStream()),
            () -> ids.advanceTo(1, TimeUnit.DAYS),
            ids::copy,
            ids::clear,
            ids::info,
            ids::stats,
            () -> words.put("a"),
            () -> words.mightContain(new byte[1000]),
            () -> words.putAll(new String[0]));
    for (Executable call : calls) {
      assertEquals(
          "the filter is closed", assertThrows(IllegalStateException.class, call).getMessage());
    }
    assertNotEquals(openFilter, ids);
    assertEquals("LongBloomFilter[closed]", ids.toString());
  }

  @ParameterizedTest
  @CsvSource({"FIXED, false", "FIXED, true", "GROWING, true"})
  void closeFreesMemoryImmediately(FilterType type, boolean shared) throws IOException {
    FilterSpec spec =
        type == FilterType.FIXED
            ? FilterSpec.fixed(30_000_000, 0.01)
            : FilterSpec.growing(30_000_000, 0.01);
    LongBloomFilter filter = createFilled(spec, generateLongs(1, 200_000));
    filter.put(1);
    if (shared) {
      CompletableFuture.runAsync(() -> filter.put(2)).join();
    }
    long size = filter.info().sizeBytes();
    long residentBefore = getResidentBytes();
    filter.close();
    assertTrue(residentBefore - getResidentBytes() > size / 2);
    Reference.reachabilityFence(filter);
  }

  @Test
  void unclosedFiltersDoNotAccumulate() {
    long createdBytes = 0;
    long peakBytes = 0;
    while (createdBytes < 8L << 30) {
      createdBytes += LongBloomFilter.create(100_000_000, 0.01).info().sizeBytes();
      peakBytes = Math.max(peakBytes, Native.getAllocatedBytes());
    }
    assertTrue(peakBytes < createdBytes / 4, "peak " + peakBytes);
  }

  private static long getResidentBytes() throws IOException {
    String line =
        Files.readAllLines(Path.of("/proc/self/status")).stream()
            .filter(entry -> entry.startsWith("VmRSS:"))
            .findFirst()
            .orElseThrow();
    return Long.parseLong(line.replaceAll("\\D", "")) << 10;
  }
}
