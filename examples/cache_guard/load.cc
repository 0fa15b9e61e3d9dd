#include "load.h"

#include <chrono>
#include <future>
#include <optional>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "database.h"

namespace {

constexpr int kReaderCount = 2;
constexpr auto kTransactionDuration = std::chrono::milliseconds(2);

// Looks up a name in the guard, then Redis, then the database. One instance per thread.
class Service {
 public:
  Service(const Backend& backend, const linebloom::IntCacheGuard* guard)
      : guard_(guard), cache_(backend.redis), database_(backend.database) {}

  std::optional<std::string> find_name(std::int64_t id, LoadStatistics& statistics) {
    if (guard_ != nullptr && !guard_->may_exist(id)) return std::nullopt;

    ++statistics.redis_call_count;
    if (auto cached = cache_.get(id)) return cached;
    ++statistics.database_query_count;
    auto name = database_.find_name(id);
    if (name) {
      ++statistics.redis_call_count;
      cache_.set(id, *name);
    }
    return name;
  }

 private:
  const linebloom::IntCacheGuard* guard_;
  Cache cache_;
  Database database_;
};

// Of 100 requests, 90 are for missing IDs, which rarely repeat, so caching misses would not help.
// 6 are for a thousand popular rows, 2 for any row, and 2 for the newest rows.
LoadStatistics send_requests(const Backend& backend, const LoadOptions& options, int reader,
                             const std::atomic<bool>& rebuilding) {
  Service service(backend, options.guard);
  std::mt19937_64 random(reader);
  const auto random_below = [&](std::int64_t end) {
    return static_cast<std::int64_t>(random() % end);
  };
  LoadStatistics statistics;
  for (; statistics.request_count * kReaderCount < options.request_count || rebuilding;
       ++statistics.request_count) {
    const std::int64_t choice = random_below(100);
    if (choice < 90) {
      const std::int64_t initial_call_count = statistics.redis_call_count;
      service.find_name(get_row_id(random_below(std::int64_t{1} << 40)) + 1, statistics);
      ++statistics.missing_count;
      if (statistics.redis_call_count == initial_call_count) ++statistics.blocked_count;
      continue;
    }
    const std::int64_t row_count = backend.row_count;
    const std::int64_t row = choice < 96   ? random_below(1000)
                             : choice < 98 ? random_below(row_count)
                                           : row_count - 1 - random_below(100);
    const std::int64_t id = get_row_id(row);
    if (service.find_name(id, statistics) != "user " + std::to_string(id))
      ++statistics.false_negative_count;
  }
  return statistics;
}

// Transactions stay open for kTransactionDuration, so most scans start during one.
void insert_rows(Backend& backend, linebloom::IntCacheGuard* guard, const std::stop_token& stop) {
  Database database(backend.database);
  while (!stop.stop_requested()) {
    const std::int64_t id = get_row_id(backend.row_count);
    std::optional<linebloom::PendingWrite> pending;
    if (guard != nullptr) pending = guard->add(id);
    database.begin();
    database.insert(id);
    std::this_thread::sleep_for(kTransactionDuration);
    database.commit();
    ++backend.row_count;
  }
}

// Runs a function on a thread. stop_and_join() and the destructor request a stop and join it.
class Task {
 public:
  template <class Function>
  explicit Task(Function function) {
    std::packaged_task<void(std::stop_token)> task(std::move(function));
    result_ = task.get_future();
    thread_ = std::jthread(std::move(task));
  }

  // Rethrows the exception of the function.
  void stop_and_join() {
    thread_.request_stop();
    result_.get();
  }

 private:
  std::future<void> result_;
  std::jthread thread_;
};

}  // namespace

LoadStatistics run_load(Backend& backend, const LoadOptions& options) {
  Cache(backend.redis).clear();
  const std::int64_t initial_row_count = backend.row_count;
  const auto start = std::chrono::steady_clock::now();

  Task writer([&](const std::stop_token& stop) { insert_rows(backend, options.guard, stop); });
  std::atomic<bool> rebuilding = options.rebuild_count > 0;
  std::vector<std::future<LoadStatistics>> readers(kReaderCount);
  for (int reader = 0; reader < kReaderCount; ++reader) {
    readers[reader] = std::async(std::launch::async, [&, reader] {
      return send_requests(backend, options, reader, rebuilding);
    });
  }
  for (int rebuild_index = 0; rebuild_index < options.rebuild_count; ++rebuild_index)
    options.guard->rebuild().wait();
  rebuilding = false;

  LoadStatistics total;
  for (std::future<LoadStatistics>& reader : readers) {
    const LoadStatistics statistics = reader.get();
    total.request_count += statistics.request_count;
    total.missing_count += statistics.missing_count;
    total.blocked_count += statistics.blocked_count;
    total.false_negative_count += statistics.false_negative_count;
    total.redis_call_count += statistics.redis_call_count;
    total.database_query_count += statistics.database_query_count;
  }
  total.elapsed_seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  writer.stop_and_join();
  total.write_count = backend.row_count - initial_row_count;
  return total;
}
