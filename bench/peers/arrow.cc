// Arrow Acero's blocked filter and Parquet's split-block filter.
#define XXH_INLINE_ALL
#include <arrow/acero/bloom_filter.h>
#include <arrow/util/cpu_info.h>
#include <parquet/bloom_filter.h>
#include <parquet/exception.h>
#include <xxhash.h>

#include <array>
#include <bit>
#include <cstring>

#include "bench/peers/peer.h"

namespace linebloom::bench {
namespace {

// Both take arrays of hashes. This is the length that Acero's own hash join uses.
constexpr std::size_t kChunkSize = 1024;
using Hashes = std::array<std::uint64_t, kChunkSize>;

template <class Visitor>
void for_each_chunk(const Batch& batch, const Visitor& visitor) {
  for (std::size_t first = 0; first < batch.size(); first += kChunkSize) {
    batch.slice(first, kChunkSize).visit([&](auto keys) { visitor(keys, first); });
  }
}

class AceroAdapter : public FilterAdapter {
 public:
  AceroAdapter(std::uint64_t bits, bool prefetch) : bits_(bits), prefetch_(prefetch) {
    AceroAdapter::clear();
  }

  std::uint64_t size_bytes() const override { return 8ULL << filter_.log_num_blocks(); }

  void clear() override {
    filter_ = {};
    // Acero takes a row count, and gives each row 8 bits.
    PARQUET_THROW_NOT_OK(builder_.Begin(1, hardware_flags_, arrow::default_memory_pool(),
                                        static_cast<std::int64_t>(bits_ / 8), 0, &filter_));
  }

  void insert(const Batch& batch, CallMode /*call_mode*/) override {
    for_each_chunk(batch, [&](auto keys, std::size_t /*first*/) {
      PARQUET_THROW_NOT_OK(builder_.PushNextBatch(0, std::ssize(keys), hash_all(keys)));
    });
  }

  void query(const Batch& batch, std::uint8_t* out, CallMode call_mode) override {
    if (call_mode == CallMode::kLoop) {
      batch.visit([&](auto keys) {
        query_each(keys, out, [&](auto key) { return filter_.Find(hash(key)); });
      });
      return;
    }
    for_each_chunk(batch, [&](auto keys, std::size_t first) {
      filter_.Find(hardware_flags_, std::ssize(keys), hash_all(keys), found_.data(), prefetch_);
      expand_bitmap(keys.size(), out + first);
    });
  }

 private:
  // The filter takes precomputed hashes. Integers get one multiplication, as in Acero's join.
  static std::uint64_t hash(std::uint64_t key) {
    return __builtin_bswap64(key * 0x9E3779B97F4A7C15);
  }
  static std::uint64_t hash(std::string_view key) { return XXH3_64bits(key.data(), key.size()); }

  template <class Key>
  [[gnu::flatten]] const std::uint64_t* hash_all(std::span<const Key> keys) {
    std::ranges::transform(keys, hashes_.begin(), [](Key key) { return hash(key); });
    return hashes_.data();
  }

  // Bits to bytes, eight at a time.
  void expand_bitmap(std::size_t count, std::uint8_t* out) const {
    static constexpr auto kExpansionTable = [] {
      std::array<std::array<std::uint8_t, 8>, 256> table{};
      for (unsigned i = 0; i < 256 * 8; ++i) table[i / 8][i % 8] = ((i / 8) >> (i % 8)) & 1;
      return table;
    }();
    std::size_t i = 0;
    for (; i + 8 <= count; i += 8) std::memcpy(out + i, kExpansionTable[found_[i / 8]].data(), 8);
    if (i < count) std::memcpy(out + i, kExpansionTable[found_[i / 8]].data(), count - i);
  }

  std::uint64_t bits_;
  bool prefetch_;
  std::int64_t hardware_flags_ = arrow::internal::CpuInfo::GetInstance()->hardware_flags();
  arrow::acero::BlockedBloomFilter filter_;
  arrow::acero::BloomFilterBuilder_SingleThreaded builder_;
  alignas(64) Hashes hashes_{};
  alignas(64) std::array<std::uint8_t, kChunkSize / 8> found_{};
};

// Its hash, XXH64, is part of the Parquet format.
class ParquetAdapter : public FilterAdapter {
 public:
  explicit ParquetAdapter(std::uint64_t bits) {
    filter_.Init(static_cast<std::uint32_t>(bits / 8));
  }

  std::uint64_t size_bytes() const override { return filter_.GetBitsetSize(); }
  void clear() override { filter_.Init(filter_.GetBitsetSize()); }

  void insert(const Batch& batch, CallMode call_mode) override {
    for_each_chunk(batch, [&](auto keys, std::size_t /*first*/) {
      if (call_mode == CallMode::kBulk) {
        filter_.InsertHashes(hash_all(keys).data(), static_cast<int>(keys.size()));
      } else {
        for (const auto key : keys) filter_.InsertHash(hash(key));
      }
    });
  }

  void query(const Batch& batch, std::uint8_t* out, CallMode call_mode) override {
    for_each_chunk(batch, [&](auto keys, std::size_t first) {
      if (call_mode == CallMode::kBulk) {
        query_each(hash_all(keys), out + first, [&](auto hash) { return filter_.FindHash(hash); });
      } else {
        query_each(keys, out + first, [&](auto key) { return filter_.FindHash(hash(key)); });
      }
    });
  }

 private:
  std::uint64_t hash(std::uint64_t key) const {
    return filter_.Hash(static_cast<std::int64_t>(key));
  }
  std::uint64_t hash(std::string_view key) const { return filter_.Hash(key); }

  std::span<const std::uint64_t> hash_all(std::span<const std::uint64_t> keys) {
    filter_.Hashes(reinterpret_cast<const std::int64_t*>(keys.data()),
                   static_cast<int>(keys.size()), hashes_.data());
    return {hashes_.data(), keys.size()};
  }
  std::span<const std::uint64_t> hash_all(std::span<const std::string_view> keys) {
    std::ranges::copy(keys, arrays_.begin());
    filter_.Hashes(arrays_.data(), static_cast<int>(keys.size()), hashes_.data());
    return {hashes_.data(), keys.size()};
  }

  parquet::BlockSplitBloomFilter filter_;
  Hashes hashes_{};
  std::array<parquet::ByteArray, kChunkSize> arrays_;
};

}  // namespace

Peer make_acero_peer() {
  const auto make_factory = [](bool prefetch) {
    return [prefetch](std::uint64_t bits, std::uint64_t /*key_count*/) {
      return std::make_shared<AceroAdapter>(bits, prefetch);
    };
  };
  return {
      .name = "Acero",
      .configurations = {{"prefetch", make_factory(true)}, {"no prefetch", make_factory(false)}},
      .insert_modes = {CallMode::kBulk},
      .power_of_two = true};
}

Peer make_parquet_peer() {
  const auto make = [](std::uint64_t bits, std::uint64_t /*key_count*/) {
    return std::make_shared<ParquetAdapter>(bits);
  };
  return {.name = "Parquet",
          .configurations = {{"split block", make}},
          .power_of_two = true,
          .max_bits = 8ULL * parquet::BloomFilter::kMaximumBloomFilterBytes};
}

}  // namespace linebloom::bench
