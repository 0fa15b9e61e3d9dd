#include "key_decoder.h"

#include <array>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <utility>

namespace linebloom::java {
namespace {

class KeyDecoder {
 public:
  explicit KeyDecoder(std::span<const std::byte> bytes) noexcept : remaining_(bytes) {}

  Hash hash_next_field(const KeyHasher& hasher, KeyKind kind) {
    switch (kind) {
      case KeyKind::kInt:
        return hasher.hash_key(read_value<std::int64_t>());
      case KeyKind::kString:
        return hasher.hash_key(read_bytes(read_value<std::uint32_t>()));
      case KeyKind::kUuid:
        return hasher.hash_key(read_value<Uuid>());
      case KeyKind::kTime:
        return KeyHasher::hash_time(read_value<std::int64_t>(), std::chrono::nanoseconds(1));
      case KeyKind::kDecimal: {
        const auto scale = read_value<std::int32_t>();
        return KeyHasher::hash_decimal(read_bytes(read_value<std::uint32_t>()), scale);
      }
      case KeyKind::kInt128:
        return hasher.hash_key(read_value<Int128>());
    }
    throw std::logic_error("Java has no encoding of " + get_name(kind) + " keys");
  }

 private:
  std::span<const std::byte> read_bytes(std::size_t count) {
    if (count > remaining_.size()) throw std::logic_error("the encoded keys are truncated");
    return std::exchange(remaining_, remaining_.subspan(count)).first(count);
  }

  template <class T>
  T read_value() {
    T value{};
    std::memcpy(&value, read_bytes(sizeof(T)).data(), sizeof(T));
    return value;
  }

  std::span<const std::byte> remaining_;
};

}  // namespace

void hash_encoded_keys(const KeyHasher& hasher, std::span<const std::byte> bytes,
                       std::span<Hash> out) {
  const KeyKind kind = hasher.key_kind();
  std::array<Hash, kMaxFieldCount> storage{};
  const std::span fields = std::span(storage).first(get_field_count(kind));
  KeyDecoder decoder(bytes);
  for (Hash& hash : out) {
    for (std::size_t i = 0; i < fields.size(); ++i)
      fields[i] = decoder.hash_next_field(hasher, get_field_kind(kind, i));
    hash = hasher.hash_tuple(fields);
  }
}

}  // namespace linebloom::java
