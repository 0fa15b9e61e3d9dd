// Passes over arrays of bits: set operations, bit statistics and result counts. Included once per
// target.

#include <array>
#include <cstring>

HWY_BEFORE_NAMESPACE();
namespace linebloom::kernels::HWY_NAMESPACE {

// As many words as the target handles at once.
#if LINEBLOOM_VECTOR_TARGET
using Words = V64;
inline constexpr std::size_t kWords = kVectorWords;
HWY_INLINE Words load_words(const std::uint64_t* from) { return hn::LoadU(D64(), from); }
HWY_INLINE void store_words(Words words, std::uint64_t* to) { hn::Store(words, D64(), to); }
HWY_INLINE Words or_words(Words a, Words b) { return hn::Or(a, b); }
HWY_INLINE Words and_words(Words a, Words b) { return hn::And(a, b); }
HWY_INLINE bool are_words_equal(Words a, Words b) { return hn::AllTrue(D64(), hn::Eq(a, b)); }
#else
using Words = std::uint64_t;
inline constexpr std::size_t kWords = 1;
HWY_INLINE Words load_words(const std::uint64_t* from) { return load_word(*from); }
HWY_INLINE void store_words(Words words, std::uint64_t* to) { store_word(*to, words); }
HWY_INLINE Words or_words(Words a, Words b) { return a | b; }
HWY_INLINE Words and_words(Words a, Words b) { return a & b; }
HWY_INLINE bool are_words_equal(Words a, Words b) { return a == b; }
#endif

template <bool kUnion>
void combine(std::uint64_t* into, const std::uint64_t* from, std::size_t block_count) noexcept {
  for (std::size_t i = 0; i < block_count * kBlockWords; i += kWords) {
    const Words a = load_words(into + i);
    const Words b = load_words(from + i);
    store_words(kUnion ? or_words(a, b) : and_words(a, b), into + i);
  }
}

inline bool is_equal(const std::uint64_t* a, const std::uint64_t* b,
                     std::size_t block_count) noexcept {
  for (std::size_t i = 0; i < block_count * kBlockWords; i += kWords) {
    if (!are_words_equal(load_words(a + i), load_words(b + i))) return false;
  }
  return true;
}

inline void fold(std::uint64_t* into, std::size_t block_count, const std::uint64_t* from,
                 std::size_t factor) noexcept {
  for (std::size_t block = 0; block < block_count; ++block) {
    for (std::size_t word = 0; word < kBlockWords; word += kWords) {
      Words sum = load_words(from + word);
      for (std::size_t i = 1; i < factor; ++i) {
        sum = or_words(sum, load_words(from + i * kBlockWords + word));
      }
      store_words(sum, into + block * kBlockWords + word);
    }
    from += factor * kBlockWords;
  }
}

template <unsigned K>
HWY_INLINE std::uint64_t count_lane_bits(const std::uint64_t* block, unsigned lane) {
  if constexpr (K == 16) {
    return hwy::PopCount(static_cast<std::uint32_t>(block[lane / 2] >> (32 * (lane % 2))));
  }
  std::uint64_t set_bits = 0;
  for (unsigned word = lane; word < kBlockWords; word += K) set_bits += hwy::PopCount(block[word]);
  return set_bits;
}

// An absent key passes a block with the product of its lanes' fills. The target's scalar popcount
// keeps up with memory, and adding in block order gives every target the same sum.
template <unsigned K>
BitStatistics count_bits(const std::uint64_t* words, std::size_t block_count) noexcept {
  BitStatistics result;
  for (std::size_t block = 0; block < block_count; ++block, words += kBlockWords) {
    __builtin_prefetch(words + kStreamKeys);
    std::array<std::int64_t, 2> products{1, 1};  // two, as sixteen lanes would overflow one
#pragma GCC unroll 16
    for (unsigned lane = 0; lane < K; ++lane) {
      const std::uint64_t set_bits = count_lane_bits<K>(words, lane);
      result.set_bits += set_bits;
      products[lane / 8] *= static_cast<std::int64_t>(set_bits);
    }
    result.rate_sum += static_cast<double>(products[0]) * static_cast<double>(products[1]);
  }
  for (unsigned lane = 0; lane < K; ++lane) result.rate_sum /= 512.0 / K;
  return result;
}

// Writes the low `count` bits of `word` as bytes, eight at a time where it can.
HWY_INLINE void expand_word(std::uint64_t word, std::size_t count, std::uint8_t* bytes) {
  constexpr std::uint64_t kEachByte = 0x0101010101010101;
  for (; count >= 8; count -= 8, word >>= 8, bytes += 8) {
    const std::uint64_t own_bits = ((word & 0xFF) * kEachByte) & 0x8040201008040201;
    const std::uint64_t set_bits = ((own_bits + 0x7F * kEachByte) >> 7) & kEachByte;
    std::memcpy(bytes, &set_bits, sizeof set_bits);
  }
  for (std::size_t i = 0; i < count; ++i) bytes[i] = (word >> i) & 1;
}

HWY_INLINE void expand_tile(std::uint64_t word, std::uint8_t* bytes) {
#if LINEBLOOM_VECTOR_TARGET
  const hn::Repartition<std::uint8_t, D64> d;
  const std::array<std::uint64_t, 2> padded{word, 0};  // LoadMaskBits may read 8 bytes
  const auto* bits = reinterpret_cast<const std::uint8_t*>(padded.data());
#pragma GCC unroll 4
  for (std::size_t i = 0; i < kTileKeys; i += HWY_MAX_BYTES) {
    hn::StoreU(hn::IfThenElseZero(hn::LoadMaskBits(d, bits + i / 8), hn::Set(d, 1)), d, bytes + i);
  }
#else
  expand_word(word, kTileKeys, bytes);
#endif
}

inline std::size_t count_positives(const std::uint64_t* results, std::size_t count,
                                   std::uint8_t* bytes) noexcept {
  std::size_t positive_count = 0;
  for (std::size_t first = 0; first < count; first += kTileKeys) {
    const std::uint64_t word = results[first / kTileKeys];
    positive_count += hwy::PopCount(word);
    if (bytes == nullptr) continue;
    if (count - first >= kTileKeys) {
      expand_tile(word, bytes + first);
    } else {
      expand_word(word, count - first, bytes + first);
    }
  }
  return positive_count;
}

}  // namespace linebloom::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
