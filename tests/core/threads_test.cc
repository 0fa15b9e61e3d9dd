// Bulk calls never hang or end their host, and keep to its thread and CPU limits.
#include <omp.h>
#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <latch>
#include <thread>

#include "linebloom/shard_filter.h"
#include "src/platform/process.h"
#include "tests/core/process_support.h"
#include "tests/core/support.h"
#include "tests/core/temporary_directory.h"

namespace linebloom::test {
namespace {

namespace fs = std::filesystem;

std::ptrdiff_t count_threads() {
  return std::distance(fs::directory_iterator("/proc/self/task"), fs::directory_iterator());
}

bool insert_and_query(const BulkOptions& options) {
  static const Ints kKeys = make_random_keys(600'000, 1);
  IntFilter filter({.capacity = kKeys.size()});
  filter.insert_many(kKeys, options);
  return filter.may_contain_many(kKeys, {}, options) == kKeys.size();
}

// The child is a new process, in which no pool exists yet.
template <class Action>
void expect_in_new_process(const Action& action) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run_with_timeout = [&] {
    alarm(120);
    return action();
  };
  EXPECT_EXIT(run_and_exit(run_with_timeout), testing::ExitedWithCode(0), "");
}

// Starts a thread for each task.
class SpawningExecutor : public Executor {
 public:
  explicit SpawningExecutor(unsigned thread_count) : thread_count_(thread_count) {}
  unsigned get_thread_count() const override { return thread_count_; }
  void submit(std::function<void()> task) override { threads.emplace_back(std::move(task)); }

  std::vector<std::jthread> threads;

 private:
  unsigned thread_count_;
};

// Keeps its tasks without running them, and rejects any beyond `max_task_count`.
class StalledExecutor : public Executor {
 public:
  unsigned get_thread_count() const override { return 8; }
  void submit(std::function<void()> task) override {
    if (tasks.size() == max_task_count) throw std::runtime_error("the queue is full");
    tasks.push_back(std::move(task));
  }

