#include "src/platform/atomic_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <random>
#include <system_error>
#include <tuple>
#include <vector>

#include "linebloom/error.h"

namespace linebloom::platform {
namespace {

namespace fs = std::filesystem;

// Starting writeback at this interval overlaps it with the copying, which shortens the final fsync.
constexpr std::size_t kFlushBytes = std::size_t{16} << 20;
constexpr std::size_t kCopyBufferBytes = std::size_t{1} << 20;
constexpr unsigned kNewFileMode = 0666;
constexpr unsigned kPrivateMode = 0600;

// Unlike canonical(), this also resolves a link whose target does not exist.
fs::path resolve_symlinks(fs::path path) {
  for (;;) {
    std::error_code error;
    const fs::path target = fs::read_symlink(path, error);
    if (error) return path;
    path = path.parent_path() / target;
  }
}

std::string generate_temporary_name() {
  std::random_device random;
  return ".linebloom-" + std::to_string(random()) + "-" + std::to_string(random()) + ".tmp";
}

// Only root may change the owner, and some file systems have no modes, so errors are ignored.
void copy_permissions(const struct stat& source, int descriptor) {
  std::ignore = fchown(descriptor, static_cast<uid_t>(-1), source.st_gid);
  std::ignore = fchown(descriptor, source.st_uid, static_cast<gid_t>(-1));
  std::ignore = fchmod(descriptor, source.st_mode & ACCESSPERMS);
}

// False before Linux 5.8, where only the EBUSY of rename() reveals a mount point.
bool is_mount_point([[maybe_unused]] const fs::path& path) noexcept {
#ifdef STATX_ATTR_MOUNT_ROOT
  struct statx status {};
  return statx(AT_FDCWD, path.c_str(), 0, 0, &status) == 0 &&
         (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
#else
  return false;
#endif
}

[[noreturn]] void throw_mount_point_error(const std::string& name) {
  throw Error(ErrorCode::kIo,
              "cannot replace " + name + ": it is a bind mount; mount its directory instead",
              EBUSY);
}

}  // namespace

AtomicFile::AtomicFile(const fs::path& path) {
  validate_path(path);
  const std::string& name = path.native();
  struct stat old_status {};
  const bool exists = stat(path.c_str(), &old_status) == 0;
  if (!exists && errno != ENOENT) throw_io_error("write", name);

  if (exists && !S_ISREG(old_status.st_mode)) {
    const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor < 0) throw_io_error("write", name);
    file_ = File(descriptor, name);
    return;
  }
  if (exists && is_mount_point(path)) throw_mount_point_error(name);
  // rename() would ignore that the file is read-only.
  if (exists && eaccess(path.c_str(), W_OK) != 0) throw_io_error("write", name);

  target_path_ = resolve_symlinks(path);
  const fs::path directory = target_path_.parent_path() / ".";
  const int descriptor = open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) throw_io_error("open the directory of", name);
  directory_ = File(descriptor, name);

  create_temporary_file(name, exists ? kPrivateMode : kNewFileMode);
  if (exists) copy_permissions(old_status, file_.descriptor());
}

AtomicFile::~AtomicFile() {
  if (!temporary_name_.empty()) unlinkat(directory_.descriptor(), temporary_name_.c_str(), 0);
}

