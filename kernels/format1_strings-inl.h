// The layouts of strings.h, a group at a time, on AVX-512. Included once per vector target.

#include <array>
#include <bit>
#include <string_view>
#include <type_traits>

#if HWY_TARGET == HWY_AVX3
HWY_BEFORE_NAMESPACE();
namespace linebloom::kernels::HWY_NAMESPACE::format1 {

static_assert(kGroupStrings == kVectorWords);

// The sizes of a group's strings.
template <class Strings>
HWY_INLINE V64 load_sizes(const Strings& strings, std::size_t first) {
  alignas(64) std::array<std::uint64_t, kGroupStrings> sizes;
  for (std::size_t j = 0; j < kGroupStrings; ++j) sizes[j] = strings[first + j].size();
  return hn::Load(D64(), sizes.data());
}

// The first or the second word of eight pairs.
HWY_INLINE V64 load_pair_words(const void* pairs, bool second) {
  const auto* words = static_cast<const std::uint64_t*>(pairs);
  const V64 lower = hn::LoadU(D64(), words);
  const V64 upper = hn::LoadU(D64(), words + kVectorWords);
  return second ? hn::ConcatOdd(D64(), upper, lower) : hn::ConcatEven(D64(), upper, lower);
}

HWY_INLINE V64 load_sizes(const ScatteredStrings<std::string_view>& strings, std::size_t first) {
  // Standard libraries differ on which word is the size.
  const auto words = std::bit_cast<std::array<std::uint64_t, 2>>(std::string_view(""));
  return load_pair_words(strings.strings + first, words[0] != 0);
}

HWY_INLINE V64 load_sizes(const ViewedStrings& strings, std::size_t first) {
  return hn::And(load_pair_words(strings.views + first, false), hn::Set(D64(), UINT32_MAX));
}

template <class Offset>
HWY_INLINE V64 load_sizes(const PackedStrings<Offset>& strings, std::size_t first) {
  const hn::Rebind<Offset, D64> d;
  const Offset* const offsets = strings.offsets + first;
  const auto sizes = hn::Sub(hn::LoadU(d, offsets + 1), hn::LoadU(d, offsets));
  if constexpr (sizeof(Offset) == 8) {
    return sizes;
  } else {
    return hn::PromoteTo(D64(), sizes);
  }
}

// ViewedStrings::find() for a group whose long strings share a buffer, as nearly all do.
HWY_INLINE bool find_group(const ViewedStrings& strings, std::size_t first) {
  const D64 d;
  if (first + kGroupStrings > strings.count) return false;
  const ArrowView* const views = strings.views + first;
  const auto is_long = hn::Gt(load_sizes(strings, first), hn::Set(d, ArrowView::kInlineBytes));
  const std::uint32_t buffer = is_long.raw == 0 ? 0 : views[std::countr_zero(is_long.raw)].buffer;
  const V64 locations = load_pair_words(views, true);
  const auto is_other_buffer =
      hn::Ne(hn::And(locations, hn::Set(d, UINT32_MAX)), hn::Set(d, buffer));
  if (!hn::AllFalse(d, hn::And(is_long, is_other_buffer))) return false;
  const auto address = [&](const void* at)
                           HWY_ATTR { return hn::Set(d, reinterpret_cast<std::uintptr_t>(at)); };
  const V64 inside = hn::Add(address(&views->prefix), hn::ShiftLeft<4>(hn::Iota(d, 0)));
  const V64 outside = hn::Add(address(strings.buffers[buffer]), hn::ShiftRight<32>(locations));
  hn::StoreU(hn::IfThenElse(is_long, outside, inside), d, strings.starts + first);
  return true;
}

template <std::size_t kRead, class Strings>
HWY_INLINE void prefetch_group(const Strings& strings, std::size_t first) {
  if constexpr (std::is_same_v<Strings, ViewedStrings>) {
    if (find_group(strings, first + ViewedStrings::kFindAhead)) {
      return prefetch_later<kRead>(strings, strings.views, first);
    }
  }
  strings.template prefetch<kRead>(first);
}

}  // namespace linebloom::kernels::HWY_NAMESPACE::format1
HWY_AFTER_NAMESPACE();
#endif
