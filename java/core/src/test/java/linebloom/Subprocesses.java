package linebloom;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Runs subprocesses for the integration tests. */
final class Subprocesses {
  static final Path JAR = Path.of(System.getProperty("linebloom.jar"));

  private Subprocesses() {}

  /** Asserts exit status 0, and returns the standard output. */
  static String runCommand(Path directory, Object... command)
      throws IOException, InterruptedException {
    Process process =
        new ProcessBuilder(Stream.of(command).map(Object::toString).toList())
            .directory(directory.toFile())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertEquals(0, process.waitFor(), output);
    return output;
  }

  /** Runs a source file in a new JVM, with a copy of the jar and tmp/ as java.io.tmpdir. */
  static String runJava(Path directory, String source, String... jvmOptions)
      throws IOException, InterruptedException {
    return runCommand(directory, prepareJavaCommand(directory, source, jvmOptions).toArray());
  }

  /** Creates the files for {@link #runJava}, and returns its command line. */
  static List<String> prepareJavaCommand(Path directory, String source, String... jvmOptions)
      throws IOException {
    Files.copy(JAR, directory.resolve("linebloom.jar"), StandardCopyOption.REPLACE_EXISTING);
    Files.createDirectories(directory.resolve("tmp"));
    Files.writeString(directory.resolve("Main.java"), source);
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(
        List.of("-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8", "-Djava.io.tmpdir=tmp"));
    command.addAll(List.of(jvmOptions));
    command.addAll(List.of("-cp", "linebloom.jar", "Main.java"));
    return command;
  }
}
