// The value of a filter key: a library filter, its item count, and an upload in progress.
#pragma once

#include <linebloom/any_filter.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "arguments.h"
#include "chunk.h"
#include "memory.h"

namespace linebloom::redis {

// The module starts no thread, and allocates no scratch memory outside maxmemory.
inline constexpr BulkOptions kSingleThreaded = {.threads = 1, .scratch_bytes = 0};

// The defaults are those of BF.ADD.
struct FilterSpec {
  double fpr = 0.01;
  std::uint64_t capacity = 100;
  unsigned expansion = 2;  // 0 means NONSCALING
  std::chrono::milliseconds span{0};
};

// The prefix of an .lbf file that has been received so far.
struct Upload {
  std::uint64_t total_bytes = 0;  // 0 if no upload is in progress
  ServerString data;
};

struct FilterValue {
  static inline DataType* data_type = nullptr;

  static std::unique_ptr<FilterValue> create(const FilterSpec& spec, std::uint64_t limit_bytes);

  // Throws while the first upload is incomplete: "absent" would be a false negative.
  AnyFilter& get_filter() const;

  bool has_span() const { return get_filter().info().span.count() != 0; }
  std::uint64_t get_memory_usage() const noexcept;

  // Returns true if the item was new. Throws if the filter is full, and then changes nothing.
  bool insert(Hash hash, std::uint64_t limit_bytes);

  // Appends to the upload; offset 0 restarts it. The last chunk replaces the filter, and returns
  // true. An exception leaves the value unchanged.
  bool append_chunk(const Chunk& chunk, std::uint64_t limit_bytes);

  std::unique_ptr<AnyFilter> filter;
  std::uint64_t item_count = 0;
  Upload upload;
};

// A filter of integer keys parses each item as a decimal integer, and throws for any other text.
Hash hash_item(const AnyFilter& filter, std::string_view item);
std::vector<Hash> hash_items(const AnyFilter& filter, Strings items);

}  // namespace linebloom::redis
