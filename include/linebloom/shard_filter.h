// A fixed-size filter split into ranges of blocks, so that no machine needs to hold all of it. Each
// key belongs to one shard, and a shard's bytes equal that range of the whole filter's.
//
// Threads: as AnyFilter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "linebloom/block_filter.h"

namespace linebloom {

// The division of a filter into shards. It holds no blocks, and is cheap to copy.
class LINEBLOOM_API Sharding {
 public:
  // Splits the filter that these options describe into near-equal shards of at least one block.
  Sharding(KeyKind kind, const Options& options, std::uint64_t shard_count);
  // Likewise for a fixed filter with this info().
  Sharding(const Info& whole, std::uint64_t shard_count);

  const Info& whole() const noexcept { return whole_; }
  const KeyHasher& hasher() const noexcept { return hasher_; }
  std::uint32_t shard_count() const noexcept { return shard_count_; }

  // A shard ends where the next begins; `shard` may be shard_count().
  std::uint64_t first_block(std::uint32_t shard) const noexcept;

  std::uint32_t shard_of(Hash hash) const noexcept;
  // Writes each key's shard to the front of `out`.
  void shards_of(const Keys& keys, std::span<std::uint32_t> out) const;
  // Writes the keys' hashes to the front of `out`, shard by shard. Shard i's extend from element i
  // of the result up to element i + 1. `out` must not overlap the keys.
  std::vector<std::size_t> group(const Keys& keys, std::span<Hash> out) const;

 private:
  Info whole_;
  KeyHasher hasher_;
  detail::BlockView layout_;  // of the whole filter, without memory
  std::uint32_t shard_count_;
};

// Not an AnyFilter, because it can answer only for its own keys.
class LINEBLOOM_API ShardFilter {
 public:
  ShardFilter(const Sharding& sharding, std::uint64_t index);

  const Sharding& sharding() const noexcept { return sharding_; }
  std::uint32_t index() const noexcept { return index_; }
  std::span<const std::byte> bytes() const noexcept { return part_.blocks.view().bytes(); }

  // As AnyFilter's, but if any key belongs to another shard they throw kInvalidArgument and change
  // nothing. Keys other than hashes and 64-bit integers take 8 bytes each of temporary memory.
  void insert_many(const Keys& keys, const BulkOptions& options = {});
  std::size_t may_contain_many(const Keys& keys, const Answers& out,
                               const BulkOptions& options = {}) const;

  // Adds the keys of the same shard of a compatible filter; otherwise throws kIncompatible.
  void merge(const ShardFilter& other);
  // Adds this shard's keys to a compatible whole filter. Doing so for every shard joins them.
  void merge_into(BlockFilter& whole) const;
  // The reverse: adds those of the whole filter's keys that belong to this shard.
  void merge_from(const BlockFilter& whole);

  // As their counterparts in any_filter.h and keyed.h.
  void save(const std::filesystem::path& path) const;
  std::vector<std::byte> to_bytes() const;
  void write(const ByteSink& sink) const;
  static ShardFilter load(const std::filesystem::path& path, const ReadOptions& options = {});
  static ShardFilter from_bytes(std::span<const std::byte> bytes, const ReadOptions& options = {});
  static std::unique_ptr<const ShardFilter> map(const std::filesystem::path& path,
                                                const ReadOptions& options = {});

 private:
  explicit ShardFilter(detail::FilterContents&& contents);

  Keys hash_and_validate(const Keys& keys, std::vector<Hash>& storage) const;

  Sharding sharding_;
  std::uint32_t index_;
  detail::Part part_;
};

}  // namespace linebloom
