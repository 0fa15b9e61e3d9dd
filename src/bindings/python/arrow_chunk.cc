#include "arrow_chunk.h"

#include <algorithm>
#include <string>
#include <utility>

#include "arrow_schema.h"
#include "errors.h"
#include "linebloom/error.h"
#include "typed_chunk.h"

namespace linebloom::python {
namespace {

template <class T>
const T* get_buffer(const ArrowArray& array, std::size_t index) {
  return static_cast<const T*>(array.buffers[index]);
}

// A range of rows, relative to the start of the array's buffers.
struct RowRange {
  std::size_t first;
  std::size_t count;
};

StridedArray get_value_array(const ArrowArray& array, RowRange rows, std::size_t width) {
  return {get_buffer<char>(array, 1) + rows.first * width, rows.count, width,
          static_cast<std::ptrdiff_t>(width)};
}

// The null type: every row is null.
class NullChunk final : public Chunk {
 public:
  using Chunk::Chunk;

  Keys get_keys(std::size_t /*first*/, std::size_t count, const KeyHasher& /*hasher*/,
                ScratchBuffers& scratch) const override {
    return scratch.reserve_hashes(count);
  }
  bool has_nulls() const noexcept override { return true; }
  void clear_null_flags(std::size_t /*first*/, std::span<std::uint8_t> flags) const override {
    std::ranges::fill(flags, 0);
  }
};

// string, binary and their large forms.
template <class Offset>
class OffsetsChunk final : public StringChunk {
 public:
  OffsetsChunk(const ArrowArray& array, RowRange rows)
      : StringChunk(rows.count),
        offsets_(get_buffer<Offset>(array, 1) + rows.first),
        bytes_(get_buffer<char>(array, 2)) {}

  bool is_zero_copy() const noexcept override { return true; }
  Keys get_keys(std::size_t first, std::size_t count, const KeyHasher& /*hasher*/,
                ScratchBuffers& /*scratch*/) const override {
    return StringKeys::from_offsets(std::span(offsets_ + first, count + 1),
                                    {bytes_, static_cast<std::size_t>(offsets_[size()])});
  }
  std::string_view get_string(std::size_t row) const noexcept override {
    return {bytes_ + offsets_[row], bytes_ + offsets_[row + 1]};
  }

 private:
  const Offset* offsets_;
  const char* bytes_;
};

// string_view and binary_view.
class ViewChunk final : public StringChunk {
 public:
  // Buffer order: validity, views, the data buffers, the data buffers' sizes.
  ViewChunk(const ArrowArray& array, RowRange rows, ValidityBitmap validity)
      : StringChunk(rows.count),
        views_(get_buffer<ArrowView>(array, 1) + rows.first),
        data_(reinterpret_cast<const char* const*>(array.buffers + 2), array.n_buffers - 3),
        validity_(validity) {}

  bool is_zero_copy() const noexcept override { return validity_.bits == nullptr; }
  Keys get_keys(std::size_t first, std::size_t count, const KeyHasher& /*hasher*/,
                ScratchBuffers& scratch) const override {
    if (is_zero_copy()) return StringKeys::from_views({views_ + first, count}, data_);
    // The view of a null row is undefined, so its size is set to 0 in a copy.
    const std::span<ArrowView> copies = scratch.reserve_arrow_views(count);
    const ValidityBitmap validity = validity_;
    for (std::size_t i = 0; i < count; ++i) {
      copies[i] = views_[first + i];
      copies[i].size *= static_cast<std::uint32_t>(validity.is_valid(first + i));
    }
    return StringKeys::from_views(copies, data_);
  }
  std::string_view get_string(std::size_t row) const noexcept override {
    const ArrowView& view = views_[row];
    const char* inline_bytes = reinterpret_cast<const char*>(&view) + sizeof view.size;
    return {view.size <= ArrowView::kInlineBytes ? inline_bytes : data_[view.buffer] + view.offset,
            view.size};
  }

 private:
  const ArrowView* views_;
  std::span<const char* const> data_;
  ValidityBitmap validity_;
};

class DictionaryChunk final : public Chunk {
 public:
  DictionaryChunk(std::unique_ptr<Chunk> indices, std::unique_ptr<Chunk> values,
                  ValidityBitmap validity)
      : Chunk(indices->size()),
        indices_(std::move(indices)),
        values_(std::move(values)),
        validity_(validity) {}

