// Columns of Python objects: lists, tuples, object arrays and iterators.
#include <algorithm>
#include <array>
#include <cstring>
#include <exception>
#include <functional>
#include <string>
#include <utility>

#include "column.h"
#include "key.h"

namespace linebloom::python {
namespace {

// Objects are scattered over the heap, so without prefetching each one is a cache miss.
constexpr std::size_t kPrefetchDistance = 96;
// Strings are hashed in groups while their bytes are in the L1 cache. A group is smaller than the
// prefetch distance, so that hashing it overlaps with loading the next group.
constexpr std::size_t kStringGroupSize = 32;

class HashChunk final : public Chunk {
 public:
  // Not zero-initialized: the reader writes the first `size` hashes.
  struct RowBuffer {
    std::array<Hash, kObjectChunkRows> hashes;
    std::array<std::uint8_t, kObjectChunkRows / 8> valid;
    std::size_t size;
    bool has_nulls;
  };

  explicit HashChunk(std::unique_ptr<RowBuffer> rows) : Chunk(rows->size), rows_(std::move(rows)) {
    if (rows_->has_nulls) add_validity({rows_->valid.data()});
  }

  bool is_zero_copy() const noexcept override { return true; }
  Keys get_keys(std::size_t first, std::size_t count, const KeyHasher& /*hasher*/,
                ScratchBuffers& /*scratch*/) const override {
    return std::span(rows_->hashes).subspan(first, count);
  }

 private:
  std::unique_ptr<RowBuffer> rows_;
};

class ObjectColumn : public Column {
 public:
  ObjectColumn() { holds_objects = true; }

  std::unique_ptr<Chunk> read_chunk() final {
    if (pending_exception_) std::rethrow_exception(pending_exception_);
    if (is_exhausted_) return nullptr;
    auto rows = std::make_unique_for_overwrite<HashChunk::RowBuffer>();
    rows->valid.fill(0xFF);
    rows->size = 0;
    rows->has_nulls = false;
    try {
      while (!is_exhausted_ && rows->size < kObjectChunkRows) is_exhausted_ = !read_rows(*rows);
    } catch (const std::exception&) {
      // An iterator cannot be rewound, so return the keys already read and rethrow on the next
      // call.
      pending_exception_ = std::current_exception();
    }
    return std::make_unique<HashChunk>(std::move(rows));
  }

 protected:
  // Appends at least one row, or returns false at the end.
  virtual bool read_rows(HashChunk::RowBuffer& rows) = 0;

  std::size_t row_index() const noexcept { return row_index_; }

  // Appends the leading built-in keys of `objects`, and returns whether there were any. It runs no
  // Python code, so `objects` cannot change.
  bool append_builtin_keys(const StridedArray& objects, HashChunk::RowBuffer& rows) {
    if (!hasher.has_key_kind()) return false;
    const KeyHasher& key_hasher = hasher.get();
    const std::span<Hash> free_hashes = std::span(rows.hashes).subspan(rows.size);
    std::size_t count = 0;
    if (key_hasher.key_kind() == KeyKind::kInt) {
      count = read_builtin_keys<std::uint64_t>(
          objects, free_hashes,
          [&key_hasher](std::uint64_t key) { return key_hasher.hash_key(key); });
    } else if (key_hasher.key_kind() == KeyKind::kString) {
      std::size_t group_size = kStringGroupSize;
      for (; group_size == kStringGroupSize; count += group_size) {
        const std::size_t max_count = std::min(kStringGroupSize, free_hashes.size() - count);
        group_size = read_builtin_keys<std::string_view>(
            slice_from(objects, count), std::span(views_).first(max_count), std::identity());
        key_hasher.hash_keys(std::span(views_).first(group_size), free_hashes.subspan(count));
      }
    }
    rows.size += count;
    row_index_ += count;
    return count != 0;
  }

  void append_object(nb::handle object, HashChunk::RowBuffer& rows) {
    const std::optional<Hash> hash = hash_object(object.ptr(), hasher, row_index_);
    if (!hash) {
      rows.valid[rows.size / 8] &= ~(1U << rows.size % 8);
      rows.has_nulls = true;
    }
    rows.hashes[rows.size++] = hash.value_or(Hash{});
    ++row_index_;
  }

  static StridedArray slice_from(const StridedArray& objects, std::size_t first) {
    return {objects.get_address(first), objects.size - first, objects.width, objects.stride};
  }

  static PyObject* get_object(const StridedArray& objects, std::size_t row) {
    PyObject* object = nullptr;
    std::memcpy(static_cast<void*>(&object), objects.get_address(row), sizeof(PyObject*));
    return object;
  }

