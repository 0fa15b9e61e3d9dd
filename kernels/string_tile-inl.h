// Hashes a tile of strings of mixed lengths. Included once per vector target, after
// string_lanes-inl.h.
//
// The longest string sets the number of chunks, so no string costs a branch. A lane whose string
// has ended reads the key's neutral words instead, so no load leaves a string.

#include <algorithm>
#include <array>
#include <string_view>

HWY_BEFORE_NAMESPACE();
namespace linebloom::kernels::HWY_NAMESPACE {

class StringTile {
 public:
  static constexpr std::size_t kSize = 32;

  template <class Strings>
  HWY_INLINE void load(const Strings& strings, std::size_t first) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kSize; ++i) {
      const std::string_view string = strings[first + i];
      starts_[i] = reinterpret_cast<std::uintptr_t>(string.data());
      sizes_[i] = string.size();
    }
  }

  // Calls prefetch(offset, max_size) before each step.
  template <class PrefetchStep>
  HWY_INLINE void hash(const StringHashKey& key, std::uint64_t* hashes,
                       const PrefetchStep& prefetch) {
    SizeRange range = find_size_range();
    std::uint64_t is_long = 0;
    if (HWY_UNLIKELY(range.max > kMaxLaneBytes)) {
      is_long = hash_long_strings(key);
      range = find_size_range();
    }
    hash_lanes(key, range, hashes, prefetch);
    for (; is_long != 0; is_long &= is_long - 1)
      hashes[std::countr_zero(is_long)] = long_hashes_[std::countr_zero(is_long)];
  }

 private:
  static constexpr std::size_t kMaxLaneBytes = StringHashKey::kMaxLaneBytes;
  static constexpr std::size_t kChunkBytes = StringHashKey::kChunkBytes;
  using D32 = hn::Repartition<std::uint32_t, D64>;
  using Addresses = std::array<std::uint64_t, kSize>;

  struct SizeRange {
    std::size_t min, max;
  };

  // Lane-wise on 32-bit halves. A size with a nonzero high half only has to exceed kMaxLaneBytes.
  HWY_INLINE SizeRange find_size_range() const {
    auto min = hn::BitCast(D32(), hn::Load(D64(), sizes_.data()));
    auto max = min;
#pragma GCC unroll 16
    for (std::size_t i = kVectorWords; i < kSize; i += kVectorWords) {
      const auto sizes = hn::BitCast(D32(), hn::Load(D64(), &sizes_[i]));
      min = hn::Min(min, sizes);
      max = hn::Max(max, sizes);
    }
    min = hn::Or(min, hn::BitCast(D32(), hn::Set(D64(), ~std::uint64_t{UINT32_MAX})));
    return {hn::GetLane(hn::MinOfLanes(D32(), min)),
            hn::GetLane(hn::MaxOfLanes(D64(), hn::BitCast(D64(), max)))};
  }

  // Bit i is set if string i has more than `size` bytes.
  HWY_INLINE std::uint64_t find_longer_strings(std::size_t size) const {
    const hn::RebindToSigned<D64> d;
    std::uint64_t mask = 0;
#pragma GCC unroll 16
    for (std::size_t i = 0; i < kSize; i += kVectorWords) {
      std::array<std::uint8_t, 8> bits;
      hn::StoreMaskBits(d, hn::Gt(hn::BitCast(d, hn::Load(D64(), &sizes_[i])), hn::Set(d, size)),
                        bits.data());
      mask |= std::uint64_t{bits[0]} << i;
    }
    return mask;
  }

  // Hashes the strings that no lane takes, truncates them for the lanes, and returns their mask.
  HWY_NOINLINE std::uint64_t hash_long_strings(const StringHashKey& key) {
    const std::uint64_t is_long = find_longer_strings(kMaxLaneBytes);
    for (std::uint64_t rest = is_long; rest != 0; rest &= rest - 1) {
      const int i = std::countr_zero(rest);
      long_hashes_[i] =
          hash_long_string_outlined(key, {reinterpret_cast<const char*>(starts_[i]), sizes_[i]});
      sizes_[i] = kChunkBytes;
    }
    return is_long;
  }

  // Points each string of under 8 bytes at a padded copy, so that a whole word can be loaded.
  HWY_INLINE void pad_tiny_strings() {
    std::uint64_t is_tiny = invert_result_mask(find_longer_strings(7), kSize);
    for (; is_tiny != 0; is_tiny &= is_tiny - 1) {
      const int i = std::countr_zero(is_tiny);
      padded_[i] = load_short(reinterpret_cast<const char*>(starts_[i]), sizes_[i]);
      tails_[0][i] = tails_[1][i] = reinterpret_cast<std::uintptr_t>(&padded_[i]);
    }
  }

  template <class PrefetchStep>
  HWY_INLINE void hash_lanes(const StringHashKey& key, SizeRange range, std::uint64_t* hashes,
                             const PrefetchStep& prefetch) {
    const std::size_t common_bytes = get_body_bytes(range.min);
    const std::size_t body_bytes = get_body_bytes(range.max);
    // Addresses are stored in a separate pass, so that their loads do not wait for the stores.
    alignas(64) std::array<Addresses, kMaxLaneBytes / kChunkBytes> bases;
    for (std::size_t offset = common_bytes; offset < body_bytes; offset += kChunkBytes) {
      select_bases(key, offset, bases[offset / kChunkBytes]);
    }
    const bool has_short_strings = range.min < kChunkBytes;
    find_tail_addresses(16, tails_[0]);
    if (has_short_strings) find_tail_addresses(8, tails_[1]);
    if (range.min < 8) pad_tiny_strings();

    for (std::size_t first = 0; first < kSize; first += StringLanes::kSize) {
      prefetch(first, range.max);
      const auto address_in = [first](const Addresses& addresses, std::size_t offset = 0) {
        return [step = &addresses[first], offset](std::size_t i) {
          return reinterpret_cast<const char*>(step[i] + offset);
        };
      };
      StringLanes lanes(
          key, [&](std::size_t i) HWY_ATTR { return hn::Load(D64(), &sizes_[first + i]); });
      if (has_short_strings) {
        lanes.add_tail([&](std::size_t i) HWY_ATTR {
          return Chunks{gather_words(i, address_in(tails_[0])),
                        gather_words(i, address_in(tails_[1]))};
        });
      } else {
        lanes.add_tail([&](std::size_t i)
                           HWY_ATTR { return load_chunks(i, address_in(tails_[0])); });
      }
      for (std::size_t offset = 0; offset < body_bytes; offset += kChunkBytes) {
        const auto get_address =
            address_in(offset < common_bytes ? starts_ : bases[offset / kChunkBytes], offset);
        lanes.add_body(offset, [&](std::size_t i) HWY_ATTR { return load_chunks(i, get_address); });
      }
      lanes.store_hashes(hashes + first);
    }
  }

  // The start of each string whose body has a chunk at `offset`, and otherwise the neutral words.
  HWY_INLINE void select_bases(const StringHashKey& key, std::size_t offset,
                               Addresses& bases) const {
    const hn::RebindToSigned<D64> d;
    const auto neutral = hn::Set(D64(), reinterpret_cast<std::uintptr_t>(key.neutral.data()));
#pragma GCC unroll 16
    for (std::size_t i = 0; i < kSize; i += kVectorWords) {
      const auto has_chunk =
          hn::Gt(hn::BitCast(d, hn::Load(D64(), &sizes_[i])), hn::Set(d, offset + kChunkBytes));
      hn::Store(
          hn::IfThenElse(hn::RebindMask(D64(), has_chunk), hn::Load(D64(), &starts_[i]), neutral),
          D64(), &bases[i]);
    }
  }

  // `distance` bytes before each string's end, clamped to its start.
  HWY_INLINE void find_tail_addresses(std::size_t distance, Addresses& addresses) const {
    const hn::Repartition<std::uint16_t, D64> d16;
#pragma GCC unroll 16
    for (std::size_t i = 0; i < kSize; i += kVectorWords) {
      const auto offsets =
          hn::SaturatedSub(hn::BitCast(d16, hn::Load(D64(), &sizes_[i])), hn::Set(d16, distance));
      hn::Store(hn::Add(hn::Load(D64(), &starts_[i]), hn::BitCast(D64(), offsets)), D64(),
                &addresses[i]);
    }
  }

  alignas(64) Addresses starts_;
  alignas(64) Addresses sizes_;
  alignas(64) std::array<Addresses, 2> tails_;  // of the two words
  std::array<std::uint64_t, kSize> padded_;
  std::array<std::uint64_t, kSize> long_hashes_;
};

}  // namespace linebloom::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
