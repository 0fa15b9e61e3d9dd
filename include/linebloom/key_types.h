// The C++ types that are keys, and the kind of each.
#pragma once

#include <array>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "linebloom/key_kind.h"

namespace linebloom {

// A key reduced to 64 bits, by filter.hash_key() or by the caller. A filter mixes it with its seed,
// so a weak hash is safe as long as distinct keys keep distinct values. Filters of any kind take
// it.
struct Hash {
  std::uint64_t value;
};

// In the order of its text.
struct Uuid {
  std::array<std::uint8_t, 16> bytes;
};

__extension__ using Int128 = __int128;
__extension__ using UInt128 = unsigned __int128;

// coefficient / 10^scale. 1.50 and 1.5 are one key.
struct Decimal {
  Int128 coefficient;
  int scale = 0;
};

namespace detail {

template <class T, class... Choices>
concept OneOf = (std::same_as<T, Choices> || ...);

template <class T>
concept Integer = std::integral<T> && sizeof(T) <= sizeof(std::uint64_t) &&
                  !OneOf<T, bool, char, wchar_t, char8_t, char16_t, char32_t>;

template <class T>
inline constexpr bool kIsTime = false;
template <std::integral Count, class Period>
inline constexpr bool kIsTime<std::chrono::sys_time<std::chrono::duration<Count, Period>>> =
    std::ratio_divide<Period, std::nano>::den == 1 && sizeof(Count) >= 4 && std::is_signed_v<Count>;

template <class Time>
inline constexpr std::chrono::nanoseconds kTimeUnit{
    std::ratio_divide<typename Time::period, std::nano>::num};

}  // namespace detail

// Floats, bool and characters are not keys. An enum is its value.
template <class T>
concept IntKey = detail::Integer<T> || std::is_enum_v<T>;
template <class T>
concept TextKey = std::convertible_to<const T&, std::string_view> && !std::is_null_pointer_v<T>;
// A contiguous range of std::byte is the string of those bytes, as is a span of unsigned char.
template <class T>
concept BytesKey = std::convertible_to<const T&, std::span<const std::byte>> ||
    detail::OneOf<T, std::span<const unsigned char>, std::span<unsigned char>>;
template <class T>
concept StringKey = TextKey<T> || BytesKey<T>;
// A std::chrono::sys_time in whole nanoseconds or coarser, such as sys_days.
template <class T>
concept TimeKey = detail::kIsTime<T>;
template <class T>
concept Int128Key = detail::OneOf<T, Int128, UInt128>;

namespace detail {

inline constexpr KeyKind kNoKind{};

template <class T>
inline constexpr KeyKind kKindOf = IntKey<T>                  ? KeyKind::kInt
                                   : StringKey<T>             ? KeyKind::kString
                                   : std::same_as<T, Uuid>    ? KeyKind::kUuid
                                   : TimeKey<T>               ? KeyKind::kTime
                                   : std::same_as<T, Decimal> ? KeyKind::kDecimal
                                   : Int128Key<T>             ? KeyKind::kInt128
                                                              : kNoKind;
template <class... Fields>
inline constexpr KeyKind kKindOf<std::tuple<Fields...>> =
    sizeof...(Fields) > 0 && ((kKindOf<std::remove_cvref_t<Fields>> != kNoKind) && ...)
        ? make_tuple_kind(std::array<KeyKind, sizeof...(Fields)>{
              kKindOf<std::remove_cvref_t<Fields>>...})
        : kNoKind;
template <class First, class Second>
inline constexpr KeyKind kKindOf<std::pair<First, Second>> = kKindOf<std::tuple<First, Second>>;

template <StringKey T>
std::string_view view_string(const T& key) noexcept {
  if constexpr (TextKey<T>) {
    return key;
  } else {
    return {reinterpret_cast<const char*>(std::data(key)), std::size(key)};
  }
}

}  // namespace detail

// Any of the above, or a std::tuple or std::pair of them.
template <class T>
concept AnyKey = detail::kKindOf<T>
!= detail::kNoKind;
template <class T, KeyKind kKind>
concept KeyOf = detail::kKindOf<T>
== kKind;
template <class T, KeyKind kKind>
concept KeyOrHash = KeyOf<T, kKind> || std::same_as<T, Hash>;

// The kind of a key type, or of the tuple of several.
template <AnyKey... Fields>
inline constexpr KeyKind kKeyKindOf = detail::kKindOf<std::tuple<Fields...>>;

// Integers are widened by value: int8 -7 and int64 -7 are one key.
template <IntKey T>
constexpr Hash hash_of(T key) noexcept {
  return {static_cast<std::uint64_t>(key)};
}
// A string's hash depends on the filter's seed and format version: call filter.hash_key(key).
Hash hash_of(std::string_view key) = delete;

}  // namespace linebloom
