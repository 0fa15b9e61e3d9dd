// Filter sizing. These are pure functions: they allocate no filter, and give the same
// result on every machine. See docs/sizing.md.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "linebloom/info.h"

namespace linebloom {

// The valid values of k, the number of bits that a key sets.
inline constexpr std::array<unsigned, 4> kValidK{2, 4, 8, 16};
constexpr bool is_valid_k(unsigned k) noexcept { return std::ranges::count(kValidK, k) != 0; }

struct Options {
  std::uint64_t capacity = 0;  // distinct keys; at least 1
  double fpr = 0.01;           // the false-positive rate at capacity; between 0 and 1
  std::uint64_t seed = 0;      // only filters with the same seed merge
  unsigned k = 0;              // bits set per key: 2, 4, 8 or 16; 0 selects the best
  // A memory budget. If set, it decides the size, and `fpr` becomes the rate that it delivers.
  std::uint64_t size_bytes = 0;
  unsigned format_version = kFormatVersion;
};

struct Shape {
  std::uint64_t block_count = 0;
  unsigned k = 0;

  std::uint64_t size_bytes() const noexcept { return block_count * kBlockBytes; }
  bool operator==(const Shape&) const = default;
};

// The shape of a filter made with these options. Throws if they are invalid or unattainable.
LINEBLOOM_API Shape shape_for(KeyKind kind, const Options& options);

// The info() of a fixed filter made with these options.
LINEBLOOM_API Info describe_filter(KeyKind kind, const Options& options);

// The rate after `key_count` distinct keys, averaged over key sets.
LINEBLOOM_API double expected_fpr(KeyKind kind, Shape shape, std::uint64_t key_count);

// The rate that sizing promises: the expected one, plus a margin for the variance between key sets.
LINEBLOOM_API double promised_fpr(KeyKind kind, Shape shape, std::uint64_t key_count);

// The maximum key count for which promised_fpr() is at most `fpr`.
LINEBLOOM_API std::uint64_t capacity_for(KeyKind kind, Shape shape, double fpr);

}  // namespace linebloom
