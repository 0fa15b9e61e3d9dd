#include "src/parallel/parallel_for.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>

#include "src/parallel/default_pool.h"
#include "src/parallel/spin_wait.h"

namespace linebloom::parallel {
namespace {

// The scratch memory of a partition grows with the square of the thread count.
constexpr unsigned kMaxThreadCount = 1024;

// Workers share ownership, since one may start after the call has returned. It then finds no index
// left, and never reads `task_`.
class TaskQueue {
 public:
  TaskQueue(std::size_t task_count, const std::function<void(std::size_t)>& task)
      : task_count_(task_count), task_(task) {}

  void run_remaining_tasks() noexcept {
    for (std::size_t index = next_index_++; index < task_count_; index = next_index_++) {
      task_(index);
      if (++finished_count_ < task_count_) continue;
      const std::lock_guard lock(mutex_);
      finished_.notify_one();
    }
  }

  void wait_until_finished() noexcept {
    const auto is_finished = [this] { return finished_count_ == task_count_; };
    if (spin_until(is_finished)) return;
    std::unique_lock lock(mutex_);
    finished_.wait(lock, is_finished);
  }

 private:
  const std::size_t task_count_;
  const std::function<void(std::size_t)>& task_;
  std::atomic<std::size_t> next_index_ = 0;
  std::atomic<std::size_t> finished_count_ = 0;
  std::mutex mutex_;
  std::condition_variable finished_;
};

}  // namespace

Threads choose_threads(const BulkOptions& options, std::size_t item_count,
                       std::size_t min_items_per_thread) {
  if (options.threads == 1 || item_count < 2 * min_items_per_thread) return {};
  unsigned count = options.threads;
  if (options.executor != nullptr) {
    count = std::min(count != 0 ? count : kMaxThreadCount,
                     std::max(options.executor->get_thread_count(), 1U));
  } else if (!can_use_default_pool()) {
    return {};
  } else if (count == 0) {
    count = get_default_thread_count();
  }
  return {static_cast<unsigned>(
              std::min<std::size_t>({count, item_count / min_items_per_thread, kMaxThreadCount})),
          options.executor};
}

void run_shared_tasks(Threads threads, std::size_t task_count,
                      const std::function<void(std::size_t)>& task) noexcept {
  std::shared_ptr<TaskQueue> queue;
  try {
    queue = std::make_shared<TaskQueue>(task_count, task);
    const auto run_worker = [queue] { queue->run_remaining_tasks(); };
    if (threads.executor == nullptr) submit_to_default_pool(threads.count - 1, run_worker);
    for (unsigned i = 1; threads.executor != nullptr && i < threads.count; ++i)
      threads.executor->submit(run_worker);
  } catch (...) {
    // The calling thread runs whatever no worker takes.
  }
  if (!queue) {
    for (std::size_t index = 0; index < task_count; ++index) task(index);
    return;
  }
  queue->run_remaining_tasks();
  queue->wait_until_finished();
}

}  // namespace linebloom::parallel
