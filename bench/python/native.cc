// The calls that a C++ program would make, for bench.py to time on the same memory.
#include <cstddef>
#include <cstdint>
#include <span>

#include "linebloom/linebloom.h"

using linebloom::BlockFilter;

namespace {

// With `bytes`, `items` are count + 1 offsets into it. Otherwise they are the keys.
linebloom::Keys make_keys(const std::int64_t* items, std::size_t count, const char* bytes) {
  if (bytes == nullptr) return std::span(items, count);
  return linebloom::StringKeys::from_offsets(std::span(items, count + 1),
                                             {bytes, static_cast<std::size_t>(items[count])});
}

}  // namespace

extern "C" {

BlockFilter* make_filter(bool strings, std::uint64_t capacity, double fpr) {
  return new BlockFilter(strings ? linebloom::KeyKind::kString : linebloom::KeyKind::kInt,
                         {.capacity = capacity, .fpr = fpr});
}

void destroy_filter(BlockFilter* filter) { delete filter; }

void clear_filter(BlockFilter* filter) { filter->clear(); }

void insert_many(BlockFilter* filter, const std::int64_t* items, std::size_t count,
                 const char* bytes) {
  filter->insert_many(make_keys(items, count, bytes), {.threads = 1});
}

void may_contain_many(const BlockFilter* filter, const std::int64_t* items, std::size_t count,
                      const char* bytes, std::uint8_t* out) {
  filter->may_contain_many(make_keys(items, count, bytes), std::span(out, count), {.threads = 1});
}

}  // extern "C"
