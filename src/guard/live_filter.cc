#include "src/guard/live_filter.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "src/bulk/output.h"

namespace linebloom::guard {
namespace {

std::size_t get_thread_index() noexcept {
  static std::atomic<std::size_t> threads_seen = 0;
  thread_local const std::size_t number = threads_seen++;
  return number;
}

std::size_t pass_all(std::size_t key_count, const Answers& out) {
  return bulk::collect_results(key_count, out, [key_count](const Answers& results) {
    auto* const bytes = static_cast<std::uint8_t*>(results.data);
    if (results.form == Answers::Form::kBytes) std::fill_n(bytes, key_count, 1);
    if (results.form == Answers::Form::kBitmap) {
      std::fill_n(bytes, key_count / 8, 0xFF);
      if (key_count % 8 != 0) bytes[key_count / 8] = (1U << key_count % 8) - 1;
    }
    return key_count;
  });
}

}  // namespace

// Exits are read first. Read last, those of later lookups could be mistaken for a running one's.
bool LiveFilter::Counters::is_idle() const noexcept {
  const std::uint64_t exited = blocked.load() + passed.load();
  return exited == entered.load();
}

// Sequentially consistent: either wait_for_readers() sees the entry, or the lookup sees the new
// filter.
LiveFilter::Counters& LiveFilter::enter(std::size_t key_count) const noexcept {
  Counters& counters = stripes_[get_thread_index() % kStripes].phases[phase_.load()];
  counters.entered += key_count;
  return counters;
}

bool LiveFilter::may_contain(Hash hash) const noexcept {
  Counters& counters = enter(1);
  const ConcurrentFilter* const filter = filter_.load();
  const bool found = filter == nullptr || filter->ConcurrentFilter::may_contain(hash);
  ++(found ? counters.passed : counters.blocked);
  return found;
}

std::size_t LiveFilter::may_contain_many(const Keys& keys, const Answers& out,
                                         const BulkOptions& options) const {
  // One more than the keys, so that an empty batch holds the filter too.
  Counters& counters = enter(keys.size() + 1);
  try {
    const ConcurrentFilter* const filter = filter_.load();
    const std::size_t found = filter == nullptr ? pass_all(keys.size(), out)
                                                : filter->may_contain_many(keys, out, options);
    counters.passed += found;
    counters.blocked += keys.size() - found;
    --counters.entered;
    return found;
  } catch (...) {
    counters.entered -= keys.size() + 1;
    throw;
  }
}

// Both phases, since a lookup may read the phase, stall through a whole swap, and only then enter.
void LiveFilter::wait_for_readers() noexcept {
  for (int round = 0; round < 2; ++round) {
    const unsigned draining = phase_.fetch_xor(1);
    for (const Stripe& stripe : stripes_) {
      while (!stripe.phases[draining].is_idle()) {
        std::this_thread::sleep_for(std::chrono::microseconds(50));
      }
    }
  }
}

LiveFilter::Totals LiveFilter::get_totals() const noexcept {
  Totals totals;
  for (const Stripe& stripe : stripes_) {
    for (const Counters& counters : stripe.phases) {
      totals.blocked += counters.blocked.load(std::memory_order_relaxed);
      totals.passed += counters.passed.load(std::memory_order_relaxed);
    }
  }
  return totals;
}

}  // namespace linebloom::guard
