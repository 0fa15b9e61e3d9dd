// An OpenMP runtime keeps a team for each thread that enters a parallel region, waits for all of a
// team at each barrier, and ends the process if it cannot start a thread. libgomp also hangs on a
// team inherited through fork(). So no caller's thread ever enters a region: a thread of our own
// does, once, and its team then serves a queue until the library is unloaded.
#include "src/parallel/default_pool.h"

#ifdef _OPENMP
#include <omp.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <limits>
#include <mutex>
#include <vector>

#include "src/parallel/spin_wait.h"
#include "src/platform/process.h"

namespace linebloom::parallel {
namespace {

unsigned limit_to_cpu_quota(int thread_count) noexcept {
  static const unsigned kQuota = []() noexcept {
    try {
      return platform::read_cpu_quota().value_or(std::numeric_limits<unsigned>::max());
    } catch (const std::exception&) {
      return 1U;
    }
  }();
  return std::min(static_cast<unsigned>(thread_count), kQuota);
}

// Whether `count` more threads can exist at once.
bool can_start_threads(unsigned count) {
  std::vector<std::thread> threads;
  threads.reserve(count);
  std::mutex barrier;
  std::unique_lock lock(barrier);
  while (threads.size() < count) {
    std::thread thread =
        platform::try_start_thread([&barrier] { const std::lock_guard wait(barrier); });
    if (!thread.joinable()) break;
    threads.push_back(std::move(thread));
  }
  lock.unlock();
  for (std::thread& thread : threads) thread.join();
  return threads.size() == count;
}

class Pool {
 public:
  void submit(unsigned worker_count, const std::function<void()>& task) {
    const std::lock_guard lock(mutex_);
    if (is_stopping_) return;
    const unsigned max_threads =
        limit_to_cpu_quota(std::max(omp_get_num_procs(), omp_get_max_threads()));
    worker_count = std::min(worker_count, max_threads - 1);
    if (worker_count > worker_count_) add_workers(worker_count - worker_count_);
    // Tasks beyond one per worker would only wait, while their callers do the work.
    for (; worker_count > 0 && tasks_.size() < worker_count_; --worker_count) {
      tasks_.push_back(task);
      has_tasks_ = true;
      task_added_.notify_one();
    }
  }

  void stop() {
    {
      const std::lock_guard lock(mutex_);
      is_stopping_ = true;
    }
    task_added_.notify_all();
    for (std::thread& thread : primary_threads_) thread.join();
  }

 private:
  // OpenMP starts the workers only if twice as many threads can start, and no limit makes its stack
  // size matter. Otherwise they start singly, where a failure is harmless.
  void add_workers(unsigned count) {
    const bool can_use_team =
        count > 1 && !platform::has_address_space_limit() && can_start_threads(2 * count);
    const unsigned team_size = can_use_team ? count : 1;
    primary_threads_.reserve(primary_threads_.size() + count);
    for (; count > 0; count -= team_size) {
      std::thread thread = platform::try_start_thread([this, team_size] { run_team(team_size); });
      if (!thread.joinable()) return;
      primary_threads_.push_back(std::move(thread));
      worker_count_ += team_size;
    }
  }

  void run_team(unsigned team_size) {
    if (team_size == 1) return run_worker();
#pragma omp parallel num_threads(team_size)
    run_worker();
  }

  void run_worker() {
    for (;;) {
      spin_until([this] { return has_tasks_.load(std::memory_order_relaxed); });
      std::unique_lock lock(mutex_);
      task_added_.wait(lock, [this] { return is_stopping_ || !tasks_.empty(); });
      if (is_stopping_) return;
      const std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      has_tasks_ = !tasks_.empty();
      lock.unlock();
      task();
    }
  }

  std::mutex mutex_;
  std::condition_variable task_added_;
  std::deque<std::function<void()>> tasks_;
  std::atomic<bool> has_tasks_ = false;
  std::vector<std::thread> primary_threads_;
  unsigned worker_count_ = 0;
  bool is_stopping_ = false;
};

// The workers stop at exit or dlclose(), before their code goes. The pool itself is never
// destroyed, because other threads may still make bulk calls then.
class PoolOwner {
 public:
  explicit PoolOwner(Pool& pool) : pool_(pool) {}
  PoolOwner(const PoolOwner&) = delete;
  PoolOwner& operator=(const PoolOwner&) = delete;
  ~PoolOwner() {
    if (!platform::is_forked_child()) pool_.stop();
  }

 private:
  Pool& pool_;
};

}  // namespace

bool can_use_default_pool() noexcept {
  return !platform::is_forked_child() && omp_in_parallel() == 0;
}

unsigned get_default_thread_count() noexcept { return limit_to_cpu_quota(omp_get_max_threads()); }

void submit_to_default_pool(unsigned worker_count, const std::function<void()>& task) {
  if (platform::is_forked_child())
    return;  // an inserter may have chosen its threads before the fork
  static Pool* const pool = new Pool;
  static const PoolOwner owner(*pool);
  pool->submit(worker_count, task);
}

}  // namespace linebloom::parallel

#else

namespace linebloom::parallel {

bool can_use_default_pool() noexcept { return false; }
unsigned get_default_thread_count() noexcept { return 1; }
void submit_to_default_pool(unsigned /*worker_count*/, const std::function<void()>& /*task*/) {}

}  // namespace linebloom::parallel
#endif
