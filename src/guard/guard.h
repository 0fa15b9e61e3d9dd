// The cache guard's state, and the thread that rebuilds its filter.
//
// No write is lost in a rebuild. One that ended before the scan began is committed, so the scan
// sees it. One that is pending then is copied into the new filter. A later one goes into both.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <filesystem>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>
#include <vector>

#include "linebloom/cache_guard.h"
#include "linebloom/concurrent_filter.h"
#include "src/guard/live_filter.h"

namespace linebloom::guard {

// One filter of the guard, from its scan to its replacement.
struct Generation {
  explicit Generation(BlockFilter&& blocks) : filter(std::move(blocks)) {}

  std::uint64_t get_id_count() const noexcept;
  bool is_overfull() const noexcept { return get_id_count() > filter.info().capacity; }

  ConcurrentFilter filter;
  std::stop_token stop;
  // Aligned so that it shares no cache line with the members that lookups read.
  alignas(128) std::atomic<std::uint64_t> scanned_count = 0;
  // The written IDs that were new to the filter. Protected by the guard's mutex.
  std::uint64_t added_count = 0;
};

class Guard {
 public:
  Guard(KeyKind kind, const GuardOptions& options, AnyCacheGuard::Scan scan);

  const KeyHasher& hasher() const noexcept { return hasher_; }
  const LiveFilter& live() const noexcept { return live_; }
  PendingWrite add(const Keys& ids);
  std::shared_future<void> first_load() const { return first_load_; }
  std::shared_future<void> rebuild();
  GuardStats stats() const;
  void seal_and_save(const std::filesystem::path& path);

 private:
  // The IDs of pending writes. Each PendingWrite shares this, so it may outlive the guard.
  struct Writes {
    std::mutex mutex;
    std::list<std::vector<Hash>> ids;
  };

  // A rebuild that has been requested and has not begun.
  struct Request {
    std::promise<void> promise;
    std::shared_future<void> future = promise.get_future().share();
  };

  std::shared_ptr<Generation> load_initial_generation(KeyKind kind) const;
  Options make_rebuild_options() const;
  bool needs_growth() const noexcept { return current_ && current_->is_overfull(); }
  void run(const std::stop_token& stop);
  bool await_rebuild(const std::stop_token& stop, std::optional<Request>& request);
  void replace_filter(const std::stop_token& stop);
  std::shared_ptr<Generation> begin_generation(std::uint64_t id_count, const std::stop_token& stop);
  void record_failure() noexcept;

  const GuardOptions options_;
  const AnyCacheGuard::Scan scan_;

  mutable std::mutex mutex_;
  std::condition_variable_any rebuild_condition_;
  GuardStats stats_;
  std::shared_ptr<Generation> current_;  // null until the first load
  const Options rebuild_options_;
  const KeyHasher hasher_;
  std::shared_ptr<Generation> next_;  // while a scan runs
  const std::shared_ptr<Writes> writes_ = std::make_shared<Writes>();
  std::optional<Request> request_ = Request();
  bool sealed_ = false;

  const std::shared_future<void> first_load_ = request_->future;
  LiveFilter live_;
  std::jthread thread_;  // last, so that it stops before the rest is destroyed
};

}  // namespace linebloom::guard
