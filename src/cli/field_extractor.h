// Extracts the key columns from the records of one input.
#pragma once

#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "input_format.h"

namespace linebloom::cli {

// The message is a predicate, such as "has 3 fields", to which the caller prefixes the position.
class RecordError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

using Fields = std::span<std::string_view>;

class FieldExtractor {
 public:
  virtual ~FieldExtractor() = default;

  // Receives the input's first record, before extract_fields() does. Returns whether it is a
  // header.
  virtual bool read_first_record(std::string_view record) = 0;

  // Writes a field for each column, and returns false if one is null. A field points into `record`
  // or, if it had to be decoded, into text appended to `decoded_text`, which must have
  // record.size() bytes of spare capacity for each column.
  virtual bool extract_fields(std::string_view record, Fields fields,
                              std::string& decoded_text) = 0;

  // Throws if the input had records but none contained one of the columns.
  virtual void validate_end_of_input() const = 0;
};

std::unique_ptr<FieldExtractor> create_delimited_extractor(const InputFormat& format);
std::unique_ptr<FieldExtractor> create_json_extractor(const InputFormat& format);

}  // namespace linebloom::cli
