// Decompression and character set conversion of a byte stream.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "linebloom/io.h"

namespace linebloom::cli {

// Decodes a prefix of `input` into `output`, and advances both. Returns whether the stream may end
// there. Throws std::runtime_error on invalid input.
using Decoder = std::function<bool(std::span<std::byte>& input, std::span<std::byte>& output)>;

// Returns an empty function unless `prefix` starts a gzip, zstd or xz stream.
Decoder create_decompressor(std::string_view prefix);
// Converts to UTF-8. `encoding` is one of `iconv --list`.
Decoder create_utf8_converter(const std::string& encoding);

class DecodedStream {
 public:
  // `prefix` was already read from `source`. `name` is for error messages.
  DecodedStream(ByteSource source, Decoder decoder, std::string name,
                std::span<const std::byte> prefix = {});

  // A ByteSource.
  std::size_t read(std::span<std::byte> buffer);
  // If false, read() needs more bytes from the source.
  bool may_have_buffered_output() const noexcept { return was_output_full_; }

 private:
  bool fill_buffer();

  ByteSource source_;
  Decoder decoder_;
  std::string name_;
  std::vector<std::byte> buffer_;
  std::span<std::byte> pending_input_;
  bool is_complete_ = true;
  bool was_output_full_ = false;
};

}  // namespace linebloom::cli
