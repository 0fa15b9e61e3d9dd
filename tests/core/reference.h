// A bit-by-bit reference implementation of docs/format.md. It shares no code with the library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tests/core/reference_hash.h"

namespace linebloom::test {

class ReferenceFilter {
 public:
  ReferenceFilter(unsigned format_version, std::uint64_t block_count, unsigned k,
                  std::uint64_t seed)
      : hash_(format_version, seed), block_count_(block_count), k_(k), bytes_(64 * block_count) {}

  bool may_contain(std::uint64_t hash) const {
    for (unsigned lane = 0; lane < k_; ++lane) {
      const std::uint64_t bit = hash_.get_bit_index(hash, block_count_, k_, lane);
      if ((bytes_[bit / 8] & (std::byte{1} << (bit % 8))) == std::byte{0}) return false;
    }
    return true;
  }

  bool insert_if_absent(std::uint64_t hash) {
    const bool was_new = !may_contain(hash);
    for (unsigned lane = 0; lane < k_; ++lane) {
      const std::uint64_t bit = hash_.get_bit_index(hash, block_count_, k_, lane);
      bytes_[bit / 8] |= std::byte{1} << (bit % 8);
    }
    return was_new;
  }

  const std::vector<std::byte>& bytes() const { return bytes_; }

 private:
  ReferenceHash hash_;
  std::uint64_t block_count_;
  unsigned k_;
  std::vector<std::byte> bytes_;
};

}  // namespace linebloom::test
