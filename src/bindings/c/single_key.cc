// Single-key calls.
#include <array>

#include "src/bindings/c/handles.h"

using namespace linebloom;
using namespace linebloom::c_api;

namespace {

struct StringArgument {
  const char* data;
  std::size_t length;
};

struct FieldsArgument {
  const linebloom_field* data;
  std::size_t count;
};

Hash hash_argument(const KeyHasher& hasher, std::int64_t key) {
  hasher.require_key_kind(KeyKind::kInt);
  return hasher.hash_key(key);
}

Hash hash_argument(const KeyHasher& hasher, StringArgument key) {
  hasher.require_key_kind(KeyKind::kString);
  return hasher.hash_key(std::as_bytes(make_span<const char>(key.data, key.length, "key")));
}

Hash hash_field(const KeyHasher& hasher, const linebloom_field& field) {
  const auto bytes = make_span<const std::byte>(field.bytes, field.byte_count, "bytes");
  if (field.is_text) {
    return hasher.hash_text(KeyKind{field.kind},
                            {static_cast<const char*>(field.bytes), bytes.size()});
  }
  switch (field.kind) {
    case LINEBLOOM_KIND_INT:
      return hasher.hash_key(field.integer);
    case LINEBLOOM_KIND_STRING:
      return hasher.hash_key(bytes);
    case LINEBLOOM_KIND_TIME:
      if (field.unit_ns <= 0)
        throw_invalid_argument("unit_ns must be positive, got ", field.unit_ns);
      return KeyHasher::hash_time(field.integer, std::chrono::nanoseconds(field.unit_ns));
    case LINEBLOOM_KIND_DECIMAL:
      if (bytes.empty()) throw_invalid_argument("a decimal's byte_count must be at least 1, got 0");
      return KeyHasher::hash_decimal(bytes, field.scale);
    default:
      if (bytes.size() != sizeof(Uuid)) {
        throw_invalid_argument("byte_count must be 16 for a UUID or 128-bit integer, got ",
                               bytes.size());
      }
      return hasher.hash_key(bytes);
  }
}

Hash hash_argument(const KeyHasher& hasher, FieldsArgument key) {
  if (key.count == 0 || key.count > kMaxFieldCount)
    throw_invalid_argument("field_count must be from 1 to ", kMaxFieldCount, ", got ", key.count);
  const auto fields = make_span<const linebloom_field>(key.data, key.count, "fields");
  std::array<KeyKind, kMaxFieldCount> kinds{};
  std::array<Hash, kMaxFieldCount> hashes{};
  for (std::size_t i = 0; i < key.count; ++i) {
    if (fields[i].kind < LINEBLOOM_KIND_INT || fields[i].kind > LINEBLOOM_KIND_INT128) {
      throw_invalid_argument("fields[", i, "].kind must be a LINEBLOOM_KIND_ constant, got ",
                             fields[i].kind);
    }
    kinds[i] = KeyKind{fields[i].kind};
    hashes[i] = hash_field(hasher, fields[i]);
  }
  hasher.require_key_kind(make_tuple_kind(std::span(kinds).first(key.count)));
  return key.count == 1 ? hashes[0] : hasher.hash_tuple(std::span(hashes).first(key.count));
}

// A shard has only bulk calls.
template <class Key>
std::array<Hash, 1> hash_for_shard(const linebloom_filter* filter, Key key) {
  return {hash_argument(filter->shard->sharding().hasher(), key)};
}

template <class Key>
linebloom_status insert_key(linebloom_filter* filter, Key key) noexcept {
  return catch_errors([&] {
    if (require_pointer(filter, "filter")->shard) {
      return visit_writable_filter(
          filter, [&](auto& shard) { shard.insert_many(hash_for_shard(filter, key)); });
    }
    AnyFilter& whole = get_writable_whole(filter);
    whole.insert(hash_argument(whole.hasher(), key));
  });
}

template <class Key>
linebloom_status query_key(const linebloom_filter* filter, Key key, bool* out) noexcept {
  return store_result(out, "out", [&] {
    if (require_pointer(filter, "filter")->shard)
      return filter->shard->may_contain_many(hash_for_shard(filter, key), {}) != 0;
    return filter->whole->may_contain(hash_argument(filter->whole->hasher(), key));
  });
}

template <class Key>
linebloom_status insert_key_if_absent(linebloom_filter* filter, Key key, bool* out) noexcept {
  return store_result(out, "out", [&] {
    AnyFilter& whole = get_writable_whole(filter);
    return whole.insert_if_absent(hash_argument(whole.hasher(), key));
  });
}

}  // namespace

linebloom_status linebloom_insert_int(linebloom_filter* filter, int64_t key) {
  return insert_key(filter, key);
}

linebloom_status linebloom_may_contain_int(const linebloom_filter* filter, int64_t key, bool* out) {
  return query_key(filter, key, out);
}

linebloom_status linebloom_insert_if_absent_int(linebloom_filter* filter, int64_t key, bool* out) {
  return insert_key_if_absent(filter, key, out);
}

linebloom_status linebloom_insert_string(linebloom_filter* filter, const char* key, size_t length) {
  return insert_key(filter, StringArgument{key, length});
}

linebloom_status linebloom_may_contain_string(const linebloom_filter* filter, const char* key,
                                              size_t length, bool* out) {
  return query_key(filter, StringArgument{key, length}, out);
}

linebloom_status linebloom_insert_if_absent_string(linebloom_filter* filter, const char* key,
                                                   size_t length, bool* out) {
  return insert_key_if_absent(filter, StringArgument{key, length}, out);
}

linebloom_status linebloom_insert_key(linebloom_filter* filter, const linebloom_field* fields,
                                      size_t field_count) {
  return insert_key(filter, FieldsArgument{fields, field_count});
}

linebloom_status linebloom_may_contain_key(const linebloom_filter* filter,
                                           const linebloom_field* fields, size_t field_count,
                                           bool* out) {
  return query_key(filter, FieldsArgument{fields, field_count}, out);
}

linebloom_status linebloom_insert_if_absent_key(linebloom_filter* filter,
                                                const linebloom_field* fields, size_t field_count,
                                                bool* out) {
  return insert_key_if_absent(filter, FieldsArgument{fields, field_count}, out);
}
