// Replaces a filter file under an exclusive lock, so that no command overwrites keys that it has
// not read. The lock is on the filter file itself, which leaves no lock file behind.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "linebloom/any_filter.h"
#include "src/platform/file.h"

namespace linebloom::cli {

class FilterWriter {
 public:
  enum class LockMode { kBlocking, kNonBlocking };

  // Throws, before any input is read, if `path` cannot be replaced or holds data other than a
  // filter. With kNonBlocking, a lock that another process holds is an error.
  explicit FilterWriter(std::string path, LockMode lock_mode = LockMode::kBlocking);

  const std::string& path() const noexcept { return path_; }

  // Returns false if the file does not exist. The lock is held across saves, until destruction.
  bool acquire_lock();

  // Requires acquire_lock() first. If that returned false and another process has created the file
  // since, this returns false and writes nothing.
  bool try_save(const AnyFilter& filter);

  // Acquires the lock and saves. If `filter` is overfull, throws an error that ends with `advice`.
  void save_unless_overfull(const AnyFilter& filter, std::string_view advice);

 private:
  bool is_locked() const { return locked_file_ && locked_file_->is_same_file(path_); }

  std::string path_;
  LockMode lock_mode_;
  std::optional<platform::File> locked_file_;
};

}  // namespace linebloom::cli
