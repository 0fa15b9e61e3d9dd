// Fields of CSV, TSV and delimited lines.
#include <algorithm>
#include <optional>
#include <vector>

#include "field_extractor.h"
#include "text_conversion.h"

namespace linebloom::cli {
namespace {

constexpr std::size_t kNotFound = std::string_view::npos;

// Returns the offset after the quote that closes the field at `start`. LineReader guarantees one.
std::size_t skip_quoted_field(std::string_view record, std::size_t start) noexcept {
  std::size_t end = start;
  do {
    end = std::min(record.find('"', end + 1), record.size() - 1) + 1;
  } while (end < record.size() && record[end] == '"');
  return end;
}

std::string_view unquote_field(std::string_view field, std::string& decoded_text) {
  if (!field.starts_with('"')) return field;
  field = field.substr(1, field.size() - 2);
  if (field.find('"') == kNotFound) return field;
  const std::size_t start = decoded_text.size();
  for (std::size_t i = 0; i < field.size(); i += field[i] == '"' ? 2 : 1) decoded_text += field[i];
  return std::string_view(decoded_text).substr(start);
}

class DelimitedExtractor final : public FieldExtractor {
 public:
  explicit DelimitedExtractor(const InputFormat& format)
      : delimiter_(format.get_delimiter()),
        has_quotes_(format.record_format == RecordFormat::kCsv),
        is_table_(format.record_format != RecordFormat::kLines),
        has_header_(format.has_header) {
    for (const std::string& name : format.columns) {
      const std::optional<std::size_t> number = parse_number<std::size_t>(name);
      if (number == 0U) throw std::runtime_error("--column numbers start at 1, got 0");
      columns_.push_back({name, number ? *number - 1 : kNotFound});
      has_header_ = has_header_ || !number;
    }
  }

  bool read_first_record(std::string_view record) override {
    std::vector<std::string> names;
    for_each_field(record, [&](std::string_view field) {
      std::string decoded_text;
      names.emplace_back(has_quotes_ ? unquote_field(field, decoded_text) : field);
    });
    field_count_ = names.size();
    for (Column& column : columns_) {
      if (column.index == kNotFound) column.index = find_column(names, column.name);
      if (is_table_ && column.index >= field_count_) {
        throw RecordError("has " + std::to_string(field_count_) + " fields, but --column is " +
                          column.name);
      }
    }
    return has_header_;
  }

  bool extract_fields(std::string_view record, Fields fields, std::string& decoded_text) override {
    const std::span<const Column> columns = columns_;
    std::ranges::fill(fields, std::string_view());
    std::size_t field_count = 0;
    for_each_field(record, [&](std::string_view field) {
      for (std::size_t i = 0; i < columns.size(); ++i) {
        if (columns[i].index == field_count) fields[i] = field;
      }
      ++field_count;
    });
    // An unquoted delimiter inside a field would shift the columns and select the wrong key.
    if (is_table_ && field_count != field_count_) {
      throw RecordError("has " + std::to_string(field_count) + " fields; expected " +
                        std::to_string(field_count_) + ", as in the first record");
    }
    max_field_count_ = std::max(max_field_count_, field_count);
    for (std::string_view& field : fields) {
      if (field.empty()) return false;
      if (has_quotes_) field = unquote_field(field, decoded_text);
    }
    return true;
  }

  void validate_end_of_input() const override {
    for (const Column& column : columns_) {
      if (max_field_count_ == 0 || max_field_count_ > column.index) continue;
      throw RecordError("has at most " + std::to_string(max_field_count_) +
                        " fields per line, but --column is " + column.name);
    }
  }

 private:
  struct Column {
    std::string name;  // or number, as the user wrote it
    std::size_t index;
  };

  static std::size_t find_column(const std::vector<std::string>& names, const std::string& column) {
    const auto match_count = std::count(names.begin(), names.end(), column);
    if (match_count == 1) return std::find(names.begin(), names.end(), column) - names.begin();
    std::string message = match_count == 0 ? "has no column " : "has more than one column ";
    message.append(quote_text(column)).append("; its columns are");
    for (const std::string& name : names) message.append(" ").append(quote_text(name));
    throw RecordError(message);
  }

  // Fields keep their quotes.
  template <class Visitor>
  void for_each_field(std::string_view record, const Visitor& visit) const {
    if (!is_table_ && delimiter_ == ' ') return for_each_word(record, visit);
    for (std::size_t start = 0;;) {
      std::size_t end = start;
      if (has_quotes_ && start < record.size() && record[start] == '"') {
        end = skip_quoted_field(record, start);
        if (end < record.size() && record[end] != delimiter_) {
          throw RecordError("has text after a closing quote: " + quote_text(record.substr(start)));
        }
      }
      end = std::min(record.find(delimiter_, end), record.size());
      visit(record.substr(start, end - start));
      if (end == record.size()) return;
      start = end + 1;
    }
  }

  // As in a hosts file, blanks separate fields, and a line that starts with '#' has none.
  template <class Visitor>
  static void for_each_word(std::string_view record, const Visitor& visit) {
    constexpr std::string_view kBlanks = " \t";
    std::size_t start = record.find_first_not_of(kBlanks);
    if (start != kNotFound && record[start] == '#') return;
    while (start != kNotFound) {
      const std::size_t end = record.find_first_of(kBlanks, start);
      visit(record.substr(start, end - start));
      start = record.find_first_not_of(kBlanks, end);
    }
  }

  std::vector<Column> columns_;
  char delimiter_;
  bool has_quotes_;
  bool is_table_;  // every record must have `field_count_` fields
  bool has_header_;
  std::size_t field_count_ = 0;
  std::size_t max_field_count_ = 0;
};

}  // namespace

std::unique_ptr<FieldExtractor> create_delimited_extractor(const InputFormat& format) {
  return std::make_unique<DelimitedExtractor>(format);
}

}  // namespace linebloom::cli
