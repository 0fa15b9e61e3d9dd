// The options that say how an input divides into records, and which field of a record is the key.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace linebloom::cli {

enum class RecordFormat : std::uint8_t { kLines, kCsv, kTsv, kJsonLines };

struct InputFormat {
  RecordFormat record_format = RecordFormat::kLines;
  std::vector<std::string> columns;  // names or 1-based numbers; if empty, the whole record
  std::optional<char> delimiter;
  bool has_header = false;
  std::optional<std::string> encoding;  // if unset, the bytes are not converted

  // For kLines the default is a space, which stands for any run of spaces and tabs.
  char get_delimiter() const noexcept {
    if (delimiter) return *delimiter;
    if (record_format == RecordFormat::kCsv) return ',';
    return record_format == RecordFormat::kTsv ? '\t' : ' ';
  }
};

}  // namespace linebloom::cli
