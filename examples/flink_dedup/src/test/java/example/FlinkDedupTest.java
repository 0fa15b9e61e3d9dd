package example;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.BufferedReader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

// A separate thread, because a blocking read of the output ignores interrupts.
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class FlinkDedupTest {
  private Process process;

  /** Returns the first line of its standard error. */
  private String startExample(Object port) throws IOException {
    process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-Dfile.encoding=UTF-8",
                "-Dstdout.encoding=UTF-8",
                "-Dstderr.encoding=UTF-8",
                "-cp",
                System.getProperty("java.class.path"),
                FlinkDedup.class.getName(),
                port.toString())
            .start();
    return process.errorReader(UTF_8).readLine();
  }

  @AfterEach
  void stopProcess() throws InterruptedException {
    process.destroy();
    process.waitFor();
  }

  @Test
  void printsEachIdOnceAcrossClients() throws IOException {
    String firstLine = startExample(0);
    assertTrue(firstLine.startsWith("listening on 127.0.0.1:"), firstLine);
    int port = Integer.parseInt(firstLine.substring(firstLine.indexOf(':') + 1));

    try (Socket first = new Socket(FlinkDedup.LOOPBACK, port)) {
      first.getOutputStream().write("\uFEFFa,b, a ,,é😀\r\nb,c\n".getBytes(UTF_8));
      assertPrints(List.of("a", "b", "é😀", "c"));
      try (Socket second = new Socket(FlinkDedup.LOOPBACK, port)) {
        second.getOutputStream().write(new byte[] {'x', (byte) 0xFF, ','});
        second.getOutputStream().write("c,é😀,a,last".getBytes(UTF_8));
      }
      assertPrints(List.of("last"));
      assertEquals(
          "skipped an ID that is not UTF-8: x\uFFFD", process.errorReader(UTF_8).readLine());
    }
  }

  @Test
  void reportsPortInUse() throws Exception {
    try (
        ServerSocket occupied =
            new ServerSocket(0, 1, InetAddress.getByName(FlinkDedup.LOOPBACK))) {
      String error = startExample(occupied.getLocalPort());
      assertTrue(error.contains("cannot listen on port " + occupied.getLocalPort()), error);
      assertEquals(2, process.waitFor());
    }
  }

  @Test
  void rejectsInvalidPort() throws Exception {
    String error = startExample(70_000);
    assertTrue(error.endsWith("to 65535, got 70000"), error);
    assertEquals(2, process.waitFor());
  }

  private void assertPrints(List<String> ids) throws IOException {
    BufferedReader out = process.inputReader(UTF_8);
    for (String id : ids) {
      assertEquals(id, out.readLine());
    }
  }
}
