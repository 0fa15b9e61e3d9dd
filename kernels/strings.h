// The memory layouts of a batch of strings.
//
// Each layout gives string i. Its prefetch() prefetches the strings of a later step, and must
// be called for each step in order. kRead is an estimate of how many bytes will be read of each
// string.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "linebloom/arrow_view.h"

namespace linebloom::kernels {

inline constexpr std::size_t kGroupStrings = 8;

// Values of kRead that follow each string's size. A masked load waits for every line under its
// vector, also past the string's end.
inline constexpr std::size_t kOwnBytes = SIZE_MAX;
inline constexpr std::size_t kOwnVectors = SIZE_MAX - 1;

// The strings in a step. A whole group of long set_bits would be more prefetches than can be in
// flight.
template <std::size_t kRead>
inline constexpr std::size_t kStep = kRead < kOwnVectors ? kGroupStrings : 1;

// How far ahead to prefetch strings that are contiguous.
inline constexpr std::size_t kStreamBytes = 4096;

// The same for scattered strings, as a count.
inline constexpr std::size_t kStringsAhead = 96;

// Through an integer, since the address may lie outside the string, and an empty one may be null.
// GCC deletes calls to functions that only prefetch, so these must be inlined.
[[gnu::always_inline]] inline void prefetch_at(const void* start, std::size_t offset) {
  __builtin_prefetch(reinterpret_cast<char*>(reinterpret_cast<std::uintptr_t>(start) + offset));
}

// Beyond a page, the hardware prefetcher follows the stream.
[[gnu::always_inline]] inline void prefetch_lines(const void* start, std::size_t offset,
                                                  std::size_t size) {
  for (std::size_t at = 0; at < std::min(size, kStreamBytes); at += 64) {
    prefetch_at(start, offset + at);
  }
}

template <std::size_t kRead>
[[gnu::always_inline]] inline void prefetch_string(std::string_view string,
                                                   std::size_t offset = 0) {
  if constexpr (kRead < kOwnVectors) {
    prefetch_lines(string.data(), offset, kRead);
    prefetch_at(string.data(), offset + kRead - 1);
  } else {
    // Three prefetches cover up to 128 bytes with no branch to mispredict.
    const std::size_t last = kRead == kOwnBytes ? string.size() : string.size() | 63;
    prefetch_at(string.data(), offset);
    prefetch_at(string.data(), offset + last / 2);
    prefetch_at(string.data(), offset + last);
    if (last > 128) [[unlikely]] {
      prefetch_lines(string.data(), offset + 64, last - 64);
    }
  }
}

// For strings that are contiguous. `first` starts a step.
template <std::size_t kRead>
[[gnu::always_inline]] inline void prefetch_stream(std::string_view first) {
  if constexpr (kRead < kOwnVectors) {
    prefetch_lines(first.data(), kStreamBytes, kGroupStrings * kRead);
  } else {
    prefetch_string<kOwnBytes>(first, kStreamBytes);
  }
}

// For strings that need not be contiguous, and the array of their addresses.
template <std::size_t kRead, class Strings, class Item>
[[gnu::always_inline]] inline void prefetch_later(const Strings& strings, const Item* items,
                                                  std::size_t first) {
  prefetch_lines(items + first, 3 * kStringsAhead * sizeof(Item), kStep<kRead> * sizeof(Item));
  const std::size_t later = first + kStringsAhead;
  if (later + kStep<kRead> <= strings.count) [[likely]] {
#pragma GCC unroll 8
    for (std::size_t j = 0; j < kStep<kRead>; ++j) prefetch_string<kRead>(strings[later + j]);
  } else {
    // Speculates on the next batch, for callers that traverse a buffer in short batches.
    prefetch_stream<kRead>(strings[first]);
  }
}

template <class String>
struct ScatteredStrings {
  const String* strings;
  std::size_t count;

  std::string_view operator[](std::size_t i) const { return strings[i]; }

  template <std::size_t kRead>
  [[gnu::always_inline]] void prefetch(std::size_t first) const {
    prefetch_later<kRead>(*this, strings, first);
  }
};

template <class Offset>
struct PackedStrings {
  const Offset* offsets;
  const char* bytes;

  std::string_view operator[](std::size_t i) const {
    return {bytes + offsets[i], offsets[i + 1] - offsets[i]};
  }

  template <std::size_t kRead>
  [[gnu::always_inline]] void prefetch(std::size_t first) const {
    prefetch_stream<kRead>((*this)[first]);
  }
};

// Finding a view's bytes takes ten instructions, so each address is computed once, and stored in
// the output slot of its string's hash.
struct ViewedStrings {
  // Some steps before the prefetch, which would otherwise wait for the store.
  static constexpr std::size_t kFindAhead = kStringsAhead + 3 * kGroupStrings;

  const ArrowView* views;
  std::size_t count;
  const char* const* buffers;  // at least one
  std::uint64_t* starts;       // `count` of them

  std::string_view operator[](std::size_t i) const {
    return {reinterpret_cast<const char*>(starts[i]), views[i].size};
  }

  // Masks, because short and long strings alternate at random.
  std::uintptr_t find_start(std::size_t i) const {
    const ArrowView& view = views[i];
    const std::uintptr_t is_long = -std::uintptr_t{view.size > ArrowView::kInlineBytes};
    const auto inside = reinterpret_cast<std::uintptr_t>(&view.prefix);
    const auto outside = reinterpret_cast<std::uintptr_t>(buffers[view.buffer & is_long]);
    return inside + ((outside + view.offset - inside) & is_long);
  }

  void find(std::size_t i) const {
    if (i < count) starts[i] = find_start(i);
  }

  template <std::size_t kRead>
  [[gnu::always_inline]] void prefetch(std::size_t first) const {
    for (std::size_t j = 0; j < kStep<kRead>; ++j) find(first + kFindAhead + j);
    prefetch_later<kRead>(*this, views, first);
  }
};

// Must precede the first prefetch() of a batch.
template <class Strings>
void start_batch(const Strings& /*strings*/) {}

inline void start_batch(const ViewedStrings& strings) {
  for (std::size_t i = 0; i < std::min(strings.count, ViewedStrings::kFindAhead); ++i) {
    strings.find(i);
    __builtin_prefetch(strings[i].data());
  }
}

struct FixedWidthStrings {
  const char* bytes;
  std::size_t width;

  std::string_view operator[](std::size_t i) const { return {bytes + i * width, width}; }

  template <std::size_t kRead>
  [[gnu::always_inline]] void prefetch(std::size_t first) const {
    prefetch_stream<kRead>((*this)[first]);
  }
};

}  // namespace linebloom::kernels
