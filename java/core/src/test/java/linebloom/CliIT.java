package linebloom;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Java and the command-line tool write identical files, and read each other's. */
class CliIT {
  private static final Path CLI = Path.of(System.getProperty("linebloom.tool"));
  private static final int KEY_COUNT = 3000;

  @TempDir Path directory;

  @BeforeAll
  static void requireCli() {
    assertTrue(Files.isExecutable(CLI), "build " + CLI + ", or set -Dlinebloom.tool");
  }

  @Test
  void exchangesStringFilters() throws Exception {
    String[] keys = TestKeys.generateStrings(KEY_COUNT);
    StringBloomFilter filter = StringBloomFilter.create(KEY_COUNT, 0.01);
    Arrays.stream(keys).forEach(filter::put);
    Path cliFile = exchangeWithCli(filter, "text", List.of(keys));
    assertEquals(
        KEY_COUNT, StringBloomFilter.load(cliFile).mightContainEach(keys, new boolean[KEY_COUNT]));
  }

  @Test
  void exchangesIntegerFilters() throws Exception {
    long[] keys = TestKeys.generateLongs(1, KEY_COUNT);
    keys[0] = Long.MIN_VALUE;
    keys[1] = Long.MAX_VALUE;
    keys[2] = -7;
    LongBloomFilter filter = TestKeys.createFilled(FilterSpec.fixed(KEY_COUNT, 0.01), keys);
    Path cliFile =
        exchangeWithCli(filter, "int", Arrays.stream(keys).mapToObj(Long::toString).toList());
    assertEquals(KEY_COUNT, TestKeys.countPositives(LongBloomFilter.load(cliFile), keys));
  }

  /** Queries {@code filter} with the CLI, and returns a file that the CLI built from the keys. */
  private Path exchangeWithCli(BloomFilter filter, String keyKind, List<String> keys)
      throws Exception {
    Path keyFile = Files.write(directory.resolve("keys.txt"), keys);
    filter.save(directory.resolve("java.lbf"));
    assertEquals(
        keys,
        Subprocesses.runCommand(directory, CLI, "query", "java.lbf", keyFile).lines().toList());
    Path cliFile = directory.resolve("cli.lbf");
    Subprocesses.runCommand(
        directory, CLI, "build", keyFile, "-o", cliFile, "--keys", keyKind, "--capacity",
        KEY_COUNT);
    assertArrayEquals(filter.toByteArray(), Files.readAllBytes(cliFile));
    return cliFile;
  }
}
