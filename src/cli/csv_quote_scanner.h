// Tracks the quoting state of a CSV stream, to tell record terminators from quoted line feeds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace linebloom::cli {

class CsvQuoteScanner {
 public:
  explicit CsvQuoteScanner(char delimiter) noexcept : delimiter_(delimiter) {}

  // `text` starts at a record, and was scanned up to `scan_offset` before. Moves the offsets of the
  // unquoted line feeds to the front of `line_feed_offsets`, and returns their count.
  std::size_t remove_quoted_line_feeds(std::string_view text, std::size_t scan_offset,
                                       std::span<std::uint32_t> line_feed_offsets) noexcept;

  bool is_in_quotes() const noexcept { return is_in_quotes_; }

 private:
  void scan_quote(std::string_view preceding_text) noexcept;

  char delimiter_;
  bool is_in_quotes_ = false;
  bool was_last_quote_closing_ = false;
};

}  // namespace linebloom::cli
