// Turns keys into the 64-bit hashes that a filter stores. Except for integers, times and decimals,
// a hash is valid only for filters with the same seed and format version.
//
// Threads: immutable, and cheap to copy.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "linebloom/info.h"
#include "linebloom/keys.h"

namespace linebloom {

namespace detail {
struct StringHashKey;
}

// An unpredictable seed, for a filter that need not merge with any other.
LINEBLOOM_API std::uint64_t generate_random_seed();

class LINEBLOOM_API KeyHasher {
 public:
  // For filters that do not exist yet; otherwise use filter.hasher().
  explicit KeyHasher(KeyKind kind, std::uint64_t seed = 0,
                     unsigned format_version = kFormatVersion);

  KeyKind key_kind() const noexcept { return key_kind_; }

  // The hash of a key of this kind, or of one field of such a tuple. The kind is not checked.
  template <AnyKey Key>
  Hash hash_key(const Key& key) const noexcept {
    if constexpr (IntKey<Key>) {
      return hash_of(key);
    } else if constexpr (StringKey<Key>) {
      return {hash_string_(*string_key_, detail::view_string(key))};
    } else if constexpr (TimeKey<Key>) {
      return hash_time(key.time_since_epoch().count(), detail::kTimeUnit<Key>);
    } else if constexpr (std::same_as<Key, Decimal>) {
      return hash_decimal(std::as_bytes(std::span(&key.coefficient, 1)), key.scale);
    } else if constexpr (Int128Key<Key> || std::same_as<Key, Uuid>) {
      return hash_key(std::as_bytes(std::span(&key, 1)));
    } else {
      std::array<Hash, get_field_count(detail::kKindOf<Key>)> fields;
      hash_fields(key, fields.data());
      return hash_tuple(fields);
    }
  }

  // The same for values that only a front end's own types hold. `coefficient` is little-endian
  // two's complement, of any length. hash_text() throws kInvalidArgument unless `text` is a valid
  // `kind`.
  static Hash hash_time(std::int64_t count, std::chrono::nanoseconds unit) noexcept {
    return {static_cast<std::uint64_t>(count) * static_cast<std::uint64_t>(unit.count())};
  }
  static Hash hash_decimal(std::span<const std::byte> coefficient, std::int64_t scale) noexcept;
  Hash hash_text(KeyKind kind, std::string_view text) const;
  Hash hash_tuple(std::span<const Hash> fields) const noexcept;

  // Writes each key's hash to the front of `out`. Throws if `out` is too small.
  void hash_keys(const Keys& keys, std::span<Hash> out) const;
  // The same for the keys at these indices, which must be below keys.size().
  void hash_keys(const Keys& keys, std::span<const std::uint32_t> indices,
                 std::span<Hash> out) const;

  // Throws kWrongKeyKind unless the keys are of this kind, or are hashes.
  void require_key_kind(const Keys& keys) const {
    if (!keys.matches_key_kind(key_kind_)) throw_key_kind_error(keys.storage().kind);
  }
  void require_key_kind(KeyKind kind) const {
    if (kind != key_kind_) throw_key_kind_error(kind);
  }

 private:
  // Returns the end of the hashes written.
  template <class Key>
  Hash* hash_fields(const Key& key, Hash* out) const noexcept {
    if constexpr (requires { std::get<0>(key); } && !StringKey<Key>) {
      std::apply([&](const auto&... fields) { ((out = hash_fields(fields, out)), ...); }, key);
      return out;
    } else {
      *out = hash_key(key);
      return out + 1;
    }
  }

  void hash_batch(const Keys& keys, const std::uint32_t* indices, std::size_t count,
                  std::span<Hash> out) const;
  [[noreturn]] void throw_key_kind_error(KeyKind actual) const;

  std::shared_ptr<const detail::StringHashKey> string_key_;
  std::shared_ptr<const detail::StringHashKey> tuple_key_;
  std::uint64_t (*hash_string_)(const detail::StringHashKey&, std::string_view) noexcept;
  KeyKind key_kind_;
  std::uint8_t format_version_;
  std::uint8_t target_index_;
};

}  // namespace linebloom
