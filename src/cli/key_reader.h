// Reads an input as batches of records and their keys. A record with a null key field has no key.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "field_extractor.h"
#include "input.h"
#include "input_format.h"
#include "line_reader.h"
#include "linebloom/key_hasher.h"

namespace linebloom::cli {

class KeyReader {
 public:
  // `input` must outlive the reader. `filter_name` is for error messages.
  KeyReader(Input& input, const InputFormat& format, const KeyHasher& hasher,
            std::string filter_name);
  // Reads keys as text, for comparison with each other. Several columns are joined into one text.
  KeyReader(Input& input, const InputFormat& format);

  // Continues with a suffix of the input, after its end.
  void replay_suffix(ByteSource source, std::uint64_t preceding_line_count);

  // Returns false at the end of the input. It invalidates what the other members returned.
  bool read_batch();

  const LineReader& get_line_reader() const noexcept { return *line_reader_; }
  // The batch's bytes after any header.
  std::span<const std::byte> get_record_bytes() const noexcept {
    return line_reader_->raw_bytes().subspan(header_end_offset_);
  }
  // Up to the end of the batch. A replay adds none.
  std::uint64_t get_record_count() const noexcept { return record_count_; }
  // The first file's header with its line ending, if it is in this batch; otherwise empty.
  const std::string& get_header() const noexcept { return header_; }
  std::span<const std::string_view> get_records() const noexcept { return records_; }
  Keys get_keys() const noexcept;
  // The keys of a reader for text.
  std::span<const std::string_view> get_key_texts() const noexcept { return key_texts_; }

  // Converts one result per key to one per record, with `null_result` for a record without a key.
  std::span<const std::uint8_t> get_record_results(std::span<const std::uint8_t> key_results,
                                                   bool null_result);

 private:
  void start_file();
  bool read_first_record(std::string_view record);
  void parse_records();
  void parse_record(std::string_view record);
  void store_header(std::string_view record);
  bool extract_fields(std::string_view record);
  bool append_key(std::string_view record);
  bool append_integer(std::string_view record);
  bool append_typed_key(std::string_view record);
  std::string_view join_fields();

  Input& input_;
  KeyKind key_kind_ = KeyKind::kString;
  std::optional<KeyHasher> hasher_;
  std::string filter_name_;
  InputFormat format_;
  std::unique_ptr<FieldExtractor> extractor_;  // null if the record is the key
  std::vector<std::string_view> fields_;       // of the current record
  std::optional<LineReader> line_reader_;
  bool is_first_record_pending_ = true;  // of the current file
  bool has_read_record_ = false;
  bool is_replaying_ = false;
  std::optional<std::string> first_header_;
  std::uint64_t record_count_ = 0;

  std::string header_;
  std::size_t header_end_offset_ = 0;
  std::span<const std::string_view> records_;
  std::span<const std::string_view> key_texts_;
  std::vector<std::string_view> record_buffer_;
  std::vector<std::string_view> key_text_buffer_;
  std::vector<std::uint64_t> integer_keys_;
  std::vector<Hash> typed_key_hashes_;
  std::vector<std::uint8_t> has_key_;  // per record
  std::vector<std::uint8_t> record_results_;
  std::string decoded_text_;
};

}  // namespace linebloom::cli