  Keys get_keys(std::size_t first, std::size_t count, const KeyHasher& hasher,
                ScratchBuffers& scratch) const override {
    const std::span<Hash> rows = scratch.reserve_hashes(count);
    read_indices(first, rows);
    // Many small chunks may share one large dictionary; they hash only the referenced values.
    if (hashes_.empty() && values_->size() <= kMaxValuesPerRow * size()) {
      hashes_.resize(values_->size());
      hasher.hash_keys(values_->get_keys(0, hashes_.size(), hasher, scratch_), hashes_);
    }
    for (Hash& row : rows) {
      if (row.value < hashes_.size()) {
        row = hashes_[row.value];
      } else if (row.value < values_->size()) {
        hasher.hash_keys(values_->get_keys(row.value, 1, hasher, scratch_), {&row, 1});
      } else if (validity_.is_valid(first + (&row - rows.data()))) {
        throw Error(ErrorCode::kInvalidArgument,
                    "dictionary index " + std::to_string(static_cast<std::int64_t>(row.value)) +
                        " is out of range for a dictionary of " + std::to_string(values_->size()) +
                        " values");
      }
    }
    return rows;
  }

  bool has_nulls() const noexcept override { return Chunk::has_nulls() || values_->has_nulls(); }

  void clear_null_flags(std::size_t first, std::span<std::uint8_t> flags) const override {
    Chunk::clear_null_flags(first, flags);
    if (!values_->has_nulls()) return;
    std::vector<Hash> indices(flags.size());
    read_indices(first, indices);
    for (std::size_t i = 0; i < flags.size(); ++i) {
      if (indices[i].value < values_->size()) {
        values_->clear_null_flags(indices[i].value, flags.subspan(i, 1));
      }
    }
  }

 private:
  // The cost of hashing one value individually, relative to hashing it in bulk.
  static constexpr std::size_t kMaxValuesPerRow = 4;

  // Widens the indices to 64 bits, because the Hash of an integer is its value.
  void read_indices(std::size_t first, std::span<Hash> out) const {
    index_decoder_.hash_keys(indices_->get_keys(first, out.size(), index_decoder_, scratch_), out);
  }

