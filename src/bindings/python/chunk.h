// A contiguous range of a column's rows. Reading it does not need the GIL; destroying it does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "linebloom/key_hasher.h"

namespace linebloom::python {

// Reusable buffers for converted keys. Each call invalidates the previous span of the same type.
class ScratchBuffers {
 public:
  std::span<Hash> reserve_hashes(std::size_t count) { return reserve_prefix(hashes_, count); }
  std::span<std::string_view> reserve_views(std::size_t count) {
    return reserve_prefix(views_, count);
  }
  std::span<ArrowView> reserve_arrow_views(std::size_t count) {
    return reserve_prefix(arrow_views_, count);
  }

 private:
  template <class T>
  static std::span<T> reserve_prefix(std::vector<T>& items, std::size_t count) {
    if (items.size() < count) items.resize(count);
    return {items.data(), count};
  }

  std::vector<Hash> hashes_;
  std::vector<std::string_view> views_;
  std::vector<ArrowView> arrow_views_;
};

// Arrow's validity bitmap: a zero bit marks a null. If `bits` is null, every row is valid.
struct ValidityBitmap {
  const std::uint8_t* bits = nullptr;
  std::size_t offset = 0;

  bool is_valid(std::size_t row) const noexcept {
    return bits == nullptr || (bits[(offset + row) / 8] >> (offset + row) % 8 & 1) != 0;
  }
};

class Chunk {
 public:
  explicit Chunk(std::size_t size) noexcept : size_(size) {}
  Chunk(const Chunk&) = delete;
  Chunk& operator=(const Chunk&) = delete;
  virtual ~Chunk() = default;

  std::size_t size() const noexcept { return size_; }

  // Returns one key per row, or its hash from `hasher`. The key of a null row is arbitrary. Every
  // call on a chunk must pass the same hasher.
  virtual Keys get_keys(std::size_t first, std::size_t count, const KeyHasher& hasher,
                        ScratchBuffers& scratch) const = 0;
  // Whether get_keys() returns a view of the column's memory, without using `scratch`.
  virtual bool is_zero_copy() const noexcept { return false; }

  virtual bool has_nulls() const noexcept { return !validities_.empty(); }
  // Zeroes the flag of each null row. The flags are 0 or 1.
  virtual void clear_null_flags(std::size_t first, std::span<std::uint8_t> flags) const;

  void add_validity(ValidityBitmap validity) {
    if (validity.bits != nullptr) validities_.push_back(validity);
  }
  void set_owner(std::shared_ptr<const void> owner) { owner_ = std::move(owner); }

 private:
  std::size_t size_;
  std::vector<ValidityBitmap> validities_;
  std::shared_ptr<const void> owner_;
};

// A chunk of strings that are also accessible individually.
class StringChunk : public Chunk {
 public:
  using Chunk::Chunk;

  // `row` must not be null.
  virtual std::string_view get_string(std::size_t row) const noexcept = 0;
};

// `bytes` must have the size of a UUID.
inline Uuid copy_uuid(std::string_view bytes) noexcept {
  Uuid uuid{};
  std::memcpy(uuid.bytes.data(), bytes.data(), sizeof uuid);
  return uuid;
}

// `size` elements of `width` bytes, `stride` bytes apart.
struct StridedArray {
  const char* data;
  std::size_t size;
  std::size_t width;
  std::ptrdiff_t stride;
  bool is_byte_swapped = false;  // non-native byte order

  const char* get_address(std::size_t row) const noexcept {
    return data + static_cast<std::ptrdiff_t>(row) * stride;
  }
};

std::unique_ptr<Chunk> make_int_chunk(const StridedArray& items, bool is_signed);
// String keys of exactly `items.width` bytes, including trailing NULs.
std::unique_ptr<StringChunk> make_fixed_width_chunk(const StridedArray& items);

}  // namespace linebloom::python
