// A filter for an unknown number of keys. It adds a larger part with a lower rate whenever the
// newest one is full, so its overall rate stays at or under `fpr`. Repeated keys never make it
// grow. See docs/filters.md.
//
// Threads: as AnyFilter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "linebloom/keyed.h"

namespace linebloom {

namespace filters {
struct PartChain;
}

struct GrowingOptions {
  std::uint64_t capacity = 65'536;  // of the first part; a good estimate means fewer parts to probe
  double fpr = 0.01;                // of the whole filter, at every size
  std::uint64_t seed = 0;
  std::uint64_t max_bytes = 0;  // a limit on the blocks of all parts; 0 means none
  unsigned format_version = kFormatVersion;
  unsigned expansion = 0;  // the capacity ratio of consecutive parts; 0 chooses it by size
};

// An insert that cannot add a part throws kFull or kOutOfMemory, and every earlier key stays. A
// bulk insert stops at that key: the results before it are correct, and the rest are false.
class LINEBLOOM_API GrowingFilter : public AnyFilter {
 public:
  using Options = GrowingOptions;
  static constexpr FilterType kType = FilterType::kGrowing;

  GrowingFilter(KeyKind kind, const Options& options,
                std::pmr::memory_resource* memory_resource = nullptr);
  explicit GrowingFilter(detail::FilterContents&& contents);

  std::uint64_t max_bytes() const noexcept { return info_.max_bytes; }

  void insert(Hash hash) override { GrowingFilter::insert_if_absent(hash); }
  bool may_contain(Hash hash) const noexcept override;
  bool insert_if_absent(Hash hash) override;
  // Also shrinks back to the first part.
  void clear() noexcept override;

  GrowingFilter clone() const { return GrowingFilter(copy_contents()); }

 protected:
  std::span<const detail::Part> get_parts() const noexcept override { return parts_; }
  std::vector<std::uint64_t> get_state() const override;
  std::size_t insert_batch(const Keys& keys, const Answers* out,
                           const BulkOptions& options) override;

 private:
  filters::PartChain get_chain() noexcept;

  std::vector<detail::Part> parts_;       // oldest first
  std::uint64_t remaining_capacity_ = 0;  // of the newest part
};

using GrowingIntFilter = Keyed<KeyKind::kInt, GrowingFilter>;
using GrowingStringFilter = Keyed<KeyKind::kString, GrowingFilter>;

}  // namespace linebloom
