// Splits a byte stream into batches of lines. Only this class handles line endings, byte-order
// marks and empty lines. In CSV, a "line" is a record, which may contain quoted line feeds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "csv_quote_scanner.h"
#include "input_format.h"
#include "linebloom/io.h"
#include "page_array.h"

namespace linebloom::cli {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
inline constexpr std::size_t kMaxLineBytes = std::size_t{16} << 20;

// This many bytes are readable after the end of every line.
inline constexpr std::size_t kLinePaddingBytes = 64;

class LineReader {
 public:
  // `preceding_line_count` is nonzero if `source` is a suffix of an input.
  LineReader(ByteSource source, std::string name, const InputFormat& format,
             std::uint64_t preceding_line_count = 0);

  // Reads from the source once, so complete lines are never delayed. The batch may be empty.
  // Returns false at the end of the input.
  bool read_batch();

  // The batch's non-empty lines, without line endings. Valid until the next read_batch().
  std::span<const std::string_view> lines() const noexcept { return batch_; }
  // Extends one of lines() over the carriage returns that were trimmed from its end.
  static std::string_view restore_carriage_returns(std::string_view line) noexcept {
    const char* end = line.data() + line.size();
    while (*end == '\r') ++end;
    return {line.data(), end};
  }
  // The input bytes of the batch.
  std::span<const std::byte> raw_bytes() const noexcept {
    return std::as_bytes(buffer_.span().first(batch_bytes_));
  }

  // Totals up to the end of the batch, including empty lines.
  std::uint64_t consumed_bytes() const noexcept { return preceding_bytes_ + batch_bytes_; }
  std::uint64_t consumed_line_count() const noexcept {
    return preceding_line_count_ + batch_line_count_;
  }

  // Returns "line 3 of keys.txt" for a pointer into the batch.
  std::string describe_position(const char* position) const;

 private:
  void discard_batch();
  std::size_t fill_buffer();
  void split_lines(std::span<const std::uint32_t> end_offsets);
  void validate_batch();
  void validate_quotes_closed() const;
  void validate_first_line(std::string_view line) const;
  [[noreturn]] void throw_binary_input_error(const char* line) const;
  [[noreturn]] void throw_line_length_error(const char* line) const;

  ByteSource source_;
  std::string name_;
  std::optional<CsvQuoteScanner> quote_scanner_;
  PageArray<char> buffer_;  // the batch, then an incomplete line up to `buffered_bytes_`
  PageArray<std::uint32_t> end_offsets_;
  PageArray<std::string_view> line_views_;
  std::span<const std::string_view> batch_;
  std::size_t batch_bytes_ = 0;
  std::size_t buffered_bytes_ = 0;
  std::size_t batch_line_count_ = 0;
  std::uint64_t preceding_bytes_ = 0;
  std::uint64_t preceding_line_count_;
  bool is_first_line_pending_;
  bool is_at_end_ = false;
};

}  // namespace linebloom::cli
