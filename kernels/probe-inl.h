// Insert and query loops, the same for every target's Block. Included once per target.

#include <algorithm>
#include <array>

HWY_BEFORE_NAMESPACE();
namespace linebloom::kernels::HWY_NAMESPACE {

// Probes a tile's located keys one by one, and keeps a lane mask for each.
template <class BlockType, Operation kOperation>
class MaskTile {
 public:
  using Block = BlockType;

  // The group starts at the tile's key `first`. get_block(j) must be called once for each key.
  template <class GetBlock>
  HWY_INLINE void probe_group(std::size_t first, const std::uint64_t* patterns,
                              const GetBlock& get_block) {
#pragma GCC unroll 8
    for (std::size_t j = 0; j < kGroupKeys; ++j) {
      Block::template step<kOperation>(get_block(j), patterns + j * Block::kPatternWords,
                                       &lane_masks_[first + j]);
    }
  }

  // One "was present" bit for each key, and then the next tile may begin.
  HWY_INLINE std::uint64_t take_present() { return Block::present(lane_masks_.data()); }

 private:
  alignas(64) std::array<typename Block::LaneMask, kTileKeys> lane_masks_{};
};

// A pipeline of three stages, fused into one loop so that arithmetic overlaps memory access: locate
// a later tile, prefetch the blocks of the one before it, and probe the current one.
template <class Tile, Operation kOperation, Prefetch kPrefetchLevel>
class Pipeline {
  using Block = typename Tile::Block;
  static constexpr bool kPrefetch = kPrefetchLevel != Prefetch::kNone;

 public:
  static void run(const BlockView& shared, const std::uint64_t* hashes, std::size_t count,
                  std::uint64_t* results, Lookahead& lookahead) noexcept {
    const BlockView view = shared;  // a copy, which no store can alias
    const std::uint64_t* const stream = lookahead.hashes;
    const std::size_t grouped = count - count % kGroupKeys;
    Ring ring;
    Tile tile;

    for (std::size_t i = 0; i < std::min(kLocateAhead, grouped); i += kGroupKeys) {
      Block::locate(view, hashes + i, ring.blocks(i), ring.patterns(i));
      if (kPrefetch && i < kPrefetchAhead) prefetch_group(view, ring.blocks(i));
    }

    for (std::size_t first = 0; first < grouped; first += kTileKeys) {
      prefetch_lookahead(lookahead);
      const std::size_t keys = std::min(kTileKeys, grouped - first);
      const Located now{ring.blocks(first), ring.patterns(first)};
      const std::size_t later = first + kLocateAhead;
      std::uint64_t* const later_blocks = ring.blocks(later);
      std::uint64_t* const later_patterns = ring.patterns(later);
      const std::uint64_t* const upcoming = ring.blocks(first + kPrefetchAhead);
      if (later + kTileKeys <= grouped) {
#pragma GCC unroll 1
        for (std::size_t i = 0; i < kTileKeys; i += kGroupKeys) {
          __builtin_prefetch(stream + first + i);
          Block::locate(view, hashes + later + i, later_blocks + i,
                        later_patterns + i * Block::kPatternWords);
          probe_group<kPrefetch>(view, tile, now, i, upcoming);
        }
      } else {
#pragma GCC unroll 1
        for (std::size_t i = 0; i < keys; i += kGroupKeys) {
          __builtin_prefetch(stream + first + i);
          if (later + i < grouped) {
            Block::locate(view, hashes + later + i, later_blocks + i,
                          later_patterns + i * Block::kPatternWords);
          }
          if (kPrefetch && first + kPrefetchAhead + i < grouped) prefetch_group(view, upcoming + i);
          probe_group<false>(view, tile, now, i, upcoming);
        }
      }
      if constexpr (kOperation != Operation::kInsert) {
        const std::uint64_t present = tile.take_present();
        results[first / kTileKeys] =
            invert_result_mask(kOperation == Operation::kQuery ? ~present : present, keys);
      }
    }

    for (std::size_t i = grouped; i < count; ++i) {
      const std::uint64_t result = Block::template one<kOperation>(view, hashes[i]);
      if constexpr (kOperation != Operation::kInsert) {
        std::uint64_t& word = results[i / kTileKeys];
        word = i % kTileKeys == 0 ? result : word | (result << (i % kTileKeys));
      }
    }
  }

 private:
  // Two tiles ahead keeps enough lines in flight to hide DRAM latency.
  static constexpr std::size_t kPrefetchAhead = 2 * kTileKeys;
  static constexpr std::size_t kLocateAhead = kPrefetch ? kPrefetchAhead + kTileKeys : kTileKeys;
  static constexpr std::size_t kRingKeys = kLocateAhead + kTileKeys;

  struct Ring {
    std::uint64_t* blocks(std::size_t key) { return &block_words[key % kRingKeys]; }
    std::uint64_t* patterns(std::size_t key) {
      return &pattern_words[key % kRingKeys * Block::kPatternWords];
    }

    alignas(64) std::array<std::uint64_t, kRingKeys> block_words;
    alignas(64) std::array<std::uint64_t, kRingKeys * Block::kPatternWords> pattern_words;
  };

  struct Located {
    const std::uint64_t* blocks;
    const std::uint64_t* patterns;
  };

  // Loading only the high half of a located word saves the vector units a shift and a mask.
  static HWY_INLINE std::uint64_t* get_located_block(const BlockView& view,
                                                     const std::uint64_t* word) {
    return get_block_address(view,
                             load_bytes<std::uint32_t>(reinterpret_cast<const char*>(word) + 4));
  }

  static HWY_INLINE void prefetch_block(const BlockView& view, const std::uint64_t* word) {
    constexpr int kLocality = get_locality(kPrefetchLevel);
    __builtin_prefetch(get_located_block(view, word), 0, kLocality);
  }

  static HWY_INLINE void prefetch_group(const BlockView& view, const std::uint64_t* blocks) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kGroupKeys; ++i) prefetch_block(view, blocks + i);
  }

  template <bool kPrefetchUpcoming>
  static HWY_INLINE void probe_group(const BlockView& view, Tile& tile, const Located& now,
                                     std::size_t first, const std::uint64_t* upcoming) {
    tile.probe_group(first, now.patterns + first * Block::kPatternWords, [&](std::size_t j) {
      if (kPrefetchUpcoming) prefetch_block(view, upcoming + first + j);
      return get_located_block(view, now.blocks + first + j);
    });
  }

  static HWY_INLINE void prefetch_lookahead(Lookahead& lookahead) {
    if (!kPrefetch || lookahead.next >= lookahead.end) return;
    const char* const next = lookahead.next;
    const std::size_t bytes = lookahead.bytes_per_tile;
    for (std::size_t i = 0; i < bytes; i += kLineBytes) __builtin_prefetch(next + i, 0, 2);
    lookahead.next = next + bytes;
  }
};

template <class Block, Operation kOperation>
bool probe_one(const BlockView& view, std::uint64_t hash) noexcept {
  return Block::template one<kOperation>(view, hash);
}

}  // namespace linebloom::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
