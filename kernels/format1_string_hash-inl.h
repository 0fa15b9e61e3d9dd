// The hash of format1_string_hash.h, on batches. Included once per target.

#include <algorithm>
#include <array>
#include <string_view>

HWY_BEFORE_NAMESPACE();
namespace linebloom::kernels::HWY_NAMESPACE::format1 {

using namespace kernels::format1;
using kernels::format1::hash_string;

// Only AVX-512 can load part of a vector without touching the bytes beyond it.
#if HWY_TARGET == HWY_AVX3
// compute_term() each word.
HWY_INLINE V64 compute_terms(V64 words, V64 multipliers) {
  alignas(64) static constexpr std::array<std::uint8_t, kLineBytes> kReversed = [] {
    std::array<std::uint8_t, kLineBytes> indices{};
    for (std::size_t i = 0; i < indices.size(); ++i) indices[i] = (i ^ 7) % 16;
    return indices;
  }();
  const hn::Repartition<std::uint8_t, D64> d8;
  const V64 carried = hn::Mul(words, hn::Set(D64(), kCarry));
  const auto swapped =
      hn::TableLookupBytes(hn::BitCast(d8, carried), hn::Load(d8, kReversed.data()));
  return hn::Mul(hn::BitCast(D64(), swapped), multipliers);
}

// Adds neighbouring lanes until the vectors, in order, have shrunk to one.
template <std::size_t kCount>
HWY_INLINE V64 reduce_sums(const V64* vectors) {
  if constexpr (kCount == 1) {
    return *vectors;
  } else {
    const V64 lower = reduce_sums<kCount / 2>(vectors);
    const V64 upper = reduce_sums<kCount / 2>(vectors + kCount / 2);
    return hn::Add(hn::ConcatEven(D64(), upper, lower), hn::ConcatOdd(D64(), upper, lower));
  }
}

// A vector of kBytes that starts with `size` bytes of a string, which must be fewer than 256.
template <std::size_t kBytes>
HWY_INLINE auto load_padded(const char* bytes, std::size_t size) {
  const hn::FixedTag<std::uint8_t, kBytes> d;
  // FirstN would check the size again.
  using Mask = hn::Mask<decltype(d)>;
  const Mask mask{static_cast<decltype(Mask::raw)>(_bzhi_u64(~std::uint64_t{0}, size))};
  return hn::MaskedLoad(mask, d, reinterpret_cast<const std::uint8_t*>(bytes));
}

// As many strings as fit in a vector of kBytes, each padded to kEach.
template <std::size_t kEach, std::size_t kBytes, class Strings>
HWY_INLINE auto load_side_by_side(const Strings& strings, std::size_t first) {
  if constexpr (kBytes == kEach) {
    return load_padded<kBytes>(strings[first].data(), strings[first].size());
  } else {
    return hn::Combine(hn::FixedTag<std::uint8_t, kBytes>(),
                       load_side_by_side<kEach, kBytes / 2>(strings, first + kBytes / 2 / kEach),
                       load_side_by_side<kEach, kBytes / 2>(strings, first));
  }
}

// Each string's sum of terms, in a group where none has more than kEach bytes.
template <std::size_t kEach, class Strings>
HWY_INLINE V64 short_sums(const Strings& strings, std::size_t first) {
  alignas(64) static constexpr std::array<std::uint64_t, kVectorWords> kMultipliers = [] {
    std::array<std::uint64_t, kVectorWords> repeated{};
    for (std::size_t i = 0; i < repeated.size(); ++i)
      repeated[i] = kWordMultipliers[i % (kEach / 8)];
    return repeated;
  }();
  prefetch_group<kEach>(strings, first);
  std::array<V64, kEach / 8> terms;
#pragma GCC unroll 8
  for (std::size_t j = 0; j < terms.size(); ++j) {
    const auto bytes =
        load_side_by_side<kEach, kLineBytes>(strings, first + j * (kLineBytes / kEach));
    terms[j] = compute_terms(hn::BitCast(D64(), bytes), hn::Load(D64(), kMultipliers.data()));
  }
  return reduce_sums<kEach / 8>(terms.data());
}

HWY_INLINE bool all_within(V64 sizes, std::size_t most) {
  return hn::AllFalse(D64(), hn::Gt(sizes, hn::Set(D64(), most)));
}

// The terms of up to 64 bytes from `start`, as the string's words from `word` on.
HWY_INLINE V64 terms_from(std::string_view string, std::size_t start, std::size_t word) {
  const auto bytes = load_padded<kLineBytes>(string.data() + start, string.size() - start);
  return compute_terms(hn::BitCast(D64(), bytes), hn::Load(D64(), &kWordMultipliers[word]));
}

// The sums in a group where no string has more than two vectors' worth.
template <class Strings>
HWY_INLINE V64 medium_sums(const Strings& strings, std::size_t first) {
  prefetch_group<2 * kLineBytes>(strings, first);
  std::array<V64, kGroupStrings> terms;
#pragma GCC unroll 8
  for (std::size_t j = 0; j < kGroupStrings; ++j) {
    const std::string_view string = strings[first + j];
    terms[j] = hn::Add(terms_from(string, 0, 0),
                       terms_from(string, std::min(kLineBytes, string.size()), kVectorWords));
  }
  return reduce_sums<kGroupStrings>(terms.data());
}

// In any group, what each string's hash adds to its size.
template <class Strings>
HWY_INLINE V64 long_sums(const Strings& strings, std::size_t first) {
  std::array<V64, kGroupStrings> terms;
#pragma GCC unroll 8
  for (std::size_t j = 0; j < kGroupStrings; ++j) {
    strings.template prefetch<kOwnVectors>(first + j);
    const std::string_view string = strings[first + j];
    if (string.size() >= kMaxSummedBytes) {
      const V64 sum = hn::Set(D64(), hash_string(string) - string.size());
      terms[j] = hn::IfThenElseZero(hn::FirstN(D64(), 1), sum);
      continue;
    }
    terms[j] = terms_from(string, 0, 0);
    for (std::size_t start = kLineBytes; start < string.size(); start += kLineBytes) {
      terms[j] = hn::Add(terms[j], terms_from(string, start, start / 8));
    }
  }
  return reduce_sums<kGroupStrings>(terms.data());
}

// The longest string picks the group's path, so that short set_bits need no branch of their own.
template <class Strings>
HWY_INLINE V64 sums_of(const Strings& strings, std::size_t first, V64 sizes) {
  if (all_within(sizes, 16)) return short_sums<16>(strings, first);
  if (all_within(sizes, 32)) return short_sums<32>(strings, first);
  if (all_within(sizes, 64)) return short_sums<64>(strings, first);
  return all_within(sizes, 128) ? medium_sums(strings, first) : long_sums(strings, first);
}
#endif

template <class Strings>
void hash_strings(const StringHashKey& /*key*/, Strings strings, std::size_t count,
                  std::uint64_t* hashes) noexcept {
  start_batch(strings);
  std::size_t i = 0;
#if HWY_TARGET == HWY_AVX3
  for (; i + kGroupStrings <= count; i += kGroupStrings) {
    const V64 sizes = load_sizes(strings, i);
    hn::StoreU(hn::Add(sizes, sums_of(strings, i, sizes)), D64(), hashes + i);
  }
#endif
  for (; i < count; ++i) {
    strings.template prefetch<kOwnBytes>(i);
    hashes[i] = hash_string(strings[i]);
  }
}

}  // namespace linebloom::kernels::HWY_NAMESPACE::format1
HWY_AFTER_NAMESPACE();
