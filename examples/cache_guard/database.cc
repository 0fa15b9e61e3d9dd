#include "database.h"

#include <stdexcept>

Database::Database(const std::filesystem::path& path) {
  sqlite3* connection = nullptr;
  const int status = sqlite3_open(path.c_str(), &connection);
  connection_.reset(connection);
  check_status(status);
  check_status(sqlite3_busy_timeout(connection, 60'000));
  // With a write-ahead log, scans and lookups run alongside the writer.
  execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
  execute("CREATE TABLE IF NOT EXISTS users (id INTEGER PRIMARY KEY, name TEXT NOT NULL)");
  insert_ = prepare("INSERT INTO users VALUES (?1, 'user ' || ?1)");
  erase_ = prepare("DELETE FROM users WHERE id = ?1");
  select_ = prepare("SELECT name FROM users WHERE id = ?1");
}

void Database::insert(std::int64_t id) { execute_with_id(insert_, id); }

void Database::erase(std::int64_t id) { execute_with_id(erase_, id); }

std::optional<std::string> Database::find_name(std::int64_t id) {
  return execute_with_id(select_, id);
}

void Database::for_each_id(const std::function<void(std::int64_t)>& visit) {
  const Statement ids = prepare("SELECT id FROM users");
  while (fetch_row(ids)) visit(sqlite3_column_int64(ids.get(), 0));
}

void Database::execute(const char* sql) {
  check_status(sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr));
}

Database::Statement Database::prepare(const char* sql) {
  sqlite3_stmt* statement = nullptr;
  check_status(sqlite3_prepare_v2(connection_.get(), sql, -1, &statement, nullptr));
  return {statement, sqlite3_finalize};
}

std::optional<std::string> Database::execute_with_id(const Statement& statement, std::int64_t id) {
  check_status(sqlite3_bind_int64(statement.get(), 1, id));
  std::optional<std::string> text;
  if (fetch_row(statement)) {
    text = reinterpret_cast<const char*>(sqlite3_column_text(statement.get(), 0));
  }
  check_status(sqlite3_reset(statement.get()));
  return text;
}

bool Database::fetch_row(const Statement& statement) {
  const int status = sqlite3_step(statement.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) check_status(status);
  return status == SQLITE_ROW;
}

void Database::check_status(int status) const {
  if (status != SQLITE_OK) {
    throw std::runtime_error(std::string("SQLite: ") + sqlite3_errmsg(connection_.get()));
  }
}
