// A literal implementation of the hash functions in docs/format.md. It shares no code with the
// library.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace linebloom::test {

class ReferenceHash {
 public:
  ReferenceHash(unsigned format_version, std::uint64_t seed)
      : version_(format_version), seed_(seed) {}

  std::uint64_t hash_string(const std::string& key) const {
    if (version_ == 1) return hash_format1_string(key);
    return compute_pass(key, 1) | compute_pass(key, 69) << 32;
  }

  // The index of one of the hash's bits, counted from the start of block 0.
  std::uint64_t get_bit_index(std::uint64_t hash, std::uint64_t block_count, std::uint64_t k,
                              std::uint64_t lane) const {
    auto [selector, pattern] =
        version_ == 1 ? mix_format1(hash, mix_format1(seed_, 0)[0]) : mix_format2(hash);
    const auto block = static_cast<std::uint64_t>((__uint128_t{selector} * block_count) >> 64);
    if (lane >= 8) pattern = xorshift(pattern) * 0x510E527F;
    const std::uint64_t position = ((pattern >> (8 * (lane % 8))) & 0xFF) % (512 / k);
    if (k == 16) return 512 * block + 32 * lane + position;
    return 512 * block + 64 * (lane + k * (position / 64)) + position % 64;
  }

 private:
  static std::uint64_t xorshift(std::uint64_t x) { return x ^ (x >> 29); }
  static std::uint64_t low(std::uint64_t x) { return x & 0xFFFFFFFF; }
  static std::uint64_t high(std::uint64_t x) { return x >> 32; }

  // Little-endian, padded with zeros.
  static std::uint64_t read_bytes(const std::string& key, std::size_t offset, std::size_t count) {
    std::uint64_t word = 0;
    key.copy(reinterpret_cast<char*>(&word), count, offset);
    return word;
  }

  static std::array<std::uint64_t, 2> mix_format1(std::uint64_t hash, std::uint64_t salt) {
    const std::uint64_t premixed = xorshift((xorshift(hash) ^ salt) * 0x6A09E667) * 0x3C6EF373;
    const std::uint64_t selector = xorshift(premixed) * 0x5BE0CD19;
    return {selector, selector ^ premixed};
  }

  static std::uint64_t hash_format1_string(const std::string& key) {
    if (key.size() > 256) return XXH3_64bits(key.data(), key.size());
    std::uint64_t hash = key.size();
    for (std::size_t i = 0; 8 * i < key.size(); ++i) {
      hash += __builtin_bswap64(read_bytes(key, 8 * i, 8) * 0x9E3779B97F4A7C15) *
              (mix_format1(i + 1, 0)[0] | 1);
    }
    return hash;
  }

  std::uint64_t get_key(std::uint64_t index) const {
    std::uint64_t x = seed_ + (index + 1) * 0x9E3779B97F4A7C15;
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
    return x ^ (x >> 31);
  }

  std::array<std::uint64_t, 2> mix_format2(std::uint64_t hash) const {
    std::uint64_t left = low(hash ^ get_key(0));
    std::uint64_t right = high(hash ^ get_key(0));
    std::uint64_t product = 0;
    std::uint64_t previous_product = 0;
    for (const std::uint64_t multiplier : {0x6A09E667, 0x71EBC5DD, 0x7FB28DEB, 0x7E34F139}) {
      previous_product = product;
      product = left * multiplier;
      left = high(product) ^ right;
      right = low(product);
    }
    return {left << 32 | right, product + previous_product};
  }

  std::uint64_t compute_term(std::uint64_t word, std::uint64_t key_index) const {
    return low(low(word) + low(get_key(key_index))) * low(high(word) + high(get_key(key_index)));
  }

  std::uint64_t compute_pass(const std::string& key, std::uint64_t base) const {
    constexpr std::uint64_t kPrime = (std::uint64_t{1} << 61) - 1;
    const std::size_t size = key.size();
    const __uint128_t point = get_key(base + 67) >> 4;
    std::uint64_t polynomial = 0;
    std::uint64_t sum = 0;
    for (std::size_t i = 0; size > 0 && i < (size - 1) / 16 * 2; ++i) {
      sum += compute_term(read_bytes(key, 8 * i, 8), base + i % 64);
      if (i % 64 < 63) continue;
      polynomial = static_cast<std::uint64_t>((polynomial + low(sum) + 1) * point % kPrime);
      polynomial = static_cast<std::uint64_t>((polynomial + high(sum)) * point % kPrime);
      sum = 0;
    }
    const auto read_tail = [&](std::size_t distance) {
      return read_bytes(key, size > distance ? size - distance : 0, 8);
    };
    sum += polynomial + size + compute_term(read_tail(16), base + 64) +
           compute_term(read_tail(8), base + 65);
    return high(sum + low(sum) * get_key(base + 66));
  }

  unsigned version_;
  std::uint64_t seed_;
};

}  // namespace linebloom::test
