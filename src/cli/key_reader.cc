#include "key_reader.h"

#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>
#include <utility>

#include "linebloom/error.h"
#include "text_conversion.h"

namespace linebloom::cli {
namespace {

std::string_view trim_blanks(std::string_view text) noexcept {
  while (text.starts_with(' ') || text.starts_with('\t')) text.remove_prefix(1);
  while (text.ends_with(' ') || text.ends_with('\t')) text.remove_suffix(1);
  return text;
}

std::optional<std::uint64_t> parse_integer(std::string_view text) noexcept {
  if (text.starts_with('-')) return parse_number<std::int64_t>(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  return parse_number<std::uint64_t>(text);
}

std::unique_ptr<FieldExtractor> create_extractor(const InputFormat& format) {
  const bool is_json = format.record_format == RecordFormat::kJsonLines;
  if (is_json && (format.has_header || format.delimiter)) {
    throw std::runtime_error("--header and --delimiter do not apply to --format jsonl");
  }
  if (format.columns.empty() && format.delimiter && format.record_format != RecordFormat::kCsv) {
    throw std::runtime_error("--delimiter requires --column");
  }
  if (format.columns.empty()) return nullptr;
  return is_json ? create_json_extractor(format) : create_delimited_extractor(format);
}

}  // namespace

KeyReader::KeyReader(Input& input, const InputFormat& format)
    : input_(input),
      format_(format),
      extractor_(create_extractor(format)),
      fields_(std::max<std::size_t>(format.columns.size(), 1)) {
  start_file();
}

KeyReader::KeyReader(Input& input, const InputFormat& format, const KeyHasher& hasher,
                     std::string filter_name)
    : KeyReader(input, format) {
  key_kind_ = hasher.key_kind();
  hasher_.emplace(hasher);
  filter_name_ = std::move(filter_name);
  if (get_field_count(key_kind_) == fields_.size()) return;
  throw std::runtime_error(filter_name_ + " holds keys of type " + format_key_kind(key_kind_) +
                           "; pass one --column for each field, got " +
                           std::to_string(format_.columns.size()));
}

void KeyReader::start_file() {
  line_reader_.emplace(std::bind_front(&Input::read, &input_), input_.file().name(), format_);
  is_first_record_pending_ = true;
}

void KeyReader::replay_suffix(ByteSource source, std::uint64_t preceding_line_count) {
  line_reader_.emplace(std::move(source), input_.file().name(), format_, preceding_line_count);
  is_first_record_pending_ = false;
  is_replaying_ = true;
}

bool KeyReader::read_batch() {
  // A new file starts with an empty batch, so that one call never blocks twice.
  const bool is_at_end = !line_reader_->read_batch();
  if (is_at_end && input_.open_next_file()) {
    start_file();
  } else if (is_at_end) {
    try {
      if (extractor_) extractor_->validate_end_of_input();
    } catch (const RecordError& error) {
      throw std::runtime_error(input_.file().name() + " " + error.what());
    }
    return false;
  }
  if (format_.record_format == RecordFormat::kLines && !format_.has_header && !extractor_ &&
      key_kind_ == KeyKind::kString) {
    records_ = key_texts_ = line_reader_->lines();
  } else {
    parse_records();
  }
  if (!is_replaying_) record_count_ += records_.size();
  return true;
}

void KeyReader::parse_records() {
  header_.clear();
  header_end_offset_ = 0;
  record_buffer_.clear();
  key_text_buffer_.clear();
  integer_keys_.clear();
  typed_key_hashes_.clear();
  has_key_.clear();
  decoded_text_.clear();
  // Keys point into `decoded_text_`, so it must not reallocate within a batch.
  const std::size_t max_field_bytes = line_reader_->raw_bytes().size();
  const std::size_t max_joined_bytes =
      max_field_bytes + sizeof(std::uint32_t) * line_reader_->lines().size();
  decoded_text_.reserve(format_.columns.size() *
                        (max_field_bytes + (format_.columns.size() > 1 ? max_joined_bytes : 0)));
  for (const std::string_view record : line_reader_->lines()) {
    const bool is_first_record = is_first_record_pending_;
    try {
      parse_record(record);
    } catch (const RecordError& error) {
      // A line of blanks that is not a valid record is an empty line.
      if (!is_first_record && trim_blanks(record).empty()) continue;
      throw std::runtime_error(line_reader_->describe_position(record.data()) + " " + error.what());
    }
  }
  records_ = record_buffer_;
  key_texts_ = key_text_buffer_;
}

inline void KeyReader::parse_record(std::string_view record) {
  if (std::exchange(is_first_record_pending_, false) && read_first_record(record)) return;
  const bool has_key = extract_fields(record) && append_key(record);
  if (!has_key && !extractor_) return;  // a line of blanks in a list of typed keys
  has_key_.push_back(has_key ? 1 : 0);
  const bool is_line = format_.record_format == RecordFormat::kLines;
  record_buffer_.push_back(is_line ? record : LineReader::restore_carriage_returns(record));
}

// Returns whether `record`, the first of its file, is a header.
bool KeyReader::read_first_record(std::string_view record) {
  if (!std::exchange(has_read_record_, true)) {
    if (extractor_ ? extractor_->read_first_record(record) : format_.has_header) {
      first_header_ = record;
      store_header(record);
    }
  }
  if (!first_header_) return false;
  if (record != *first_header_) {
    throw RecordError("is the header " + quote_text(record) + "; expected the first file's, " +
                      quote_text(*first_header_));
  }
  const auto* batch_start = reinterpret_cast<const char*>(line_reader_->raw_bytes().data());
  header_end_offset_ = record.data() + record.size() - batch_start;
  return true;
}

void KeyReader::store_header(std::string_view record) {
  const bool is_line = format_.record_format == RecordFormat::kLines;
  if (!is_line) record = LineReader::restore_carriage_returns(record);
  // Spreadsheets rely on the byte-order mark to detect UTF-8.
  const auto* batch_start = reinterpret_cast<const char*>(line_reader_->raw_bytes().data());
  if (!is_line && std::string_view(batch_start, record.data()).ends_with(kByteOrderMark)) {
    header_ = kByteOrderMark;
  }
  header_.append(record).append("\n");
}

// Returns false if a field is null.
inline bool KeyReader::extract_fields(std::string_view record) {
  if (extractor_) return extractor_->extract_fields(record, fields_, decoded_text_);
  fields_[0] = record;
  return true;
}

// Returns false if a field that is not text is blank.
inline bool KeyReader::append_key(std::string_view record) {
  if (key_kind_ == KeyKind::kInt) return append_integer(record);
  if (key_kind_ != KeyKind::kString) return append_typed_key(record);
  key_text_buffer_.push_back(fields_.size() == 1 ? fields_[0] : join_fields());
  return true;
}

inline bool KeyReader::append_integer(std::string_view record) {
  const std::string_view digits = trim_blanks(fields_[0]);
  if (digits.empty()) return false;
  const std::optional<std::uint64_t> integer = parse_integer(digits);
  if (!integer) {
    throw std::runtime_error(
        filter_name_ + " holds integer keys, but " + (extractor_ ? "the key in " : "") +
        line_reader_->describe_position(record.data()) + " is " + quote_text(fields_[0]) +
        ", which is not a decimal integer of at most 64 bits");
  }
  integer_keys_.push_back(*integer);
  return true;
}

bool KeyReader::append_typed_key(std::string_view record) {
  std::array<Hash, kMaxFieldCount> hashes;
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    const KeyKind kind = get_field_kind(key_kind_, i);
    if (kind != KeyKind::kString && trim_blanks(fields_[i]).empty()) return false;
    try {
      hashes[i] = hasher_->hash_text(kind, fields_[i]);
    } catch (const Error&) {
      throw std::runtime_error(filter_name_ + " holds keys of type " + format_key_kind(key_kind_) +
                               ", but " + line_reader_->describe_position(record.data()) + " has " +
                               quote_text(fields_[i]) + ", which is not a valid " + get_name(kind));
    }
  }
  typed_key_hashes_.push_back(
      fields_.size() == 1 ? hashes[0] : hasher_->hash_tuple({hashes.data(), fields_.size()}));
  return true;
}

// Each field follows its length, so that different fields never give the same text.
std::string_view KeyReader::join_fields() {
  const std::size_t start = decoded_text_.size();
  for (const std::string_view field : fields_) {
    const auto length = static_cast<std::uint32_t>(field.size());
    decoded_text_.append(reinterpret_cast<const char*>(&length), sizeof length).append(field);
  }
  return std::string_view(decoded_text_).substr(start);
}

Keys KeyReader::get_keys() const noexcept {
  if (key_kind_ == KeyKind::kString) return key_texts_;
  return key_kind_ == KeyKind::kInt ? Keys(integer_keys_) : Keys(typed_key_hashes_);
}

std::span<const std::uint8_t> KeyReader::get_record_results(
    std::span<const std::uint8_t> key_results, bool null_result) {
  if (key_results.size() == records_.size()) return key_results;
  record_results_.assign(records_.size(), null_result ? 1 : 0);
  for (std::size_t i = 0, key_index = 0; i < records_.size(); ++i) {
    if (has_key_[i] != 0) record_results_[i] = key_results[key_index++];
  }
  return record_results_;
}

}  // namespace linebloom::cli
