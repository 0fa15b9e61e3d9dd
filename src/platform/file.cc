#include "src/platform/file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>

#include "linebloom/error.h"

namespace linebloom::platform {
namespace {

struct stat get_status(const File& file) {
  struct stat status {};
  if (::fstat(file.descriptor(), &status) != 0) throw_io_error("stat", file.name());
  return status;
}

bool is_same_regular_file(const struct stat& left, const struct stat& right) noexcept {
  return S_ISREG(left.st_mode) && left.st_dev == right.st_dev && left.st_ino == right.st_ino;
}

File duplicate_descriptor(int descriptor, const std::string& name) {
  // The lower bound keeps the duplicate from taking the number of a closed standard stream.
  const int duplicate = ::fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (duplicate < 0) throw_io_error("open", name);
  return {duplicate, name};
}

// Returns the events that occurred. A negative `timeout_ms` is infinite.
int poll_events(const File& file, decltype(pollfd::events) events, int timeout_ms) noexcept {
  pollfd request{file.descriptor(), events, 0};
  return ::poll(&request, 1, timeout_ms) > 0 ? request.revents : 0;
}

// Retries a read or write after EINTR, and after EAGAIN on a non-blocking descriptor.
template <class SystemCall>
std::size_t retry_transfer(const File& file, decltype(pollfd::events) direction,
                           const SystemCall& system_call) {
  for (;;) {
    const ssize_t byte_count = system_call();
    if (byte_count >= 0) return static_cast<std::size_t>(byte_count);
    if (errno == EAGAIN) {
      poll_events(file, direction, -1);
    } else if (errno != EINTR) {
      throw_io_error(direction == POLLIN ? "read" : "write", file.name());
    }
  }
}

}  // namespace

void throw_io_error(std::string_view action, const std::string& name, int error_number) {
  throw Error(ErrorCode::kIo,
              "cannot " + std::string(action) + " " + name + ": " +
                  std::generic_category().message(error_number),
              error_number);
}

void validate_path(const std::filesystem::path& path) {
  if (path.empty()) throw Error(ErrorCode::kInvalidArgument, "the path is empty");
  if (path.native().find('\0') != std::string::npos) {
    throw Error(ErrorCode::kInvalidArgument, "the path contains a NUL byte");
  }
}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

File File::open_to_read(const std::filesystem::path& path) {
  validate_path(path);
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw_io_error("open", path.native());
  return {descriptor, path.native()};
}

std::optional<File> File::try_open_to_update(const std::filesystem::path& path) {
  validate_path(path);
  const int descriptor = ::open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (descriptor >= 0) return File(descriptor, path.native());
  if (errno != ENOENT) throw_io_error("open", path.native());
  return std::nullopt;
}

File File::open_standard_input() { return duplicate_descriptor(STDIN_FILENO, "standard input"); }

File File::open_standard_output() { return duplicate_descriptor(STDOUT_FILENO, "standard output"); }

File File::create_temporary() {
  const char* tmpdir = std::getenv("TMPDIR");
  const std::string directory = tmpdir != nullptr && *tmpdir != '\0' ? tmpdir : "/tmp";
  std::string name = "a temporary file in " + directory + " (TMPDIR sets the directory)";
  std::string path = directory + "/linebloom-XXXXXX";
  const int descriptor = ::mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) throw_io_error("create", name);
  ::unlink(path.c_str());
  return {descriptor, std::move(name)};
}

File File::duplicate() const { return duplicate_descriptor(descriptor_, name_); }

std::optional<std::uint64_t> File::size_bytes() const {
  const struct stat status = get_status(*this);
  if (!S_ISREG(status.st_mode)) return std::nullopt;
  return status.st_size;
}

bool File::is_terminal() const noexcept { return ::isatty(descriptor_) == 1; }

std::uint64_t File::get_offset() const noexcept {
  const off_t offset = ::lseek(descriptor_, 0, SEEK_CUR);
  return offset < 0 ? 0 : offset;
}

bool File::is_same_file(const File& other) const {
  return is_same_regular_file(get_status(*this), get_status(other));
}

bool File::is_same_file(const std::filesystem::path& path) const {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 && is_same_regular_file(get_status(*this), status);
}

std::size_t File::read(std::span<std::byte> buffer) const {
  return retry_transfer(*this, POLLIN,
                        [&] { return ::read(descriptor_, buffer.data(), buffer.size()); });
}

std::size_t File::read_at(std::uint64_t offset, std::span<std::byte> buffer) const {
  return retry_transfer(*this, POLLIN, [&] {
    return ::pread(descriptor_, buffer.data(), buffer.size(), static_cast<off_t>(offset));
  });
}

void File::write(std::span<const std::byte> bytes) const {
  const auto write_prefix = [&] { return ::write(descriptor_, bytes.data(), bytes.size()); };
  while (!bytes.empty()) bytes = bytes.subspan(retry_transfer(*this, POLLOUT, write_prefix));
}

void File::sync_data() const {
  if (is_regular() && ::fdatasync(descriptor_) != 0) throw_io_error("write", name_);
}

bool File::wait_until_readable(std::chrono::milliseconds timeout) const noexcept {
  return poll_events(*this, POLLIN, static_cast<int>(timeout.count())) != 0;
}

bool File::wait_until_drained(std::chrono::milliseconds timeout) const {
  const mode_t mode = get_status(*this).st_mode;
  const bool is_socket = S_ISSOCK(mode);
  if (!is_socket && !S_ISFIFO(mode)) return true;
  const auto has_unread_bytes = [&] {
    int byte_count = 0;
    return ::ioctl(descriptor_, is_socket ? TIOCOUTQ : FIONREAD, &byte_count) == 0 &&
           byte_count > 0;
  };
  // No event reports an empty buffer, so this polls. POLLERR reports that the reader has closed.
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (has_unread_bytes()) {
    const bool is_closed = poll_events(*this, 0, 1) != 0;
    if (is_closed && has_unread_bytes()) throw_io_error("write", name_, EPIPE);
    if (std::chrono::steady_clock::now() >= deadline) return false;
  }
  // Closing a socket discards its unread bytes, and sets an error on the peer.
  if (is_socket && (poll_events(*this, 0, 0) & POLLERR) != 0) throw_io_error("write", name_, EPIPE);
  return true;
}

bool File::try_lock() const {
  if (::flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) throw_io_error("lock", name_);
  return false;
}

void File::lock() const {
  if (TEMP_FAILURE_RETRY(::flock(descriptor_, LOCK_EX)) != 0) throw_io_error("lock", name_);
}

bool is_standard_error_terminal() noexcept { return ::isatty(STDERR_FILENO) == 1; }

}  // namespace linebloom::platform
