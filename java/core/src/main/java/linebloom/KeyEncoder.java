package linebloom;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;
import java.util.UUID;

/** Packs the fields of keys for key_decoder.cc, which hashes them. */
final class KeyEncoder {
  private static final int INITIAL_BYTES = 64;
  private static final long NANOS_PER_SECOND = 1_000_000_000;

  private ByteBuffer buffer = allocateBuffer(INITIAL_BYTES);

  private static ByteBuffer allocateBuffer(int capacity) {
    return ByteBuffer.allocate(capacity).order(ByteOrder.LITTLE_ENDIAN);
  }

  byte[] getArray() {
    return buffer.array();
  }

  int getLength() {
    return buffer.position();
  }

  void clear() {
    buffer.clear();
  }

  void writeLong(long value) {
    reserve(Long.BYTES).putLong(value);
  }

  void writeBytes(byte[] bytes) {
    reserve(Math.addExact(Integer.BYTES, bytes.length)).putInt(bytes.length).put(bytes);
  }

  void writeUuid(UUID uuid) {
    writeLong(Long.reverseBytes(uuid.getMostSignificantBits()));
    writeLong(Long.reverseBytes(uuid.getLeastSignificantBits()));
  }

  /** The file format defines a time as nanoseconds modulo 2^64, so overflow is intended. */
  void writeInstant(Instant instant) {
    writeLong(instant.getEpochSecond() * NANOS_PER_SECOND + instant.getNano());
  }

  void writeDecimal(BigDecimal decimal) {
    byte[] bigEndian = decimal.unscaledValue().toByteArray();
    reserve(2 * Integer.BYTES + bigEndian.length).putInt(decimal.scale()).putInt(bigEndian.length);
    for (int i = bigEndian.length - 1; i >= 0; i--) {
      buffer.put(bigEndian[i]);
    }
  }

  void writeInt128(BigInteger value) {
    if (value.bitLength() > (value.signum() < 0 ? 127 : 128)) {
      throw new IllegalArgumentException(
          "an INT128 key must lie between -2^127 and 2^128 - 1, got " + value);
    }
    writeLong(value.longValue());
    writeLong(value.shiftRight(Long.SIZE).longValue());
  }

  private ByteBuffer reserve(int byteCount) {
    if (buffer.remaining() < byteCount) {
      int minCapacity = Math.addExact(buffer.position(), byteCount);
      buffer = allocateBuffer(Math.max(minCapacity, 2 * buffer.capacity())).put(buffer.flip());
    }
    return buffer;
  }
}
