// An LD_PRELOAD library that simulates the file system behavior named by MOCK_BEHAVIOR.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

bool is_enabled(std::string_view behavior) {
  const char* value = std::getenv("MOCK_BEHAVIOR");
  return value != nullptr && behavior == value;
}

int fail_with(int error_number) {
  errno = error_number;
  return -1;
}

}  // namespace

// NFS emulates flock() with a byte-range lock, which requires write access to be exclusive.
extern "C" int flock(int descriptor, int operation) noexcept {
  const bool is_read_only = (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY;
  if (is_enabled("nfs") && (operation & LOCK_EX) != 0 && is_read_only) return fail_with(EBADF);
  return static_cast<int>(syscall(SYS_flock, descriptor, operation));
}

extern "C" int fsync(int descriptor) {
  struct stat status {};
  const bool is_directory = fstat(descriptor, &status) == 0 && S_ISDIR(status.st_mode);
  if (is_enabled("directory_sync_error") && is_directory) return fail_with(EIO);
  return static_cast<int>(syscall(SYS_fsync, descriptor));
}

extern "C" int renameat(int old_directory, const char* old_name, int new_directory,
                        const char* new_name) noexcept {
  if (is_enabled("undetected_bind_mount")) return fail_with(EBUSY);
  const auto result = syscall(SYS_renameat2, old_directory, old_name, new_directory, new_name, 0);
  // Stops once, at the first rename after the test has created the trigger file.
  if (is_enabled("stop_after_rename") && unlink("trigger") == 0) std::raise(SIGSTOP);
  return static_cast<int>(result);
}
