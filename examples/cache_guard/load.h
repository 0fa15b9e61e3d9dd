// A cache-aside service under a load of mostly missing IDs, while a writer adds rows.
#pragma once

#include <linebloom/cache_guard.h>

#include <atomic>
#include <cstdint>
#include <filesystem>

#include "redis.h"

// Rows have even IDs, so an odd one is known to be missing.
constexpr std::int64_t get_row_id(std::int64_t row) { return 2 * row; }

struct Backend {
  std::filesystem::path database;
  const RedisServer& redis;
  std::atomic<std::int64_t> row_count;  // incremented only after a commit
};

struct LoadOptions {
  linebloom::IntCacheGuard* guard = nullptr;
  std::int64_t request_count = 0;
  int rebuild_count = 0;  // requests continue until all rebuilds have completed
};

struct LoadStatistics {
  std::int64_t request_count = 0;
  std::int64_t missing_count = 0;
  std::int64_t blocked_count = 0;
  std::int64_t false_negative_count = 0;
  std::int64_t redis_call_count = 0;
  std::int64_t database_query_count = 0;
  std::int64_t write_count = 0;
  double elapsed_seconds = 0;
};

LoadStatistics run_load(Backend& backend, const LoadOptions& options);
