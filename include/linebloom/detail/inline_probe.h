// Single-key probes of format 2 that compile into the caller's code, if its flags enable AVX2 or
// NEON. Other callers use the kernels that the library selects at run time.
//
// A program may mix translation units with different flags. So this code lives in a namespace named
// after the instruction set, and every template that calls it takes CompileTarget as a parameter:
// the linker never merges two variants.
#pragma once

#include <cstdint>

#include "linebloom/detail/block_view.h"

#if defined(__AVX2__)
#include <immintrin.h>
#define LINEBLOOM_COMPILE_TARGET avx2
#elif defined(__aarch64__) && defined(__ARM_NEON)
#include <arm_neon.h>
#define LINEBLOOM_COMPILE_TARGET neon
#else
#define LINEBLOOM_COMPILE_TARGET portable
#endif

namespace linebloom::detail {
inline namespace LINEBLOOM_COMPILE_TARGET {

// probe_block<K, kInsert>(block, pattern) returns whether the key's bits were all set, and with
// kInsert sets them. K is 8 or 16.
struct CompileTarget {
#if defined(__AVX2__)
  static constexpr bool kHasInlineProbe = true;

  template <unsigned K, bool kInsert>
  [[gnu::always_inline]] static bool probe_block(std::uint64_t* block,
                                                 std::uint64_t pattern) noexcept {
    __m256i low_counts;
    __m256i high_counts;
    if constexpr (K == 8) {
      // Each 64-bit lane selects one byte, and zeros for its other seven.
      constexpr long long kZeros = -256;
      const __m256i positions = _mm256_and_si256(
          _mm256_set1_epi64x(static_cast<long long>(pattern)), _mm256_set1_epi8(63));
      low_counts = _mm256_shuffle_epi8(
          positions, _mm256_setr_epi64x(kZeros, kZeros + 1, kZeros + 2, kZeros + 3));
      high_counts = _mm256_shuffle_epi8(
          positions, _mm256_setr_epi64x(kZeros + 4, kZeros + 5, kZeros + 6, kZeros + 7));
    } else {
      low_counts = widen_positions(pattern);
      high_counts = widen_positions(derive_second_pattern(pattern));
    }
    auto* const halves = reinterpret_cast<__m256i*>(block);
    const __m256i low = _mm256_loadu_si256(halves);
    const __m256i high = _mm256_loadu_si256(halves + 1);
    const __m256i ones = K == 8 ? _mm256_set1_epi64x(1) : _mm256_set1_epi32(1);
    if constexpr (kInsert) {
      _mm256_storeu_si256(halves, _mm256_or_si256(low, shift_left<K>(ones, low_counts)));
      _mm256_storeu_si256(halves + 1, _mm256_or_si256(high, shift_left<K>(ones, high_counts)));
    }
    const __m256i probed =
        _mm256_and_si256(shift_right<K>(low, low_counts), shift_right<K>(high, high_counts));
    return _mm256_testc_si256(probed, ones) != 0;
  }

  [[gnu::always_inline]] static __m256i widen_positions(std::uint64_t pattern) noexcept {
    return _mm256_cvtepu8_epi32(
        _mm_cvtsi64_si128(static_cast<long long>(pattern & 0x1F1F1F1F1F1F1F1F)));
  }
  template <unsigned K>
  [[gnu::always_inline]] static __m256i shift_left(__m256i lanes, __m256i counts) noexcept {
    return K == 8 ? _mm256_sllv_epi64(lanes, counts) : _mm256_sllv_epi32(lanes, counts);
  }
  template <unsigned K>
  [[gnu::always_inline]] static __m256i shift_right(__m256i lanes, __m256i counts) noexcept {
    return K == 8 ? _mm256_srlv_epi64(lanes, counts) : _mm256_srlv_epi32(lanes, counts);
  }
#elif defined(__aarch64__) && defined(__ARM_NEON)
  static constexpr bool kHasInlineProbe = true;

  template <unsigned K, bool kInsert>
  [[gnu::always_inline]] static bool probe_block(std::uint64_t* block,
                                                 std::uint64_t pattern) noexcept {
    const uint64x2_t patterns = {pattern, K == 16 ? derive_second_pattern(pattern) : 0};
    const uint8x16_t positions = vandq_u8(vreinterpretq_u8_u64(patterns), vdupq_n_u8(512 / K - 1));
    uint64x2_t missing = vdupq_n_u64(0);
#pragma GCC unroll 4
    for (std::uint64_t i = 0; i < 4; ++i) {
      // A shift reads only the lowest byte of each lane's count.
      uint64x2_t bits;
      if constexpr (K == 8) {
        const uint8x16_t counts =
            vqtbl1q_u8(positions, vreinterpretq_u8_u64(uint64x2_t{2 * i, 2 * i + 1}));
        bits = vshlq_u64(vdupq_n_u64(1), vreinterpretq_s64_u8(counts));
      } else {
        const auto lane = static_cast<std::uint32_t>(4 * i);
        const uint32x4_t indices = {lane, lane + 1, lane + 2, lane + 3};
        const uint8x16_t counts = vqtbl1q_u8(positions, vreinterpretq_u8_u32(indices));
        bits = vreinterpretq_u64_u32(vshlq_u32(vdupq_n_u32(1), vreinterpretq_s32_u8(counts)));
      }
      const uint64x2_t words = vld1q_u64(block + 2 * i);
      if constexpr (kInsert) vst1q_u64(block + 2 * i, vorrq_u64(words, bits));
      missing = vorrq_u64(missing, vbicq_u64(bits, words));
    }
    return vmaxvq_u32(vreinterpretq_u32_u64(missing)) == 0;
  }
#else
  static constexpr bool kHasInlineProbe = false;
#endif
};

}  // namespace LINEBLOOM_COMPILE_TARGET

// `view` must be a whole filter of format 2 with this K.
template <class Target, unsigned K, bool kInsert>
[[gnu::always_inline]] inline bool probe_inline(const BlockView& view,
                                                std::uint64_t hash) noexcept {
  const MixedHash mixed = mix_hash<2>(hash, view.salt);
  std::uint64_t* const block =
      view.words + select_block(mixed.selector, view.block_count) * kBlockWords;
  return Target::template probe_block<K, kInsert>(block, mixed.pattern);
}

}  // namespace linebloom::detail

#undef LINEBLOOM_COMPILE_TARGET
