// A filter that retains every key for at least `span`, however many keys arrive. Unlike a window
// filter, it grows during a burst instead of evicting keys. Inserting a key again renews it. See
// docs/filters.md.
//
// Threads: as AnyFilter.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "linebloom/keyed.h"

namespace linebloom {

namespace filters {
struct PartChain;
}

struct ExpiringOptions {
  std::uint64_t capacity = 65'536;  // an estimate of the distinct keys in the first span
  double fpr = 0.01;
  std::uint64_t seed = 0;
  std::chrono::nanoseconds span{0};  // must be positive
};

class LINEBLOOM_API ExpiringFilter : public AnyFilter {
 public:
  using Options = ExpiringOptions;
  static constexpr FilterType kType = FilterType::kExpiring;

  ExpiringFilter(KeyKind kind, const Options& options,
                 std::pmr::memory_resource* memory_resource = nullptr);
  explicit ExpiringFilter(detail::FilterContents&& contents);

  // Sets the clock. Once the newer generation is `span` old, the older one is dropped. One call
  // drops at most one generation, so a key stays for `span` from the next call after its insert.
  void advance_to(std::chrono::nanoseconds now) override;
  std::optional<std::chrono::nanoseconds> now() const noexcept override;

  void insert(Hash hash) override { ExpiringFilter::insert_if_absent(hash); }
  bool may_contain(Hash hash) const noexcept override;
  bool insert_if_absent(Hash hash) override;
  // Also resets the clock.
  void clear() noexcept override;

  ExpiringFilter clone() const { return ExpiringFilter(copy_contents()); }

 protected:
  std::span<const detail::Part> get_parts() const noexcept override { return parts_; }
  std::vector<std::uint64_t> get_state() const override;
  std::size_t insert_batch(const Keys& keys, const Answers* out,
                           const BulkOptions& options) override;

 private:
  using Time = std::chrono::nanoseconds;

  filters::PartChain get_chain() noexcept;

  std::vector<detail::Part> parts_;  // the older generation's, then the newer one's
  std::size_t older_part_count_ = 0;
  std::uint64_t remaining_capacity_ = 0;  // of the newest part
  Time now_ = Time::min();
  Time rotation_time_ = Time::min();
};

using ExpiringIntFilter = Keyed<KeyKind::kInt, ExpiringFilter>;
using ExpiringStringFilter = Keyed<KeyKind::kString, ExpiringFilter>;

}  // namespace linebloom
