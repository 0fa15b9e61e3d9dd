package linebloom.flink;

import java.io.IOException;
import java.util.function.ToLongFunction;
import linebloom.BloomFilter;
import linebloom.FilterSpec;
import linebloom.LongBloomFilter;
import linebloom.StringBloomFilter;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.KeyedStateBackend;

/** Encodes Flink keys for the filters that it creates. Not thread-safe. */
interface KeyCodec<K> {
  BloomFilter create(FilterSpec spec);

  BloomFilter read(byte[] bytes) throws IOException;

  /** Inserts the key, and returns true if it was definitely absent. */
  boolean put(BloomFilter filter, K key) throws IOException;

  /** Identifies keys by their serialized form, which is stable across JVMs. */
  static <K> KeyCodec<K> of(TypeSerializer<K> serializer) {
    if (serializer instanceof LongSerializer || serializer instanceof IntSerializer) {
      return new LongCodec<>(key -> ((Number) key).longValue());
    }
    return new BytesCodec<>(serializer);
  }

  /**
   * Encodes keys identically whenever the backend treats them as equal. Heap backends compare with
   * equals(), and equal objects may serialize differently, so those keys use hashCode().
   */
  static <K> KeyCodec<K> forBackend(KeyedStateBackend<K> backend) {
    TypeSerializer<K> serializer = backend.getKeySerializer();
    // isSafeToReuseKVState() is true for backends that store serialized state, such as RocksDB.
    boolean comparesBytes =
        serializer instanceof LongSerializer
            || serializer instanceof StringSerializer
            || backend.isSafeToReuseKVState();
    return comparesBytes ? of(serializer) : new LongCodec<>(Object::hashCode);
  }

  /** For keys that reduce to a long. */
  record LongCodec<K>(ToLongFunction<K> toLong) implements KeyCodec<K> {
    @Override
    public BloomFilter create(FilterSpec spec) {
      return LongBloomFilter.create(spec);
    }

    @Override
    public BloomFilter read(byte[] bytes) throws IOException {
      return LongBloomFilter.fromByteArray(bytes);
    }

    @Override
    public boolean put(BloomFilter filter, K key) {
      return ((LongBloomFilter) filter).put(toLong.applyAsLong(key));
    }
  }

  /** Also used for strings: unlike UTF-8, Flink's serializer preserves unpaired surrogates. */
  final class BytesCodec<K> implements KeyCodec<K> {
    private final TypeSerializer<K> serializer;
    private final DataOutputSerializer buffer = new DataOutputSerializer(64);

    BytesCodec(TypeSerializer<K> serializer) {
      this.serializer = serializer.duplicate();
    }

    @Override
    public BloomFilter create(FilterSpec spec) {
      return StringBloomFilter.create(spec);
    }

    @Override
    public BloomFilter read(byte[] bytes) throws IOException {
      return StringBloomFilter.fromByteArray(bytes);
    }

    @Override
    public boolean put(BloomFilter filter, K key) throws IOException {
      return ((StringBloomFilter) filter).put(serialize(key), 0, buffer.length());
    }

    private byte[] serialize(K key) throws IOException {
      buffer.clear();
      serializer.serialize(key, buffer);
      return buffer.getSharedBuffer();
    }
  }
}
