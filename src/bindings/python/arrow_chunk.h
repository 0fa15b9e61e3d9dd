// Chunk implementations for Arrow arrays.
#pragma once

#include <memory>

#include "arrow_abi.h"
#include "chunk.h"
#include "lazy_hasher.h"

namespace linebloom::python {

// resolve_key_kind(schema, hasher) must have returned true. The chunk borrows the buffers of
// `array`.
std::unique_ptr<Chunk> make_arrow_chunk(const ArrowSchema& schema, const ArrowArray& array,
                                        const LazyHasher& hasher);
// As many null rows as `array` has rows.
std::unique_ptr<Chunk> make_null_chunk(const ArrowArray& array);

}  // namespace linebloom::python
