// A decimal's hash is its value modulo a prime, so no scale or storage width changes it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "linebloom/key_types.h"

namespace linebloom::hash {

// For coefficients that share a scale. It uses Montgomery's multiplication, with R = 2^64.
class DecimalHasher {
 public:
  // The first prime after the square root of 2 times 2^63: unrelated to powers of 2 and 10.
  static constexpr std::uint64_t kPrime = 0xB504F333F9DE6497;

  explicit DecimalHasher(std::int64_t scale) noexcept {
    std::uint64_t base =
        scale >= 0 ? kTenthTimesR : static_cast<std::uint64_t>(UInt128{10} * kR % kPrime);
    for (std::uint64_t exponent = scale >= 0 ? scale : -static_cast<std::uint64_t>(scale);
         exponent != 0; exponent /= 2) {
      if (exponent % 2 != 0) factor_ = multiply(factor_, base);
      base = multiply(base, base);
    }
  }

  // Little-endian two's complement, of any length.
  std::uint64_t hash_coefficient(std::span<const std::byte> bytes) const noexcept {
    if (bytes.empty()) return 0;
    const std::uint64_t sign = bytes.back() >= std::byte{0x80} ? ~std::uint64_t{0} : 0;
    // For a negative x, the complemented words are -x - 1.
    std::uint64_t residue = 0;
    for (std::size_t index = (bytes.size() + 7) / 8; index-- > 0;) {
      std::uint64_t word = sign;
      std::memcpy(&word, &bytes[8 * index], std::min<std::size_t>(8, bytes.size() - 8 * index));
      residue = append_word(residue, word ^ sign);
    }
    return apply_scale(sign != 0 ? kPrime - 1 - residue : residue);
  }

  // For text: the residue of a digit sequence, and the hash of that residue.
  static std::uint64_t append_digit(std::uint64_t residue, unsigned digit) noexcept {
    return residue < kPrime / 16
               ? 10 * residue + digit
               : static_cast<std::uint64_t>((UInt128{residue} * 10 + digit) % kPrime);
  }
  std::uint64_t apply_scale(std::uint64_t residue) const noexcept {
    return multiply(residue, factor_);
  }

 private:
  static constexpr std::uint64_t kR = -kPrime;  // 2^64 modulo kPrime
  static constexpr auto kRSquared = static_cast<std::uint64_t>(UInt128{kR} * kR % kPrime);
  static constexpr std::uint64_t kTenthTimesR = [] {
    UInt128 multiple = kR;
    while (multiple % 10 != 0) multiple += kPrime;
    return static_cast<std::uint64_t>(multiple / 10);
  }();
  static constexpr std::uint64_t kInverse = [] {  // of kPrime modulo 2^64, by Newton's method
    std::uint64_t inverse = kPrime;
    for (int step = 0; step < 5; ++step) inverse *= 2 - kPrime * inverse;
    return inverse;
  }();

  // a * b / R modulo kPrime, for b below kPrime.
  static constexpr std::uint64_t multiply(std::uint64_t a, std::uint64_t b) noexcept {
    const UInt128 product = UInt128{a} * b;
    const auto high = static_cast<std::uint64_t>(product >> 64);
    const std::uint64_t quotient = static_cast<std::uint64_t>(product) * kInverse;
    const auto correction = static_cast<std::uint64_t>(UInt128{quotient} * kPrime >> 64);
    return high - correction + (high < correction ? kPrime : 0);
  }

  static std::uint64_t append_word(std::uint64_t residue, std::uint64_t word) noexcept {
    if (word >= kPrime) word -= kPrime;
    if (residue == 0) return word;  // the upper words of most coefficients
    const std::uint64_t shifted = multiply(residue, kRSquared);
    return shifted - (kPrime - word) + (shifted < kPrime - word ? kPrime : 0);
  }

  std::uint64_t factor_ = kR;  // R / 10^scale
};

}  // namespace linebloom::hash
