// A key family maps indices to distinct, structured keys. The generators use no library code, so a
// prototype of a hash function can include them.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

namespace linebloom::test {

template <class Key>
struct KeyFamily {
  std::string name;
  std::uint64_t key_count;                     // at most kMaxKeyCount
  std::function<Key(std::uint64_t)> make_key;  // injective on [0, key_count)
};

inline constexpr unsigned kMaxIndexBits = 40;
inline constexpr std::uint64_t kMaxKeyCount = std::uint64_t{1} << kMaxIndexBits;

// Joins strings and numbers with '/'.
template <class... Parts>
std::string join_name(std::string name, const Parts&... parts) {
  const auto append = [&]<class Part>(const Part& part) {
    name += '/';
    if constexpr (std::is_arithmetic_v<Part>) {
      name += std::to_string(part);
    } else {
      name += part;
    }
  };
  (append(parts), ...);
  return name;
}

// Returns radix^digit_count, limited to kMaxKeyCount.
inline std::uint64_t count_tuples(std::uint64_t radix, unsigned digit_count) {
  std::uint64_t count = 1;
  while (digit_count-- > 0) count = std::min(count * radix, kMaxKeyCount);
  return count;
}

// A pseudorandom bijection on integers of `bit_count` bits, for `bit_count` from 2 to 64.
inline std::uint64_t scramble_bits(std::uint64_t value, unsigned bit_count = 64) {
  const std::uint64_t mask = ~std::uint64_t{0} >> (64 - bit_count);
  for (int round = 0; round < 3; ++round) {
    value = (value * 0xD1342543DE82EF95 + 0x2545F4914F6CDD1D) & mask;
    value ^= value >> (bit_count / 2);
  }
  return value;
}

// The same keys in pseudorandom order, so that a range of indices is a sparse sample of the family.
template <class Key>
KeyFamily<Key> shuffle_family(const KeyFamily<Key>& family) {
  return {family.name + "/shuffled", family.key_count, [family](std::uint64_t index) {
            do {  // cycle walking
              index = scramble_bits(index, std::bit_width(family.key_count - 1));
            } while (index >= family.key_count);
            return family.make_key(index);
          }};
}

// The subsets of `subset_size` elements of [0, element_count), in colexicographic order.
class Combinations {
 public:
  Combinations(unsigned element_count, unsigned subset_size)
      : binomials_(subset_size + 1, std::vector<std::uint64_t>(element_count + 1)) {
    std::ranges::fill(binomials_[0], 1);
    for (unsigned size = 1; size <= subset_size; ++size) {
      const auto& previous = binomials_[size - 1];
      std::partial_sum(previous.begin(), previous.end() - 1, binomials_[size].begin() + 1);
    }
  }

  std::uint64_t get_count() const { return std::min(binomials_.back().back(), kMaxKeyCount); }

  template <class Visitor>
  void for_each_element(std::uint64_t index, Visitor visit) const {
    for (std::size_t size = binomials_.size() - 1; size > 0; --size) {
      const auto& row = binomials_[size];
      const auto element = std::upper_bound(row.begin(), row.end(), index) - row.begin() - 1;
      index -= row[element];
      visit(static_cast<unsigned>(element));
    }
  }

 private:
  std::vector<std::vector<std::uint64_t>> binomials_;  // [size][n] is n choose size
};

inline constexpr unsigned kPermutationLength = 10;
inline constexpr std::uint64_t kPermutationCount = 3'628'800;

// Permutation `index` of the digits 0 to 9, with the digit at position i in bits [4i, 4i + 4).
inline std::uint64_t make_permutation(std::uint64_t index) {
  std::uint64_t nibbles = 0;
  auto remaining = static_cast<std::uint32_t>(index);
  for (std::uint64_t digit = 1; digit < kPermutationLength; ++digit) {
    const auto radix = static_cast<std::uint32_t>(digit + 1);
    const unsigned shift = 4 * (remaining % radix);
    remaining /= radix;
    const std::uint64_t low = nibbles & ((std::uint64_t{1} << shift) - 1);
    nibbles = (nibbles - low) << 4 | digit << shift | low;
  }
  return nibbles;
}

}  // namespace linebloom::test
