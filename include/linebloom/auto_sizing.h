// Sizing a filter for keys whose distinct count is not known in advance.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "linebloom/any_filter.h"

namespace linebloom {

// Estimates a distinct count in constant memory, by adaptive sampling: it keeps the hashes in a
// range, and halves the range when they exceed its table. The result is independent of key order.
class LINEBLOOM_API DistinctCounter {
 public:
  // All hashes must come from one KeyHasher.
  void add(std::span<const Hash> hashes);
  void add(const Keys& keys, const KeyHasher& hasher);

  // A capacity for the keys so far, at least 1: their exact distinct count up to 16,384, and beyond
  // that five standard errors (about 5%) above the estimate, but never more than the keys added.
  std::uint64_t get_capacity() const noexcept;

  // For distributed counting: merge(other.to_bytes()) adds the keys of `other`.
  std::vector<std::byte> to_bytes() const;
  void merge(std::span<const std::byte> bytes);

 private:
  void reserve_table(std::size_t new_sample_count);
  void add_sample(std::uint64_t sample);
  void store_sample(std::uint64_t sample) noexcept;
  void rebuild_table(std::size_t slot_count);

  std::vector<std::uint64_t> table_;
  std::size_t sample_count_ = 0;
  std::uint64_t max_sample_ = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t added_count_ = 0;
};

// Returns build(capacity), which must create a filter and insert every key. A few small key sets in
// a thousand overload one block; for those, `build` is called again with a larger capacity.
LINEBLOOM_API std::unique_ptr<AnyFilter> build_fitted_filter(
    std::uint64_t capacity, const std::function<std::unique_ptr<AnyFilter>(std::uint64_t)>& build);

}  // namespace linebloom
