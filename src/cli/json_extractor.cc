// Fields of JSON Lines. The only file that includes simdjson.
#include <simdjson.h>

#include <vector>

#include "field_extractor.h"
#include "line_reader.h"
#include "text_conversion.h"

namespace linebloom::cli {
namespace {

using simdjson::dom::element;
using simdjson::dom::element_type;

static_assert(simdjson::SIMDJSON_PADDING <= kLinePaddingBytes);

// Converts "a.b" to the JSON Pointer "/a/b". A column that starts with '/' is a pointer already.
std::string convert_to_json_pointer(std::string_view column) {
  if (column.starts_with('/')) return std::string(column);
  std::string pointer = "/";
  for (const char character : column) {
    if (character == '~' || character == '/') {
      pointer += character == '~' ? "~0" : "~1";
    } else {
      pointer += character == '.' ? '/' : character;
    }
  }
  return pointer;
}

class JsonExtractor final : public FieldExtractor {
 public:
  explicit JsonExtractor(const InputFormat& format) {
    for (const std::string& name : format.columns)
      columns_.push_back({name, convert_to_json_pointer(name)});
  }

  bool read_first_record(std::string_view record) override {
    simdjson::dom::object object;
    if (parse_record(record).get(object) == simdjson::SUCCESS) {
      for (const auto field : object) first_field_names_.append(" ").append(quote_text(field.key));
    }
    for (Column& column : columns_) column.is_missing = true;
    return false;
  }

  bool extract_fields(std::string_view record, Fields fields, std::string& decoded_text) override {
    const element root = parse_record(record);
    bool has_null = false;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const std::size_t start = decoded_text.size();
      has_null |= !append_field(root, columns_[i], decoded_text);
      fields[i] = std::string_view(decoded_text).substr(start);
    }
    return !has_null;
  }

  void validate_end_of_input() const override {
    for (const Column& column : columns_) {
      if (!column.is_missing) continue;
      throw RecordError("has no field " + quote_text(column.name) +
                        " in any record; the first record's fields are" + first_field_names_);
    }
  }

 private:
  struct Column {
    std::string name;
    std::string pointer;
    bool is_missing = false;  // from every record so far
  };

  // Returns false if the field is null or missing.
  static bool append_field(element root, Column& column, std::string& text) {
    element value;
    // A top-level name may itself contain dots.
    if (root.at_key(column.name).get(value) != simdjson::SUCCESS &&
        root.at_pointer(column.pointer).get(value) != simdjson::SUCCESS) {
      return false;
    }
    column.is_missing = false;
    switch (value.type()) {
      case element_type::NULL_VALUE:
        return false;
      case element_type::STRING:
        text += value.get_string().value_unsafe();
        return true;
      case element_type::INT64:
        text += std::to_string(value.get_int64().value_unsafe());
        return true;
      case element_type::UINT64:
        text += std::to_string(value.get_uint64().value_unsafe());
        return true;
      default:
        throw RecordError("has " + quote_text(simdjson::minify(value)) + " in field " +
                          quote_text(column.name) + "; expected a string, an integer or null");
    }
  }

  element parse_record(std::string_view record) {
    element root;
    if (const auto error = parser_.parse(record.data(), record.size(), false).get(root)) {
      if (error == simdjson::NUMBER_ERROR)
        throw RecordError("has a malformed number, or an integer of more than 64 bits; quote it");
      throw RecordError(std::string("is not valid JSON: ") + simdjson::error_message(error));
    }
    return root;
  }

  std::vector<Column> columns_;
  simdjson::dom::parser parser_;
  std::string first_field_names_;
};

}  // namespace

std::unique_ptr<FieldExtractor> create_json_extractor(const InputFormat& format) {
  return std::make_unique<JsonExtractor>(format);
}

}  // namespace linebloom::cli