// The kernel deletes an O_TMPFILE even if the process is killed. NFS and some other file systems
// do not support the flag, and linking such a file requires /proc.
void AtomicFile::create_temporary_file(const std::string& display_name, unsigned mode) {
  const int directory = directory_.descriptor();
  int descriptor = -1;
  if (access("/proc/self/fd", X_OK) == 0) {
    descriptor = openat(directory, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  }
  if (descriptor < 0) {
    std::string name = generate_temporary_name();
    descriptor = openat(directory, name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    if (descriptor < 0) throw_io_error("create a file in the directory of", display_name);
    temporary_name_ = std::move(name);
  }
  file_ = File(descriptor, display_name);
}

void AtomicFile::write(std::span<const std::byte> bytes) {
  file_.write(bytes);
  unflushed_bytes_ += bytes.size();
  if (is_replacement() && unflushed_bytes_ >= kFlushBytes) {
    sync_file_range(file_.descriptor(), 0, 0, SYNC_FILE_RANGE_WRITE);  // fsync reports any failure
    unflushed_bytes_ = 0;
  }
}

void AtomicFile::commit() {
  if (!is_replacement()) return;
  sync_and_link_temporary_file();
  // The descriptor keeps the old contents readable for a rollback.
  const int descriptor =
      openat(directory_.descriptor(), target_path_.filename().c_str(), O_RDONLY | O_CLOEXEC);
  const bool existed = descriptor >= 0 || errno != ENOENT;
  const File old_file(descriptor, file_.name());
  rename_temporary_file();
  sync_directory_or_roll_back(existed ? &old_file : nullptr);
}

bool AtomicFile::commit_if_absent() {
  if (!is_replacement()) return false;
  sync_and_link_temporary_file();
  const int directory = directory_.descriptor();
  const fs::path target_name = target_path_.filename();
  // Unlike rename(), link() fails if the target exists, on NFS too.
  if (linkat(directory, temporary_name_.c_str(), directory, target_name.c_str(), 0) == 0) {
    unlinkat(directory, std::exchange(temporary_name_, {}).c_str(), 0);
  } else if (errno == EEXIST) {
    return false;
  } else {
    rename_temporary_file();  // the file system has no hard links
  }
  sync_directory_or_roll_back(nullptr);
  return true;
}

void AtomicFile::sync_and_link_temporary_file() {
  if (fsync(file_.descriptor()) != 0) throw_io_error("write", file_.name());
  if (!temporary_name_.empty()) return;
  const std::string descriptor_path = "/proc/self/fd/" + std::to_string(file_.descriptor());
  std::string name = generate_temporary_name();
  if (linkat(AT_FDCWD, descriptor_path.c_str(), directory_.descriptor(), name.c_str(),
             AT_SYMLINK_FOLLOW) != 0) {
    throw_io_error("write", file_.name());
  }
  temporary_name_ = std::move(name);
}

void AtomicFile::rename_temporary_file() {
  const int directory = directory_.descriptor();
  const fs::path target_name = target_path_.filename();
  if (renameat(directory, temporary_name_.c_str(), directory, target_name.c_str()) != 0) {
    if (errno == EBUSY) throw_mount_point_error(file_.name());
    throw_io_error("replace", file_.name());
  }
  temporary_name_.clear();
}

// `old_file` is null if the path did not exist before the commit.
void AtomicFile::sync_directory_or_roll_back(const File* old_file) {
  // EINVAL means that the file system cannot sync directories.
  if (fsync(directory_.descriptor()) == 0 || errno == EINVAL) return;
  const int error_number = errno;
  const char* suffix = try_roll_back(old_file) ? "" : ", nor restore its old contents";
  throw_io_error("sync the directory of", file_.name() + suffix, error_number);
}

// An unlinked inode cannot be linked again, so this copies it. A backup link made before the
// rename would avoid the copy, but a process killed during the sync would leak it.
bool AtomicFile::try_roll_back(const File* old_file) const {
  try {
    if (!file_.is_same_file(target_path_)) return true;  // another writer has replaced it
    if (old_file == nullptr) return unlink(target_path_.c_str()) == 0;
    AtomicFile restored(target_path_);
    std::vector<std::byte> buffer(kCopyBufferBytes);
    while (const std::size_t byte_count = old_file->read(buffer)) {
      restored.write(std::span(buffer).first(byte_count));
    }
    restored.sync_and_link_temporary_file();
    restored.rename_temporary_file();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

void unlink_and_sync(const fs::path& path) {
  std::error_code error;
  const fs::path file = fs::canonical(path, error);
  if (error) throw_io_error("remove", path.string(), error.value());
  const File directory = File::open_to_read(file.parent_path());
  if (::unlink(file.c_str()) != 0 || ::fsync(directory.descriptor()) != 0) {
    throw_io_error("remove", file.string());
  }
}

}  // namespace linebloom::platform
