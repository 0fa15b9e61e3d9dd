// The mapping from a hash to its block and bits, in scalar code. docs/format.md specifies it.
#pragma once

#include <bit>
#include <cstdint>

namespace linebloom::detail {

// Format 1's multipliers, and that of the second pattern in both formats.
inline constexpr std::uint32_t kFormat1Multipliers[] = {0x6A09E667, 0x3C6EF373, 0x5BE0CD19};
inline constexpr std::uint32_t kSecondPatternMultiplier = 0x510E527F;
inline constexpr int kXorshiftBits = 29;

// Odd, and below 2^31 to fit an x86 immediate. The high half of a product is below its multiplier,
// so the third is close to 2^31, which keeps the pattern's top byte uniform modulo 64.
inline constexpr std::uint32_t kMultipliers[] = {0x6A09E667, 0x71EBC5DD, 0x7FB28DEB, 0x7E34F139};

constexpr std::uint64_t xorshift_multiply(std::uint64_t x, std::uint32_t multiplier,
                                          std::uint64_t salt = 0) {
  return (x ^ salt ^ (x >> kXorshiftBits)) * multiplier;
}

// The high half of one word XOR the low half of another. A rotation needs no copy on x86.
constexpr std::uint64_t xor_halves(std::uint64_t high, std::uint64_t low) {
  return static_cast<std::uint32_t>(std::rotl(high, 32)) ^ static_cast<std::uint32_t>(low);
}

struct MixedHash {
  std::uint64_t selector;  // selects the block; a bijection of the hash
  std::uint64_t pattern;   // one byte per lane, whose low bits select the lane's bit
};

template <unsigned kVersion>
constexpr MixedHash mix_hash(std::uint64_t hash, std::uint64_t salt) {
  if constexpr (kVersion == 1) {
    const std::uint64_t premixed = xorshift_multiply(
        xorshift_multiply(hash, kFormat1Multipliers[0], salt), kFormat1Multipliers[1]);
    const std::uint64_t selector = xorshift_multiply(premixed, kFormat1Multipliers[2]);
    return {selector, premixed ^ selector};
  } else {
    // A Feistel network on 32-bit halves, whose only multiply is the 32 x 32 to 64-bit one that
    // every vector unit has. With three rounds, structured keys reach four times the rate.
    const std::uint64_t salted = hash ^ salt;
    const std::uint64_t product0 = (salted & UINT32_MAX) * kMultipliers[0];
    const std::uint64_t product1 = ((product0 ^ salted) >> 32) * kMultipliers[1];
    const std::uint64_t product2 = xor_halves(product1, product0) * kMultipliers[2];
    const std::uint64_t product3 = xor_halves(product2, product1) * kMultipliers[3];
    return {product3 ^ product2 << 32, product3 + product2};
  }
}

// The pattern of lanes 8 to 15.
constexpr std::uint64_t derive_second_pattern(std::uint64_t pattern) {
  return xorshift_multiply(pattern, kSecondPatternMultiplier);
}

// Output `index` of the SplitMix64 generator. Output 0 is the salt; the string hash takes the rest.
constexpr std::uint64_t derive_key_word(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t x = seed + (index + 1) * 0x9E3779B97F4A7C15;
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

constexpr std::uint64_t derive_salt(std::uint64_t seed, unsigned format_version) {
  return format_version == 1 ? mix_hash<1>(seed, 0).selector : derive_key_word(seed, 0);
}

// Monotone in `selector`, so a filter folds to any divisor of its block count.
constexpr std::uint64_t select_block(std::uint64_t selector, std::uint64_t block_count) {
  return static_cast<std::uint64_t>((static_cast<__uint128_t>(selector) * block_count) >> 64);
}

}  // namespace linebloom::detail
