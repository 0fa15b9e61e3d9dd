#include "csv_quote_scanner.h"

#include <utility>

#include "line_reader.h"

namespace linebloom::cli {

std::size_t CsvQuoteScanner::remove_quoted_line_feeds(
    std::string_view text, std::size_t scan_offset,
    std::span<std::uint32_t> line_feed_offsets) noexcept {
  std::size_t quote_offset = text.find('"', scan_offset);
  const auto scan_until = [&](std::size_t end) {
    for (; quote_offset < end; quote_offset = text.find('"', quote_offset + 1)) {
      scan_quote(text.substr(0, quote_offset));
    }
  };
  std::size_t record_count = 0;
  for (const std::uint32_t offset : line_feed_offsets) {
    scan_until(offset);
    if (!is_in_quotes_) line_feed_offsets[record_count++] = offset;
  }
  scan_until(text.size());
  return record_count;
}

// A quote opens a field only at its start; elsewhere in an unquoted field it is a literal. An
// escaped quote ("") closes the field and reopens it.
void CsvQuoteScanner::scan_quote(std::string_view preceding_text) noexcept {
  const bool is_escape = was_last_quote_closing_ && preceding_text.ends_with('"');
  was_last_quote_closing_ = std::exchange(is_in_quotes_, false);
  if (was_last_quote_closing_) return;
  const bool follows_delimiter = preceding_text.ends_with(delimiter_);
  while (preceding_text.ends_with(kByteOrderMark)) {
    preceding_text.remove_suffix(kByteOrderMark.size());
  }
  is_in_quotes_ =
      is_escape || follows_delimiter || preceding_text.empty() || preceding_text.ends_with('\n');
}

}  // namespace linebloom::cli
