// The hash of string_hash.h with one string in each 64-bit lane, so that no sum crosses lanes.
// Included once per vector target, after string_hash-inl.h.

#include <algorithm>
#include <array>

HWY_BEFORE_NAMESPACE();
namespace linebloom::kernels::HWY_NAMESPACE {

// The first and second word of one chunk of each string.
struct Chunks {
  V64 first, second;
};

// Block b of the result is load_block(first + 2 * b).
template <class D, class LoadBlock>
HWY_INLINE hn::Vec<D> load_alternate_blocks(D d, std::size_t first, const LoadBlock& load_block) {
  if constexpr (hn::MaxLanes(D()) == 2) {
    return load_block(first);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_alternate_blocks(half, first + hn::MaxLanes(half), load_block),
                       load_alternate_blocks(half, first, load_block));
  }
}

// Lane i is the 16 bytes at get_address(first + i).
template <class GetAddress>
HWY_INLINE Chunks load_chunks(std::size_t first, const GetAddress& get_address) {
  const auto load_block = [&](std::size_t i)
                              HWY_ATTR { return load_words_unaligned(D128(), get_address(i)); };
  const V64 even = load_alternate_blocks(D64(), first, load_block);
  const V64 odd = load_alternate_blocks(D64(), first + 1, load_block);
  return {hn::InterleaveLower(D64(), even, odd), hn::InterleaveUpper(D64(), even, odd)};
}

// Lane i is the 8 bytes at get_address(first + i).
template <class GetAddress>
HWY_INLINE V64 gather_words(std::size_t first, const GetAddress& get_address) {
  const auto load = [&](std::size_t i) HWY_ATTR {
    return hn::Set(D128(), load_bytes<std::uint64_t>(get_address(i)));
  };
  return load_alternate_blocks(D64(), first, [&](std::size_t i) HWY_ATTR {
    return hn::InterleaveLower(D128(), load(i), load(i + 1));
  });
}

// reduce_sums() in each lane.
HWY_INLINE V64 reduce_lanes(const StringHashKey& key, const LaneSums<D64>& sums) {
  const hn::Repartition<std::uint32_t, D64> d32;
  const auto multiply = [](V64 sum, std::uint64_t factor)
                            HWY_ATTR { return multiply_low_halves(sum, hn::Set(D64(), factor)); };
  const std::uint64_t first = key.passes[0].reducer;
  const std::uint64_t second = key.passes[1].reducer;
  const V64 low = hn::Add(hn::ShiftRight<32>(hn::Add(sums.first, multiply(sums.first, first))),
                          multiply(sums.first, first >> 32));
  const V64 high = hn::Add(hn::Add(sums.second, multiply(sums.second, second)),
                           hn::ShiftLeft<32>(multiply(sums.second, second >> 32)));
  return hn::BitCast(D64(), hn::OddEven(hn::BitCast(d32, high), hn::BitCast(d32, low)));
}

// The sums of one step's strings. Its independent vectors share each key that is loaded. Each
// `load` takes the index of a vector's first string within the step.
class StringLanes {
 public:
  static constexpr std::size_t kSize = std::max(2 * kVectorWords, kGroupStrings);

  template <class Load>
  HWY_INLINE StringLanes(const StringHashKey& key, const Load& load_sizes) : key_(key) {
#pragma GCC unroll 4
    for (std::size_t v = 0; v < kVectorCount; ++v)
      sums_[v].first = sums_[v].second = load_sizes(v * kVectorWords);
  }

  template <class Load>
  HWY_INLINE void add_tail(const Load& load) {
    add_chunks(key_.passes[0].tail.data(), key_.passes[1].tail.data(), load);
  }
  template <class Load>
  HWY_INLINE void add_body(std::size_t offset, const Load& load) {
    add_chunks(&key_.passes[0].body[offset / 8], &key_.passes[1].body[offset / 8], load);
  }

  HWY_INLINE void store_hashes(std::uint64_t* hashes) const {
#pragma GCC unroll 4
    for (std::size_t v = 0; v < kVectorCount; ++v)
      hn::StoreU(reduce_lanes(key_, sums_[v]), D64(), hashes + v * kVectorWords);
  }

 private:
  static constexpr std::size_t kVectorCount = kSize / kVectorWords;

  template <class Load>
  HWY_INLINE void add_chunks(const std::uint64_t* first_keys, const std::uint64_t* second_keys,
                             const Load& load) {
    const D64 d;
#pragma GCC unroll 4
    for (std::size_t v = 0; v < kVectorCount; ++v) {
      const Chunks chunks = load(v * kVectorWords);
      sums_[v].add_terms(chunks.first, hn::Set(d, first_keys[0]), hn::Set(d, second_keys[0]));
      sums_[v].add_terms(chunks.second, hn::Set(d, first_keys[1]), hn::Set(d, second_keys[1]));
    }
  }

  const StringHashKey& key_;
  // std::array's implicit constructor would lack the target's attributes.
  LaneSums<D64> sums_[kVectorCount];
};

}  // namespace linebloom::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
