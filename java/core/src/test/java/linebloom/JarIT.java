package linebloom;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongPredicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JarIT {
  private static final String PRINT_LOAD_RESULT =
      """
      public class Main {
        public static void main(String[] arguments) {
          try {
            System.out.print(linebloom.LongBloomFilter.create(10).put(1));
          } catch (UnsatisfiedLinkError e) {
            System.out.print(e.getMessage());
          }
        }
      }
      """;

  @TempDir Path directory;

  @Test
  void loadsBundledLibrariesAndDeletesTemporaryFiles() throws Exception {
    String maps =
        Subprocesses.runJava(
            directory,
            """
            import java.nio.file.*;
            public class Main {
              public static void main(String[] arguments) throws Exception {
                linebloom.LongBloomFilter.create(10).put(1);
                System.out.println(Files.readString(Path.of("/proc/self/maps")));
              }
            }
            """);
    for (String library : List.of("liblinebloom_jni", "omp.so")) {
      List<String> lines = maps.lines().filter(line -> line.contains(library)).toList();
      assertFalse(lines.isEmpty(), library);
      lines.forEach(line -> assertTrue(line.contains(directory.getFileName() + "/tmp/"), line));
    }
    try (Stream<Path> remainingFiles = Files.list(directory.resolve("tmp"))) {
      assertEquals(List.of(), remainingFiles.toList());
    }
  }

  @Test
  void classLoadersCoexistAndCanBeUnloaded() throws Exception {
    try (URLClassLoader retainedLoader = createLoader()) {
      LongPredicate filter = useFilters(retainedLoader);
      WeakReference<ClassLoader> releasedLoader = useAndReleaseLoader();
      for (int i = 0; i < 500 && releasedLoader.get() != null; i++) {
        System.gc();
        Thread.sleep(20);
      }
      assertNull(releasedLoader.get());
      assertTrue(filter.test(TestKeys.generateLongs(1, 1)[0]));
      useAndReleaseLoader();
    }
  }

  @Test
  void classLoadersShareOneEngineAndLeaveNoMappings() throws Exception {
    String output =
        Subprocesses.runJava(
            directory,
            """
            import java.net.*;
            import java.nio.file.*;
            public class Main {
              static long countMappedFiles(String name) throws Exception {
                return Files.readAllLines(Path.of("/proc/self/maps")).stream()
                    .filter(line -> line.contains(name))
                    .map(line -> line.substring(line.indexOf('/')))
                    .distinct()
                    .count();
              }
              static void useLoader() throws Exception {
                URL[] jar = {Path.of("linebloom.jar").toUri().toURL()};
                try (URLClassLoader loader = new URLClassLoader(jar, null)) {
                  loader.loadClass("linebloom.LongBloomFilter")
                      .getMethod("create", long.class).invoke(null, 10);
                }
              }
              public static void main(String[] arguments) throws Exception {
                useLoader();
                long fileCount = countMappedFiles("/tmp/linebloom");
                for (int i = 0; i < 4; i++) useLoader();
                for (int i = 0; i < 500 && countMappedFiles("liblinebloom_entry") > 0; i++) {
                  System.gc();
                  Thread.sleep(20);
                }
                System.out.println("engines " + countMappedFiles("liblinebloom_jni"));
                System.out.println("change " + (countMappedFiles("/tmp/linebloom") - fileCount));
                useLoader();
              }
            }
            """);
    // Only the first loader's entry library is gone; no later loader added a mapping.
    assertEquals(List.of("engines 1", "change -1"), output.lines().toList());
  }

  @Test
  void noexecErrorNamesCauseAndPropertyThatFixesIt() throws Exception {
    assumeTrue(
        new ProcessBuilder("unshare", "-rm", "true").start().waitFor() == 0,
        "mounting a noexec file system requires user namespaces");
    String error = runWithNoexecTmpdir();
    for (String part : List.of("java.io.tmpdir", "mounted noexec", "-Dlinebloom.tmpdir")) {
      assertTrue(error.contains(part), error);
    }
    assertEquals("true", runWithNoexecTmpdir("-Dlinebloom.tmpdir=."));
  }

  @Test
  void errorNamesMissingExtractionDirectory() throws Exception {
    String error = Subprocesses.runJava(directory, PRINT_LOAD_RESULT, "-Dlinebloom.tmpdir=absent");
    assertTrue(error.contains("linebloom.tmpdir (" + directory.toRealPath() + "/absent)"), error);
  }

  @Test
  void unclosedFiltersAreFreedWithoutExplicitGc() throws Exception {
    String output =
        Subprocesses.runJava(
            directory,
            """
            import java.nio.file.*;
            public class Main {
              public static void main(String[] arguments) throws Exception {
                long[] keys = new java.util.SplittableRandom(1).longs(10_000).toArray();
                for (int i = 0; i < 400; i++) {
                  linebloom.LongBloomFilter.create(4_000_000, 0.01).putAll(keys);
                }
                System.out.println(Files.readString(Path.of("/proc/self/status")));
              }
            }
            """,
            "-Xmx128m",
            "-Xlog:gc");
    assertFalse(output.contains("System.gc()"), output);
    // The filters total 2 GB.
    long peakKibibytes = Long.parseLong(findMatches("VmHWM:\\s*(\\d+)", output).get(0));
    assertTrue(peakKibibytes < 800 << 10, peakKibibytes + " KiB");
  }

  @Test
  void manualExamplesPrintDocumentedOutput() throws Exception {
    String manual = Files.readString(Path.of(System.getProperty("linebloom.manual")));
    List<String> examples = findMatches("(?s)```java\n(.*?)```", manual);
    List<String> expected = findMatches("// prints (.*)", String.join("", examples));
    assertFalse(expected.isEmpty());
    StringBuilder source = new StringBuilder();
    findMatches("(?m)^(import .*)", String.join("", examples)).forEach(source::append);
    source.append("public class Main { public static void main(String[] a) throws Exception {\n");
    examples.forEach(
        example -> source.append("{" + example.replaceAll("(?m)^import .*", "") + "}\n"));
    assertEquals(expected, Subprocesses.runJava(directory, source + "}}").lines().toList());
  }

  /** The mount exists only in the private mount namespace of the subprocess. */
  private String runWithNoexecTmpdir(String... jvmOptions) throws Exception {
    String script = "mount -t tmpfs -o noexec tmpfs tmp && exec \"$@\"";
    List<String> command = new ArrayList<>(List.of("unshare", "-rm", "sh", "-c", script, "sh"));
    command.addAll(Subprocesses.prepareJavaCommand(directory, PRINT_LOAD_RESULT, jvmOptions));
    return Subprocesses.runCommand(directory, command.toArray());
  }

  private static List<String> findMatches(String pattern, String text) {
    Stream<MatchResult> matches = Pattern.compile(pattern).matcher(text).results();
    return matches.map(match -> match.group(1)).toList();
  }

  private static URLClassLoader createLoader() throws Exception {
    return new URLClassLoader(new URL[] {Subprocesses.JAR.toUri().toURL()}, null);
  }

  private static WeakReference<ClassLoader> useAndReleaseLoader() throws Exception {
    try (URLClassLoader loader = createLoader()) {
      assertTrue(useFilters(loader).test(TestKeys.generateLongs(1, 1)[0]));
      return new WeakReference<>(loader);
    }
  }

  /**
   * Uses the resources that could outlive a loader: thread-locals, worker threads, open filters.
   */
  private static LongPredicate useFilters(ClassLoader loader) throws Exception {
    Class<?> strings = loader.loadClass("linebloom.StringBloomFilter");
    Object words = strings.getMethod("create", long.class).invoke(null, 10);
    assertEquals(true, strings.getMethod("put", CharSequence.class).invoke(words, "a"));
    Class<?> longs = loader.loadClass("linebloom.LongBloomFilter");
    Object ids = longs.getMethod("create", long.class).invoke(null, 1 << 20);
    long[] keys = TestKeys.generateLongs(1, 1 << 20);
    longs.getMethod("putAll", long[].class).invoke(ids, keys);
    Object positiveCount =
        longs
            .getMethod("mightContainEach", long[].class, boolean[].class)
            .invoke(ids, keys, new boolean[keys.length]);
    assertEquals(keys.length, positiveCount);
    return (LongPredicate) ids;
  }
}
