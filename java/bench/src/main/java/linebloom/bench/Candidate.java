package linebloom.bench;

import com.google.common.hash.Funnels;
import java.nio.charset.StandardCharsets;
import linebloom.BloomFilter;
import linebloom.LongBloomFilter;
import linebloom.StringBloomFilter;
import org.apache.datasketches.filters.bloomfilter.BloomFilterBuilder;
import org.apache.parquet.column.values.bloomfilter.BlockSplitBloomFilter;
import org.apache.parquet.io.api.Binary;
import org.fastfilter.bloom.BlockedBloom;

/** Creates each library's filter for a key count and a false positive rate. */
public enum Candidate {
  GUAVA {
    @Override
    FilterAdapter<long[]> createForLongs(int keyCount, double fpp) {
      var filter = com.google.common.hash.BloomFilter.create(Funnels.longFunnel(), keyCount, fpp);
      return new SingleKeyAdapters.OfLongs(
          filter::put, filter::mightContain, computeClassicBitCount(keyCount, fpp));
    }

    @Override
    FilterAdapter<String[]> createForStrings(int keyCount, double fpp) {
      var funnel = Funnels.stringFunnel(StandardCharsets.UTF_8);
      var filter = com.google.common.hash.BloomFilter.create(funnel, keyCount, fpp);
      return new SingleKeyAdapters.OfStrings(
          filter::put, filter::mightContain, computeClassicBitCount(keyCount, fpp));
    }
  },

  SPARK {
    @Override
    FilterAdapter<long[]> createForLongs(int keyCount, double fpp) {
      var filter = org.apache.spark.util.sketch.BloomFilter.create(keyCount, fpp);
      return new SingleKeyAdapters.OfLongs(
          filter::putLong, filter::mightContainLong, filter.bitSize());
    }

    @Override
    FilterAdapter<String[]> createForStrings(int keyCount, double fpp) {
      var filter = org.apache.spark.util.sketch.BloomFilter.create(keyCount, fpp);
      return new SingleKeyAdapters.OfStrings(
          filter::putString, filter::mightContainString, filter.bitSize());
    }
  },

  DATASKETCHES {
    @Override
    FilterAdapter<long[]> createForLongs(int keyCount, double fpp) {
      var filter = BloomFilterBuilder.createByAccuracy(keyCount, fpp, 0);
      return new SingleKeyAdapters.OfLongs(filter::update, filter::query, filter.getCapacity());
    }

    @Override
    FilterAdapter<String[]> createForStrings(int keyCount, double fpp) {
      var filter = BloomFilterBuilder.createByAccuracy(keyCount, fpp, 0);
      return new SingleKeyAdapters.OfStrings(filter::update, filter::query, filter.getCapacity());
    }
  },

  PARQUET {
    @Override
    FilterAdapter<long[]> createForLongs(int keyCount, double fpp) {
      BlockSplitBloomFilter filter = create(keyCount, fpp);
      return new SingleKeyAdapters.OfLongs(
          key -> filter.insertHash(filter.hash(key)),
          key -> filter.findHash(filter.hash(key)),
          (long) filter.getBitsetSize() * Byte.SIZE);
    }

    @Override
    FilterAdapter<String[]> createForStrings(int keyCount, double fpp) {
      BlockSplitBloomFilter filter = create(keyCount, fpp);
      return new SingleKeyAdapters.OfStrings(
          key -> filter.insertHash(filter.hash(encodeUtf8(key))),
          key -> filter.findHash(filter.hash(encodeUtf8(key))),
          (long) filter.getBitsetSize() * Byte.SIZE);
    }

    /** The other constructors round the size up to a power of two, which adds cache misses. */
    private static BlockSplitBloomFilter create(int keyCount, double fpp) {
      double bits = PARQUET_SIZE_FACTOR * -8.0 * keyCount / Math.log(1 - Math.pow(fpp, 1.0 / 8));
      int blocks = (int) Math.ceil(bits / Byte.SIZE / PARQUET_BLOCK_BYTES);
      return new BlockSplitBloomFilter(new byte[blocks * PARQUET_BLOCK_BYTES]);
    }

    private static Binary encodeUtf8(String key) {
      return Binary.fromConstantByteArray(key.getBytes(StandardCharsets.UTF_8));
    }
  },

