// The type of a filter's keys. A filter rejects keys of any other type.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "linebloom/detail/export.h"

namespace linebloom {

// A tuple's kind is those of its fields, four bits each, the first lowest; see make_tuple_kind().
enum class KeyKind : std::uint64_t {
  kInt = 1,
  kString = 2,
  kUuid = 3,
  kTime = 4,
  kDecimal = 5,
  kInt128 = 6,
};

inline constexpr std::size_t kMaxFieldCount = 16;

// 1 unless the kind is a tuple's.
constexpr std::size_t get_field_count(KeyKind kind) noexcept {
  return (std::bit_width(static_cast<std::uint64_t>(kind)) + 3) / 4;
}

constexpr KeyKind get_field_kind(KeyKind kind, std::size_t index) noexcept {
  return static_cast<KeyKind>(static_cast<std::uint64_t>(kind) >> 4 * index & 15);
}

constexpr bool is_valid_kind(KeyKind kind) noexcept {
  for (std::size_t i = 0; i < get_field_count(kind); ++i) {
    if (get_field_kind(kind, i) < KeyKind::kInt || get_field_kind(kind, i) > KeyKind::kInt128)
      return false;
  }
  return get_field_count(kind) > 0;
}

namespace detail {
[[noreturn]] LINEBLOOM_API void throw_field_count_error(std::size_t field_count);
[[noreturn]] void throw_key_kind_error(KeyKind expected, KeyKind actual);
}  // namespace detail

// Nested tuples are flattened, and a tuple of one field is that field. Throws kInvalidArgument
// unless that leaves 1 to kMaxFieldCount fields.
constexpr KeyKind make_tuple_kind(std::span<const KeyKind> fields) {
  std::uint64_t code = 0;
  std::size_t count = 0;
  for (const KeyKind field : fields) {
    if (count < kMaxFieldCount) code |= static_cast<std::uint64_t>(field) << 4 * count;
    count += get_field_count(field);
  }
  if (count == 0 || count > kMaxFieldCount) detail::throw_field_count_error(count);
  return static_cast<KeyKind>(code);
}

// "integer", "string", "uuid", "time", "decimal" or "int128"; for a tuple, those joined by commas.
LINEBLOOM_API std::string get_name(KeyKind kind);
// The inverse. Throws kInvalidArgument, listing the names.
LINEBLOOM_API KeyKind parse_key_kind(std::string_view name);

}  // namespace linebloom
