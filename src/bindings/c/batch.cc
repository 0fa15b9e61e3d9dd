#include "src/bindings/c/batch.h"

#include <new>

#include "src/bindings/c/handles.h"

namespace linebloom::c_api {
namespace {

[[noreturn]] void throw_width_error(const linebloom_column& column, const char* valid_widths) {
  throw_invalid_argument("width must be ", valid_widths, " for layout ", column.layout, ", got ",
                         column.width);
}

template <class T>
std::span<const T> get_values(const linebloom_column& column, std::size_t count) {
  if (column.width != sizeof(T)) throw_width_error(column, std::to_string(sizeof(T)).c_str());
  return make_span<const T>(column.values, count, "values");
}

template <class Byte>
std::span<const Byte> get_value_bytes(const linebloom_column& column, std::size_t row_count) {
  if (column.width == 0) throw_width_error(column, "at least 1");
  if (row_count > PTRDIFF_MAX / column.width)
    throw_invalid_argument("values must fit in the address space, got row_count ", row_count);
  return make_span<const Byte>(column.values, row_count * column.width, "values");
}

template <class Integer>
Keys wrap_integers(const linebloom_column& column, std::size_t row_count) {
  if (column.layout != LINEBLOOM_COLUMN_UNSIGNED) return get_values<Integer>(column, row_count);
  return get_values<std::make_unsigned_t<Integer>>(column, row_count);
}

Keys wrap_integer_column(const linebloom_column& column, std::size_t row_count) {
  switch (column.width) {
    case 1:
      return wrap_integers<std::int8_t>(column, row_count);
    case 2:
      return wrap_integers<std::int16_t>(column, row_count);
    case 4:
      return wrap_integers<std::int32_t>(column, row_count);
    case 8:
      return wrap_integers<std::int64_t>(column, row_count);
    default:
      throw_width_error(column, "1, 2, 4 or 8");
  }
}

template <class Offset>
Keys wrap_offsets(const linebloom_column& column, std::size_t row_count) {
  // Also validates row_count, so that adding 1 cannot overflow.
  if (get_values<Offset>(column, row_count).empty()) return std::span<const std::string_view>();
  return StringKeys::from_offsets(get_values<Offset>(column, row_count + 1),
                                  make_span<const char>(column.data, column.data_count, "data"));
}

Keys wrap_column(const linebloom_column& column, std::size_t row_count) {
  switch (column.layout) {
    case LINEBLOOM_COLUMN_SIGNED:
    case LINEBLOOM_COLUMN_UNSIGNED:
      return wrap_integer_column(column, row_count);
    case LINEBLOOM_COLUMN_OFFSETS:
      if (column.width == 4) return wrap_offsets<std::int32_t>(column, row_count);
      if (column.width == 8) return wrap_offsets<std::int64_t>(column, row_count);
      throw_width_error(column, "4 or 8");
    case LINEBLOOM_COLUMN_FIXED_WIDTH:
      return StringKeys::from_fixed_width(get_value_bytes<char>(column, row_count), column.width);
    case LINEBLOOM_COLUMN_ARROW_VIEWS:
      return StringKeys::from_views(
          get_values<ArrowView>(column, row_count),
          make_span<const char* const>(column.data, column.data_count, "data"));
    case LINEBLOOM_COLUMN_UUIDS:
      return get_values<Uuid>(column, row_count);
    case LINEBLOOM_COLUMN_TIMES:
      return Keys::from_times(wrap_integer_column(column, row_count),
                              std::chrono::nanoseconds(column.unit_ns));
    case LINEBLOOM_COLUMN_DECIMALS:
      return Keys::from_decimals(get_value_bytes<std::byte>(column, row_count), column.width,
                                 column.scale);
    case LINEBLOOM_COLUMN_INT128S:
      if (column.width != sizeof(Int128)) throw_width_error(column, "16");
      return Keys::from_int128s(get_value_bytes<std::byte>(column, row_count));
    case LINEBLOOM_COLUMN_HASHES:
      return get_values<Hash>(column, row_count);
    default:
      throw_invalid_argument("layout must be a LINEBLOOM_COLUMN_ constant, got ", column.layout);
  }
}

}  // namespace

BatchView::BatchView(const linebloom_batch* batch, const Validity& validity)
    : column_count_(require_struct(batch, "batch").column_count) {
  if (column_count_ == 0 || column_count_ > kMaxFieldCount) {
    throw_invalid_argument("column_count must be from 1 to ", kMaxFieldCount, ", got ",
                           column_count_);
  }
  const auto columns = make_span<const linebloom_column>(batch->columns, column_count_, "columns");
  for (std::size_t i = 0; i < column_count_; ++i) {
    // In place: copying a struct that was just written stalls store forwarding.
    Keys& keys = *new (keys_ + i) Keys(wrap_column(columns[i], batch->row_count));
    if (columns[i].text_kind != 0)
      keys = Keys::from_text(validate_key_kind(columns[i].text_kind, "text_kind"), keys, validity);
  }
  if (column_count_ > 1)
    new (keys_ + column_count_) Keys(Keys::from_columns({keys_, column_count_}));
}

}  // namespace linebloom::c_api
