// A command's input files, read one after another, decompressed and converted to UTF-8.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "decoder.h"
#include "progress_bar.h"
#include "src/platform/file.h"

namespace linebloom::cli {

class Input {
 public:
  // Opens the first file. No path, or the path "-", means standard input.
  Input(std::vector<std::string> paths, std::optional<std::string> encoding);

  // Returns false after the last file.
  bool open_next_file();
  const platform::File& file() const noexcept { return file_; }
  // A ByteSource for the current file.
  std::size_t read(std::span<std::byte> buffer);
  bool wait_until_readable(std::chrono::milliseconds timeout) const noexcept;

  // After the first read(): whether the input is one regular file whose bytes need no decoding.
  bool is_plain_file() const;
  // Returns the name of an input that is the same file as `output`.
  std::optional<std::string> find_file(const platform::File& output) const;
  std::optional<std::string> find_file(const std::string& output_path) const;

 private:
  std::size_t read_decompressed(std::span<std::byte> buffer);
  std::size_t read_file(std::span<std::byte> buffer);

  std::vector<std::string> paths_;
  std::optional<std::string> encoding_;
  std::size_t next_path_index_ = 0;
  platform::File file_;
  std::uint64_t read_bytes_ = 0;  // of the current file
  std::optional<ProgressBar> progress_bar_;
  std::optional<DecodedStream> decompressor_;
  std::optional<DecodedStream> converter_;
};

}  // namespace linebloom::cli
