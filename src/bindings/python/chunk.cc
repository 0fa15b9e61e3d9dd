#include "chunk.h"

#include <bit>
#include <cstring>
#include <type_traits>
#include <utility>

namespace linebloom::python {
namespace {

static_assert(std::endian::native == std::endian::little);

// Bit i of `bits` as byte i, 0 or 1.
std::uint64_t expand_bits_to_bytes(std::uint8_t bits) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  return ((bits * kOnes & 0x8040201008040201) + 0x7F * kOnes) >> 7 & kOnes;
}

void apply_validity(const ValidityBitmap& validity, std::span<std::uint8_t> flags) {
  std::size_t row = 0;
  const auto apply_to_row = [&] {
    flags[row] &= static_cast<std::uint8_t>(validity.is_valid(row));
  };
  for (; row < flags.size() && (validity.offset + row) % 8 != 0; ++row) apply_to_row();
  for (; row + 8 <= flags.size(); row += 8) {
    std::uint64_t flag_word = 0;
    std::memcpy(&flag_word, &flags[row], sizeof flag_word);
    flag_word &= expand_bits_to_bytes(validity.bits[(validity.offset + row) / 8]);
    std::memcpy(&flags[row], &flag_word, sizeof flag_word);
  }
  for (; row < flags.size(); ++row) apply_to_row();
}

template <class T>
class IntChunk final : public Chunk {
 public:
  explicit IntChunk(const StridedArray& items) : Chunk(items.size), items_(items) {}

  bool is_zero_copy() const noexcept override {
    return !items_.is_byte_swapped && items_.stride == sizeof(T) &&
           reinterpret_cast<std::uintptr_t>(items_.data) % alignof(T) == 0;
  }

  Keys get_keys(std::size_t first, std::size_t count, const KeyHasher& hasher,
                ScratchBuffers& scratch) const override {
    if (is_zero_copy()) {
      return std::span(reinterpret_cast<const T*>(items_.get_address(first)), count);
    }
    const StridedArray items = items_;
    const std::span<Hash> hashes = scratch.reserve_hashes(count);
    for (std::size_t i = 0; i < count; ++i) {
      T key = 0;
      std::memcpy(&key, items.get_address(first + i), sizeof key);
      if (items.is_byte_swapped) {
        key = static_cast<T>(__builtin_bswap64(key) >> (64 - 8 * sizeof key));
      }
      hashes[i] = hasher.hash_key(key);
    }
    return hashes;
  }

 private:
  StridedArray items_;
};

template <class T>
std::unique_ptr<Chunk> make_typed_chunk(const StridedArray& items, bool is_signed) {
  if (is_signed) return std::make_unique<IntChunk<T>>(items);
  return std::make_unique<IntChunk<std::make_unsigned_t<T>>>(items);
}

class FixedWidthChunk final : public StringChunk {
 public:
  explicit FixedWidthChunk(const StridedArray& items) : StringChunk(items.size), items_(items) {}

  bool is_zero_copy() const noexcept override {
    return items_.width != 0 && std::cmp_equal(items_.stride, items_.width);
  }

  Keys get_keys(std::size_t first, std::size_t count, const KeyHasher& /*hasher*/,
                ScratchBuffers& scratch) const override {
    if (is_zero_copy()) {
      return StringKeys::from_fixed_width({items_.get_address(first), count * items_.width},
                                          items_.width);
    }
    const std::span<std::string_view> views = scratch.reserve_views(count);
    for (std::size_t i = 0; i < count; ++i) views[i] = get_string(first + i);
    return views;
  }

  std::string_view get_string(std::size_t row) const noexcept override {
    return {items_.get_address(row), items_.width};
  }

 private:
  StridedArray items_;
};

}  // namespace

void Chunk::clear_null_flags(std::size_t first, std::span<std::uint8_t> flags) const {
  for (const ValidityBitmap& validity : validities_) {
    apply_validity({validity.bits, validity.offset + first}, flags);
  }
}

std::unique_ptr<Chunk> make_int_chunk(const StridedArray& items, bool is_signed) {
  switch (items.width) {
    case 1:
      return make_typed_chunk<std::int8_t>(items, is_signed);
    case 2:
      return make_typed_chunk<std::int16_t>(items, is_signed);
    case 4:
      return make_typed_chunk<std::int32_t>(items, is_signed);
    default:
      return make_typed_chunk<std::int64_t>(items, is_signed);
  }
}

std::unique_ptr<StringChunk> make_fixed_width_chunk(const StridedArray& items) {
  return std::make_unique<FixedWidthChunk>(items);
}

}  // namespace linebloom::python
