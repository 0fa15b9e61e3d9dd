package linebloom;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * A thread-local direct buffer for one key. Copying a key into it is cheaper than the two JNI calls
 * that pin and release an array.
 *
 * <p>The buffer stores its own address after the key. A wrapper class in the ThreadLocal would keep
 * this class loader reachable from every pool thread.
 */
final class KeyBuffer {
  static final int MAX_KEY_BYTES = 256;

  private static final ThreadLocal<ByteBuffer> BUFFERS =
      ThreadLocal.withInitial(KeyBuffer::allocateBuffer);

  private KeyBuffer() {}

  private static ByteBuffer allocateBuffer() {
    ByteBuffer buffer =
        ByteBuffer.allocateDirect(MAX_KEY_BYTES + Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    return buffer.putLong(MAX_KEY_BYTES, Native.getBufferAddress(buffer));
  }

  static ByteBuffer getForCurrentThread() {
    return BUFFERS.get();
  }

  static long getAddress(ByteBuffer buffer) {
    return buffer.getLong(MAX_KEY_BYTES);
  }

  /** Copies up to {@link #MAX_KEY_BYTES} characters, and returns whether all are ASCII. */
  static boolean putAscii(ByteBuffer buffer, String key) {
    int length = key.length();
    int combinedBits = 0;
    int i = 0;
    for (; i <= length - Integer.BYTES; i += Integer.BYTES) {
      char a = key.charAt(i);
      char b = key.charAt(i + 1);
      char c = key.charAt(i + 2);
      char d = key.charAt(i + 3);
      combinedBits |= a | b | c | d;
      buffer.putInt(i, a | b << 8 | c << 16 | d << 24);
    }
    for (; i < length; i++) {
      char c = key.charAt(i);
      combinedBits |= c;
      buffer.put(i, (byte) c);
    }
    return combinedBits < 0x80;
  }
}
