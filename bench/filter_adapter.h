// The common interface of all benchmarked filters. Calls take whole batches, so each filter's loop
// is compiled with its own code and flags.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "bench/fixture.h"
#include "bench/keys.h"

namespace linebloom::bench {

// A filter that supports only one mode ignores this.
enum class CallMode : std::uint8_t { kBulk, kLoop };

class FilterAdapter {
 public:
  virtual ~FilterAdapter() = default;
  virtual std::uint64_t size_bytes() const = 0;
  // The memory that the adapter holds for an operation, besides the filter.
  virtual std::uint64_t get_insert_scratch_bytes() const { return 0; }
  virtual std::uint64_t get_query_scratch_bytes() const { return 0; }
  // Empties the filter and leaves its pages resident.
  virtual void clear() = 0;
  virtual void insert(const Batch& keys, CallMode call_mode) = 0;
  // For an adapter with a fixed cost for each build: how often a round repeats `key_count` keys, so
  // that it times a whole build.
  virtual std::size_t count_insert_passes(std::size_t /*key_count*/) const { return 1; }
  // Writes one byte per key.
  virtual void query(const Batch& keys, std::uint8_t* out, CallMode call_mode) = 0;
};

// The number of keys timed per round. Only linebloom's bulk calls benefit from larger batches.
inline constexpr std::size_t kAllKeys = std::numeric_limits<std::size_t>::max();
inline constexpr std::size_t kSampleSize = 1 << 24;
inline constexpr std::size_t kSlowSampleSize = 1 << 20;

// A filter, with its role in a comparison.
struct Candidate {
  std::string name;
  Role role;
  std::shared_ptr<FilterAdapter> filter;
  std::size_t sample_size = kAllKeys;
  std::optional<CallMode> insert_mode = CallMode::kBulk;  // nullopt excludes it from the operation
  std::optional<CallMode> query_mode = CallMode::kBulk;
  std::string configuration_name = {};
  bool stores_keys = true;  // false for the floor
};

// A caller's loop. `restrict` lets the filter's fields stay in registers across the byte stores.
template <class Key, class Query>
void query_each(std::span<const Key> keys, std::uint8_t* __restrict out, const Query& query) {
  for (std::size_t i = 0; i < keys.size(); ++i) out[i] = query(keys[i]) ? 1 : 0;
}

}  // namespace linebloom::bench
