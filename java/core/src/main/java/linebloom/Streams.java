package linebloom;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;

/**
 * Stream adapters for native code. They copy, so a caller's stream never references native memory.
 */
final class Streams {
  private static final int CHUNK_BYTES = 1 << 16;

  private Streams() {}

  static final class Sink {
    private final OutputStream out;

    Sink(OutputStream out) {
      this.out = out;
    }

    /** Called from native code. Returns the count of bytes written. */
    int writeBytes(ByteBuffer bytes) throws IOException {
      byte[] chunk = new byte[Math.min(bytes.remaining(), CHUNK_BYTES)];
      while (bytes.hasRemaining()) {
        int length = Math.min(bytes.remaining(), chunk.length);
        bytes.get(chunk, 0, length);
        out.write(chunk, 0, length);
      }
      return bytes.position();
    }
  }

  static final class Source {
    private final InputStream in;

    Source(InputStream in) {
      this.in = in;
    }

    /** Called from native code. Returns a short count only at the end of the stream. */
    int readBytes(ByteBuffer bytes) throws IOException {
      byte[] chunk = new byte[Math.min(bytes.remaining(), CHUNK_BYTES)];
      int length;
      do {
        length = in.readNBytes(chunk, 0, Math.min(bytes.remaining(), chunk.length));
        bytes.put(chunk, 0, length);
      } while (length > 0 && bytes.hasRemaining());
      return bytes.position();
    }
  }
}
