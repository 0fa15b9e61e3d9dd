// The hash of string_hash.h for one string, in vectors. Included once per vector target.

#include <string_view>

HWY_BEFORE_NAMESPACE();
namespace linebloom::kernels::HWY_NAMESPACE {

using D128 = hn::Full128<std::uint64_t>;
using V128 = hn::Vec<D128>;

template <class D>
HWY_INLINE hn::Vec<D> load_words_unaligned(D d, const char* bytes) {
  return hn::BitCast(d, hn::LoadU(hn::Repartition<std::uint8_t, D>(),
                                  reinterpret_cast<const std::uint8_t*>(bytes)));
}

// compute_nh_term() in each lane.
template <class V>
HWY_INLINE V compute_nh_terms(V words, V keys) {
  const hn::Repartition<std::uint32_t, hn::DFromV<V>> d32;
  const auto halves = hn::Add(hn::BitCast(d32, words), hn::BitCast(d32, keys));
#if HWY_ARCH_ARM_A64
  // Highway's MulEven would deinterleave both operands after a swap.
  return V(vmull_u32(vmovn_u64(vreinterpretq_u64_u32(halves.raw)),
                     vshrn_n_u64(vreinterpretq_u64_u32(halves.raw), 32)));
#else
  return hn::MulEven(halves, hn::Shuffle2301(halves));
#endif
}

// Both passes' sums, lane by lane.
template <class D>
struct LaneSums {
  // GCC compiles an implicit constructor without the target's attributes, which fails on NEON.
  HWY_INLINE LaneSums() {}
  HWY_INLINE LaneSums(hn::Vec<D> first_sums, hn::Vec<D> second_sums)
      : first(first_sums), second(second_sums) {}

  HWY_INLINE void add_terms(hn::Vec<D> words, hn::Vec<D> first_keys, hn::Vec<D> second_keys) {
    first = hn::Add(first, compute_nh_terms(words, first_keys));
    second = hn::Add(second, compute_nh_terms(words, second_keys));
  }

  // One vector of a segment's consecutive words.
  HWY_INLINE void add_body(const StringHashKey& key, const char* segment, std::size_t offset) {
    const auto load_keys = [&](std::size_t pass) HWY_ATTR {
      return load_words_unaligned(
          D(), reinterpret_cast<const char*>(key.passes[pass].body.data()) + offset);
    };
    add_terms(load_words_unaligned(D(), segment + offset), load_keys(0), load_keys(1));
  }

  hn::Vec<D> first;
  hn::Vec<D> second;
};

// Adds the lanes of each pass, and returns the two totals as one vector.
template <class D>
HWY_INLINE V128 add_lanes(const LaneSums<D>& sums) {
  if constexpr (hn::MaxLanes(D()) == 2) {
    return hn::Add(hn::InterleaveLower(D(), sums.first, sums.second),
                   hn::InterleaveUpper(D(), sums.first, sums.second));
  } else {
    using Half = hn::Half<D>;
    return add_lanes(LaneSums<Half>{
        hn::Add(hn::LowerHalf(Half(), sums.first), hn::UpperHalf(Half(), sums.first)),
        hn::Add(hn::LowerHalf(Half(), sums.second), hn::UpperHalf(Half(), sums.second))});
  }
}

HWY_INLINE PassSums extract_sums(V128 totals) {
  return {hn::GetLane(totals), hn::GetLane(hn::InterleaveUpper(D128(), totals, totals))};
}

// `size_bytes` is a multiple of the vector size.
HWY_INLINE V128 sum_vectors(const StringHashKey& key, const char* segment, std::size_t size_bytes) {
  LaneSums<D64> sums{hn::Zero(D64()), hn::Zero(D64())};
#pragma GCC unroll 2
  for (std::size_t offset = 0; offset < size_bytes; offset += HWY_MAX_BYTES)
    sums.add_body(key, segment, offset);
  return add_lanes(sums);
}

// Adds the tail and the chunks of `body` from `offset` to `totals`, and reduces them.
HWY_INLINE std::uint64_t finish_hash(const StringHashKey& key, V128 totals, std::string_view body,
                                     std::size_t offset, V128 tail) {
  const D128 d;
  LaneSums<D128> sums{compute_nh_terms(tail, hn::Load(d, key.passes[0].tail.data())),
                      compute_nh_terms(tail, hn::Load(d, key.passes[1].tail.data()))};
  for (; offset < body.size(); offset += StringHashKey::kChunkBytes)
    sums.add_body(key, body.data(), offset);
  return reduce_sums(key, extract_sums(hn::Add(totals, add_lanes(sums))));
}

// For 16 bytes or more.
HWY_INLINE std::uint64_t hash_long_string(const StringHashKey& key, std::string_view string) {
  const D128 d;
  std::string_view body(string.data(), get_body_bytes(string.size()));
  V128 totals = hn::Set(d, string.size());
  if (body.size() >= StringHashKey::kSegmentBytes) {
    const PassSums polynomials = chain_segments(key, body, [&key](const char* segment) HWY_ATTR {
      return extract_sums(sum_vectors(key, segment, StringHashKey::kSegmentBytes));
    });
    totals = hn::Add(
        totals, hn::InterleaveLower(d, hn::Set(d, polynomials[0]), hn::Set(d, polynomials[1])));
  }
  const std::size_t vector_bytes = body.size() / HWY_MAX_BYTES * HWY_MAX_BYTES;
  totals = hn::Add(totals, sum_vectors(key, body.data(), vector_bytes));
  return finish_hash(key, totals, body, vector_bytes,
                     load_words_unaligned(d, string.data() + string.size() - 16));
}

HWY_NOINLINE inline std::uint64_t hash_long_string_outlined(const StringHashKey& key,
                                                            std::string_view string) noexcept {
  return hash_long_string(key, string);
}

inline std::uint64_t hash_string(const StringHashKey& key, std::string_view string) noexcept {
  constexpr std::size_t kMaxNarrowBytes = 80;  // beyond this, wide vectors repay their reduction
  const D128 d;
  const std::size_t size = string.size();
  if (size <= StringHashKey::kChunkBytes) return add_tail_and_reduce(key, string, {});
  if (size > kMaxNarrowBytes) return hash_long_string_outlined(key, string);
  return finish_hash(key, hn::Set(d, size), {string.data(), get_body_bytes(size)}, 0,
                     load_words_unaligned(d, string.data() + size - 16));
}

}  // namespace linebloom::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
