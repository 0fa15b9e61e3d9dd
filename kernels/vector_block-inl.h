// One block in vector registers: locating hashes, then setting or testing each one's bits.
// Included once per vector target, after layout-inl.h.

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace linebloom::kernels::HWY_NAMESPACE {

// A block is a row of cells: 64-bit words, or 32-bit set_bits when k is 16. A key's bits are held
// as one byte per cell, its distance from the cell's top bit. Below k = 8 a lane spans several
// cells, and all but one get a distance of 64 or more. Such a shift gives zero on x86 and NEON,
// which are the only targets that compile this file. Highway does not specify that, so the kernel
// tests pin it.
template <unsigned K, unsigned kVersion>
struct VectorBlock {
  using Cell = std::conditional_t<K == 16, std::uint32_t, std::uint64_t>;
  using D = hn::Repartition<Cell, D64>;
  using V = hn::Vec<D>;
  static constexpr std::size_t kParts = kBlockWords / kVectorWords;  // vectors per block
  static constexpr std::size_t kVectorCells = HWY_MAX_BYTES / sizeof(Cell);
  static constexpr std::size_t kPatternWords = K == 16 ? 2 : 1;

  // What a probe leaves per key: one bit for each cell of a vector.
  using LaneMask = std::conditional_t<(kVectorCells > 8), std::uint16_t, std::uint8_t>;

  // Moves byte c of a key's distances into cell c, and zeroes the rest of the cell.
  alignas(64) static constexpr std::array<std::uint8_t, kLineBytes> kSpread = [] {
    std::array<std::uint8_t, kLineBytes> indices{};
    for (std::size_t i = 0; i < indices.size(); ++i) {
      indices[i] = i % sizeof(Cell) == 0 ? static_cast<std::uint8_t>(i / sizeof(Cell)) : 0x80;
    }
    return indices;
  }();

  // Pattern to distances: keep each lane's position and copy it to the lane's other cells. Then
  // one XOR cancels each cell's own number out of its copy, and counts from the top.
  static constexpr std::uint64_t kEachByte = 0x0101010101010101;
  static constexpr std::uint64_t kPositions =
      (512 / K - 1) * (kEachByte >> (K < 8 ? 64 - 8 * K : 0));
  static constexpr std::uint64_t kFlip =
      (K == 2 ? 0xC0C0808040400000 : 0x4040404000000000) | (63 * kEachByte);

  static HWY_INLINE std::uint64_t compute_distances(std::uint64_t pattern) {
    if constexpr (K >= 8) return ~pattern & kPositions;
    std::uint64_t positions = pattern & kPositions;
    if constexpr (K == 2) positions |= positions << 16;
    return (positions | (positions << 32)) ^ kFlip;
  }

  static HWY_INLINE V64 compute_lane_distances(V64 patterns) {
    if constexpr (K >= 8) return hn::AndNot(patterns, hn::Set(D64(), kPositions));
    V64 positions = hn::And(patterns, hn::Set(D64(), kPositions));
    if constexpr (K == 2) positions = hn::Or(positions, hn::ShiftLeft<16>(positions));
    return hn::Xor(hn::Or(positions, hn::ShiftLeft<32>(positions)), hn::Set(D64(), kFlip));
  }

  static HWY_INLINE std::uint64_t locate_one(const BlockView& view, std::uint64_t hash,
                                             std::uint64_t* distances) {
    const auto [block, pattern] = locate_hash<kVersion>(view, hash);
    distances[0] = compute_distances(pattern);
    if constexpr (K == 16) distances[1] = compute_distances(detail::derive_second_pattern(pattern));
    return block;
  }

  // Finds the distances for a group of hashes, and their block indices, as the high halves of
  // `blocks`.
  static HWY_INLINE void locate(const BlockView& view, const std::uint64_t* hashes,
                                std::uint64_t* blocks, std::uint64_t* distances) {
    const D64 d;
    constexpr std::size_t kStride = kMixInVectors<kVersion> ? kVectorWords : 1;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kGroupKeys; i += kStride) {
      if constexpr (kMixInVectors<kVersion>) {
        const auto [scaled, pattern] = mix_lanes<kVersion>(view, hashes + i);
        hn::Store(scaled, d, blocks + i);
        if constexpr (K == 16) {
          const V64 second = xorshift_multiply_lanes(pattern, detail::kSecondPatternMultiplier);
          hn::StoreInterleaved2(compute_lane_distances(pattern), compute_lane_distances(second), d,
                                distances + 2 * i);
        } else {
          hn::Store(compute_lane_distances(pattern), d, distances + i);
        }
      } else {
        blocks[i] = locate_one(view, hashes[i], distances + i * kPatternWords) << 32;
      }
    }
  }

  static HWY_INLINE V shifts(V64 key, std::size_t part) {
    const hn::Repartition<std::uint8_t, D64> d8;
    const auto indices = hn::Load(d8, kSpread.data() + part * HWY_MAX_BYTES);
    return hn::BitCast(D(), hn::TableLookupBytesOr0(hn::BitCast(d8, key), indices));
  }

  static HWY_INLINE V bits(V64 key, std::size_t part) {
    return hn::Shr(hn::Set(D(), Cell{1} << (8 * sizeof(Cell) - 1)), shifts(key, part));
  }

  static HWY_INLINE V load(const std::uint64_t* block, std::size_t part) {
    return hn::BitCast(D(), hn::LoadU(D64(), block + part * kVectorWords));
  }

  static HWY_INLINE void set(std::uint64_t* block, V64 key) {
#pragma GCC unroll 4
    for (std::size_t part = 0; part < kParts; ++part) {
      const V updated = hn::Or(load(block, part), bits(key, part));
      hn::Store(hn::BitCast(D64(), updated), D64(), block + part * kVectorWords);
    }
  }

  // Each cell's top bit is its probed bit. Parts that share their lanes are ORed; others, ANDed.
  template <std::size_t kStride = 1>
  static HWY_INLINE V probe(const std::uint64_t* block, V64 key, std::size_t part = 0) {
    if constexpr (kStride == kParts) {
      return hn::Shl(load(block, part), shifts(key, part));
    } else {
      const V a = probe<2 * kStride>(block, key, part);
      const V b = probe<2 * kStride>(block, key, part + kStride);
      return kStride * kVectorCells >= K ? hn::Or(a, b) : hn::And(a, b);
    }
  }

  static HWY_INLINE LaneMask get_lane_mask(V probed) {
#if HWY_ARCH_X86
    const auto tops = hn::MaskFromVec(probed);  // x86 masks read only the top bit
#else
    const auto tops = hn::TestBit(probed, hn::Set(D(), Cell{1} << (8 * sizeof(Cell) - 1)));
#endif
    std::array<std::uint8_t, 8> bytes;
    hn::StoreMaskBits(D(), tops, bytes.data());
    LaneMask lane_mask;
    std::memcpy(&lane_mask, bytes.data(), sizeof lane_mask);
    return lane_mask;
  }

  // A lane mask whose key is present has these bits, once the cells of each lane are ORed.
  static constexpr LaneMask kAllLanes = (1U << std::min<std::size_t>(K, kVectorCells)) - 1;

#if HWY_TARGET == HWY_AVX3
  // bits(), straight from the pattern: a rotation needs no mask. Highway 1.0.3 has none.
  static HWY_INLINE V rotated_bits(std::uint64_t pattern) {
    const auto word = [](std::uint64_t bytes) HWY_ATTR { return _mm_cvtsi64_si128(bytes); };
    const __m512i ones = hn::Set(D(), 1).raw;
    if constexpr (K == 8) return V{_mm512_rolv_epi64(ones, _mm512_cvtepu8_epi64(word(pattern)))};
    const __m128i patterns =
        _mm_unpacklo_epi64(word(pattern), word(detail::derive_second_pattern(pattern)));
    return V{_mm512_rolv_epi32(ones, _mm512_cvtepu8_epi32(patterns))};
  }
#endif

  // Applies kOperation to one hash, and gives its result.
  template <Operation kOperation>
  static HWY_INLINE bool one(const BlockView& view, std::uint64_t hash) {
    std::array<std::uint64_t, kPatternWords> words{};
    std::uint64_t* block = get_block_address(view, locate_one(view, hash, words.data()));
#if HWY_TARGET == HWY_AVX3
    if constexpr (K >= 8) {
      const V key_bits = rotated_bits(locate_hash<kVersion>(view, hash).pattern);
      const V cells = load(block, 0);
      if (kOperation != Operation::kQuery)
        hn::Store(hn::BitCast(D64(), hn::Or(cells, key_bits)), D64(), block);
      if (kOperation == Operation::kInsert) return false;
      return hn::AllTrue(D(), hn::TestBit(cells, key_bits)) == (kOperation == Operation::kQuery);
    }
#endif
    V64 key = hn::Set(D64(), words[0]);
    if constexpr (K == 16) key = hn::InterleaveLower(D64(), key, hn::Set(D64(), words[1]));
    unsigned lane_mask = kOperation == Operation::kInsert ? 0 : get_lane_mask(probe(block, key));
    if constexpr (kOperation != Operation::kQuery) set(block, key);
    if constexpr (kVectorCells > 4 && K <= 4) lane_mask |= lane_mask >> 4;
    if constexpr (kVectorCells > 2 && K <= 2) lane_mask |= lane_mask >> 2;
    return ((lane_mask & kAllLanes) == kAllLanes) == (kOperation == Operation::kQuery);
  }

  // Applies kOperation to one located key. Storing a lane mask needs no branch and no reduction.
  template <Operation kOperation>
  static HWY_INLINE void step(std::uint64_t* block, const std::uint64_t* distances,
                              LaneMask* lane_mask) {
    const V64 key = K == 16 ? hn::LoadDup128(D64(), distances) : hn::Set(D64(), *distances);
    const LaneMask found = kOperation == Operation::kInsert ? 0 : get_lane_mask(probe(block, key));
    if constexpr (kOperation != Operation::kQuery) set(block, key);
    // Volatile, or GCC merges eight stores into one at the cost of three instructions each.
    if constexpr (kOperation != Operation::kInsert)
      *static_cast<volatile LaneMask*>(lane_mask) = found;
  }

  // One "was present" bit for each of a tile's lane masks.
  static HWY_INLINE std::uint64_t present(const LaneMask* lane_masks) {
    const hn::Repartition<LaneMask, D64> d;
    std::array<std::uint8_t, 16> bytes;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < kTileKeys; i += HWY_MAX_BYTES / sizeof(LaneMask)) {
      auto lanes = hn::Load(d, lane_masks + i);
      if constexpr (kVectorCells > 4 && K <= 4) lanes = hn::Or(lanes, hn::ShiftRight<4>(lanes));
      if constexpr (kVectorCells > 2 && K <= 2) lanes = hn::Or(lanes, hn::ShiftRight<2>(lanes));
      const auto all = hn::Set(d, kAllLanes);
      hn::StoreMaskBits(d, hn::Eq(hn::And(lanes, all), all), bytes.data() + i / 8);
    }
    std::uint64_t word;
    std::memcpy(&word, bytes.data(), sizeof word);
    return word;
  }
};

}  // namespace linebloom::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