  std::size_t max_task_count = 10;
  std::vector<std::function<void()>> tasks;
};

TEST(Executors, CallDoesNotWaitForTasksThatHaveNotBegunAndStartsNoThread) {
  expect_in_new_process([] {
    const auto thread_count = count_threads();
    StalledExecutor executor;
    const bool is_correct = insert_and_query({.executor = &executor});
    for (const auto& task : executor.tasks) task();  // after the keys and the filter are gone
    return is_correct && executor.tasks.size() == executor.max_task_count &&
           count_threads() == thread_count;
  });
}

TEST(ConcurrentExecutor, ResultsAreTheSameOn64Threads) {
  const Ints keys = make_keys_with_duplicates(4'200'000, 2);
  const Options options{.capacity = 1, .k = 8, .size_bytes = 64 << 20};
  IntFilter expected(options);
  Bytes was_new(keys.size());
  expected.insert_if_absent_many(keys, was_new, {.threads = 1});

  SpawningExecutor executor(64);
  const BulkOptions parallel{.scratch_bytes = 1 << 28, .executor = &executor};
  IntFilter filter(options);
  Bytes results(keys.size());
  filter.insert_if_absent_many(keys, results, parallel);
  EXPECT_GE(executor.threads.size(), 63);
  EXPECT_TRUE(results == was_new);
  EXPECT_TRUE(filter == expected);
  EXPECT_EQ(filter.may_contain_many(keys, {}, parallel), keys.size());
  filter.clear();
  filter.create_bulk_inserter(parallel).insert_many(keys);
  EXPECT_TRUE(filter == expected);
}

TEST(Executors, ThreadsOptionLimitsTheExecutor) {
  const Ints keys = make_random_keys(600'000, 3);
  SpawningExecutor executor(64);
  IntFilter({.capacity = 1}).may_contain_many(keys, {}, {.threads = 3, .executor = &executor});
  EXPECT_EQ(executor.threads.size(), 2);
}

TEST(Executors, ShardSplitsItsOwnBlocksAmongThreads) {
  const Options options{.capacity = 1, .k = 8, .size_bytes = 64 << 20};
  const Sharding sharding(KeyKind::kInt, options, 4);
  Ints keys = make_random_keys(2'000'000, 4);
  std::erase_if(keys, [&](std::uint64_t key) { return sharding.shard_of({key}) != 3; });
  SpawningExecutor executor(4);
  ShardFilter shard(sharding, 3);
  shard.insert_many(keys, {.executor = &executor});
  EXPECT_GE(executor.threads.size(), 3);
  IntFilter whole(options);
  whole.insert_many(keys, {.threads = 1});
  EXPECT_TRUE(std::ranges::equal(shard.bytes(), whole.bytes().last(shard.bytes().size())));
}

TEST(DefaultPool, ManyCallersShareOneBoundedPool) {
  expect_in_new_process([] {
    constexpr int kCallerCount = 6;
    constexpr int kPoolSize = 8;
    const auto initial_count = count_threads();
    const int max_threads = std::max(kPoolSize, omp_get_num_procs());
    std::atomic<int> correct_count = 0;
    std::latch finished(kCallerCount);
    std::latch counted(1);
    std::vector<std::jthread> callers;
    callers.reserve(kCallerCount);
    for (int i = 0; i < kCallerCount; ++i) {
      callers.emplace_back([&] {
        omp_set_num_threads(kPoolSize);
        correct_count += insert_and_query({}) ? 1 : 0;
        finished.count_down();
        counted.wait();
      });
    }
    finished.wait();
    const auto worker_count = count_threads() - initial_count - kCallerCount;
    counted.count_down();
    const bool has_workers = worker_count > 0 || platform::read_cpu_quota() == 1U;
    return correct_count == kCallerCount && has_workers && worker_count < max_threads;
  });
}

TEST(DefaultPool, ProcessExitsNormallyWithATeamRunning) {
  expect_in_new_process([]() -> bool {
    omp_set_num_threads(8);
    std::exit(insert_and_query({}) ? 0 : 1);
  });
}

TEST(DefaultPool, CallSucceedsWhenNoThreadCanStart) {
  expect_in_new_process([] {
    constexpr uid_t kNobody = 65534;  // the limit does not apply to root
    const rlimit limit{1, 1};
    if ((geteuid() == 0 && setuid(kNobody) != 0) || setrlimit(RLIMIT_NPROC, &limit) != 0)
      return false;
    omp_set_num_threads(8);
    return !platform::try_start_thread([] {}).joinable() && insert_and_query({});
  });
}

TEST(DefaultPool, CallSucceedsWhenOnlySomeStacksFitTheAddressSpace) {
  expect_in_new_process([] {
    if (!insert_and_query({.threads = 1})) return false;
    limit_address_space(24 << 20);
    omp_set_num_threads(9);
    return insert_and_query({});
  });
}

class CpuQuota : public testing::Test {
 protected:
  void write_text(const std::string& path, const std::string& text) const {
    fs::create_directories((root_ / path).parent_path());
    std::ofstream(root_ / path) << text;
  }
  std::optional<unsigned> read_quota() const { return platform::read_cpu_quota(root_ / ""); }

 private:
  TemporaryDirectory root_;
};

TEST_F(CpuQuota, Version2TakesTheLowestAmongAncestors) {
  EXPECT_EQ(read_quota(), std::nullopt);
  write_text("proc/self/cgroup", "0::/pods/a:b\n");
  write_text("sys/fs/cgroup/pods/a:b/cpu.max", "max 100000\n");
  EXPECT_EQ(read_quota(), std::nullopt);
  write_text("sys/fs/cgroup/pods/cpu.max", "350000 100000\n");
  EXPECT_EQ(read_quota(), 3U);
  write_text("sys/fs/cgroup/pods/a:b/cpu.max", "10000 100000\n");
  EXPECT_EQ(read_quota(), 1U);
}

TEST_F(CpuQuota, Version1InAContainerReadsTheMountedRoot) {
  write_text("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/1234\n");
  write_text("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  write_text("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(read_quota(), std::nullopt);
  write_text("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
  EXPECT_EQ(read_quota(), 2U);
}

}  // namespace
}  // namespace linebloom::test
