// Key generators and assertions shared by the filter and cache guard tests.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <linebloom/linebloom.h>
#include <unistd.h>

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "tests/core/error_matcher.h"

namespace linebloom::test {

using Ints = std::vector<std::uint64_t>;
using ResultBytes = std::vector<std::uint8_t>;

inline Ints make_sequential_keys(std::uint64_t first, std::size_t count) {
  Ints keys(count);
  std::iota(keys.begin(), keys.end(), first);
  return keys;
}

// New keys mixed with duplicates of recent and of old keys.
inline Ints make_keys_with_duplicates(std::size_t count) {
  std::mt19937_64 random(7);
  Ints keys = {0};
  while (keys.size() < count) {
    const std::size_t size = keys.size();
    const std::size_t max_distance = random() % 2 == 0 ? size : std::min<std::size_t>(size, 50);
    keys.push_back(random() % 3 == 0 ? keys[size - 1 - random() % max_distance] : size);
  }
  return keys;
}

// The measured false positive rate is at most `fpr`, within four standard errors.
inline void expect_fpr_at_most(const AnyFilter& filter, double fpr) {
  static const Ints absent_keys = make_sequential_keys(std::uint64_t{1} << 60, 400'000);
  const double max_expected_positives = fpr * static_cast<double>(absent_keys.size());
  EXPECT_LE(filter.may_contain_many(absent_keys, {}),
            max_expected_positives + 4 * std::sqrt(max_expected_positives));
}

// Inserts `keys` into clones of `initial_filter`, one at a time and in batches of several sizes.
template <class Filter, class Key>
void expect_bulk_matches_single_key_calls(const Filter& initial_filter,
                                          const std::vector<Key>& keys) {
  Filter single_key_filter = initial_filter.clone();
  ResultBytes expected_new;
  ResultBytes expected_found;
  for (const Key& key : keys) expected_new.push_back(single_key_filter.insert_if_absent(key));
  for (const Key& key : keys) expected_found.push_back(single_key_filter.may_contain(key));

  unsigned threads = 0;
  for (const std::size_t batch_size : {1, 63, 64, 1000, 4097, 1 << 30}) {
    SCOPED_TRACE("batch " + std::to_string(batch_size));
    const BulkOptions options = {.threads = ++threads % 3 + 1};
    Filter insert_if_absent_filter = initial_filter.clone();
    Filter insert_filter = initial_filter.clone();
    ResultBytes results(keys.size());
    std::size_t new_count = 0;
    for (std::size_t first = 0; first < keys.size(); first += batch_size) {
      const auto slice = std::span(keys).subspan(first, std::min(batch_size, keys.size() - first));
      new_count += insert_if_absent_filter.insert_if_absent_many(
          slice, std::span(results).subspan(first), options);
      insert_filter.insert_many(slice, options);
    }
    EXPECT_TRUE(results == expected_new);
    EXPECT_EQ(new_count, std::count(expected_new.begin(), expected_new.end(), 1));
    EXPECT_TRUE(insert_if_absent_filter.to_bytes() == single_key_filter.to_bytes());
    EXPECT_TRUE(insert_filter.to_bytes() == single_key_filter.to_bytes());
    insert_if_absent_filter.may_contain_many(keys, results, options);
    EXPECT_TRUE(results == expected_found);
  }
}

inline std::vector<std::string> make_string_keys(const Ints& keys) {
  std::vector<std::string> strings;
  strings.reserve(keys.size());
  for (const std::uint64_t key : keys) strings.push_back("key " + std::to_string(key));
  return strings;
}

struct TemporaryFile {
  ~TemporaryFile() { std::filesystem::remove(path); }

  std::filesystem::path path =
      testing::TempDir() + "linebloom_test_" + std::to_string(getpid()) + ".lbf";
};

}  // namespace linebloom::test
