// Sorting hashes by block, and their results back into order. Included once per target, after
// rows-inl.h.

#include <algorithm>
#include <array>

HWY_BEFORE_NAMESPACE();
namespace linebloom::kernels::HWY_NAMESPACE {

template <unsigned kVersion>
HWY_INLINE std::uint64_t find_bin(const BlockView& view, std::uint64_t hash, unsigned shift) {
  return view.find_block<kVersion>(hash) >> shift;
}

template <unsigned kVersion>
HWY_INLINE void find_group_bins(const BlockView& view, const std::uint64_t* hashes, unsigned shift,
                                std::uint64_t* bins) {
#if LINEBLOOM_VECTOR_TARGET
  if constexpr (kMixInVectors<kVersion>) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < kGroupKeys; i += kVectorWords) {
      const V64 scaled = hn::Sub(mix_lanes<kVersion>(view, hashes + i).scaled,
                                 hn::Set(D64(), view.first_block << 32));
      hn::Store(hn::Shr(scaled, hn::Set(D64(), 32 + shift)), D64(), bins + i);
    }
    return;
  }
#endif
  for (std::size_t i = 0; i < kGroupKeys; ++i) bins[i] = find_bin<kVersion>(view, hashes[i], shift);
}

#if LINEBLOOM_VECTOR_TARGET && HWY_ARCH_X86
// Moves the selected lanes to the front. Highway 1.0.3's Compress copies a table on each call, and
// Zen 4 is slow at its CompressStore.
HWY_INLINE V64 compress_lanes(V64 lanes, hn::Mask<D64> is_selected) {
#if HWY_TARGET == HWY_AVX3
  return V64{_mm512_maskz_compress_epi64(is_selected.raw, lanes.raw)};
#else
  const hn::Repartition<std::uint32_t, D64> d32;
  std::array<std::uint8_t, 8> bits;
  hn::StoreMaskBits(d32, hn::MaskFromVec(hn::BitCast(d32, hn::VecFromMask(D64(), is_selected))),
                    bits.data());
  const auto indices = hn::IndicesFromVec(d32, load_set_bit_positions(d32, bits[0]));
  return hn::BitCast(D64(), hn::TableLookupLanes(hn::BitCast(d32, lanes), indices));
#endif
}

template <unsigned kVersion>
std::size_t select(const BlockView& shared, const std::uint64_t* hashes, std::size_t count,
                   std::uint64_t* out) noexcept {
  const BlockView view = shared;  // a copy, which no store can alias
  std::size_t selected_count = 0;
  std::size_t i = 0;
  for (const D64 d; i + kVectorWords <= count; i += kVectorWords) {
    __builtin_prefetch(hashes + i + kStreamKeys);
    const V64 block = hn::ShiftRight<32>(mix_lanes<kVersion>(view, hashes + i).scaled);
    const auto inside =
        hn::Lt(hn::Sub(block, hn::Set(d, view.first_block)), hn::Set(d, view.block_count));
    hn::StoreU(compress_lanes(hn::LoadU(d, hashes + i), inside), d, out + selected_count);
    selected_count += hn::CountTrue(d, inside);
  }
  for (; i < count; ++i) {
    out[selected_count] = hashes[i];
    selected_count += find_bin<kVersion>(view, hashes[i], 0) < view.block_count;
  }
  return selected_count;
}
#else
template <unsigned kVersion>
inline constexpr std::nullptr_t select = nullptr;
#endif

// Returns the hash's slot. For up to 1,024 bins on Zen 3, write-combining buffers with non-temporal
// stores are no faster.
HWY_INLINE std::uint32_t append(Bins& bins, std::uint64_t bin, std::uint64_t hash,
                                std::uint32_t page_mask) {
  const std::uint32_t slot = bins.cursors[bin];
  std::uint64_t* const slot_address = bins.slots + slot;
  *slot_address = hash;
  // A thousand write streams are more than the hardware prefetcher follows.
  __builtin_prefetch(slot_address + kBlockWords);
  std::uint32_t next = slot + 1;
  if (HWY_UNLIKELY((next & page_mask) == 0)) {
    bins.next_page[slot >> bins.page_shift] = bins.free_page;
    next = bins.free_page++ << bins.page_shift;
  }
  bins.cursors[bin] = next;
  return slot;
}

template <unsigned kVersion, bool kSlots>
void scatter_hashes(const BlockView& shared, const std::uint64_t* hashes, std::size_t count,
                    Bins& shared_bins, std::uint32_t* slots_by_key) {
  const BlockView view = shared;  // copies, which no store can alias
  Bins bins = shared_bins;
  const std::uint32_t page_mask = (1U << bins.page_shift) - 1;
  const std::size_t grouped = count - count % kGroupKeys;
  constexpr std::size_t kAhead = kTileKeys / 2;
  alignas(64) std::array<std::uint64_t, kTileKeys> ring;

  for (std::size_t i = 0; i < std::min(kAhead, grouped); i += kGroupKeys) {
    find_group_bins<kVersion>(view, hashes + i, bins.bin_shift, &ring[i]);
  }
  for (std::size_t first = 0; first < grouped; first += kGroupKeys) {
    __builtin_prefetch(hashes + first + kStreamKeys);
    if (kSlots) __builtin_prefetch(slots_by_key + first + kStreamKeys);
    const std::size_t later = first + kAhead;
    if (later < grouped) {
      find_group_bins<kVersion>(view, hashes + later, bins.bin_shift, &ring[later % kTileKeys]);
    }
    const std::uint64_t* const group = &ring[first % kTileKeys];
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kGroupKeys; ++i) {
      const std::uint32_t slot = append(bins, group[i], hashes[first + i], page_mask);
      if (kSlots) slots_by_key[first + i] = slot;
    }
  }
  for (std::size_t i = grouped; i < count; ++i) {
    const std::uint64_t bin = find_bin<kVersion>(view, hashes[i], bins.bin_shift);
    const std::uint32_t slot = append(bins, bin, hashes[i], page_mask);
    if (kSlots) slots_by_key[i] = slot;
  }
  shared_bins.free_page = bins.free_page;
}

template <unsigned kVersion>
void scatter(const BlockView& view, const std::uint64_t* hashes, std::size_t count, Bins& bins,
             std::uint32_t* slots_by_key) noexcept {
  (slots_by_key != nullptr
       ? scatter_hashes<kVersion, true>
       : scatter_hashes<kVersion, false>)(view, hashes, count, bins, slots_by_key);
}

HWY_INLINE std::uint64_t gather_tile(const std::uint64_t* results_by_slot,
                                     const std::uint32_t* slots_by_key, std::size_t count) {
  std::uint64_t word = 0;
#pragma GCC unroll 16
  for (std::size_t i = count; i > 0; --i) {
    const std::uint32_t slot = slots_by_key[i - 1];
    word = 2 * word + ((results_by_slot[slot / 64] >> (slot % 64)) & 1);
  }
  return word;
}

inline void gather(const std::uint64_t* results_by_slot, const std::uint32_t* slots_by_key,
                   std::size_t count, std::uint64_t* results) noexcept {
  for (; count >= kTileKeys; count -= kTileKeys, slots_by_key += kTileKeys) {
    for (std::size_t i = 0; i < kTileKeys; i += kLineBytes / sizeof *slots_by_key) {
      __builtin_prefetch(slots_by_key + 2 * kStreamKeys + i);
    }
    *results++ = gather_tile(results_by_slot, slots_by_key, kTileKeys);
  }
  if (count > 0) *results = gather_tile(results_by_slot, slots_by_key, count);
}

}  // namespace linebloom::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
