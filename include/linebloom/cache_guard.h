// Stops lookups of IDs that don't exist before they reach a cache or a database. Every writer of
// that database must go through the guard: an ID that bypasses it is blocked until the next
// rebuild. See docs/cache_guard.md.
//
// Threads: every member is safe alongside every other, except destroying. Lookups take no lock.
#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <future>
#include <memory>
#include <string>
#include <utility>

#include "linebloom/bulk.h"
#include "linebloom/key_hasher.h"

namespace linebloom {

struct GuardOptions {
  std::uint64_t capacity = 1'000'000;  // the minimum number of IDs to size for; the guard grows
  double fpr = 0.01;                   // the fraction of missing IDs that may pass
  std::uint64_t seed = generate_random_seed();
  // The interval between rebuilds, which drop deleted IDs and add those that bypassed the guard.
  // Zero: only on request or when overfull.
  std::chrono::milliseconds rebuild_every = std::chrono::minutes(10);
  std::chrono::milliseconds retry_after{5'000};  // the delay after a failed scan
  // A file from seal_and_save(), which need not exist. The guard deletes it, since the next write
  // makes it stale.
  std::filesystem::path resume_from = {};
  // Whether the database is unchanged since `resume_from` was saved, as its change counter shows.
  // Only then does the guard block IDs with that file while the first scan runs.
  bool resume_is_current = false;
};

struct GuardStats {
  bool ready = false;  // until then, every lookup passes
  std::uint64_t blocked = 0;
  std::uint64_t passed = 0;
  std::uint64_t rebuilds = 0;  // the first load is one
  std::uint64_t failed_rebuilds = 0;
  std::string last_error;  // empty unless the latest rebuild failed
  std::size_t pending_writes = 0;
  std::uint64_t id_count = 0;  // scanned, plus about those added since
  std::uint64_t capacity = 0;
  std::uint64_t size_bytes = 0;
};

namespace guard {
class Guard;
struct Generation;
}  // namespace guard

// Keeps added IDs in every rebuild that could miss them. Destroy it once the write has committed
// or rolled back, and no sooner. Any thread may do that.
class [[nodiscard]] PendingWrite {
 private:
  friend class guard::Guard;
  explicit PendingWrite(std::shared_ptr<const void> ids) noexcept : ids_(std::move(ids)) {}

  std::shared_ptr<const void> ids_;
};

// The guard with its key kind checked at run time. Most code uses IntCacheGuard or
// StringCacheGuard.
class LINEBLOOM_API AnyCacheGuard {
 public:
  // Takes a scan's IDs, from any threads, until the scan returns.
  class Loader {
   public:
    const KeyHasher& hasher() const noexcept;
    void add(Hash id) const noexcept;
    void add_many(const Keys& ids) const;
    // The guard is being destroyed and will ignore this scan, which can return early.
    bool cancelled() const noexcept;

   private:
    friend class guard::Guard;
    explicit Loader(guard::Generation& generation) noexcept : generation_(&generation) {}

    guard::Generation* generation_;
  };

  // Runs on the guard's thread. It must add every ID that was committed before the call and still
  // exists, or else throw.
  using Scan = std::function<void(const Loader&)>;

  // Starts the first load in the background.
  AnyCacheGuard(KeyKind kind, const GuardOptions& options, Scan scan);
  AnyCacheGuard(const AnyCacheGuard&) = delete;
  AnyCacheGuard& operator=(const AnyCacheGuard&) = delete;
  // Waits for a running scan to return.
  virtual ~AnyCacheGuard();

  // The hash functions of every filter that this guard uses. They never change.
  const KeyHasher& hasher() const noexcept { return hasher_; }

  // False means that the ID certainly does not exist.
  bool may_exist(Hash id) const noexcept;
  std::size_t may_exist_many(const Keys& ids, const Answers& out,
                             const BulkOptions& options = {}) const;

  // Call before the write commits, and keep the result until it has.
  PendingWrite add(Hash id);
  PendingWrite add_many(const Keys& ids);

  // These become ready once a new filter is in use, or hold the exception of a failed scan, which
  // leaves the old filter in place. rebuild() requests a scan that starts after the call.
  std::shared_future<void> first_load() const;
  std::shared_future<void> rebuild();

  GuardStats stats() const;

  // For a shutdown: makes every later add() throw, so that the file stays current, and saves the
  // filter for `resume_from`. Lookups continue. Throws kInvalidArgument if the guard is not ready.
  void seal_and_save(const std::filesystem::path& path);

 private:
  std::unique_ptr<guard::Guard> guard_;
  KeyHasher hasher_;
};

// Binds the guard to a key kind, so that passing the other kind does not compile.
template <KeyKind kKind>
class CacheGuard final : public AnyCacheGuard {
 public:
  class Loader : public AnyCacheGuard::Loader {
   public:
    explicit Loader(const AnyCacheGuard::Loader& loader) noexcept : AnyCacheGuard::Loader(loader) {}

    template <KeyOf<kKind> Key>
    void add(const Key& id) const noexcept {
      AnyCacheGuard::Loader::add(this->hasher().hash_key(id));
    }
    void add_many(const KeysOf<kKind>& ids) const { AnyCacheGuard::Loader::add_many(ids); }
  };

  template <std::invocable<const Loader&> Function>
  CacheGuard(const GuardOptions& options, Function scan)
      : AnyCacheGuard(kKind, options,
                      [scan = std::move(scan)](const AnyCacheGuard::Loader& loader) mutable {
                        const Loader typed(loader);
                        scan(typed);
                      }) {}

  template <KeyOf<kKind> Key>
  bool may_exist(const Key& id) const noexcept {
    return AnyCacheGuard::may_exist(this->hasher().hash_key(id));
  }
  std::size_t may_exist_many(const KeysOf<kKind>& ids, const Answers& out,
                             const BulkOptions& options = {}) const {
    return AnyCacheGuard::may_exist_many(ids, out, options);
  }

  template <KeyOf<kKind> Key>
  PendingWrite add(const Key& id) {
    return AnyCacheGuard::add(this->hasher().hash_key(id));
  }
  PendingWrite add_many(const KeysOf<kKind>& ids) { return AnyCacheGuard::add_many(ids); }
};

using IntCacheGuard = CacheGuard<KeyKind::kInt>;
using StringCacheGuard = CacheGuard<KeyKind::kString>;

}  // namespace linebloom
