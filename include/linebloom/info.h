// The settings and statistics of a filter.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "linebloom/key_kind.h"

namespace linebloom {

inline constexpr std::uint64_t kBlockBytes = 64;
inline constexpr std::uint64_t kMaxBlockCount = 0xFFFFFFFF;  // just under 256 GiB

// The file format of new filters. A format version also fixes the hash functions.
inline constexpr unsigned kFormatVersion = 2;

enum class FilterType : std::uint8_t {
  kFixed = 1,  // also a concurrent filter, whose file is the same
  kGrowing = 2,
  kWindow = 3,
  kShard = 4,
  kExpiring = 5,
};

// "fixed", "growing", "window", "shard" or "expiring".
LINEBLOOM_API std::string_view get_name(FilterType type) noexcept;

// Available in constant time.
struct Info {
  FilterType type = FilterType::kFixed;
  KeyKind key_kind = KeyKind::kInt;
  std::uint64_t capacity = 0;
  double fpr = 0;
  std::uint64_t seed = 0;
  unsigned k = 0;                 // of the newest part
  std::uint64_t block_count = 0;  // of all parts
  std::size_t part_count = 1;
  unsigned format_version = kFormatVersion;
  std::uint64_t max_bytes = 0;       // a growing filter's memory limit, or 0
  std::chrono::nanoseconds span{0};  // the time for which keys are retained, or 0 with no clock
  unsigned expansion = 0;            // as in GrowingOptions

  std::uint64_t size_bytes() const noexcept { return block_count * kBlockBytes; }
};

// Computed in one pass over the bit array.
struct Stats {
  double fill = 0;                    // the fraction of bits that are set
  std::uint64_t estimated_count = 0;  // of distinct keys; only a lower bound when saturated
  double current_fpr = 0;             // the probability that an absent key passes
  bool overfull = false;              // current_fpr significantly exceeds the filter's fpr
  bool saturated = false;             // too few bits are clear to estimate the count
};

}  // namespace linebloom
