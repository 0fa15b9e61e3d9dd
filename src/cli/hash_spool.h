// The hashes of an input's keys in input order, buffered until the distinct count is known.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "key_reader.h"
#include "linebloom/any_filter.h"
#include "linebloom/auto_sizing.h"
#include "page_array.h"
#include "spool.h"

namespace linebloom::cli {

class HashSpool {
 public:
  explicit HashSpool(std::size_t memory_limit_bytes) : spool_(memory_limit_bytes) {}

  // Reads to the end of the input.
  static HashSpool read_keys(KeyReader& reader, const KeyHasher& key_hasher);

  void append(std::span<const Hash> hashes);

  std::uint64_t size() const noexcept { return spool_.size_bytes() / sizeof(Hash); }
  // A tight upper bound, and at least 1, so that it is a valid capacity.
  std::uint64_t estimate_distinct_count() const noexcept {
    return distinct_counter_.get_capacity();
  }

  // Returns up to `count` hashes from `first_index`, valid until the next call.
  std::span<const Hash> read_range(std::uint64_t first_index, std::size_t count);

  void for_each_batch(const std::function<void(std::span<const Hash>)>& visit);
  void insert_into(AnyFilter& filter);

 private:
  Spool spool_;
  DistinctCounter distinct_counter_;
  PageArray<Hash> buffer_;
};

}  // namespace linebloom::cli