  KeyHasher index_decoder_{KeyKind::kInt};
  std::unique_ptr<Chunk> indices_;
  std::unique_ptr<Chunk> values_;
  ValidityBitmap validity_;
  // Initialized lazily, after the GIL is released.
  mutable std::vector<Hash> hashes_;
  mutable ScratchBuffers scratch_;
};

std::unique_ptr<StringChunk> make_string_chunk(std::string_view format, const ArrowArray& array,
                                               RowRange rows, ValidityBitmap validity) {
  switch (format.front()) {
    case 'u':
    case 'z':
      return std::make_unique<OffsetsChunk<std::int32_t>>(array, rows);
    case 'U':
    case 'Z':
      return std::make_unique<OffsetsChunk<std::int64_t>>(array, rows);
    case 'v':
      return std::make_unique<ViewChunk>(array, rows, validity);
    default: {
      const std::size_t width = std::stoul(std::string(format.substr(2)));
      return make_fixed_width_chunk(get_value_array(array, rows, width));
    }
  }
}

// `format` is "d:precision,scale", with an optional width in bits.
std::unique_ptr<Chunk> read_decimal_array(std::string_view format, const ArrowArray& array,
                                          RowRange rows, KeyKind kind) {
  const std::string parameters(format.substr(format.find(',') + 1));
  std::size_t scale_end = 0;
  const int scale = std::stoi(parameters, &scale_end);
  const std::size_t bit_width =
      scale_end == parameters.size() ? 128 : std::stoul(parameters.substr(scale_end + 1));
  const StridedArray coefficients = get_value_array(array, rows, bit_width / 8);
  if (kind == KeyKind::kDecimal) return make_decimal_chunk(coefficients, scale);
  if (scale != 0 || bit_width != 128) {
    throw_python_error(PyExc_TypeError,
                       "the column holds " + std::to_string(bit_width) + "-bit decimals of scale " +
                           std::to_string(scale) +
                           ", but the filter holds int128 keys: cast it to decimal128(38, 0)");
  }
  return make_word_pair_chunk(coefficients, kind);
}

std::unique_ptr<Chunk> make_values_chunk(std::string_view format, const ArrowArray& array,
                                         RowRange rows, ValidityBitmap validity, KeyKind kind) {
  if (is_int_format(format)) {
    const std::size_t index = kIntFormats.find(format);
    const std::size_t width = std::size_t{1} << index / 2;
    return make_widened_chunk(get_value_array(array, rows, width), index % 2 == 0, kind);
  }
  if (const auto unit = get_time_unit(format)) {
    return make_time_chunk(get_value_array(array, rows, format == "tdD" ? 4 : 8), *unit);
  }
  if (format.starts_with("d:")) return read_decimal_array(format, array, rows, kind);
  if (is_int128_format(format) || (format == "w:16" && kind == KeyKind::kUuid)) {
    return make_word_pair_chunk(get_value_array(array, rows, 16), kind);
  }
  const bool is_binary = format.back() != 'u' && format.back() != 'U';
  return make_parsed_chunk(make_string_chunk(format, array, rows, validity), kind, is_binary);
}

// Makes `rows` relative to the buffers of `array`, and returns their validity.
ValidityBitmap apply_offset(const ArrowArray& array, RowRange& rows) {
  rows.first += array.offset;
  return {array.null_count == 0 ? nullptr : get_buffer<std::uint8_t>(array, 0), rows.first};
}

// NOLINTNEXTLINE(misc-no-recursion): Arrow types are recursive
std::unique_ptr<Chunk> make_field_chunk(const ArrowSchema& schema, const ArrowArray& array,
                                        RowRange rows, KeyKind kind) {
  // An empty array need not have buffers.
  if (rows.count == 0) return std::make_unique<NullChunk>(0);
  const ValidityBitmap validity = apply_offset(array, rows);
  const bool is_dictionary = schema.dictionary != nullptr;
  std::unique_ptr<Chunk> chunk =
      make_values_chunk(schema.format, array, rows, validity, is_dictionary ? KeyKind::kInt : kind);
  if (is_dictionary) {
    const RowRange all_rows{0, static_cast<std::size_t>(array.dictionary->length)};
    chunk = std::make_unique<DictionaryChunk>(
        std::move(chunk), make_field_chunk(*schema.dictionary, *array.dictionary, all_rows, kind),
        validity);
  }
  chunk->add_validity(validity);
  return chunk;
}

// Flattens nested structs. Each field inherits the nulls of the structs around it.
// NOLINTNEXTLINE(misc-no-recursion): Arrow types are recursive
void append_field_chunks(const ArrowSchema& schema, const ArrowArray& array, RowRange rows,
                         KeyKind kind, std::vector<std::unique_ptr<Chunk>>& fields) {
  const std::size_t first_field = fields.size();
  if (std::string_view(schema.format) != "+s") {
    fields.push_back(make_field_chunk(schema, array, rows, get_field_kind(kind, first_field)));
    return;
  }
  const ValidityBitmap validity = apply_offset(array, rows);
  for (std::int64_t i = 0; i < schema.n_children; ++i) {
    append_field_chunks(*schema.children[i], *array.children[i], rows, kind, fields);
  }
  for (const auto& field : std::span(fields).subspan(first_field)) field->add_validity(validity);
}

}  // namespace

std::unique_ptr<Chunk> make_null_chunk(const ArrowArray& array) {
  return std::make_unique<NullChunk>(array.length);
}

std::unique_ptr<Chunk> make_arrow_chunk(const ArrowSchema& schema, const ArrowArray& array,
                                        const LazyHasher& hasher) {
  if (array.length == 0) return make_null_chunk(array);
  std::vector<std::unique_ptr<Chunk>> fields;
  append_field_chunks(schema, array, {0, static_cast<std::size_t>(array.length)},
                      hasher.get().key_kind(), fields);
  return make_tuple_chunk(std::move(fields), hasher);
}

}  // namespace linebloom::python
