#include "linebloom/key_hasher.h"

#include <random>

#include "src/hash/batch_hasher.h"
#include "src/hash/decimal.h"
#include "src/hash/key_text.h"
#include "src/platform/throw_error.h"

namespace linebloom {
namespace {

constexpr detail::StringHashKey kDefaultStringKey(0);

// Most filters have seed 0, or have no use for a key, and share one.
std::shared_ptr<const detail::StringHashKey> make_key(bool is_used, std::uint64_t seed) try {
  if (!is_used || seed == 0) return {std::shared_ptr<void>(), &kDefaultStringKey};
  return std::make_shared<const detail::StringHashKey>(seed);
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

}  // namespace

std::uint64_t generate_random_seed() {
  std::random_device source;
  return std::uint64_t{source()} << 32 | source();
}

KeyHasher::KeyHasher(KeyKind kind, std::uint64_t seed, unsigned format_version)
    : string_key_(make_key(kind != KeyKind::kInt && format_version > 1, seed)),
      tuple_key_(make_key(get_field_count(kind) > 1, ~seed)),
      key_kind_(kind),
      format_version_(static_cast<std::uint8_t>(format_version)),
      target_index_(kernels::get_active_target_index()) {
  if (format_version == 0 || format_version > kFormatVersion) {
    throw_invalid_argument("format_version must be from 1 to ", kFormatVersion, ", got ",
                           format_version);
  }
  if (!is_valid_kind(kind))
    throw_invalid_argument("key kind ", static_cast<std::uint64_t>(kind), " is unknown");
  if (format_version == 1 && kind > KeyKind::kString) {
    throw_invalid_argument("format_version 1 holds only integer or string keys, not ",
                           get_name(kind), " keys");
  }
  hash_string_ = kernels::get_target(target_index_).by_version[format_version - 1].hash_string;
}

Hash KeyHasher::hash_decimal(std::span<const std::byte> coefficient, std::int64_t scale) noexcept {
  return {hash::DecimalHasher(scale).hash_coefficient(coefficient)};
}

Hash KeyHasher::hash_text(KeyKind kind, std::string_view text) const {
  if (kind == KeyKind::kString) return hash_key(text);
  if (get_field_count(kind) != 1)
    throw_invalid_argument("a tuple key has no text; hash each of its fields");
  const std::optional<hash::ParsedKey> value = hash::parse_key_text(kind, text);
  if (!value) throw_invalid_argument(hash::describe_invalid_text(kind, text));
  return hash::has_two_words(kind) ? hash_key(std::as_bytes(std::span(*value)))
                                   : Hash{value->front()};
}

Hash KeyHasher::hash_tuple(std::span<const Hash> fields) const noexcept {
  if (fields.size() == 1) return fields[0];
  return {hash_string_(*tuple_key_, detail::view_string(std::as_bytes(fields)))};
}

void KeyHasher::hash_keys(const Keys& keys, std::span<Hash> out) const {
  hash_batch(keys, nullptr, keys.size(), out);
}

void KeyHasher::hash_keys(const Keys& keys, std::span<const std::uint32_t> indices,
                          std::span<Hash> out) const {
  hash_batch(keys, indices.data(), indices.size(), out);
}

void KeyHasher::hash_batch(const Keys& keys, const std::uint32_t* indices, std::size_t count,
                           std::span<Hash> out) const {
  require_key_kind(keys);
  if (out.size() < count)
    throw_invalid_argument("out has ", out.size(), " elements, but needs ", count);
  detail::KeyStorage storage = keys.storage();
  storage.count = count;
  const kernels::Target& target = kernels::get_target(target_index_);
  hash::BatchHasher{target, target.by_version[format_version_ - 1].hashers, *string_key_,
                    *tuple_key_}
      .hash_batch(storage, indices, reinterpret_cast<std::uint64_t*>(out.data()));
}

void KeyHasher::throw_key_kind_error(KeyKind actual) const {
  detail::throw_key_kind_error(key_kind_, actual);
}

}  // namespace linebloom
