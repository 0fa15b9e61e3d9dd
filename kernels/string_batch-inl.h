// Selects the method for each run of a batch of strings. Included once per vector target, after
// string_tile-inl.h.

#include <string_view>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace linebloom::kernels::HWY_NAMESPACE {

// Prefetches for one step. Recent strings' `max_size` predicts how much of each will be read.
template <class Strings>
HWY_INLINE void prefetch_step(const Strings& strings, std::size_t first, std::size_t max_size) {
#pragma GCC unroll 2
  for (std::size_t i = first; i < first + StringLanes::kSize; i += kGroupStrings) {
    if (max_size <= 16) {
      strings.template prefetch<16>(i);
    } else if (max_size <= 48) {
      strings.template prefetch<40>(i);
    } else if (max_size <= 112) {
      strings.template prefetch<96>(i);
    } else {
      strings.template prefetch<StringHashKey::kMaxLaneBytes>(i);
    }
  }
}

template <class Strings>
HWY_INLINE bool has_uniform_step(const Strings& strings, std::size_t first, std::size_t size) {
  std::size_t differences = 0;
#pragma GCC unroll 16
  for (std::size_t i = 0; i < StringLanes::kSize; ++i)
    differences |= strings[first + i].size() ^ size;
  return differences == 0;
}

// Hashes steps while all their strings have `size` bytes, as IDs do, and returns the next index.
// These need no addresses computed. `size` is from 8 to kMaxLaneBytes.
template <class Strings>
HWY_INLINE std::size_t hash_uniform_steps(const StringHashKey& key, const Strings& strings,
                                          std::size_t first, std::size_t count, std::size_t size,
                                          std::uint64_t* HWY_RESTRICT hashes) {
  const V64 sizes = hn::Set(D64(), size);
  for (; first + StringLanes::kSize <= count && has_uniform_step(strings, first, size);
       first += StringLanes::kSize) {
    prefetch_step(strings, first, size);
    const auto address_at = [&](std::size_t offset) {
      return
          [&strings, first, offset](std::size_t i) { return strings[first + i].data() + offset; };
    };
    StringLanes lanes(key, [sizes](std::size_t) HWY_ATTR { return sizes; });
    if (size < StringHashKey::kChunkBytes) {
      lanes.add_tail([&](std::size_t i) HWY_ATTR {
        return Chunks{gather_words(i, address_at(0)), gather_words(i, address_at(size - 8))};
      });
    } else {
      lanes.add_tail([&](std::size_t i) HWY_ATTR { return load_chunks(i, address_at(size - 16)); });
      for (std::size_t offset = 0; offset < size - 16; offset += StringHashKey::kChunkBytes) {
        lanes.add_body(offset,
                       [&](std::size_t i) HWY_ATTR { return load_chunks(i, address_at(offset)); });
      }
    }
    lanes.store_hashes(hashes + first);
  }
  return first;
}

// Hashes all but fewer than a tile of strings, and returns their count.
template <class Strings>
HWY_INLINE std::size_t hash_string_tiles(const StringHashKey& key, const Strings& strings,
                                         std::size_t count, std::uint64_t* hashes) {
  constexpr std::size_t kMaxLaneBytes = StringHashKey::kMaxLaneBytes;
  StringTile tile;
  std::size_t first = 0;
  while (first + StringTile::kSize <= count) {
    const std::size_t size = strings[first].size();
    if (size >= 8 && size <= kMaxLaneBytes) {
      const std::size_t next = hash_uniform_steps(key, strings, first, count, size, hashes);
      if (std::exchange(first, next) != next) continue;
    }
    if (size > kMaxLaneBytes && strings[first + 1].size() > kMaxLaneBytes) {
      for (std::size_t i = first; i < first + StringTile::kSize; ++i) {
        strings.template prefetch<kOwnBytes>(i);
        const std::string_view string = strings[i];
        hashes[i] = string.size() < 16 ? hash_string(key, string) : hash_long_string(key, string);
      }
    } else {
      tile.load(strings, first);
      tile.hash(key, hashes + first, [&](std::size_t offset, std::size_t max_size) HWY_ATTR {
        prefetch_step(strings, first + offset, max_size);
      });
    }
    first += StringTile::kSize;
  }
  return first;
}

}  // namespace linebloom::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
