// Batches of keys, in the layouts that programs and column stores hold them.
#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "linebloom/arrow_view.h"
#include "linebloom/info.h"
#include "linebloom/key_types.h"

namespace linebloom {

// Arrow's validity bitmap: key i is null unless bit `offset + i` is set, lowest bit first. Without
// `bits`, no key is null.
struct Validity {
  const std::uint8_t* bits = nullptr;
  std::size_t offset = 0;

  bool is_valid(std::size_t index) const noexcept {
    return bits == nullptr || (bits[(offset + index) / 8] >> (offset + index) % 8 & 1) != 0;
  }
};

namespace detail {

template <class R>
concept Array = std::ranges::contiguous_range<const R> && std::ranges::sized_range<const R>;

// The element types that bulk calls read in place.
template <class T>
concept ArrayKey = IntKey<T> || TimeKey<T> || Int128Key<T> ||
    OneOf<T, std::string_view, std::string, Uuid, Decimal, Hash>;

enum class KeyLayout : std::uint8_t {
  kSigned,
  kUnsigned,
  kTimes,
  kWordPairs,
  kDecimalColumn,
  kDecimals,
  kColumns,
  // The layouts of strings, which are also those of other kinds' text.
  kViews,
  kStrings,
  kOffsets,
  kArrowViews,
  kFixedWidth,
};

struct KeyStorage {
  const void* items;
  const void* base;   // the bytes that offsets index, or the buffers of Arrow's views
  std::size_t width;  // of one item, in bytes; 0 for columns
  std::size_t count;
  std::int64_t
      parameter;  // a time's unit in nanoseconds, a decimal's scale, or the columns' first row
  KeyKind kind;   // kNoKind for hashes
  KeyLayout layout;
  std::size_t following_count = 0;  // of items after a slice, which kernels may prefetch
};

}  // namespace detail

// A borrowed batch of keys whose kind is known at run time. It is cheap to copy. The factories
// throw kInvalidArgument on invalid input, so a batch is rejected before any of it is inserted.
class LINEBLOOM_API Keys {
 public:
  // From a contiguous range of integers, enums, std::string_view, std::string, Uuid, sys_time,
  // Decimal, 128-bit integers or Hash.
  template <detail::Array R, detail::ArrayKey T = std::ranges::range_value_t<R>>
  Keys(const R& keys) noexcept
      : storage_(describe_array<T>(std::ranges::data(keys), std::ranges::size(keys))) {}
  explicit Keys(const detail::KeyStorage& storage) noexcept : storage_(storage) {}

  // UUIDs, or little-endian 128-bit integers: 16 bytes each, at any alignment.
  static Keys from_uuids(std::span<const std::byte> bytes);
  static Keys from_int128s(std::span<const std::byte> bytes);
  // Signed counts of `unit` since 1970-01-01 UTC, of 32 or 64 bits. For dates, `unit` is 24 hours.
  static Keys from_times(const Keys& counts, std::chrono::nanoseconds unit);
  // Coefficients of `width` bytes each, in little-endian two's complement, as in Arrow.
  static Keys from_decimals(std::span<const std::byte> bytes, std::size_t width, int scale);
  // Strings as the text of another kind; docs/format.md gives the syntax. Null rows are not
  // checked, so the bulk call needs the same `validity`.
  static Keys from_text(KeyKind kind, const Keys& strings, const Validity& validity = {});
  // Tuples, with one column for each field. `columns` is borrowed too.
  static Keys from_columns(std::span<const Keys> columns);

  std::size_t size() const noexcept { return storage_.count; }

  // Whether a filter of this kind accepts these keys.
  bool matches_key_kind(KeyKind kind) const noexcept {
    return storage_.kind == kind || storage_.kind == detail::kNoKind;
  }

  // Up to `count` keys, starting at index `first`.
  Keys slice(std::size_t first, std::size_t count) const noexcept;

  // The hashes in place, if the keys are 64-bit integers or hashes already; otherwise null.
  const std::uint64_t* get_precomputed_hashes() const noexcept {
    const bool is_hash = storage_.layout <= Layout::kUnsigned && storage_.width == sizeof(Hash);
    return is_hash ? static_cast<const std::uint64_t*>(storage_.items) : nullptr;
  }

  const detail::KeyStorage& storage() const noexcept { return storage_; }

 protected:
  using Layout = detail::KeyLayout;

  static Keys wrap_offsets(const void* offsets, std::size_t width, std::size_t offset_count,
                           std::span<const char> bytes);
  static Keys wrap_views(std::span<const ArrowView> views,
                         std::span<const char* const> buffers) noexcept;
  static Keys wrap_fixed_width(std::span<const char> bytes, std::size_t width);

  // Throws kWrongKeyKind unless matches_key_kind().
  void require_key_kind(KeyKind kind) const;

 private:
  template <class T>
  static detail::KeyStorage describe_array(const T* items, std::size_t count) noexcept {
    detail::KeyStorage storage{
        items, nullptr, sizeof(T), count, 0, detail::kKindOf<T>, Layout::kUnsigned};
    if constexpr (std::is_enum_v<T>) {
      if (std::is_signed_v<std::underlying_type_t<T>>) storage.layout = Layout::kSigned;
    } else if constexpr (TimeKey<T>) {
      storage.layout = Layout::kTimes;
      storage.parameter = detail::kTimeUnit<T>.count();
    } else if constexpr (Int128Key<T> || std::same_as<T, Uuid>) {
      storage.layout = Layout::kWordPairs;
    } else if constexpr (std::same_as<T, Decimal>) {
      storage.layout = Layout::kDecimals;
    } else if constexpr (StringKey<T>) {
      storage.layout = std::same_as<T, std::string> ? Layout::kStrings : Layout::kViews;
    } else if constexpr (std::is_signed_v<T>) {
      storage.layout = Layout::kSigned;
    }
    return storage;
  }

  detail::KeyStorage storage_;
};

// A batch whose kind is known at compile time.
template <KeyKind kKind>
class KeysOf : public Keys {
 public:
  template <detail::Array R, detail::ArrayKey T = std::ranges::range_value_t<R>>
  requires KeyOrHash<T, kKind> KeysOf(const R& keys)
  noexcept : Keys(keys) {}
  // From a batch whose kind is checked at run time.
  template <std::same_as<Keys> Batch>
  KeysOf(const Batch& keys) : Keys(keys) {
    require_key_kind(kKind);
  }

  // Arrow's layout: key i is bytes[offsets[i], offsets[i + 1]). Offsets have 32 or 64 bits.
  template <detail::Array R, detail::Integer T = std::ranges::range_value_t<R>>
  requires(kKind == KeyKind::kString && sizeof(T) >= sizeof(std::uint32_t)) static KeysOf
      from_offsets(const R& offsets, std::span<const char> bytes) {
    return wrap_offsets(std::ranges::data(offsets), sizeof(T), std::ranges::size(offsets), bytes);
  }

  // Arrow's view layout. Like any pointer, each view must be valid; none is validated.
  static KeysOf from_views(std::span<const ArrowView> views,
                           std::span<const char* const> buffers) requires(kKind ==
                                                                          KeyKind::kString) {
    return wrap_views(views, buffers);
  }

  // Keys of `width` bytes each, with no separator.
  static KeysOf from_fixed_width(std::span<const char> bytes,
                                 std::size_t width) requires(kKind == KeyKind::kString) {
    return wrap_fixed_width(bytes, width);
  }
};

using IntKeys = KeysOf<KeyKind::kInt>;
using StringKeys = KeysOf<KeyKind::kString>;

}  // namespace linebloom
