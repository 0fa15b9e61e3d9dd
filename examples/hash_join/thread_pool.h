// The engine's own threads. As an Executor, they also run linebloom's tasks.
#pragma once

#include <linebloom/executor.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace hash_join {

class ThreadPool final : public linebloom::Executor {
 public:
  explicit ThreadPool(unsigned thread_count) {
    for (unsigned i = 0; i < thread_count; ++i)
      threads_.emplace_back([this](const std::stop_token& stop) { run_tasks(stop); });
  }

  unsigned get_thread_count() const override { return threads_.size(); }

  void submit(std::function<void()> task) override {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    has_task_.notify_one();
  }

  // Runs `work` once per thread, waits for all, and rethrows the first exception.
  void run_workers(const std::function<void()>& work) {
    std::vector<std::future<void>> results;
    for (unsigned i = 0; i < get_thread_count(); ++i) {
      const auto task = std::make_shared<std::packaged_task<void()>>(work);
      results.push_back(task->get_future());
      submit([task] { (*task)(); });
    }
    for (const auto& result : results) result.wait();
    for (auto& result : results) result.get();
  }

 private:
  void run_tasks(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (has_task_.wait(lock, stop, [this] { return !tasks_.empty(); })) {
      const std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any has_task_;
  std::deque<std::function<void()>> tasks_;
  std::vector<std::jthread> threads_;  // last, so that they stop first
};

}  // namespace hash_join
