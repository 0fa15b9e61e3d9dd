// The benchmark's keys. Each is a function of its id, so any part of a key set can be regenerated
// without storing the set.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "linebloom/keys.h"

namespace linebloom::bench {

// Keys with this id or a higher one are never inserted.
inline constexpr std::uint64_t kAbsentId = 1ULL << 62;

// SplitMix64's output for a position. It is invertible, so distinct ids give distinct keys.
constexpr std::uint64_t splitmix64(std::uint64_t x) {
  x = (x + 1) * 0x9E3779B97F4A7C15;
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return x ^ (x >> 31);
}

// Maps a random word to [0, bound).
constexpr std::uint64_t reduce_range(std::uint64_t bound, std::uint64_t random) {
  return static_cast<std::uint64_t>((static_cast<__uint128_t>(random) * bound) >> 64);
}

// Borrowed keys. One of the spans is empty.
struct Batch {
  std::span<const std::uint64_t> ints;
  std::span<const std::string_view> strings;

  std::size_t size() const { return ints.size() + strings.size(); }

  // Up to `count` keys, starting at `first`.
  Batch slice(std::size_t first, std::size_t count) const {
    count = std::min(count, size() - first);
    if (strings.empty()) return {ints.subspan(first, count), {}};
    return {{}, strings.subspan(first, count)};
  }

  template <class Key>
  auto keys() const {
    if constexpr (IntKey<Key>) {
      return ints;
    } else {
      return strings;
    }
  }

  // Calls `visitor` with the span that holds the keys.
  template <class Visitor>
  void visit(const Visitor& visitor) const {
    strings.empty() ? visitor(ints) : visitor(strings);
  }
};

// Maps ids to keys. The default is random integers.
struct KeySource {
  std::function<void(std::uint64_t id, std::string& out)> append_string = nullptr;
  bool sorted = false;  // members are 0, 2, 4..., and absent keys lie between them

  KeyKind kind() const { return append_string ? KeyKind::kString : KeyKind::kInt; }
};

KeySource make_uuid_source();
KeySource make_url_source();                           // of 60 to 100 bytes
KeySource make_hex_string_source(std::size_t length);  // of at least 8 bytes

struct KeyFile {
  KeySource source;
  std::uint64_t key_count;
};

// The file's distinct, non-empty lines, shuffled. An absent key is a line plus a suffix.
KeyFile read_key_file(const std::filesystem::path& path);

// Owns keys, and reuses its memory across assignments.
class KeyList {
 public:
  template <class GetId>
  Batch assign(const KeySource& source, std::size_t count, const GetId& get_id) {
    ints_.resize(count);
    for (std::size_t i = 0; i < count; ++i) ints_[i] = get_id(i);
    return convert_ids_to_keys(source);
  }

  Batch assign_range(const KeySource& source, std::uint64_t first_id, std::size_t count) {
    return assign(source, count, [first_id](std::size_t i) { return first_id + i; });
  }

 private:
  Batch convert_ids_to_keys(const KeySource& source);

  std::vector<std::uint64_t> ints_;
  std::string bytes_;
  std::vector<std::string_view> strings_;
};

}  // namespace linebloom::bench
