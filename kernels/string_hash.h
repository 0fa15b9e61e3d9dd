// Format 2's string hash, in scalar code. docs/format.md specifies it and proves its bound.
//
// Two independent passes each give 32 bits. A pass sums NH terms (the hash of UMAC) over 16-byte
// chunks, and reduces the 64-bit sum by multiply-shift. The result need not look random, since
// mix_hash() follows; it only has to keep distinct strings apart.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "linebloom/detail/layout.h"

namespace linebloom::detail {

// The key material that a seed expands to.
struct StringHashKey {
  static constexpr std::size_t kChunkBytes = 16;
  static constexpr std::size_t kSegmentBytes = 512;
  static constexpr std::size_t kSegmentWords = kSegmentBytes / 8;
  static constexpr std::size_t kPassCount = 2;
  static constexpr std::uint64_t kPrime = (std::uint64_t{1} << 61) - 1;
  // Bulk kernels give each string of up to this size one vector lane.
  static constexpr std::size_t kMaxLaneBytes = 144;

  struct alignas(64) Pass {
    std::array<std::uint64_t, kSegmentWords> body;
    std::array<std::uint64_t, 2> tail;
    std::uint64_t reducer;
    std::uint64_t point;  // of the polynomial over whole segments; below 2^60
  };

  explicit constexpr StringHashKey(std::uint64_t seed) noexcept {
    std::uint64_t index = 1;
    for (Pass& pass : passes) {
      for (std::uint64_t& word : pass.body) word = derive_key_word(seed, index++);
      for (std::uint64_t& word : pass.tail) word = derive_key_word(seed, index++);
      pass.reducer = derive_key_word(seed, index++);
      pass.point = derive_key_word(seed, index++) >> 4;
    }
    for (std::size_t i = 0; i < neutral.size(); ++i) {
      neutral[i] = (-passes[0].body[i] & UINT32_MAX) | -(passes[1].body[i] >> 32) << 32;
    }
  }

  std::array<Pass, kPassCount> passes{};
  // Body words whose terms are zero in both passes. A lane reads these beyond its string's end.
  std::array<std::uint64_t, kMaxLaneBytes / 8> neutral{};
};

}  // namespace linebloom::detail

namespace linebloom::kernels {

using detail::StringHashKey;
using PassSums = std::array<std::uint64_t, StringHashKey::kPassCount>;

template <class Word>
std::uint64_t load_bytes(const char* bytes) {
  Word word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// Up to 7 bytes, padded with zeros. The loads overlap, so that none leaves the string.
inline std::uint64_t load_short(const char* bytes, std::size_t size) {
  if (size >= 4) {
    return load_bytes<std::uint32_t>(bytes) | load_bytes<std::uint32_t>(bytes + size - 4)
                                                  << (8 * (size - 4));
  }
  if (size == 0) return 0;
  const auto load = [&](std::size_t i) { return load_bytes<std::uint8_t>(bytes + i) << (8 * i); };
  return load(0) | load(size / 2) | load(size - 1);
}

// The last 16 bytes. In a shorter string, each word is clamped to the start.
inline std::array<std::uint64_t, 2> load_tail(std::string_view string) {
  const std::size_t size = string.size();
  if (size < 8) {
    const std::uint64_t word = load_short(string.data(), size);
    return {word, word};
  }
  return {load_bytes<std::uint64_t>(string.data() + size - std::min<std::size_t>(size, 16)),
          load_bytes<std::uint64_t>(string.data() + size - 8)};
}

// The whole chunks that start before the last one.
constexpr std::size_t get_body_bytes(std::size_t size) {
  return size == 0 ? 0 : (size - 1) & ~(StringHashKey::kChunkBytes - 1);
}

constexpr std::uint64_t compute_nh_term(std::uint64_t word, std::uint64_t key) {
  return std::uint64_t{static_cast<std::uint32_t>(word + key)} *
         static_cast<std::uint32_t>((word >> 32) + (key >> 32));
}

// (value + coefficient) * point modulo 2^61 - 1, for a value below the modulus.
constexpr std::uint64_t apply_horner_step(std::uint64_t value, std::uint64_t coefficient,
                                          std::uint64_t point) {
  const __uint128_t product = static_cast<__uint128_t>(value + coefficient) * point;
  const std::uint64_t sum = (static_cast<std::uint64_t>(product) & StringHashKey::kPrime) +
                            static_cast<std::uint64_t>(product >> 61);
  return std::min(sum, sum - StringHashKey::kPrime);
}

constexpr std::uint64_t reduce_sums(const StringHashKey& key, const PassSums& sums) {
  const auto reduce = [&](std::size_t pass) {
    return (sums[pass] + (sums[pass] & UINT32_MAX) * key.passes[pass].reducer) >> 32;
  };
  return reduce(0) | reduce(1) << 32;
}

[[gnu::always_inline]] inline std::uint64_t add_tail_and_reduce(const StringHashKey& key,
                                                                std::string_view string,
                                                                PassSums sums) {
  const std::array<std::uint64_t, 2> tail = load_tail(string);
#pragma GCC unroll 2
  for (std::size_t pass = 0; pass < StringHashKey::kPassCount; ++pass) {
    sums[pass] += string.size() + compute_nh_term(tail[0], key.passes[pass].tail[0]) +
                  compute_nh_term(tail[1], key.passes[pass].tail[1]);
  }
  return reduce_sums(key, sums);
}

// Consumes the whole segments at the front of a body, and returns each pass's polynomial of their
// sums. sum_segment(bytes) gives one segment's sums.
template <class SumSegment>
[[gnu::always_inline]] inline PassSums chain_segments(const StringHashKey& key,
                                                      std::string_view& body,
                                                      const SumSegment& sum_segment) {
  PassSums polynomials{};
  for (; body.size() >= StringHashKey::kSegmentBytes;
       body.remove_prefix(StringHashKey::kSegmentBytes)) {
    const PassSums sums = sum_segment(body.data());
    for (std::size_t pass = 0; pass < sums.size(); ++pass) {
      const std::uint64_t point = key.passes[pass].point;
      // Adding 1 keeps a leading coefficient of zero significant.
      const std::uint64_t partial =
          apply_horner_step(polynomials[pass], (sums[pass] & UINT32_MAX) + 1, point);
      polynomials[pass] = apply_horner_step(partial, sums[pass] >> 32, point);
    }
  }
  return polynomials;
}

inline std::uint64_t hash_string_scalar(const StringHashKey& key,
                                        std::string_view string) noexcept {
  const auto sum_body = [&key](const char* bytes, std::size_t size = StringHashKey::kSegmentBytes) {
    PassSums sums{};
    for (std::size_t i = 0; i < size / 8; ++i) {
      const std::uint64_t word = load_bytes<std::uint64_t>(bytes + 8 * i);
      for (std::size_t pass = 0; pass < sums.size(); ++pass) {
        sums[pass] += compute_nh_term(word, key.passes[pass].body[i]);
      }
    }
    return sums;
  };
  std::string_view body = string.substr(0, get_body_bytes(string.size()));
  PassSums sums = chain_segments(key, body, sum_body);
  const PassSums body_sums = sum_body(body.data(), body.size());
  for (std::size_t pass = 0; pass < sums.size(); ++pass) sums[pass] += body_sums[pass];
  return add_tail_and_reduce(key, string, sums);
}

}  // namespace linebloom::kernels
