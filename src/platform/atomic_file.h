// Replaces a file atomically and durably: write() any number of times, then commit(). Until then,
// and after a failure, the path keeps its old contents and its directory has no additional entry.
//
// Symbolic links are followed, and an existing file keeps its permissions. A pipe or a device
// cannot be replaced, so it is written to directly.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>

#include "src/platform/file.h"

namespace linebloom::platform {

class AtomicFile {
 public:
  // Throws if `path` is read-only, a mount point, or in a directory that is not writable.
  explicit AtomicFile(const std::filesystem::path& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  // The new file, so that a caller can lock it before commit() makes it visible.
  const File& get_file() const noexcept { return file_; }

  void write(std::span<const std::byte> bytes);
  void commit();
  // As commit(), but returns false and changes nothing if the path exists.
  bool commit_if_absent();

 private:
  bool is_replacement() const noexcept { return directory_.descriptor() >= 0; }
  void create_temporary_file(const std::string& display_name, unsigned mode);
  void sync_and_link_temporary_file();
  void rename_temporary_file();
  void sync_directory_or_roll_back(const File* old_file);
  bool try_roll_back(const File* old_file) const;

  File file_;
  File directory_;
  std::filesystem::path target_path_;  // with symbolic links resolved
  std::string temporary_name_;         // in `directory_`; empty while there is no entry to unlink
  std::size_t unflushed_bytes_ = 0;
};

// Removes the file that `path` resolves to, durably: a power failure cannot restore it.
void unlink_and_sync(const std::filesystem::path& path);

}  // namespace linebloom::platform
