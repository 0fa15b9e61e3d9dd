// Reads any Python container of keys as a sequence of chunks. Every function requires the GIL.
#pragma once

#include <cstddef>
#include <memory>

#include "chunk.h"
#include "errors.h"
#include "lazy_hasher.h"

namespace linebloom::python {

// The rows in a chunk of Python objects. Their hashes fit the L1 cache.
inline constexpr std::size_t kObjectChunkRows = 4096;

class Column {
 public:
  Column() = default;
  Column(const Column&) = delete;
  Column& operator=(const Column&) = delete;
  virtual ~Column() = default;

  // The next chunk, or null at the end.
  virtual std::unique_ptr<Chunk> read_chunk() = 0;

  LazyHasher hasher;
  // The estimated row count, or 0 if unknown.
  std::size_t size_hint = 0;
  // Whether keys are dynamically typed, so that read_chunk() can raise TypeError.
  bool holds_objects = false;
};

// Raises TypeError, here or in read_chunk(), unless every key converts to the key kind of `hasher`.
// If that is unset, the column's type or its first key sets it.
std::unique_ptr<Column> open_column(nb::handle keys, LazyHasher hasher);
// The same check for a column whose type has this kind.
void require_column_kind(KeyKind kind, LazyHasher& hasher);

// The readers that open_column() chooses from.
std::unique_ptr<Column> open_iterable_column(nb::handle keys);
std::unique_ptr<Column> open_object_array_column(const StridedArray& items,
                                                 std::shared_ptr<const void> owner);
// These two return null if `keys` lacks their interface.
std::unique_ptr<Column> open_buffer_column(nb::handle keys, LazyHasher& hasher);
std::unique_ptr<Column> open_arrow_column(nb::handle keys, LazyHasher& hasher);

// Wraps `chunk`, which may be null, in a Column.
std::unique_ptr<Column> make_single_chunk_column(std::unique_ptr<Chunk> chunk);

}  // namespace linebloom::python
