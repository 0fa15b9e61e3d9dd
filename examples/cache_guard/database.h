// One connection to a SQLite table of users. Not thread-safe: use one per thread.
#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

class Database {
 public:
  explicit Database(const std::filesystem::path& path);

  void begin() { execute("BEGIN IMMEDIATE"); }
  void commit() { execute("COMMIT"); }
  void insert(std::int64_t id);
  void erase(std::int64_t id);
  std::optional<std::string> find_name(std::int64_t id);

  // Visits every ID committed before the call. Throws if the scan cannot complete.
  void for_each_id(const std::function<void(std::int64_t)>& visit);

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

  void execute(const char* sql);
  Statement prepare(const char* sql);
  // Runs a statement on one ID, and returns the text that it selects, if any.
  std::optional<std::string> execute_with_id(const Statement& statement, std::int64_t id);
  bool fetch_row(const Statement& statement);
  void check_status(int status) const;

  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> connection_{nullptr, sqlite3_close};
  Statement insert_{nullptr, sqlite3_finalize};
  Statement erase_{nullptr, sqlite3_finalize};
  Statement select_{nullptr, sqlite3_finalize};
};
