// The hasher of the filter that receives a column. If that filter does not exist yet, the hasher is
// created when the key kind becomes known.
#pragma once

#include <cstdint>
#include <optional>

#include "linebloom/key_hasher.h"

namespace linebloom::python {

// Whether values of kind `source` can represent keys of kind `target`, field by field. Readers drop
// types: a UUID may arrive as text or binary, and a 128-bit integer as a decimal.
constexpr bool is_convertible(KeyKind source, KeyKind target) noexcept {
  using enum KeyKind;
  if (get_field_count(source) != get_field_count(target)) return false;
  for (std::size_t i = 0; i < get_field_count(source); ++i) {
    const KeyKind from = get_field_kind(source, i);
    const KeyKind to = get_field_kind(target, i);
    const bool is_parsed = from == kString && to != kInt;
    const bool is_widened = (from == kInt || from == kDecimal) && (to == kDecimal || to == kInt128);
    if (from != to && !is_parsed && !is_widened) return false;
  }
  return true;
}

class LazyHasher {
 public:
  LazyHasher() = default;
  // For the filter that `info` describes.
  LazyHasher(const KeyHasher& hasher, const Info& info) noexcept
      : hasher_(hasher), seed_(info.seed), format_version_(info.format_version) {}
  // For a new filter with this seed.
  explicit LazyHasher(std::uint64_t seed) noexcept : seed_(seed) {}

  bool has_key_kind() const noexcept { return hasher_.has_value(); }

  // Returns false if the key kind is already set to one that `kind` is not convertible to.
  bool try_set_key_kind(KeyKind kind) {
    if (!hasher_) hasher_ = create_hasher(kind);
    return is_convertible(kind, hasher_->key_kind());
  }

  // Requires has_key_kind().
  const KeyHasher& get() const noexcept { return *hasher_; }

  // The same hash functions for another kind, such as that of a tuple's field.
  KeyHasher create_hasher(KeyKind kind) const { return KeyHasher(kind, seed_, format_version_); }

 private:
  std::optional<KeyHasher> hasher_;
  std::uint64_t seed_ = 0;
  unsigned format_version_ = kFormatVersion;
};

}  // namespace linebloom::python
