// In the largest filters the block takes half of a hash's bits, and the pattern has only the rest.
// A shard of such a filter is small enough to test, with keys found by inverting the mixer.
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "linebloom/shard_filter.h"

namespace linebloom::test {
namespace {

std::uint64_t invert_mixer(std::uint64_t selector, std::uint64_t salt) {
  auto left = static_cast<std::uint32_t>(selector >> 32);
  auto right = static_cast<std::uint32_t>(selector);
  for (int round = 3; round >= 0; --round) {
    const std::uint32_t multiplier = detail::kMultipliers[round];
    std::uint32_t inverse = multiplier;
    for (int step = 0; step < 4; ++step) inverse *= 2 - multiplier * inverse;  // Newton's method
    const std::uint32_t previous_left = right * inverse;
    right = left ^ static_cast<std::uint32_t>(std::uint64_t{previous_left} * multiplier >> 32);
    left = previous_left;
  }
  return (std::uint64_t{right} << 32 | left) ^ salt;
}

TEST(LargestFilter, KeepsItsRateAtEveryK) {
  constexpr std::uint32_t kShardCount = 1 << 18;
  constexpr std::size_t kProbeCount = 1'000'000;
  for (const std::uint64_t block_count : {kMaxBlockCount, 3 * (kMaxBlockCount / 4)}) {
    for (const auto& [k, keys_per_block] : {std::pair{2U, 150U}, {4, 80}, {8, 50}, {16, 30}}) {
      const Sharding sharding(Info{.k = k, .block_count = block_count}, kShardCount);
      const std::uint32_t index = 12'345 * k;
      ShardFilter shard(sharding, index);
      std::mt19937_64 random(k);
      const auto make_keys = [&](std::size_t count) {
        std::vector<std::uint64_t> keys;
        while (keys.size() < count) {
          const std::uint64_t selector = std::uint64_t{index} << 46 | random() >> 18;
          const std::uint64_t key = invert_mixer(selector, detail::derive_salt(0, 2));
          if (sharding.shard_of({key}) == index) keys.push_back(key);
        }
        return keys;
      };
      const Shape shape{shard.bytes().size() / kBlockBytes, k};
      const std::uint64_t member_count = keys_per_block * shape.block_count;
      shard.insert_many(make_keys(member_count));
      const double expected = expected_fpr(KeyKind::kInt, shape, member_count) * kProbeCount;
      const auto actual = static_cast<double>(shard.may_contain_many(make_keys(kProbeCount), {}));
      EXPECT_NEAR(actual, expected, 5 * std::sqrt(expected)) << block_count << " blocks, k " << k;
    }
  }
}

}  // namespace
}  // namespace linebloom::test
