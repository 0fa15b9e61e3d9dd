#include <atomic>
#include <chrono>
#include <fstream>
#include <future>
#include <mutex>
#include <optional>
#include <thread>

#include "tests/filters/support.h"

namespace linebloom::test {
namespace {

using namespace std::chrono_literals;
using Loader = IntCacheGuard::Loader;

// A database whose scans read a snapshot, and can be blocked or made to fail.
class FakeTable {
 public:
  explicit FakeTable(Ints ids) : ids_(std::move(ids)) {}

  void commit(std::uint64_t id) {
    const std::lock_guard lock(mutex_);
    ids_.push_back(id);
  }
  void truncate(std::size_t count) {
    const std::lock_guard lock(mutex_);
    ids_.resize(count);
  }
  Ints get_ids() const {
    const std::lock_guard lock(mutex_);
    return ids_;
  }

  auto make_scan() {
    return [this](const Loader& loader) {
      const Ints snapshot = get_ids();
      ++scan_count;
      if (fail_scans) throw std::runtime_error("connection lost");
      loader.add_many(snapshot);
      while (block_scans && !loader.cancelled()) std::this_thread::sleep_for(100us);
    };
  }

  std::atomic<bool> block_scans = false;
  std::atomic<bool> fail_scans = false;
  std::atomic<int> scan_count = 0;

