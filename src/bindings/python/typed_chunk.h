// Chunks of UUIDs, times, decimals, 128-bit integers and tuples.
#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "chunk.h"
#include "lazy_hasher.h"

namespace linebloom::python {

// `counts` are signed integers of 32 or 64 bits, in native byte order.
std::unique_ptr<Chunk> make_time_chunk(const StridedArray& counts, std::chrono::nanoseconds unit);
// These two read contiguous items. `kind` is kUuid or kInt128.
std::unique_ptr<Chunk> make_decimal_chunk(const StridedArray& coefficients, int scale);
std::unique_ptr<Chunk> make_word_pair_chunk(const StridedArray& items, KeyKind kind);

// Integers as keys of `kind`: kInt, kInt128 or kDecimal.
std::unique_ptr<Chunk> make_widened_chunk(const StridedArray& items, bool is_signed, KeyKind kind);
// Strings as keys of `kind`. If `is_binary`, a value of 16 bytes is a UUID's bytes, not its text.
std::unique_ptr<Chunk> make_parsed_chunk(std::unique_ptr<StringChunk> strings, KeyKind kind,
                                         bool is_binary);

// One chunk per field of the key kind of `hasher`. A row with a null field is null.
std::unique_ptr<Chunk> make_tuple_chunk(std::vector<std::unique_ptr<Chunk>> fields,
                                        const LazyHasher& hasher);

}  // namespace linebloom::python