  FASTFILTER {
    @Override
    FilterAdapter<long[]> createForLongs(int keyCount, double fpp) {
      // There is no public constructor for an empty filter, so this one contains the key 0.
      BlockedBloom filter = BlockedBloom.construct(new long[keyCount], FASTFILTER_BITS_PER_KEY);
      return new SingleKeyAdapters.OfLongs(filter::add, filter::mayContain, filter.getBitCount());
    }

    @Override
    FilterAdapter<String[]> createForStrings(int keyCount, double fpp) {
      throw new UnsupportedOperationException("fastfilter supports only long keys");
    }
  },

  LINEBLOOM_SINGLE {
    @Override
    FilterAdapter<long[]> createForLongs(int keyCount, double fpp) {
      LongBloomFilter filter = LongBloomFilter.create(keyCount, fpp);
      return new SingleKeyAdapters.OfLongs(
          filter::put, filter::mightContain, getBitCount(filter), filter::close);
    }

    @Override
    FilterAdapter<String[]> createForStrings(int keyCount, double fpp) {
      StringBloomFilter filter = StringBloomFilter.create(keyCount, fpp);
      return new SingleKeyAdapters.OfStrings(
          filter::put, filter::mightContain, getBitCount(filter), filter::close);
    }

    private static long getBitCount(BloomFilter filter) {
      return filter.info().sizeBytes() * Byte.SIZE;
    }
  },

  /** On one thread, like every peer. */
  LINEBLOOM_BULK {
    @Override
    FilterAdapter<long[]> createForLongs(int keyCount, double fpp) {
      return limitToOneThread(LINEBLOOM_THREADS.createForLongs(keyCount, fpp));
    }

    @Override
    FilterAdapter<String[]> createForStrings(int keyCount, double fpp) {
      return limitToOneThread(LINEBLOOM_THREADS.createForStrings(keyCount, fpp));
    }

    private static <A> FilterAdapter<A> limitToOneThread(FilterAdapter<A> adapter) {
      ((BulkAdapter<A>) adapter).filter().setBulkThreads(1);
      return adapter;
    }
  },

  /** Bulk calls with the default thread count. */
  LINEBLOOM_THREADS {
    @Override
    FilterAdapter<long[]> createForLongs(int keyCount, double fpp) {
      LongBloomFilter filter = LongBloomFilter.create(keyCount, fpp);
      return new BulkAdapter<long[]>(filter, filter::putAll, filter::mightContainEach);
    }

    @Override
    FilterAdapter<String[]> createForStrings(int keyCount, double fpp) {
      StringBloomFilter filter = StringBloomFilter.create(keyCount, fpp);
      return new BulkAdapter<String[]>(filter, filter::putAll, filter::mightContainEach);
    }
  };

  static final double DEFAULT_FPP = 0.01;

  // fastfilter is sized in bits per key, so it runs only at DEFAULT_FPP.
  private static final int FASTFILTER_BITS_PER_KEY = 11;
  // Parquet's formula ignores block load variance. This compensates at DEFAULT_FPP.
  private static final double PARQUET_SIZE_FACTOR = 1.09;
  private static final int PARQUET_BLOCK_BYTES = 32;

  abstract FilterAdapter<long[]> createForLongs(int keyCount, double fpp);

  abstract FilterAdapter<String[]> createForStrings(int keyCount, double fpp);

  boolean isPeer() {
    return compareTo(LINEBLOOM_SINGLE) < 0;
  }

  /** Guava's size, which it does not expose. */
  private static long computeClassicBitCount(int keyCount, double fpp) {
    return (long) (-keyCount * Math.log(fpp) / (Math.log(2) * Math.log(2)));
  }
}
