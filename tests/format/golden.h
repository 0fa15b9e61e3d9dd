// Generates the contents of golden/. The CMake target update_golden writes the files of the
// current format; those of a released format never change.
#pragma once

#include <linebloom/growing_filter.h>
#include <linebloom/linebloom.h>
#include <linebloom/shard_filter.h>
#include <linebloom/window_filter.h>

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "tests/format/files.h"

namespace linebloom::test {

inline std::vector<std::int64_t> make_golden_integers() {
  using Limits = std::numeric_limits<std::int64_t>;
  std::vector<std::int64_t> keys = {Limits::min(), Limits::max()};
  for (std::int64_t i = -99; i < 99; ++i) keys.push_back(i * i * i * i * i * i * i);
  return keys;
}

// Key n has n bytes, which covers NULs and bytes over 0x7F. Format 2 adds keys of several segments.
inline std::vector<std::string> make_golden_strings(unsigned format_version) {
  std::vector<std::string> keys(300);
  for (std::size_t n = 0; n < keys.size(); ++n) {
    const std::size_t size = format_version == 1 || n < 280 ? n : 513 + 103 * (n - 280);
    for (std::size_t i = 0; i < size; ++i) keys[n].push_back(static_cast<char>(i * 131 % 256));
  }
  return keys;
}

inline std::filesystem::path get_golden_path(const std::filesystem::path& directory,
                                             unsigned format_version, const std::string& name) {
  return format_version == 1 ? directory / name
                             : directory / ("format" + std::to_string(format_version)) / name;
}

// Maps each file name to its contents.
inline std::map<std::string, Bytes> make_golden_files(unsigned version) {
  constexpr std::uint64_t kSeed = 0x0123456789ABCDEF;
  constexpr std::chrono::seconds kSpan(60);
  const auto insert_and_serialize = [](AnyFilter&& filter, const Keys& keys) {
    filter.insert_many(keys);
    return filter.to_bytes();
  };
  const auto integers = make_golden_integers();
  const auto strings = make_golden_strings(version);

  std::map<std::string, Bytes> files;
  for (const unsigned k : kValidK) {
    files["int_k" + std::to_string(k) + ".lbf"] = insert_and_serialize(
        IntFilter({.capacity = 200, .k = k, .format_version = version}), integers);
  }
  files["int_seeded.lbf"] = insert_and_serialize(
      IntFilter({.capacity = 200, .seed = kSeed, .format_version = version}), integers);
  files["string.lbf"] = insert_and_serialize(
      StringFilter({.capacity = 300, .fpr = 1e-3, .format_version = version}), strings);
  files["string_seeded.lbf"] = insert_and_serialize(
      StringFilter({.capacity = 300, .seed = kSeed, .format_version = version}), strings);
  files["growing.lbf"] = insert_and_serialize(
      GrowingStringFilter({.capacity = 20, .seed = kSeed, .format_version = version}), strings);

  WindowIntFilter window({.capacity = 200, .span = kSpan, .format_version = version});
  window.advance_to(std::chrono::seconds(1000));
  files["window.lbf"] = insert_and_serialize(std::move(window), integers);

  if (version > 1) {
    ExpiringIntFilter expiring({.capacity = 20, .span = kSpan});
    expiring.advance_to(std::chrono::seconds(1000));
    expiring.insert_many(std::span(integers).first(100));
    expiring.advance_to(std::chrono::seconds(1060));
    files["expiring.lbf"] = insert_and_serialize(std::move(expiring), integers);
  }

  const Sharding sharding(KeyKind::kInt, {.capacity = 200, .format_version = version}, 3);
  ShardFilter shard(sharding, 1);
  for (const std::int64_t key : integers) {
    if (sharding.shard_of(hash_of(key)) == 1) shard.insert_many(std::span(&key, 1));
  }
  files["shard.lbf"] = shard.to_bytes();
  return files;
}

}  // namespace linebloom::test
