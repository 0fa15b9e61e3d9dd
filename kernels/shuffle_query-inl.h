// Querying a group of keys at once, on AVX-512. Included once per vector target, after
// vector_block-inl.h.
//
// Of a key's block, only the k bytes that hold its bits matter. One masked shuffle per key moves
// those into a vector that the group shares, and one comparison then tests all its keys.

#include <array>
#include <type_traits>
#include <utility>

#if HWY_TARGET == HWY_AVX3
HWY_BEFORE_NAMESPACE();
namespace linebloom::kernels::HWY_NAMESPACE {

// The members match MaskTile's, which describes them.
template <unsigned K, unsigned kVersion>
class ShuffleQueryTile {
 public:
  using Block = VectorBlock<K, kVersion>;

  template <class GetBlock>
  HWY_INLINE void probe_group(std::size_t first, const std::uint64_t* distances,
                              const GetBlock& get_block) {
#pragma GCC unroll 2
    for (std::size_t start = 0; start < kGroupKeys; start += kKeysPerVector) {
      const Bytes slots = transpose_to_slots(distances + start * Block::kPatternWords);
      const Bytes byte_indices = hn::Xor(hn::And(shift_right<3>(slots), hn::Set(D8(), 7)),
                                         hn::BitCast(D8(), hn::Set(D64(), kTopBytes)));
      Bytes probed_bytes = byte_indices;
#pragma GCC unroll 8
      for (std::size_t j = 0; j < kKeysPerVector; ++j) {
        const Bytes block = hn::BitCast(D8(), Block::load(get_block(start + j), 0));
        const Bytes bytes = hn::TableLookupBytes(block, byte_indices);
        probed_bytes = j == 0 ? bytes : hn::IfThenElse(get_slot_mask(j), bytes, probed_bytes);
      }
      present_ |= test_all_bits(probed_bytes, get_bit_masks(slots)) << (first + start);
    }
  }

  HWY_INLINE std::uint64_t take_present() { return std::exchange(present_, 0); }

 private:
  using D8 = hn::Repartition<std::uint8_t, D64>;
  using Bytes = hn::Vec<D8>;

  // A shuffle stays within each quarter of a vector. So each quarter has one slot per key, with a
  // byte for each of the block's cells in that quarter.
  using Slot = std::conditional_t<K == 16, std::uint32_t, std::uint16_t>;
  static constexpr std::size_t kQuarterBytes = 16;
  static constexpr std::size_t kKeysPerVector = kQuarterBytes / sizeof(Slot);
  // Where in its quarter each cell's top byte lies.
  static constexpr std::uint64_t kTopBytes = K == 16 ? 0x0F0B07030F0B0703 : 0x0F070F070F070F07;

  alignas(64) static constexpr std::array<std::uint16_t, 32> kToSlots = [] {
    constexpr std::size_t kWidth = sizeof(Slot) / 2;
    std::array<std::uint16_t, 32> from{};
    for (std::size_t i = 0; i < from.size(); ++i) {
      from[i] = static_cast<std::uint16_t>((i % 8 / kWidth * 4 + i / 8) * kWidth + i % kWidth);
    }
    return from;
  }();

  // Highway 1.0.3 cannot permute 16-bit lanes.
  static HWY_INLINE Bytes transpose_to_slots(const std::uint64_t* distances) {
    return Bytes{_mm512_permutexvar_epi16(_mm512_load_si512(kToSlots.data()),
                                          hn::Load(D64(), distances).raw)};
  }

  template <int kBits>
  static HWY_INLINE Bytes shift_right(Bytes bytes) {
    return hn::BitCast(D8(), hn::ShiftRight<kBits>(hn::BitCast(D64(), bytes)));
  }

  static HWY_INLINE hn::Mask<D8> get_slot_mask(std::size_t key) {
    constexpr std::uint64_t kFirst = 0x0001000100010001 * ((1U << sizeof(Slot)) - 1);
    return hn::Mask<D8>{kFirst << (key * sizeof(Slot))};
  }

  // Each cell's bit within its byte, or none for a cell that the key leaves out.
  static HWY_INLINE Bytes get_bit_masks(Bytes distances) {
    if constexpr (K < 8) distances = hn::SaturatedAdd(distances, hn::Set(D8(), 64));
    return hn::TableLookupBytesOr0(hn::BitCast(D8(), hn::Set(D64(), 0x0102040810204080)),
                                   distances);
  }

  // One bit for each key.
  static HWY_INLINE std::uint64_t test_all_bits(Bytes probed_bytes, Bytes bits) {
    const hn::Repartition<Slot, D64> d;
    std::uint64_t set =
        hn::Eq(hn::BitCast(d, hn::And(probed_bytes, bits)), hn::BitCast(d, bits)).raw;
    set &= set >> (2 * kKeysPerVector);
    return set & (set >> kKeysPerVector);
  }

  std::uint64_t present_ = 0;
};

}  // namespace linebloom::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
