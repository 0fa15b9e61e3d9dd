// Columns with the buffer protocol: NumPy arrays, array.array and memoryview.
#include <cstring>
#include <string>
#include <utility>

#include "buffer_view.h"
#include "column.h"
#include "key.h"
#include "lazy_function.h"
#include "linebloom/error.h"
#include "typed_chunk.h"

namespace linebloom::python {
namespace {

constinit LazyFunction validate_bytes_array("linebloom._columns", "validate_bytes_array");
constinit LazyFunction is_time_array("linebloom._columns", "is_time_array");
constinit LazyFunction view_time_counts("linebloom._columns", "view_time_counts");
constinit LazyFunction view_rows_as_keys("linebloom._columns", "view_rows_as_keys");

// NumPy pads fixed-width strings with NULs and excludes them from the value.
std::string_view trim_padding(const char* item, std::size_t width) {
  for (std::uint64_t word = 0; width >= sizeof word; width -= sizeof word) {
    std::memcpy(&word, item + width - sizeof word, sizeof word);
    if (word != 0) return {item, width - __builtin_clzll(word) / 8};
  }
  while (width > 0 && item[width - 1] == 0) --width;
  return {item, width};
}

char* append_utf8(std::uint32_t code_point, char* out) {
  // U+DC80 to U+DCFF are the bytes that Python's surrogateescape handler could not decode.
  if (code_point < 0x80 || (code_point >= 0xDC80 && code_point <= 0xDCFF)) {
    *out = static_cast<char>(code_point);
    return out + 1;
  }
  if (code_point > 0x10FFFF || (code_point >= 0xD800 && code_point <= 0xDFFF)) {
    throw Error(ErrorCode::kInvalidArgument, "the column holds code point " +
                                                 std::to_string(code_point) +
                                                 ", which has no UTF-8 encoding");
  }
  const int continuation_count =
      1 + static_cast<int>(code_point >= 0x800) + static_cast<int>(code_point >= 0x10000);
  *out++ = static_cast<char>(0xFF80 >> continuation_count | code_point >> 6 * continuation_count);
  for (int i = continuation_count - 1; i >= 0; --i) {
    *out++ = static_cast<char>(0x80 | (code_point >> 6 * i & 0x3F));
  }
  return out;
}

// NumPy's dtype S.
class BytesChunk final : public StringChunk {
 public:
  explicit BytesChunk(const StridedArray& items) : StringChunk(items.size), items_(items) {}

  Keys get_keys(std::size_t first, std::size_t count, const KeyHasher& /*hasher*/,
                ScratchBuffers& scratch) const override {
    const std::span<std::string_view> views = scratch.reserve_views(count);
    for (std::size_t i = 0; i < count; ++i) views[i] = get_string(first + i);
    return views;
  }

  std::string_view get_string(std::size_t row) const noexcept override {
    return trim_padding(items_.get_address(row), items_.width);
  }

 private:
  StridedArray items_;
};

// NumPy's dtype U, which is UTF-32.
class UnicodeChunk final : public Chunk {
 public:
  explicit UnicodeChunk(const StridedArray& items) : Chunk(items.size), items_(items) {}

  Keys get_keys(std::size_t first, std::size_t count, const KeyHasher& hasher,
                ScratchBuffers& scratch) const override {
    const std::span<Hash> hashes = scratch.reserve_hashes(count);
    std::string utf8(items_.width, '\0');
    for (std::size_t i = 0; i < count; ++i) {
      hashes[i] = hasher.hash_text(
          hasher.key_kind(),
          encode_utf8(trim_padding(items_.get_address(first + i), items_.width), utf8.data()));
    }
    return hashes;
  }

 private:
  std::string_view encode_utf8(std::string_view item, char* out) const {
    char* end = out;
    for (std::size_t offset = 0; offset < item.size(); offset += sizeof(std::uint32_t)) {
      std::uint32_t code_point = 0;
      std::memcpy(&code_point, item.data() + offset, sizeof code_point);
      end = append_utf8(items_.is_byte_swapped ? __builtin_bswap32(code_point) : code_point, end);
    }
    return {out, end};
  }

