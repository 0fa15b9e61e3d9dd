// The readers-writer lock of a filter. Its state is protected by the GIL, so an uncontended call
// that holds the GIL costs one non-atomic load.
#pragma once

#include <Python.h>

#include <atomic>
#include <cstdint>
#include <optional>

namespace linebloom::python {

enum class Access : std::uint8_t { kRead, kWrite };

// Releases the GIL for a scope. fork() waits for kWrite scopes to end, so that the child process
// inherits no partially modified filter.
class ScopedGilRelease {
 public:
  explicit ScopedGilRelease(Access access = Access::kRead);
  ScopedGilRelease(const ScopedGilRelease&) = delete;
  ScopedGilRelease& operator=(const ScopedGilRelease&) = delete;
  ~ScopedGilRelease();

 private:
  Access access_;
  PyThreadState* state_;
};

// Shared for kRead and exclusive for kWrite, granted in FIFO order.
class ReadWriteLock {
 public:
  // Construct and destroy with the GIL held. The lock is not reentrant, so run no Python code while
  // holding it. Acquire multiple locks in address order.
  class Guard {
   public:
    Guard(ReadWriteLock& lock, Access access);
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;
    ~Guard();

   private:
    ReadWriteLock& lock_;
    Access access_;
  };

  // For callers that hold the GIL throughout. Blocks only if another thread holds the lock, which
  // avoids a lock convoy between such callers.
  std::optional<Guard> acquire_if_contended(Access access) {
    if (is_available(access)) return std::nullopt;
    return std::optional<Guard>(std::in_place, *this, access);
  }

  // Whether a caller that holds the GIL can access the filter without a Guard.
  bool is_available(Access access) const noexcept {
    return (access == Access::kRead ? held_.writers : held_.total) == 0;
  }

  // Call once, when the module loads.
  static void register_fork_handlers();

 private:
  struct GuardCounts {
    std::uint32_t total = 0;
    std::uint32_t writers = 0;

    void add(Access access, int delta) noexcept {
      total += delta;
      if (access == Access::kWrite) writers += delta;
    }
  };

  GuardCounts held_;
  GuardCounts requested_;
  GuardCounts released_;
  std::uint32_t fork_count_ = 0;
  std::atomic<std::uint32_t> release_sequence_ = 0;  // blocked threads wait on this
};

}  // namespace linebloom::python
