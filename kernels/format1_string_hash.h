// Format 1's string hash, in scalar code, for filters loaded from that format. It is unkeyed, and
// its multipliers satisfy small linear relations, so structured strings can collide.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "kernels/string_hash.h"

namespace linebloom::kernels::format1 {

inline constexpr std::size_t kMaxSummedBytes = 256;

// The fraction of the golden ratio.
inline constexpr std::uint64_t kCarry = 0x9E3779B97F4A7C15;

alignas(64) inline constexpr std::array<std::uint64_t, kMaxSummedBytes / 8> kWordMultipliers = [] {
  std::array<std::uint64_t, kMaxSummedBytes / 8> multipliers{};
  for (std::size_t i = 0; i < multipliers.size(); ++i)
    multipliers[i] = detail::mix_hash<1>(i + 1, 0).selector | 1;
  return multipliers;
}();

// A sum modulo 2^64 loses as many bits as the words' differences have low zeros. The multiply
// carries any difference to the top byte, and the swap brings that to the bottom. Zero stays zero,
// so padding adds nothing.
inline std::uint64_t compute_term(std::uint64_t word, std::size_t index) {
  return __builtin_bswap64(word * kCarry) * kWordMultipliers[index];
}

// XXH3, for more than kMaxSummedBytes.
std::uint64_t hash_long_string(std::string_view key) noexcept;

[[gnu::always_inline]] inline std::uint64_t hash_string(std::string_view key) {
  const char* const bytes = key.data();
  const std::size_t size = key.size();
  if (size < 8) return size + compute_term(load_short(bytes, size), 0);
  if (size > kMaxSummedBytes) return hash_long_string(key);
  const std::size_t last = (size - 1) / 8;
  const std::uint64_t tail = load_bytes<std::uint64_t>(bytes + size - 8) >> (-8 * size % 64);
  std::uint64_t sum = size + compute_term(tail, last);
  const auto add = [&](std::size_t i) {
    sum += compute_term(load_bytes<std::uint64_t>(bytes + 8 * i), i);
  };
  // The compiler puts this loop in vectors, which pays only for long strings.
  constexpr std::size_t kMaxUnrolled = 6;
  if (last > kMaxUnrolled) [[unlikely]] {
    for (std::size_t i = 0; i < last; ++i) add(i);
    return sum;
  }
#pragma GCC unroll 6
  for (std::size_t i = 0; i < kMaxUnrolled; ++i) {
    if (i == last) break;
    add(i);
  }
  return sum;
}

}  // namespace linebloom::kernels::format1
