package linebloom;

import java.io.Serializable;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.Objects;
import java.util.UUID;

/**
 * The keys of a {@link TypedBloomFilter}: their kind, which the file records, and how to read one
 * from an object of type {@code K}. Equal values are one key in every language. Immutable.
 */
public final class KeyType<K> implements Serializable {
  private static final long serialVersionUID = 1;

  public static final KeyType<Long> LONG =
      new KeyType<>(Native.INTEGER_KEYS, KeyEncoder::writeLong);

  /** The same keys as {@link #LONG}. */
  public static final KeyType<Integer> INT = LONG.from(Integer::longValue);

  public static final KeyType<byte[]> BYTES =
      new KeyType<>(Native.STRING_KEYS, KeyEncoder::writeBytes);

  /** The same keys as {@link #BYTES}, in UTF-8. */
  public static final KeyType<CharSequence> STRING =
      BYTES.from(text -> text.toString().getBytes(StandardCharsets.UTF_8));

  public static final KeyType<UUID> UUID = new KeyType<>(Native.UUID_KEYS, KeyEncoder::writeUuid);

  public static final KeyType<Instant> INSTANT =
      new KeyType<>(Native.TIME_KEYS, KeyEncoder::writeInstant);

  /** The same keys as {@link #INSTANT}: a date is its midnight in UTC. */
  public static final KeyType<LocalDate> DATE =
      INSTANT.from(date -> date.atStartOfDay().toInstant(ZoneOffset.UTC));

  /** Compared by value: 1.50 and 1.5 are one key. */
  public static final KeyType<BigDecimal> DECIMAL =
      new KeyType<>(Native.DECIMAL_KEYS, KeyEncoder::writeDecimal);

  /** Integers from -2^127 to 2^128 - 1, compared modulo 2^128. */
  public static final KeyType<BigInteger> INT128 =
      new KeyType<>(Native.INT128_KEYS, KeyEncoder::writeInt128);

  /** Reads a field of an object. It is serialized with the filter. */
  @FunctionalInterface
  public interface Getter<T, F> extends Serializable {
    F getField(T object);
  }

  private interface Writer<K> extends Serializable {
    void writeKey(KeyEncoder encoder, K key);
  }

  private final long kind;
  private final Writer<K> writer;

  private KeyType(long kind, Writer<K> writer) {
    this.kind = kind;
    this.writer = writer;
  }

  /** Returns a type whose key is one field of an object, such as {@code UUID.from(Order::id)}. */
  public <T> KeyType<T> from(Getter<? super T, ? extends K> getter) {
    Objects.requireNonNull(getter, "getter");
    return new KeyType<>(kind, (encoder, object) -> writeKey(encoder, getter.getField(object)));
  }

  /** Returns a type whose key is 1 to 16 fields, in this order. Nested tuples are flattened. */
  @SafeVarargs
  public static <T> KeyType<T> tuple(KeyType<T>... fields) {
    long[] fieldKinds = new long[fields.length];
    Writer<T> allFields = (encoder, object) -> {};
    for (int i = 0; i < fields.length; i++) {
      fieldKinds[i] = fields[i].kind;
      allFields = appendField(allFields, fields[i]);
    }
    return new KeyType<>(Native.combineKeyKinds(fieldKinds), allFields);
  }

  private static <T> Writer<T> appendField(Writer<T> precedingFields, KeyType<T> field) {
    return (encoder, object) -> {
      precedingFields.writeKey(encoder, object);
      field.writeKey(encoder, object);
    };
  }

  long getKind() {
    return kind;
  }

  void writeKey(KeyEncoder encoder, K key) {
    writer.writeKey(encoder, Objects.requireNonNull(key, "a key or one of its fields is null"));
  }
}
