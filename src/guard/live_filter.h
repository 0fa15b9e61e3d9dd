// A filter that one thread may replace while others look keys up without a lock.
//
// Each lookup is counted on entry and, as blocked or passed, on exit. So the public statistics
// also show when no reader can still be reading a replaced filter.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "linebloom/concurrent_filter.h"

namespace linebloom::guard {

class LiveFilter {
 public:
  // Every key passes until a filter is published.
  bool may_contain(Hash hash) const noexcept;
  std::size_t may_contain_many(const Keys& keys, const Answers& out,
                               const BulkOptions& options) const;

  // Later lookups use `filter`. The old one must live until wait_for_readers() has returned.
  void publish(ConcurrentFilter* filter) noexcept { filter_.store(filter); }
  // Waits for the lookups that began before the call. One thread at a time.
  void wait_for_readers() noexcept;

  struct Totals {
    std::uint64_t blocked = 0;
    std::uint64_t passed = 0;
  };
  Totals get_totals() const noexcept;

 private:
  struct Counters {
    std::atomic<std::uint64_t> entered;
    std::atomic<std::uint64_t> blocked;
    std::atomic<std::uint64_t> passed;

    bool is_idle() const noexcept;
  };
  // Two lines apart, since CPUs fetch lines in pairs. New lookups use one phase while the other
  // drains, so a steady load cannot delay a swap.
  struct alignas(128) Stripe {
    std::array<Counters, 2> phases;
  };
  // Threads share a stripe only beyond this many.
  static constexpr std::size_t kStripes = 128;

  Counters& enter(std::size_t key_count) const noexcept;

  std::atomic<ConcurrentFilter*> filter_ = nullptr;
  std::atomic<unsigned> phase_ = 0;
  mutable std::array<Stripe, kStripes> stripes_{};
};

}  // namespace linebloom::guard
