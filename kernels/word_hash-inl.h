// The hash of string_hash.h for strings of whole words: UUIDs, 128-bit integers, and the field
// hashes of tuples. Included once per target, after string_lanes-inl.h.

#include <array>
#include <string_view>

HWY_BEFORE_NAMESPACE();
namespace linebloom::kernels::HWY_NAMESPACE {

#if LINEBLOOM_VECTOR_TARGET
// Adds the two words of the tail, and reduces the sums.
HWY_INLINE V64 finish_word_lanes(const StringHashKey& key, LaneSums<D64> sums, V64 first,
                                 V64 second) {
  const D64 d;
  sums.add_terms(first, hn::Set(d, key.passes[0].tail[0]), hn::Set(d, key.passes[1].tail[0]));
  sums.add_terms(second, hn::Set(d, key.passes[0].tail[1]), hn::Set(d, key.passes[1].tail[1]));
  return reduce_lanes(key, sums);
}
#endif

inline void hash_word_pairs(const StringHashKey& key, const void* pairs, std::size_t count,
                            std::uint64_t* HWY_RESTRICT hashes) noexcept {
  constexpr std::size_t kPairBytes = 16;
  const auto* const bytes = static_cast<const char*>(pairs);
  std::size_t i = 0;
#if LINEBLOOM_VECTOR_TARGET
  const V64 size = hn::Set(D64(), kPairBytes);
  for (; i + kVectorWords <= count; i += kVectorWords) {
    prefetch_at(bytes, i * kPairBytes + kStreamBytes);
    const auto [first, second] =
        load_chunks(i, [bytes](std::size_t j) { return bytes + j * kPairBytes; });
    hn::StoreU(finish_word_lanes(key, {size, size}, first, second), D64(), hashes + i);
  }
#endif
  for (; i < count; ++i)
    hashes[i] = add_tail_and_reduce(key, {bytes + i * kPairBytes, kPairBytes}, {});
}

inline void hash_word_columns(const StringHashKey& key, const std::uint64_t* const* columns,
                              std::size_t column_count, std::size_t count,
                              std::uint64_t* HWY_RESTRICT hashes) noexcept {
  std::size_t i = 0;
#if LINEBLOOM_VECTOR_TARGET
  const D64 d;
  const std::size_t body_words = get_body_bytes(8 * column_count) / 8;
  const V64 size = hn::Set(d, 8 * column_count);
  const std::uint64_t* const first = columns[column_count - 2];
  const std::uint64_t* const second = columns[column_count - 1];
  for (; i + kVectorWords <= count; i += kVectorWords) {
    LaneSums<D64> sums{size, size};
    for (std::size_t j = 0; j < body_words; ++j) {
      sums.add_terms(hn::LoadU(d, columns[j] + i), hn::Set(d, key.passes[0].body[j]),
                     hn::Set(d, key.passes[1].body[j]));
    }
    prefetch_at(first + i, kStreamBytes);
    prefetch_at(second + i, kStreamBytes);
    hn::StoreU(finish_word_lanes(key, sums, hn::LoadU(d, first + i), hn::LoadU(d, second + i)), d,
               hashes + i);
  }
#endif
  for (std::array<std::uint64_t, kMaxFieldCount> row; i < count; ++i) {
    for (std::size_t j = 0; j < column_count; ++j) row[j] = columns[j][i];
    hashes[i] =
        hash_string_scalar(key, {reinterpret_cast<const char*>(row.data()), 8 * column_count});
  }
}

}  // namespace linebloom::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
