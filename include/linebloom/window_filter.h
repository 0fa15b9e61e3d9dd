// A filter for an unbounded stream: it retains recent keys in fixed memory, at or under `fpr`.
// Inserting a key again renews it, even when insert_if_absent() returns false; a query does not.
// See docs/filters.md.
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

struct WindowOptions {
  // A key stays until more than this many distinct other keys have followed it. With a span, give
  // the maximum number of distinct keys in one span.
  std::uint64_t capacity = 0;
  double fpr = 0.01;
  std::uint64_t seed = 0;
  // If not zero, keys also expire: each stays for `span` and is gone after twice that. A burst
  // beyond `capacity` evicts the oldest keys early, which holds_whole_span() reports.
  std::chrono::nanoseconds span{0};
  unsigned format_version = kFormatVersion;
};

// In stats(), a renewed key may count twice.
class LINEBLOOM_API WindowFilter : public AnyFilter {
 public:
  using Options = WindowOptions;
  static constexpr FilterType kType = FilterType::kWindow;

  WindowFilter(KeyKind kind, const Options& options,
               std::pmr::memory_resource* memory_resource = nullptr);
  explicit WindowFilter(detail::FilterContents&& contents);

  std::chrono::nanoseconds span() const noexcept { return info_.span; }

  // Sets the clock, which may have any epoch, and drops expired keys. Later inserts carry this
  // time, as do those made before the first call. An earlier time than the clock's changes
  // nothing. Throws kInvalidArgument if the filter has no span.
  void advance_to(std::chrono::nanoseconds now) override;
  // The latest time given to advance_to(), if any.
  std::optional<std::chrono::nanoseconds> now() const noexcept override;

  // True if every key inserted within `span` of the clock is still present, so that "absent" means
  // "not seen in the span". It becomes false only in an insert, during a burst, and true again once
  // the evicted keys would have expired. After a bulk insert it covers the whole batch. Always true
  // without a span. Constant time.
  bool holds_whole_span() const noexcept override { return !state_.has_evicted_live_keys; }

  void insert(Hash hash) noexcept override { WindowFilter::insert_if_absent(hash); }
  bool may_contain(Hash hash) const noexcept override {
    return parts_.back().blocks.may_contain(hash.value) ||
           parts_.front().blocks.may_contain(hash.value);
  }
  bool insert_if_absent(Hash hash) noexcept override;
  // Also resets the clock.
  void clear() noexcept override;

  WindowFilter clone() const { return WindowFilter(copy_contents()); }

 protected:
  std::span<const detail::Part> get_parts() const noexcept override { return parts_; }
  std::vector<std::uint64_t> get_state() const override;
  std::size_t insert_batch(const Keys& keys, const Answers* out,
                           const BulkOptions& options) override;

 private:
  using Time = std::chrono::nanoseconds;

  struct State {
    std::uint64_t older_count = 0;  // keys that were new to each generation
    std::uint64_t newer_count = 0;
    bool has_evicted_live_keys = false;
    Time now = Time::min();
    Time newer_first_insert = Time::min();
    Time newer_last_insert = Time::min();
    Time older_last_insert = Time::min();
    Time evicted_last_insert = Time::min();
  };

  std::uint64_t get_remaining_capacity() const noexcept {
    return info_.capacity - state_.newer_count;
  }
  bool is_expired(Time time) const noexcept;
  void drop_older_generation() noexcept;
  void rotate_generations() noexcept;
  void record_inserts(std::uint64_t new_count) noexcept;

  std::vector<detail::Part> parts_;  // the older generation, then the newer
  State state_;
};

using WindowIntFilter = Keyed<KeyKind::kInt, WindowFilter>;
using WindowStringFilter = Keyed<KeyKind::kString, WindowFilter>;

}  // namespace linebloom