  StridedArray items_;
};

bool is_one_of(char code, std::string_view codes) { return codes.find(code) != codes.npos; }

// Returns null unless `keys` is a datetime64 array.
std::unique_ptr<Column> open_time_column(nb::handle keys, LazyHasher& hasher) {
  if (!nb::cast<bool>(is_time_array(keys))) return nullptr;
  const nb::object parts = view_time_counts(keys);
  require_column_kind(KeyKind::kTime, hasher);
  struct Buffers {
    BufferView counts;
    BufferView validity;
  };
  const std::shared_ptr<const Buffers> buffers(
      new Buffers{{nb::object(parts[0]), PyBUF_SIMPLE}, {nb::object(parts[2]), PyBUF_SIMPLE}});
  const std::string_view counts = buffers->counts.chars();
  constexpr std::size_t kWidth = sizeof(std::int64_t);
  auto chunk = make_time_chunk({counts.data(), counts.size() / kWidth, kWidth, kWidth},
                               std::chrono::nanoseconds(nb::cast<std::int64_t>(parts[1])));
  if (const std::string_view bits = buffers->validity.chars(); !bits.empty()) {
    chunk->add_validity({reinterpret_cast<const std::uint8_t*>(bits.data())});
  }
  chunk->set_owner(buffers);
  return make_single_chunk_column(std::move(chunk));
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): the recursive call receives a one-dimensional array
std::unique_ptr<Column> open_buffer_column(nb::handle keys, LazyHasher& hasher) {
  if (PyObject_CheckBuffer(keys.ptr()) == 0) return nullptr;
  std::shared_ptr<const BufferView> buffer;
  try {
    buffer = std::make_shared<const BufferView>(keys, PyBUF_RECORDS_RO);
  } catch (const nb::python_error& error) {
    // NumPy exports no buffer for StringDType, which is iterated as objects, or for datetimes.
    if (error.matches(PyExc_ValueError)) return open_time_column(keys, hasher);
    throw;
  }
  const Py_buffer& view = buffer->view();
  if (view.ndim == 2 && std::string_view(view.format) == "B" && view.shape[1] > 0) {
    return open_buffer_column(view_rows_as_keys(keys), hasher);
  }
  if (view.ndim != 1) {
    throw_python_error(PyExc_TypeError, "a column must have one dimension, but the array has " +
                                            std::to_string(view.ndim) +
                                            ": select a column, or use .ravel()");
  }
  // As in the struct module: an optional byte order and count, then the type.
  const std::string_view format = view.format;
  const char type = format.back();
  const StridedArray items{
      static_cast<const char*>(view.buf), static_cast<std::size_t>(view.shape[0]),
      static_cast<std::size_t>(view.itemsize),
      view.strides == nullptr ? view.itemsize : view.strides[0], is_one_of(format.front(), ">!")};
  if (type == 'O') return open_object_array_column(items, std::move(buffer));

  const auto make_column = [&](std::unique_ptr<Chunk> chunk) {
    chunk->set_owner(buffer);
    return make_single_chunk_column(std::move(chunk));
  };
  if (is_one_of(type, "bhilqnBHILQN")) {
    require_column_kind(KeyKind::kInt, hasher);
    return make_column(
        make_widened_chunk(items, is_one_of(type, "bhilqn"), hasher.get().key_kind()));
  }
  if (is_one_of(type, "sxw")) {
    require_column_kind(KeyKind::kString, hasher);
    const KeyKind kind = hasher.get().key_kind();
    if (type == 'x')
      return make_column(make_parsed_chunk(make_fixed_width_chunk(items), kind, true));
    if (type == 'w') return make_column(std::make_unique<UnicodeChunk>(items));
    validate_bytes_array(keys);
    return make_column(make_parsed_chunk(std::make_unique<BytesChunk>(items), kind, true));
  }
  // numpy.array([]) defaults to float64, so the dtype of an empty array is ignored.
  if (items.size == 0) return make_single_chunk_column(nullptr);
  if (is_one_of(type, "efdg")) throw_float_key_error("the column holds floats");
  throw_key_type_error(type == '?'
                           ? "the column holds booleans"
                           : "the column has items of format '" + std::string(format) + "'");
}

}  // namespace linebloom::python
