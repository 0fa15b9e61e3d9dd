// Lists the rows whose bit in a mask is set. Included once per target.

#include <algorithm>
#include <array>
#include <bit>

HWY_BEFORE_NAMESPACE();
namespace linebloom::kernels::HWY_NAMESPACE {

#if LINEBLOOM_VECTOR_TARGET
// For each byte, the positions of its set bits. Highway 1.0.3's Compress copies its table on each
// call.
alignas(64) inline constexpr auto kSetBitPositions = [] {
  std::array<std::array<std::uint8_t, 8>, 256> positions{};
  for (unsigned byte = 0; byte < positions.size(); ++byte) {
    for (unsigned rest = byte, count = 0; rest != 0; rest &= rest - 1)
      positions[byte][count++] = static_cast<std::uint8_t>(std::countr_zero(rest));
  }
  return positions;
}();

template <class D32>
HWY_INLINE hn::Vec<D32> load_set_bit_positions(D32 d, std::uint64_t bits) {
  return hn::PromoteTo(d,
                       hn::LoadU(hn::Rebind<std::uint8_t, D32>(), kSetBitPositions[bits].data()));
}

// A store ends no later than the rows just read, so `out` may be `rows`.
template <bool kHasRows>
HWY_INLINE std::uint32_t* compress_tile(std::uint64_t word, const std::uint32_t* rows,
                                        std::uint32_t first_row, std::uint32_t* out) {
  constexpr unsigned kLanes = std::min(HWY_MAX_BYTES / 4, 8);
  const hn::FixedTag<std::uint32_t, kLanes> d;
  auto group_row = hn::Set(d, first_row);
#pragma GCC unroll 8
  for (unsigned i = 0; i < kTileKeys; i += kLanes, word >>= kLanes) {
    const std::uint64_t bits = word & ((1U << kLanes) - 1);
    const auto positions = load_set_bit_positions(d, bits);
    if constexpr (kHasRows) {
      hn::StoreU(hn::TableLookupLanes(hn::LoadU(d, rows + i), hn::IndicesFromVec(d, positions)), d,
                 out);
    } else {
      hn::StoreU(hn::Add(positions, group_row), d, out);
      group_row = hn::Add(group_row, hn::Set(d, kLanes));
    }
    out += hwy::PopCount(bits);
  }
  return out;
}
#endif

inline std::size_t compress_rows(const std::uint64_t* mask, std::size_t count,
                                 const std::uint32_t* rows, std::uint32_t first_row,
                                 std::uint32_t* out) noexcept {
  std::uint32_t* end = out;
  for (std::uint32_t first = 0; first < count; first += kTileKeys) {
    std::uint64_t word = mask[first / kTileKeys];
#if LINEBLOOM_VECTOR_TARGET
    if (count - first >= kTileKeys) {
      end = rows != nullptr ? compress_tile<true>(word, rows + first, 0, end)
                            : compress_tile<false>(word, nullptr, first_row + first, end);
      continue;
    }
#endif
    for (; word != 0; word &= word - 1) {
      const std::uint32_t index = first + std::countr_zero(word);
      *end++ = rows != nullptr ? rows[index] : first_row + index;
    }
  }
  return end - out;
}

inline std::uint32_t find_max_row(const std::uint32_t* rows, std::size_t count) noexcept {
  std::uint32_t max_row = 0;
  std::size_t i = 0;
#if LINEBLOOM_VECTOR_TARGET
  const hn::ScalableTag<std::uint32_t> d;
  auto lanes = hn::Zero(d);
#pragma GCC unroll 4
  for (; i < count - count % (2 * kVectorWords); i += 2 * kVectorWords)
    lanes = hn::Max(lanes, hn::LoadU(d, rows + i));
  max_row = hn::GetLane(hn::MaxOfLanes(d, lanes));
#endif
  for (; i < count; ++i) max_row = std::max(max_row, rows[i]);
  return max_row;
}

}  // namespace linebloom::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
