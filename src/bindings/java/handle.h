// The native state of a Java filter. It makes a filter of any type safe to use and to close from
// any thread.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <span>
#include <stdexcept>

#include "linebloom/any_filter.h"

namespace linebloom::java {

class Handle {
 public:
  explicit Handle(std::unique_ptr<AnyFilter> filter);
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle();

  // The native memory of all handles, for HandleCleaner.
  static std::int64_t get_allocated_bytes() noexcept;

  // Needs no lock, and remains valid after close().
  const KeyHasher& hasher() const noexcept { return hasher_; }

  // Calls `action` with the open filter, exclusively unless the filter is thread-safe. To avoid
  // deadlock, `action` must not run Java code, and the caller must not have pinned an array.
  template <class Action>
  auto with_filter(const Action& action) {
    if (is_thread_safe_) {
      const std::shared_lock lock(close_mutex_);
      require_open();
      return action(*filter_);
    }
    const std::lock_guard lock(filter_mutex_);
    require_open();
    return action(*filter_);
  }

  // with_filter() for this handle and a different one, locked in address order.
  template <class Action>
  auto with_both_filters(Handle& other, const Action& action) {
    const bool is_first = std::less<>()(this, &other);
    return (is_first ? *this : other).with_filter([&](AnyFilter& first) {
      return (is_first ? other : *this).with_filter([&](AnyFilter& second) {
        return is_first ? action(first, second) : action(second, first);
      });
    });
  }

  // Call inside with_filter(), after any operation that can change the filter's size.
  void update_allocated_bytes() noexcept;

  // Consecutive bulk inserts into a large filter share a BulkInserter. Returns whether the next
  // `key_count` keys should go to insert_buffered(). Call both inside with_filter().
  bool should_buffer(std::size_t key_count) noexcept;
  void insert_buffered(std::span<const Hash> hashes, unsigned thread_count);
  // Frees that inserter's buffer, which a filter that serves queries should not retain. The caller
  // must not have pinned an array.
  void end_bulk_insert() noexcept;

  // On a thread-safe filter, these two take no lock, except to end a bulk insert; see close().
  bool insert_if_absent(Hash hash);
  bool may_contain(Hash hash);

  std::unique_ptr<AnyFilter> clone_filter();

  // Waits for with_filter() calls to return, and frees the memory. With `has_concurrent_callers`,
  // lock-free calls remain memory-safe, but their results are invalid.
  void close(bool has_concurrent_callers) noexcept;

 private:
  void require_open() const {
    if (is_closed_) throw std::logic_error("the filter is closed");
  }
  void set_allocated_bytes(std::uint64_t bytes) noexcept;
  void update_buffer_bytes() noexcept;

  // Declared before the filter, so that destruction discards the buffered keys.
  std::optional<BulkInserter> inserter_;
  unsigned inserter_thread_count_ = 0;
  std::int64_t buffer_bytes_ = 0;
  std::mutex inserter_mutex_;                      // guards the three members above
  std::atomic<std::uint64_t> bulk_key_count_ = 0;  // since end_bulk_insert()

  std::unique_ptr<AnyFilter> filter_;
  const KeyHasher hasher_;
  const bool is_thread_safe_;
  std::shared_mutex close_mutex_;  // excludes close() from calls on a thread-safe filter
  std::mutex filter_mutex_;        // serializes all calls on any other filter
  std::int64_t allocated_bytes_ = 0;
  bool is_closed_ = false;
};

}  // namespace linebloom::java
