// Spin locks over ranges of blocks, for writers that share a filter.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <thread>
#include <vector>

namespace linebloom::blocks {

class StripeLocks {
 public:
  class alignas(64) Lock {
   public:
    void lock() noexcept {
      while (held_.exchange(true, std::memory_order_acquire)) {
        // Most critical sections last nanoseconds, but the owner may have been preempted.
        for (unsigned spins = 0; held_.load(std::memory_order_relaxed); ++spins) {
          if (spins > 1000) std::this_thread::yield();
        }
      }
    }
    void unlock() noexcept { held_.store(false, std::memory_order_release); }

   private:
    std::atomic<bool> held_ = false;
  };

  // Holds the stripes of the blocks in [first, end), or nothing if `locks` is null. Taking them in
  // order prevents a deadlock.
  class RangeGuard {
   public:
    RangeGuard(StripeLocks* locks, std::uint64_t first, std::uint64_t end) noexcept {
      if (locks == nullptr) return;
      const std::uint64_t stripe_end = ((end - 1) >> locks->shift_) + 1;
      held_ = std::span(locks->locks_)
                  .first(std::min<std::size_t>(stripe_end, locks->locks_.size()))
                  .subspan(first >> locks->shift_);
      // Another core may have their lines; prefetch them in parallel.
      for (Lock& lock : held_) __builtin_prefetch(&lock, 1);
      for (Lock& lock : held_) lock.lock();
    }
    RangeGuard(const RangeGuard&) = delete;
    RangeGuard& operator=(const RangeGuard&) = delete;
    ~RangeGuard() {
      for (Lock& lock : held_) lock.unlock();
    }

   private:
    std::span<Lock> held_;
  };

  // Counts a running bulk insert, unless `locks` is null.
  class BulkWriterGuard {
   public:
    explicit BulkWriterGuard(StripeLocks* locks) noexcept : locks_(locks) {
      if (locks_ != nullptr) locks_->bulk_writer_count_.fetch_add(1, std::memory_order_relaxed);
    }
    BulkWriterGuard(const BulkWriterGuard&) = delete;
    BulkWriterGuard& operator=(const BulkWriterGuard&) = delete;
    ~BulkWriterGuard() {
      if (locks_ != nullptr) locks_->bulk_writer_count_.fetch_sub(1, std::memory_order_relaxed);
    }

   private:
    StripeLocks* locks_;
  };

  // At most 256 stripes, of at least 64 blocks.
  explicit StripeLocks(std::uint64_t block_count)
      : shift_(static_cast<unsigned>(std::bit_width(((block_count - 1) >> 8) | 63))),
        locks_(((block_count - 1) >> shift_) + 1) {}

  // A stripe is the blocks that agree in `block >> shift()`.
  unsigned shift() const noexcept { return shift_; }
  Lock& get_lock(std::uint64_t block) noexcept { return locks_[block >> shift_]; }
  std::size_t get_stripe_count() const noexcept { return locks_.size(); }
  unsigned get_bulk_writer_count() const noexcept {
    return bulk_writer_count_.load(std::memory_order_relaxed);
  }

 private:
  unsigned shift_;
  std::vector<Lock> locks_;
  alignas(64) std::atomic<unsigned> bulk_writer_count_ = 0;
};

}  // namespace linebloom::blocks
