#include "filter_writer.h"

#include <array>
#include <cstdio>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "linebloom/open_any.h"
#include "src/platform/atomic_file.h"
#include "text_conversion.h"

namespace linebloom::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kSignaturePrefixBytes = 64;

// An empty file, as mktemp creates, has no data to lose.
void require_filter_or_empty(const platform::File& file) {
  std::array<std::byte, kSignaturePrefixBytes> prefix{};
  const std::size_t byte_count = file.read_at(0, prefix);
  if (byte_count == 0 || has_filter_signature(std::span(prefix).first(byte_count))) return;
  throw std::runtime_error(file.name() +
                           " is not a linebloom filter, so it was not overwritten; use another "
                           "path, or remove the file first");
}

}  // namespace

FilterWriter::FilterWriter(std::string path, LockMode lock_mode)
    : path_(std::move(path)), lock_mode_(lock_mode) {
  std::error_code error;
  const fs::file_status status = fs::status(path_, error);
  if (path_.empty() || path_ == "-" || (fs::exists(status) && !fs::is_regular_file(status))) {
    throw std::runtime_error("cannot save to " + path_ + ": a filter requires a regular file");
  }
  // The constructor checks permissions and mount points. Without commit(), nothing changes.
  const platform::AtomicFile uncommitted_file(path_);
  if (fs::exists(status)) require_filter_or_empty(platform::File::open_to_read(path_));
}

bool FilterWriter::acquire_lock() {
  // A save renames a new inode over the path, so the inode that was locked may be obsolete.
  while (!is_locked()) {
    locked_file_.reset();
    std::optional<platform::File> file = platform::File::try_open_to_update(path_);
    if (!file) return false;
    require_filter_or_empty(*file);
    if (!file->try_lock()) {
      if (lock_mode_ == LockMode::kNonBlocking) {
        throw std::runtime_error(path_ + " is in use by another process");
      }
      if (platform::is_standard_error_terminal()) {
        std::fprintf(stderr, "linebloom: waiting for another process to unlock %s\n",
                     path_.c_str());
      }
      file->lock();
    }
    locked_file_ = std::move(file);
  }
  return true;
}

bool FilterWriter::try_save(const AnyFilter& filter) {
  platform::AtomicFile replacement(path_);
  // Locking before the rename leaves no interval in which the path names an unlocked inode.
  platform::File new_file = replacement.get_file().duplicate();
  new_file.lock();
  filter.write([&](std::span<const std::byte> bytes) { replacement.write(bytes); });
  if (!locked_file_) {
    if (!replacement.commit_if_absent()) return false;
  } else if (is_locked()) {
    replacement.commit();
  } else {
    throw std::runtime_error(path_ + " was removed or replaced by another process");
  }
  locked_file_ = std::move(new_file);
  return true;
}

void FilterWriter::save_unless_overfull(const AnyFilter& filter, std::string_view advice) {
  const Stats stats = filter.stats();
  if (stats.overfull) {
    const Info info = filter.info();
    throw std::runtime_error(path_ + " would be overfull, so nothing was written: " +
                             (stats.saturated ? "more than " : "about ") +
                             std::to_string(stats.estimated_count) + " keys at capacity " +
                             std::to_string(info.capacity) + " give a false-positive rate of " +
                             format_rounded(stats.current_fpr) + " instead of " +
                             format_rounded(info.fpr) + "; " + std::string(advice));
  }
  // A file that the caller locked earlier must not be exchanged for one that it has not read.
  do {
    if (!locked_file_) acquire_lock();
  } while (!try_save(filter));
}

}  // namespace linebloom::cli
