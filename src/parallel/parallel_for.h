// Runs the tasks of a bulk call on the calling thread and an Executor.
#pragma once

#include <cstddef>
#include <functional>

#include "linebloom/bulk.h"

namespace linebloom::parallel {

struct Threads {
  Threads(unsigned thread_count = 1, Executor* pool = nullptr) noexcept
      : count(thread_count), executor(pool) {}

  unsigned count;      // including the calling thread
  Executor* executor;  // null for the default pool
};

Threads choose_threads(const BulkOptions& options, std::size_t item_count,
                       std::size_t min_items_per_thread);

void run_shared_tasks(Threads threads, std::size_t task_count,
                      const std::function<void(std::size_t)>& task) noexcept;

// Calls `task` once for each index below `task_count`, and returns when all are done. A task must
// not throw, or wait for another. Threads that are busy or cannot start only reduce the speed.
template <class Task>
void run_tasks(Threads threads, std::size_t task_count, const Task& task) noexcept {
  if (threads.count > 1) return run_shared_tasks(threads, task_count, std::cref(task));
  for (std::size_t index = 0; index < task_count; ++index) task(index);
}

}  // namespace linebloom::parallel
