// The state machine of a cache guard whose writers and rebuilder are clients. See docs/redis.md.
//
// A write reaches a rebuilt filter through the scan if it ended before the rebuild began, through
// the pending writes if it was in flight then, and directly if it began later. A new guard does
// not know which writes are in flight, so its first rebuild waits for the write timeout.
//
// The filters and pending writes are neither persisted nor replicated: any copy may lack writes.
#pragma once

#include <linebloom/growing_filter.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "memory.h"

namespace linebloom::redis {

struct RebuildOptions {
  double fpr = 0.01;
  std::uint64_t min_capacity = 65'536;
  // The maximum time from a writer's ADD to the end of its database transaction.
  std::chrono::milliseconds write_timeout{30'000};
  // After this long without a command from the rebuilder, another may replace it.
  std::chrono::milliseconds lease{60'000};
};

class SharedGuard {
 public:
  using Ids = std::span<const std::string_view>;
  using Token = std::uint64_t;  // never 0

  static inline DataType* data_type = nullptr;

  // Makes every existing guard invalid, for a server event after which writes may be missing.
  static void invalidate_all() noexcept { ++current_epoch_; }

  SharedGuard() noexcept;

  void invalidate() noexcept { epoch_ = 0; }
  // An invalid guard must be replaced by a new one before any other call.
  bool is_valid() const noexcept { return epoch_ == current_epoch_; }

  // Null unless the guard is valid and a rebuild has completed.
  const AnyFilter* find_filter() const noexcept { return is_valid() ? current_.get() : nullptr; }

  Token begin_write(Ids ids, std::uint64_t limit_bytes);
  // Returns false if the token is unknown, and then inserts `ids`, which a rebuild may have missed.
  bool end_write(Token token, Ids ids, std::uint64_t limit_bytes);

  // The time until begin_rebuild() may be called; zero if it may be called now.
  std::chrono::milliseconds get_rebuild_delay(const RebuildOptions& options) const noexcept;
  Token begin_rebuild(const RebuildOptions& options, std::uint64_t limit_bytes);
  // These throw unless `token` identifies the rebuild in progress.
  void load_ids(Token token, Ids ids, std::uint64_t limit_bytes);
  void commit_rebuild(Token token, std::uint64_t expected_id_count);
  // Returns false if `token` does not identify the rebuild in progress.
  bool abort_rebuild(Token token) noexcept;

  // Discards both filters and keeps the pending writes.
  void unload() noexcept;

  bool is_rebuilding() const noexcept { return rebuild_.has_value(); }
  std::size_t get_pending_write_count() const noexcept { return pending_writes_.size(); }
  std::uint64_t get_id_count() const noexcept { return id_count_; }
  std::uint64_t get_rebuild_count() const noexcept { return rebuild_count_; }
  std::uint64_t get_memory_usage() const noexcept;

 private:
  using Time = std::chrono::microseconds;

  struct PendingWrite {
    ServerVector<ServerString> ids;
    std::uint64_t size_bytes = 0;
  };

  struct Rebuild {
    Token token;
    std::unique_ptr<AnyFilter> filter;
    std::chrono::milliseconds lease;
    Time last_activity;
    std::uint64_t loaded_id_count = 0;
    std::uint64_t distinct_id_count = 0;
  };

  Rebuild& get_rebuild(Token token);
  void insert_into_filters(Ids ids, std::uint64_t limit_bytes) noexcept;

  static inline std::uint64_t current_epoch_ = 1;

  std::uint64_t epoch_ = current_epoch_;
  Time creation_time_;
  Token last_token_;
  std::unique_ptr<AnyFilter> current_;
  std::optional<Rebuild> rebuild_;
  std::map<Token, PendingWrite, std::less<>, ServerAllocator<std::pair<const Token, PendingWrite>>>
      pending_writes_;
  std::uint64_t pending_bytes_ = 0;
  std::uint64_t id_count_ = 0;
  std::uint64_t rebuild_count_ = 0;
};

}  // namespace linebloom::redis
