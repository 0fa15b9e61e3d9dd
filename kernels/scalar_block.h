// One block in plain scalar code: the fallback for CPUs with no vector target.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/kernels.h"
#include "linebloom/detail/layout.h"

namespace linebloom::kernels {

// Relaxed atomics cost nothing, and let ThreadSanitizer check the concurrent filter.
inline std::uint64_t load_word(const std::uint64_t& word) {
  return __atomic_load_n(&word, __ATOMIC_RELAXED);
}
inline void store_word(std::uint64_t& word, std::uint64_t value) {
  __atomic_store_n(&word, value, __ATOMIC_RELAXED);
}

struct Location {
  std::uint64_t block;  // for get_block_address()
  std::uint64_t pattern;
};

template <unsigned kVersion>
inline Location locate_hash(const BlockView& view, std::uint64_t hash) {
  const detail::MixedHash mixed = detail::mix_hash<kVersion>(hash, view.salt);
  return {detail::select_block(mixed.selector, view.total_block_count), mixed.pattern};
}

// The members match VectorBlock's, which describes them.
template <unsigned K, unsigned kVersion>
struct ScalarBlock {
  using LaneMask = std::uint8_t;
  static constexpr std::size_t kPatternWords = 1;

  // Returns whether the key's bits were all set before.
  template <Operation kOperation>
  static bool apply(std::uint64_t* block, std::uint64_t pattern) {
    std::uint64_t present = 1;
#pragma GCC unroll 16
    for (unsigned lane = 0; lane < K; ++lane) {
      if (lane == 8) pattern = detail::derive_second_pattern(pattern);
      const unsigned position = (pattern >> (8 * (lane % 8))) % (512 / K);
      // Below k = 8, lane i is words i, i + k, and so on. At 16 it is half a word.
      std::uint64_t& word = block[K == 16 ? lane / 2 : lane + K * (position / 64)];
      const unsigned bit = K == 16 ? 32 * (lane % 2) + position : position % 64;
      const std::uint64_t old = load_word(word);
      present &= old >> bit;
      if (kOperation != Operation::kQuery) store_word(word, old | (1ULL << bit));
    }
    return present != 0;
  }

  template <Operation kOperation>
  static bool one(const BlockView& view, std::uint64_t hash) {
    const Location location = locate_hash<kVersion>(view, hash);
    return apply<kOperation>(get_block_address(view, location.block), location.pattern) ==
           (kOperation == Operation::kQuery);
  }

  static void locate(const BlockView& view, const std::uint64_t* hashes, std::uint64_t* blocks,
                     std::uint64_t* patterns) {
    for (std::size_t i = 0; i < kGroupKeys; ++i) {
      const Location location = locate_hash<kVersion>(view, hashes[i]);
      blocks[i] = location.block << 32;
      patterns[i] = location.pattern;
    }
  }

  template <Operation kOperation>
  static void step(std::uint64_t* block, const std::uint64_t* pattern, LaneMask* lane_mask) {
    const bool present = apply<kOperation>(block, *pattern);
    if (kOperation != Operation::kInsert) *lane_mask = present;
  }

  static std::uint64_t present(const LaneMask* lane_masks) {
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < kTileKeys; ++i) bits |= std::uint64_t{lane_masks[i]} << i;
    return bits;
  }
};

}  // namespace linebloom::kernels
