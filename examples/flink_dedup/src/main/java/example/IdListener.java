package example;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Scanner;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.core.io.InputStatus;

/** Reads IDs from any number of clients, and queues them for Flink's task thread. */
final class IdListener implements SourceReader<String, SourceSplit> {
  /** Includes the byte order mark, with which a file may start. */
  private static final String SEPARATOR = "[,\r\n\uFEFF]";

  private static final String REPLACEMENT_CHARACTER = "\uFFFD";

  private final ServerSocketChannel server;
  private final ExecutorService executor = Executors.newCachedThreadPool();
  private final BlockingQueue<String> ids = new ArrayBlockingQueue<>(1024);
  private CompletableFuture<Void> available = new CompletableFuture<>();

  IdListener(int port) throws IOException {
    server = ServerSocketChannel.open().bind(new InetSocketAddress(FlinkDedup.LOOPBACK, port));
  }

  @Override
  public void start() {
    System.err.println(
        "listening on " + FlinkDedup.LOOPBACK + ":" + server.socket().getLocalPort());
    executor.execute(this::acceptClients);
  }

  private void acceptClients() {
    try {
      while (true) {
        SocketChannel client = server.accept();
        executor.execute(() -> readIds(client));
      }
    } catch (IOException e) {
      System.err.println("stopped listening: " + e);
    }
  }

  private void readIds(SocketChannel client) {
    try (Scanner scanner = new Scanner(Channels.newInputStream(client), StandardCharsets.UTF_8)) {
      scanner.useDelimiter(SEPARATOR);
      while (scanner.hasNext()) {
        String id = scanner.next().strip();
        if (id.contains(REPLACEMENT_CHARACTER)) {
          System.err.println("skipped an ID that is not UTF-8: " + id);
        } else if (!id.isEmpty()) {
          ids.put(id);
          signalAvailable();
        }
      }
      if (scanner.ioException() != null) {
        System.err.println("client connection failed: " + scanner.ioException());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private synchronized void signalAvailable() {
    available.complete(null);
  }

  @Override
  public synchronized CompletableFuture<Void> isAvailable() {
    if (available.isDone() && ids.isEmpty()) {
      available = new CompletableFuture<>();
    }
    return available;
  }

  @Override
  public InputStatus pollNext(ReaderOutput<String> output) {
    String id = ids.poll();
    if (id == null) {
      return InputStatus.NOTHING_AVAILABLE;
    }
    output.collect(id);
    return InputStatus.MORE_AVAILABLE;
  }

  @Override
  public List<SourceSplit> snapshotState(long checkpointId) {
    return List.of();
  }

  @Override
  public void addSplits(List<SourceSplit> splits) {}

  @Override
  public void notifyNoMoreSplits() {}

  @Override
  public void close() throws IOException {
    executor.shutdownNow();
    server.close();
  }
}
