package linebloom;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class TypedBloomFilterTest {
  /** That of the files in tests/format/typed_keys. */
  private static final FilterSpec SPEC = FilterSpec.fixed(100, 1e-6).withSeed(7);

  private static final KeyType<String[]> UUID_COLUMN =
      KeyType.UUID.from(row -> UUID.fromString(row[0]));
  private static final KeyType<String[]> TIME_COLUMN =
      KeyType.INSTANT.from(row -> OffsetDateTime.parse(row[1]).toInstant());
  private static final KeyType<String[]> DECIMAL_COLUMN =
      KeyType.DECIMAL.from(row -> new BigDecimal(row[2]));
  private static final KeyType<String[]> INT128_COLUMN =
      KeyType.INT128.from(row -> new BigInteger(row[3]));
  private static final KeyType<String[]> ALL_COLUMNS =
      KeyType.tuple(
          UUID_COLUMN, KeyType.tuple(TIME_COLUMN, DECIMAL_COLUMN), INT128_COLUMN,
          KeyType.LONG.from(row -> Long.valueOf(row[4])), KeyType.STRING.from(row -> row[5]));

  private record Name(String first, String last) {}

  private static final KeyType<Name> NAME =
      KeyType.tuple(KeyType.STRING.from(Name::first), KeyType.STRING.from(Name::last));

  static Stream<Arguments> getFileNamesAndKeyTypes() {
    return Stream.of(
        Arguments.of("uuid", UUID_COLUMN), Arguments.of("time", TIME_COLUMN),
        Arguments.of("decimal", DECIMAL_COLUMN), Arguments.of("int128", INT128_COLUMN),
        Arguments.of("tuple", ALL_COLUMNS));
  }

  private static byte[] readFile(String name) throws IOException {
    return TestKeys.readResource("typed_keys/" + name);
  }

  @ParameterizedTest
  @MethodSource("getFileNamesAndKeyTypes")
  void writesSameBytesAsCpp(String name, KeyType<String[]> keyType) throws IOException {
    String csv = new String(readFile("keys.csv"), StandardCharsets.UTF_8);
    List<String[]> rows = csv.lines().map(line -> line.split(",", -1)).toList();
    byte[] expected = readFile(name + ".lbf");
    TypedBloomFilter<String[]> filter = TypedBloomFilter.create(keyType, SPEC);
    rows.forEach(row -> assertTrue(filter.put(row)));
    assertArrayEquals(expected, filter.toByteArray());
    filter.clear();
    filter.putAll(rows);
    assertArrayEquals(expected, filter.toByteArray());
    assertTrue(rows.stream().allMatch(TypedBloomFilter.fromByteArray(expected, keyType)));
  }

  @Test
  void equalValuesAreOneKey() throws IOException {
    var dates = TypedBloomFilter.fromByteArray(readFile("time.lbf"), KeyType.DATE);
    assertTrue(dates.mightContain(LocalDate.of(2024, 2, 29)));
    assertFalse(dates.mightContain(LocalDate.of(2024, 1, 31)));
    var decimals = TypedBloomFilter.fromByteArray(readFile("decimal.lbf"), KeyType.DECIMAL);
    assertTrue(decimals.mightContain(new BigDecimal("1.5" + "0".repeat(100))));
    assertFalse(decimals.mightContain(new BigDecimal("15")));
    var integers = TypedBloomFilter.create(KeyType.INT, SPEC);
    integers.put(-7);
    assertTrue(LongBloomFilter.fromByteArray(integers.toByteArray()).mightContain(-7));
  }

  @ParameterizedTest
  @MethodSource(TestKeys.ALL_TYPES)
  void bulkCallsEqualSingleKeyCalls(FilterSpec spec) {
    List<Name> keys =
        Stream.of(TestKeys.generateStrings(3000)).map(key -> new Name("a", key)).toList();
    TypedBloomFilter<Name> bulk = TypedBloomFilter.create(NAME, spec);
    TypedBloomFilter<Name> single = bulk.emptyCopy();
    boolean[] out = new boolean[keys.size()];
    bulk.putEach(keys, out);
    for (int i = 0; i < out.length; i++) {
      assertEquals(single.put(keys.get(i)), out[i]);
    }
    assertEquals(single, bulk);
    assertEquals(keys.size(), single.mightContainEach(keys, out));
    assertEquals(0, single.mightContainEach(List.of(), new boolean[0]));
  }

  @Test
  void invalidKeyRejectsWholeBatch() {
    TypedBloomFilter<Name> names = TypedBloomFilter.create(NAME, SPEC);
    List<Name> withNullField = Arrays.asList(new Name("a", "b"), new Name("a", null));
    assertThrows(NullPointerException.class, () -> names.putAll(withNullField));
    assertEquals(names.emptyCopy(), names);
    var integers = TypedBloomFilter.create(KeyType.INT128, SPEC);
    BigInteger belowMinimum = BigInteger.TWO.pow(127).not();
    assertThrows(IllegalArgumentException.class, () -> integers.put(belowMinimum));
    assertThrows(IllegalArgumentException.class, () -> integers.put(BigInteger.TWO.pow(128)));
  }

  @Test
  void tupleRequiresOneToSixteenFields() {
    assertThrows(IllegalArgumentException.class, () -> KeyType.<Name>tuple());
    assertThrows(
        IllegalArgumentException.class, () -> KeyType.tuple(ALL_COLUMNS, ALL_COLUMNS, ALL_COLUMNS));
  }

  @Test
  void readingAnotherKindGivesTheFix() throws IOException {
    byte[] file = readFile("uuid.lbf");
    String message =
        assertThrows(IOException.class, () -> StringBloomFilter.fromByteArray(file)).getMessage();
    assertTrue(message.contains("holds uuid keys") && message.contains("KeyType"), message);
    assertThrows(IOException.class, () -> TypedBloomFilter.fromByteArray(file, NAME));
    var uuids = TypedBloomFilter.fromByteArray(file, KeyType.UUID);
    TypedBloomFilter<Instant> instants = TypedBloomFilter.create(KeyType.INSTANT, SPEC);
    assertThrows(IllegalArgumentException.class, () -> uuids.putAll(instants));
  }

  @Test
  @SuppressWarnings("unchecked")
  void javaSerializationKeepsKeyType() throws Exception {
    TypedBloomFilter<Name> filter = TypedBloomFilter.create(NAME, SPEC);
    filter.put(new Name("ab", "c"));
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(filter);
    }
    ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray()));
    TypedBloomFilter<Name> restored = (TypedBloomFilter<Name>) in.readObject();
    assertTrue(restored.mightContain(new Name("ab", "c")));
    assertFalse(restored.mightContain(new Name("a", "bc")));
  }
}
