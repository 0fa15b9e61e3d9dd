#include "read_write_lock.h"

#include <pthread.h>

#include <chrono>
#include <thread>

namespace linebloom::python {
namespace {

std::atomic<std::uint32_t> active_writer_count = 0;
std::uint32_t fork_count = 0;

// Before Python 3.14, a daemon thread that acquires the GIL during finalization is unwound, which
// aborts the process inside a destructor. Block the thread instead, as later versions do.
[[gnu::noinline]] void acquire_gil(PyThreadState* state) {
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

}  // namespace

ScopedGilRelease::ScopedGilRelease(Access access) : access_(access) {
  if (access_ == Access::kWrite) ++active_writer_count;
  state_ = PyEval_SaveThread();
}

ScopedGilRelease::~ScopedGilRelease() {
  if (access_ == Access::kWrite && --active_writer_count == 0) active_writer_count.notify_all();
  acquire_gil(state_);
}

ReadWriteLock::Guard::Guard(ReadWriteLock& lock, Access access) : lock_(lock), access_(access) {
  if (lock.fork_count_ != fork_count) {
    // Threads that held or awaited the lock do not exist in the child process.
    lock.held_ = lock.requested_ = lock.released_ = {};
    lock.fork_count_ = fork_count;
  }
  const GuardCounts predecessors = lock.requested_;
  lock.requested_.add(access, 1);
  while (access == Access::kWrite ? lock.released_.total != predecessors.total
                                  : lock.released_.writers != predecessors.writers) {
    const std::uint32_t sequence = lock.release_sequence_;
    const ScopedGilRelease gil_release;
    lock.release_sequence_.wait(sequence);
  }
  lock.held_.add(access, 1);
}

ReadWriteLock::Guard::~Guard() {
  lock_.held_.add(access_, -1);
  lock_.released_.add(access_, 1);
  if (lock_.released_.total != lock_.requested_.total) {
    ++lock_.release_sequence_;
    lock_.release_sequence_.notify_all();
  }
}

void ReadWriteLock::register_fork_handlers() {
  // os.fork() holds the GIL, so no writer can start while this waits.
  const auto wait_for_writers = [] {
    while (const std::uint32_t count = active_writer_count) active_writer_count.wait(count);
  };
  pthread_atfork(wait_for_writers, nullptr, [] { ++fork_count; });
}

}  // namespace linebloom::python
