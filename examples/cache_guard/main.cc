// A cache guard in front of a real Redis and a real SQLite database. Start it with ./run.
#include <linebloom/cache_guard.h>

#include <charconv>
#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <string_view>

#include "database.h"
#include "load.h"
#include "redis.h"

namespace {

using linebloom::IntCacheGuard;

constexpr double kFpr = 0.01;
constexpr int kRebuildCount = 5;
constexpr std::int64_t kMinCount = 10'000;  // the minimum sample size to measure a 1% rate

std::int64_t parse_count(std::string_view text) {
  std::int64_t count = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, count).ptr != end || count < kMinCount) {
    throw std::runtime_error("ROWS and REQUESTS must be integers of at least " +
                             std::to_string(kMinCount) + ", got \"" + std::string(text) + "\"");
  }
  return count;
}

void require(bool condition, const std::string& message) {
  if (!condition) throw std::runtime_error(message);
}

void run_and_report(const char* name, Backend& backend, const LoadOptions& options) {
  const LoadStatistics statistics = run_load(backend, options);
  const double blocked_fraction =
      static_cast<double>(statistics.blocked_count) / statistics.missing_count;
  std::printf("%-18s %9" PRId64 " %10" PRId64 " %11" PRId64 " %10.0f %14.2f%% %9" PRId64
              " %6" PRId64 "\n",
              name, statistics.request_count, statistics.database_query_count,
              statistics.redis_call_count, statistics.request_count / statistics.elapsed_seconds,
              100 * blocked_fraction, statistics.false_negative_count, statistics.write_count);
  require(statistics.false_negative_count == 0, "a live ID was not found");
  require(options.guard == nullptr || blocked_fraction >= 1 - kFpr,
          "too many missing IDs passed the guard");
}

// Deleted IDs pass until the next rebuild.
void verify_deletion(const Backend& backend, IntCacheGuard& guard) {
  Database database(backend.database);
  database.begin();
  for (std::int64_t row = 0; row < kMinCount; ++row) database.erase(get_row_id(row));
  database.commit();
  guard.rebuild().get();

  std::int64_t passed_count = 0;
  for (std::int64_t row = 0; row < backend.row_count; ++row) {
    const bool passes = guard.may_exist(get_row_id(row));
    require(passes || row < kMinCount, "a live ID was blocked after a rebuild");
    if (passes && row < kMinCount) ++passed_count;
  }
  std::printf("\nAfter %" PRId64 " deletions and a rebuild, %" PRId64
              " of those IDs pass, and every live one.\n",
              kMinCount, passed_count);
  require(passed_count <= kMinCount * kFpr, "the rebuild kept deleted IDs");
}

void run_example(const std::filesystem::path& directory, std::int64_t row_count,
                 std::int64_t request_count) {
  const RedisServer redis(directory);
  Backend backend = {directory / "users.db", redis, row_count};
  Database database(backend.database);
  database.begin();
  for (std::int64_t row = 0; row < row_count; ++row) database.insert(get_row_id(row));
  database.commit();

  std::printf("%" PRId64 " rows; 90%% of requests are for missing IDs; fpr %g\n\n", row_count,
              kFpr);
  std::printf("%-18s %9s %10s %11s %10s %15s %9s %6s\n", "", "requests", "DB queries",
              "Redis calls", "requests/s", "missing stopped", "live lost", "writes");
  run_and_report("no guard", backend, {.request_count = request_count});

  // From here on, every write goes through the guard.
  IntCacheGuard guard(
      {.capacity = static_cast<std::uint64_t>(backend.row_count * 11 / 10), .fpr = kFpr},
      [&backend](const IntCacheGuard::Loader& loader) {
        Database(backend.database).for_each_id([&](std::int64_t id) { loader.add(id); });
      });
  guard.first_load().get();
  run_and_report("guard", backend, {.guard = &guard, .request_count = request_count});
  run_and_report("guard, rebuilding", backend,
                 {.guard = &guard, .request_count = request_count, .rebuild_count = kRebuildCount});
  verify_deletion(backend, guard);

  const linebloom::GuardStats stats = guard.stats();
  require(stats.failed_rebuilds == 0, "a rebuild failed");
  std::printf("The guard: %" PRIu64 " bytes, %" PRIu64 " loads, %" PRIu64
              " lookups blocked, %" PRIu64 " passed.\n",
              stats.size_bytes, stats.rebuilds, stats.blocked, stats.passed);
}

}  // namespace

int main(int argc, char** argv) {
  // Report a closed Redis connection as an error instead of terminating on SIGPIPE.
  std::signal(SIGPIPE, SIG_IGN);
  try {
    require(argc >= 2 && argc <= 4, "expected the arguments EMPTY_DIRECTORY [ROWS [REQUESTS]]");
    run_example(argv[1], argc > 2 ? parse_count(argv[2]) : 1'000'000,
                argc > 3 ? parse_count(argv[3]) : 500'000);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cache_guard_example: %s\n", error.what());
    return 1;
  }
  return 0;
}
