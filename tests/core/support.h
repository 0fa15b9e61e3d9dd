// Key generators and fixtures shared by the core tests.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "linebloom/linebloom.h"
#include "tests/core/error_matcher.h"

namespace linebloom::test {

using Ints = std::vector<std::uint64_t>;
using Bytes = std::vector<std::uint8_t>;

inline Ints make_random_keys(std::size_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  Ints keys(count);
  for (std::uint64_t& key : keys) key = random();
  return keys;
}

// About a third of these keys duplicate an earlier key.
inline Ints make_keys_with_duplicates(std::size_t count, std::uint64_t seed) {
  Ints keys = make_random_keys(count, seed);
  for (std::size_t i = 1; i < count; ++i) {
    if (keys[i] % 3 == 0) keys[i] = keys[keys[i] / 3 % i];
  }
  return keys;
}

inline bool have_equal_bytes(const BlockFilter& a, const BlockFilter& b) {
  return std::ranges::equal(a.bytes(), b.bytes());
}

inline std::size_t count_positives(const Bytes& results) { return std::ranges::count(results, 1); }

// Runs a test once per SIMD target.
class SimdTargetTest : public testing::TestWithParam<std::string_view> {
 protected:
  void SetUp() override { set_simd_target(GetParam()); }
  void TearDown() override { set_simd_target(previous_target_); }

 private:
  std::string_view previous_target_ = simd_target();
};

inline std::string get_target_name(const testing::TestParamInfo<std::string_view>& info) {
  return std::string(info.param);
}

}  // namespace linebloom::test
