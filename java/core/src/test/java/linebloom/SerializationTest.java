package linebloom;

import static linebloom.TestKeys.countPositives;
import static linebloom.TestKeys.createFilled;
import static linebloom.TestKeys.generateLongs;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class SerializationTest {
  private static final long[] KEYS = generateLongs(1, 20_000);

  @TempDir Path directory;

  @ParameterizedTest
  @MethodSource(TestKeys.ALL_TYPES)
  void fileAndByteArrayAreIdentical(FilterSpec spec) throws IOException {
    LongBloomFilter filter = createFilled(spec, KEYS);
    Path file = directory.resolve("a b.lbf");
    filter.save(file);
    assertArrayEquals(Files.readAllBytes(file), filter.toByteArray());
    assertEquals(KEYS.length, countPositives(LongBloomFilter.load(file), KEYS));
    assertEquals(filter, LongBloomFilter.fromByteArray(filter.toByteArray()));
  }

  @ParameterizedTest
  @MethodSource(TestKeys.ALL_TYPES)
  void serializesAmongOtherObjects(FilterSpec spec) throws Exception {
    StringBloomFilter words = StringBloomFilter.create(spec);
    words.put("😀");
    Object[] objects = {createFilled(spec, KEYS), spec, words, "after"};
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(objects);
    }
    ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray()));
    Object[] read = (Object[]) in.readObject();
    assertArrayEquals(objects, read);
    assertEquals(KEYS.length, countPositives((LongBloomFilter) read[0], KEYS));
  }

  @Test
  void readFromConsumesExactlyOneFilterDespiteShortReads() throws IOException {
    LongBloomFilter filter = createFilled(FilterSpec.fixed(200_000, 0.01), KEYS);
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    filter.writeTo(out);
    out.write(42);
    InputStream in =
        new FilterInputStream(new ByteArrayInputStream(out.toByteArray())) {
          @Override
          public int read(byte[] bytes, int offset, int length) throws IOException {
            return super.read(bytes, offset, Math.min(length, 7));
          }
        };
    assertEquals(filter, LongBloomFilter.readFrom(in));
    assertEquals(42, in.read());
  }

  @Test
  void rejectsCorruptTruncatedAndTrailingBytes() {
    byte[] valid = createFilled(FilterSpec.fixed(100, 0.01), generateLongs(1, 100)).toByteArray();
    for (int i = 0; i < valid.length; i++) {
      byte[] truncated = Arrays.copyOf(valid, i);
      assertThrows(IOException.class, () -> LongBloomFilter.fromByteArray(truncated));
      byte[] corrupt = valid.clone();
      corrupt[i] ^= 0x10;
      assertThrows(IOException.class, () -> LongBloomFilter.fromByteArray(corrupt));
    }
    byte[] extended = Arrays.copyOf(valid, valid.length + 1);
    assertThrows(IOException.class, () -> LongBloomFilter.fromByteArray(extended));
  }

  @Test
  void rejectsMismatchedKeyKind() {
    byte[] bytes = LongBloomFilter.create(10).toByteArray();
    Exception e = assertThrows(IOException.class, () -> StringBloomFilter.fromByteArray(bytes));
    assertTrue(e.getMessage().contains("integer"), e.getMessage());
  }

  @Test
  void errorNamesMissingFile() {
    Path missing = directory.resolve("missing.lbf");
    Exception e = assertThrows(NoSuchFileException.class, () -> LongBloomFilter.load(missing));
    assertTrue(e.getMessage().contains("missing.lbf"), e.getMessage());
    assertThrows(IOException.class, () -> LongBloomFilter.create(10).save(missing.resolve("f")));
  }

  @Test
  void rejectsUnencodableFileName() {
    Path latin1 = Path.of(URI.create(directory.toUri() + "caf%E9.lbf"));
    Exception e = assertThrows(IOException.class, () -> LongBloomFilter.create(10).save(latin1));
    assertTrue(e.getMessage().contains("use a stream"), e.getMessage());
  }

  @Test
  void propagatesStreamExceptions() {
    IOException failure = new IOException("no space");
    OutputStream out =
        new OutputStream() {
          @Override
          public void write(int value) throws IOException {
            throw failure;
          }
        };
    InputStream in =
        new InputStream() {
          @Override
          public int read() throws IOException {
            throw failure;
          }
        };
    LongBloomFilter filter = LongBloomFilter.create(10);
    assertSame(failure, assertThrows(IOException.class, () -> filter.writeTo(out)));
    assertSame(failure, assertThrows(IOException.class, () -> LongBloomFilter.readFrom(in)));
  }

  @ParameterizedTest
  @MethodSource(TestKeys.ALL_TYPES)
  void streamMayCloseFilterDuringWrite(FilterSpec spec) throws IOException {
    LongBloomFilter filter = createFilled(spec, KEYS);
    byte[] expected = filter.toByteArray();
    ByteArrayOutputStream out =
        new ByteArrayOutputStream() {
          @Override
          public void write(byte[] bytes, int offset, int length) {
            filter.close();
            super.write(bytes, offset, length);
          }
        };
    filter.writeTo(out);
    assertArrayEquals(expected, out.toByteArray());
  }
}
