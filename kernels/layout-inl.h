// The functions of layout.h, on vectors. Included once per vector target.

#include <hwy/highway.h>

#include "kernels/kernels.h"
#include "linebloom/detail/layout.h"

HWY_BEFORE_NAMESPACE();
namespace linebloom::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using D64 = hn::ScalableTag<std::uint64_t>;
using V64 = hn::Vec<D64>;

// Every vector target that we compile has a fixed width.
inline constexpr std::size_t kVectorWords = HWY_MAX_BYTES / 8;

// Format 1 needs a 64-bit multiply, which NEON has only in its scalar units.
template <unsigned kVersion>
inline constexpr bool kMixInVectors = kVersion > 1 || !HWY_ARCH_ARM_A64;

HWY_INLINE V64 multiply_low_halves(V64 a, V64 b) {
#if HWY_ARCH_ARM_A64
  return V64(vmull_u32(vmovn_u64(a.raw), vmovn_u64(b.raw)));  // folds a preceding shift into SHRN
#else
  const hn::Repartition<std::uint32_t, D64> d32;
  return hn::MulEven(hn::BitCast(d32, a), hn::BitCast(d32, b));
#endif
}

// Each half of a lane of `a`, times the same half of `b`, modulo 2^32.
HWY_INLINE V64 multiply_halves(V64 a, V64 b) {
  const hn::Repartition<std::uint32_t, D64> d32;
  return hn::BitCast(D64(), hn::Mul(hn::BitCast(d32, a), hn::BitCast(d32, b)));
}

HWY_INLINE V64 xorshift_multiply_lanes(V64 x, std::uint64_t multiplier, std::uint64_t salt = 0) {
  const D64 d;
  const V64 y = hn::Xor(hn::Xor(x, hn::Set(d, salt)), hn::ShiftRight<detail::kXorshiftBits>(x));
#if HWY_TARGET != HWY_AVX3
  return hn::Add(multiply_low_halves(y, hn::Set(d, multiplier)),
                 multiply_halves(y, hn::Set(d, multiplier << 32)));
#else
  return hn::Mul(y, hn::Set(d, multiplier));
#endif
}

struct MixedLanes {
  V64 scaled;  // the high half of each lane is select_block()
  V64 pattern;
};

// mix_hash() and select_block() on a vector of hashes.
template <unsigned kVersion>
HWY_INLINE MixedLanes mix_lanes(const BlockView& view, const std::uint64_t* hashes) {
  const D64 d;
  V64 x = hn::LoadU(d, hashes);
#if HWY_TARGET == HWY_AVX3
  asm("" : "+v"(x.raw));  // or GCC loads it twice, mostly across two lines
#endif
  // The selector's halves are the low halves of these lanes.
  const auto scale = [&view](V64 high, V64 low) HWY_ATTR {
    const V64 count = hn::Set(D64(), view.total_block_count);
    return hn::Add(multiply_low_halves(high, count),
                   hn::ShiftRight<32>(multiply_low_halves(low, count)));
  };
  if constexpr (kVersion == 1) {
    const auto& multipliers = detail::kFormat1Multipliers;
    const V64 premixed = xorshift_multiply_lanes(
        xorshift_multiply_lanes(x, multipliers[0], view.salt), multipliers[1]);
    const V64 selector = xorshift_multiply_lanes(premixed, multipliers[2]);
    return {scale(hn::ShiftRight<32>(selector), selector), hn::Xor(premixed, selector)};
  } else {
    const auto multiply = [](V64 lanes, int round) HWY_ATTR {
      return multiply_low_halves(lanes, hn::Set(D64(), detail::kMultipliers[round]));
    };
    const V64 salted = hn::Xor(x, hn::Set(d, view.salt));
    const V64 product0 = multiply(salted, 0);
    const V64 product1 = multiply(hn::ShiftRight<32>(hn::Xor(product0, salted)), 1);
    const V64 product2 = multiply(hn::Xor(hn::ShiftRight<32>(product1), product0), 2);
    const V64 product3 = multiply(hn::Xor(hn::ShiftRight<32>(product2), product1), 3);
    return {scale(hn::Xor(hn::ShiftRight<32>(product3), product2), product3),
            hn::Add(product3, product2)};
  }
}

}  // namespace linebloom::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