 private:
  // Writes transform(key) to `out`, stopping at the first object that is not a built-in Key.
  template <class Key, class Element, class Transform>
  static std::size_t read_builtin_keys(StridedArray objects, std::span<Element> out,
                                       const Transform& transform) {
    // The last kPrefetchDistance objects are read by a separate call, without lookahead.
    const std::size_t prefetch_distance = objects.size > kPrefetchDistance ? kPrefetchDistance : 0;
    const std::size_t count = std::min(objects.size - prefetch_distance, out.size());
#pragma GCC unroll 4
    for (std::size_t row = 0; row < count; ++row) {
      const auto* prefetch_address =
          reinterpret_cast<char*>(get_object(objects, row + prefetch_distance));
      __builtin_prefetch(prefetch_address + offsetof(PyObject, ob_type));
      // The end of an int's digits or a short string's data, often in the next cache line.
      __builtin_prefetch(prefetch_address + (std::is_same_v<Key, std::uint64_t> ? 32 : 72));
      Key key{};
      if (!try_read_builtin_key(get_object(objects, row), key)) return row;
      out[row] = transform(key);
    }
    return count;
  }

  std::array<std::string_view, kStringGroupSize> views_;
  std::size_t row_index_ = 0;
  bool is_exhausted_ = false;
  std::exception_ptr pending_exception_;
};

// A column stored as an array of PyObject pointers.
class ArrayColumn : public ObjectColumn {
 protected:
  // Must be called again after running Python code, which may reallocate or shrink a list.
  virtual StridedArray get_objects() const = 0;

  bool read_rows(HashChunk::RowBuffer& rows) final {
    const StridedArray elements = get_objects();
    if (row_index() >= elements.size) return false;
    if (!append_builtin_keys(slice_from(elements, row_index()), rows)) {
      append_object(nb::borrow(get_object(elements, row_index())), rows);
    }
    return true;
  }
};

class SequenceColumn final : public ArrayColumn {
 public:
  explicit SequenceColumn(nb::handle sequence) : sequence_(nb::borrow(sequence)) {
    size_hint = nb::len(sequence);
  }

 private:
  StridedArray get_objects() const override {
    return {reinterpret_cast<const char*>(PySequence_Fast_ITEMS(sequence_.ptr())),
            static_cast<std::size_t>(PySequence_Fast_GET_SIZE(sequence_.ptr())), sizeof(PyObject*),
            sizeof(PyObject*)};
  }

  nb::object sequence_;
};

class NumpyColumn final : public ArrayColumn {
 public:
  NumpyColumn(const StridedArray& objects, std::shared_ptr<const void> owner)
      : objects_(objects), owner_(std::move(owner)) {
    size_hint = objects.size;
  }

 private:
  StridedArray get_objects() const override { return objects_; }

  StridedArray objects_;
  std::shared_ptr<const void> owner_;
};

class IteratorColumn final : public ObjectColumn {
 public:
  explicit IteratorColumn(nb::handle keys) : iterator_(nb::iter(keys)) {}

 private:
  bool read_rows(HashChunk::RowBuffer& rows) override {
    const nb::object item = nb::steal(PyIter_Next(iterator_.ptr()));
    if (!item.is_valid()) {
      if (PyErr_Occurred() != nullptr) throw nb::python_error();
      return false;
    }
    PyObject* pointer = item.ptr();
    if (!append_builtin_keys({reinterpret_cast<const char*>(&pointer), 1, sizeof(PyObject*), 0},
                             rows)) {
      append_object(item, rows);
    }
    return true;
  }

  nb::object iterator_;
};

}  // namespace

std::unique_ptr<Column> open_iterable_column(nb::handle keys) {
  if (PyList_CheckExact(keys.ptr()) || PyTuple_CheckExact(keys.ptr())) {
    return std::make_unique<SequenceColumn>(keys);
  }
  if (Py_TYPE(keys.ptr())->tp_iter == nullptr && PySequence_Check(keys.ptr()) == 0) {
    throw_python_error(
        PyExc_TypeError,
        std::string("expected a column of keys (an array, Arrow data or an iterable), got ") +
            Py_TYPE(keys.ptr())->tp_name);
  }
  return std::make_unique<IteratorColumn>(keys);
}

std::unique_ptr<Column> open_object_array_column(const StridedArray& items,
                                                 std::shared_ptr<const void> owner) {
  return std::make_unique<NumpyColumn>(items, std::move(owner));
}

}  // namespace linebloom::python