 private:
  mutable std::mutex mutex_;
  Ints ids_;
};

void wait_until(const std::function<bool()>& condition) {
  while (!condition()) std::this_thread::sleep_for(100us);
}

// The fpr is low enough that a small test has no false positive.
const GuardOptions kLowFprOptions = {.capacity = 10'000, .fpr = 1e-7};
constexpr std::uint64_t kMissingId = 1'000'000'000;

TEST(Guard, PassesEveryIdUntilTheFirstLoadCompletesAndCountsLookups) {
  FakeTable table(make_sequential_keys(0, 100));
  table.block_scans = true;
  IntCacheGuard guard(kLowFprOptions, table.make_scan());
  ResultBytes results(200);
  EXPECT_TRUE(guard.may_exist(kMissingId));
  EXPECT_EQ(guard.may_exist_many(make_sequential_keys(0, 200), results), 200);
  EXPECT_THAT(results, testing::Each(1));
  EXPECT_FALSE(guard.stats().ready);

  table.block_scans = false;
  guard.first_load().get();
  EXPECT_FALSE(guard.may_exist(kMissingId));
  EXPECT_EQ(guard.may_exist_many(make_sequential_keys(0, 200), results), 100);
  const GuardStats stats = guard.stats();
  EXPECT_TRUE(stats.ready);
  EXPECT_EQ(stats.passed, 301);
  EXPECT_EQ(stats.blocked, 101);
  EXPECT_EQ(stats.id_count, 100);
}

TEST(Guard, RetainsAWriteCommittedAfterTheFirstScansSnapshot) {
  FakeTable table({});
  table.block_scans = true;
  IntCacheGuard guard(kLowFprOptions, table.make_scan());
  wait_until([&] { return table.scan_count == 1; });
  {
    const PendingWrite write = guard.add(7);
    table.commit(7);
  }
  table.block_scans = false;
  guard.first_load().get();
  EXPECT_TRUE(guard.may_exist(7));
}

TEST(Guard, RetainsAWriteAddedBeforeARebuildAndCommittedAfterItsSnapshot) {
  FakeTable table({});
  IntCacheGuard guard(kLowFprOptions, table.make_scan());
  guard.first_load().get();
  std::optional<PendingWrite> write = guard.add(7);
  table.block_scans = true;
  const auto rebuilt = guard.rebuild();
  wait_until([&] { return table.scan_count == 2; });
  table.commit(7);
  write.reset();
  table.block_scans = false;
  rebuilt.get();
  EXPECT_TRUE(guard.may_exist(7));
}

TEST(Guard, RetainsAPendingWriteAcrossRebuildsAndDropsItAfterRollback) {
  FakeTable table({});
  IntCacheGuard guard(kLowFprOptions, table.make_scan());
  const Ints ids = make_sequential_keys(5, 3);
  std::optional<PendingWrite> write = guard.add_many(ids);
  for (int iteration = 0; iteration < 3; ++iteration) guard.rebuild().get();
  EXPECT_EQ(guard.may_exist_many(ids, {}), 3);
  EXPECT_EQ(guard.stats().pending_writes, 1);
  write.reset();
  guard.rebuild().get();
  EXPECT_EQ(guard.may_exist_many(ids, {}), 0);
  EXPECT_EQ(guard.stats().pending_writes, 0);
}

TEST(Guard, FindsEveryLiveIdAcross100RebuildsWithConcurrentWriters) {
  FakeTable table(make_sequential_keys(0, 1000));
  IntCacheGuard guard({.capacity = 1000}, table.make_scan());
  std::atomic<int> false_negative_count = 0;
  std::atomic<std::uint64_t> lookup_count = 0;
  std::atomic<std::uint64_t> next_id = 1000;
  const auto run_writer = [&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const std::uint64_t id = next_id++;
      const PendingWrite pending = guard.add(id);
      std::this_thread::sleep_for(200us);
      table.commit(id);
    }
  };
  const auto run_reader = [&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const Ints ids = table.get_ids();
      if (guard.may_exist_many(ids, {}, {.threads = 1}) != ids.size()) ++false_negative_count;
      if (!guard.may_exist(ids.back())) ++false_negative_count;
      lookup_count += ids.size() + 1;
      std::this_thread::yield();
    }
  };
  {
    const std::array threads = {std::jthread(run_writer), std::jthread(run_writer),
                                std::jthread(run_reader), std::jthread(run_reader)};
    for (int iteration = 0; iteration < 100; ++iteration) {
      guard.rebuild().get();
      // The next rebuild would mask a false negative, so wait for a lookup first.
      wait_until(
          [&, previous_count = lookup_count.load()] { return lookup_count > previous_count; });
    }
  }
  EXPECT_EQ(false_negative_count, 0);
  EXPECT_EQ(guard.stats().passed, lookup_count);
  EXPECT_EQ(guard.stats().blocked, 0);
}

TEST(Guard, FailedRebuildRetainsThePreviousFilterAndIsRetried) {
  FakeTable table(make_sequential_keys(0, 100));
  GuardOptions options = kLowFprOptions;
  options.retry_after = 1ms;
  IntCacheGuard guard(options, table.make_scan());
  guard.first_load().get();
  table.truncate(50);
  table.fail_scans = true;
  EXPECT_THROW(guard.rebuild().get(), std::runtime_error);
  EXPECT_EQ(guard.may_exist_many(make_sequential_keys(0, 200), {}), 100);
  EXPECT_EQ(guard.stats().last_error, "connection lost");

  table.fail_scans = false;
  wait_until([&] { return guard.stats().rebuilds == 2; });
  EXPECT_EQ(guard.may_exist_many(make_sequential_keys(0, 200), {}), 50);
  EXPECT_EQ(guard.stats().last_error, "");
}

TEST(Guard, FailedFirstLoadPassesEveryId) {
  FakeTable table(make_sequential_keys(0, 100));
  table.fail_scans = true;
  IntCacheGuard guard(kLowFprOptions, table.make_scan());
  EXPECT_THROW(guard.first_load().get(), std::runtime_error);
  EXPECT_TRUE(guard.may_exist(kMissingId));
  EXPECT_GE(guard.stats().failed_rebuilds, 1);
}

TEST(Guard, RebuildsPeriodically) {
  FakeTable table(make_sequential_keys(0, 100));
  GuardOptions options = kLowFprOptions;
  options.rebuild_every = 1ms;
  IntCacheGuard guard(options, table.make_scan());
  guard.first_load().get();
  table.truncate(50);
  wait_until([&] { return !guard.may_exist(99); });
  EXPECT_EQ(guard.may_exist_many(make_sequential_keys(0, 100), {}), 50);
}

TEST(Guard, GrowsBeyondItsInitialCapacityAndPreservesItsFpr) {
  FakeTable table(make_sequential_keys(0, 5000));
  IntCacheGuard guard({.capacity = 10}, table.make_scan());
  const Ints absent_ids = make_sequential_keys(kMissingId, 100'000);
  guard.first_load().get();
  EXPECT_LE(guard.may_exist_many(absent_ids, {}), 1000);

  const Ints additional_ids = make_sequential_keys(5000, 50'000);
  const PendingWrite write = guard.add_many(additional_ids);
  wait_until([&] { return guard.stats().capacity >= 55'000; });
  EXPECT_EQ(guard.may_exist_many(make_sequential_keys(0, 55'000), {}), 55'000);
  EXPECT_LE(guard.may_exist_many(absent_ids, {}), 1000);
}

TEST(Guard, AcceptsStringIds) {
  StringCacheGuard guard(kLowFprOptions, [](const StringCacheGuard::Loader& loader) {
    loader.add("ann");
    loader.add_many(make_string_keys({1, 2}));
  });
  guard.first_load().get();
  const PendingWrite write = guard.add("bob");
  EXPECT_TRUE(guard.may_exist("ann") && guard.may_exist(std::string("bob")));
  EXPECT_EQ(guard.may_exist_many(make_string_keys({1, 2, 3}), {}), 2);
}

TEST(Guard, DestructorCancelsAScanAndAPendingWriteMayOutliveIt) {
  FakeTable table({});
  table.block_scans = true;
  std::optional<IntCacheGuard> guard(std::in_place, kLowFprOptions, table.make_scan());
  const PendingWrite write = guard->add(1);
  const auto loaded = guard->first_load();
  wait_until([&] { return table.scan_count == 1; });
  guard.reset();
  EXPECT_THROW(loaded.get(), Error);
}

TEST(Guard, SealedFileResumesExactlyOnce) {
  const TemporaryFile file;
  FakeTable table(make_sequential_keys(0, 100));
  GuardOptions options = kLowFprOptions;
  options.resume_from = file.path;
  options.resume_is_current = true;
  {
    IntCacheGuard guard(options, table.make_scan());
    guard.first_load().get();
    const PendingWrite write = guard.add(500);
    guard.seal_and_save(file.path);
    EXPECT_THAT([&] { return guard.add(501); }, ThrowsError(ErrorCode::kInvalidArgument, "sealed"));
  }
  table.block_scans = true;
  const IntCacheGuard resumed(options, table.make_scan());
  EXPECT_TRUE(resumed.stats().ready);
  EXPECT_EQ(resumed.may_exist_many(make_sequential_keys(0, 1000), {}), 101);

  IntCacheGuard after_crash(options, table.make_scan());
  EXPECT_TRUE(after_crash.may_exist(kMissingId));
  EXPECT_THAT([&] { after_crash.seal_and_save(file.path); },
              ThrowsError(ErrorCode::kInvalidArgument, "first load"));
}

TEST(Guard, DoesNotDeleteAnInvalidResumeFile) {
  const TemporaryFile file;
  std::ofstream(file.path) << "not a filter";
  FakeTable table({});
  EXPECT_THROW(IntCacheGuard({.resume_from = file.path}, table.make_scan()), Error);
  EXPECT_TRUE(std::filesystem::exists(file.path));
}

TEST(Guard, RejectsInvalidInputAndRemainsUsable) {
  const AnyCacheGuard::Scan scan = [](const AnyCacheGuard::Loader& /*loader*/) {};
  const auto construct_guard = [&](const GuardOptions& options) {
    return [=] { AnyCacheGuard(KeyKind::kInt, options, scan); };
  };
  constexpr ErrorCode kInvalidArgument = ErrorCode::kInvalidArgument;
  EXPECT_THAT(construct_guard({.fpr = 0}), ThrowsError(kInvalidArgument, "fpr"));
  EXPECT_THAT(construct_guard({.rebuild_every = -1ms}),
              ThrowsError(kInvalidArgument, "rebuild_every"));
  EXPECT_THAT(construct_guard({.retry_after = 0ms}), ThrowsError(kInvalidArgument, "retry_after"));

  AnyCacheGuard guard(KeyKind::kInt, kLowFprOptions, scan);
  const auto throws_wrong_key_kind = ThrowsError(ErrorCode::kWrongKeyKind, "integer");
  EXPECT_THAT([&] { return guard.add_many(make_string_keys({1})); }, throws_wrong_key_kind);
  EXPECT_THAT([&] { guard.may_exist_many(make_string_keys({1}), {}); }, throws_wrong_key_kind);
  guard.rebuild().get();
  EXPECT_FALSE(guard.may_exist(Hash{1}));
}

}  // namespace
}  // namespace linebloom::test
