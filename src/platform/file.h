// An owned file descriptor. Failures throw an Error of code kIo that names the file.
#pragma once

#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace linebloom::platform {

// Throws kIo with the message "cannot <action> <name>: <description of error_number>".
[[noreturn]] void throw_io_error(std::string_view action, const std::string& name,
                                 int error_number = errno);

// Throws kInvalidArgument if `path` is empty, or has a NUL byte at which the kernel would end it.
void validate_path(const std::filesystem::path& path);

class File {
 public:
  File() noexcept = default;
  // Takes ownership of an open descriptor.
  File(int descriptor, std::string name) noexcept
      : descriptor_(descriptor), name_(std::move(name)) {}
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept;
  ~File();

  static File open_to_read(const std::filesystem::path& path);
  // Opens an existing file for reading and writing. Returns nothing if `path` does not exist.
  static std::optional<File> try_open_to_update(const std::filesystem::path& path);
  static File open_standard_input();
  static File open_standard_output();
  // Creates an unlinked file in $TMPDIR, which the kernel deletes however the process exits.
  static File create_temporary();

  // Returns a second descriptor that shares this one's offset and lock.
  File duplicate() const;

  int descriptor() const noexcept { return descriptor_; }
  const std::string& name() const noexcept { return name_; }

  // Only a regular file has a size.
  std::optional<std::uint64_t> size_bytes() const;
  bool is_regular() const { return size_bytes().has_value(); }
  bool is_terminal() const noexcept;
  // The offset of the next read(), or 0 if the file is not seekable.
  std::uint64_t get_offset() const noexcept;

  // Whether both refer to the same regular file.
  bool is_same_file(const File& other) const;
  bool is_same_file(const std::filesystem::path& path) const;

  // Return the number of bytes stored at the front of `buffer` as soon as any are available, and 0
  // at the end of the file. read() is a ByteSource.
  std::size_t read(std::span<std::byte> buffer) const;
  std::size_t read_at(std::uint64_t offset, std::span<std::byte> buffer) const;
  // Writes all of `bytes`.
  void write(std::span<const std::byte> bytes) const;
  // Flushes a regular file's data to storage; does nothing for other file types.
  void sync_data() const;

  // Returns whether read() would not block. A signal ends the wait before `timeout`.
  bool wait_until_readable(std::chrono::milliseconds timeout) const noexcept;
  // Returns whether the reader of a pipe or socket has read every byte written, waiting at most
  // `timeout`. Throws EPIPE if it closed its end with bytes unread. True for other file types.
  bool wait_until_drained(std::chrono::milliseconds timeout) const;

  // Acquire an exclusive flock(), held until the last duplicate closes. NFS grants one only on a
  // descriptor that is open for writing.
  bool try_lock() const;
  void lock() const;

 private:
  int descriptor_ = -1;
  std::string name_;
};

bool is_standard_error_terminal() noexcept;

}  // namespace linebloom::platform
