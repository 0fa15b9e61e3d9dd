#include <linebloom/auto_sizing.h>

#include <algorithm>

#include "tests/filters/support.h"

namespace linebloom::test {
namespace {

DistinctCounter count_distinct(const Keys& keys, KeyKind kind = KeyKind::kInt) {
  DistinctCounter counter;
  counter.add(keys, KeyHasher(kind));
  return counter;
}

// With duplicates, the number of added keys does not limit the estimate.
Ints repeat_twice(const Ints& keys) {
  Ints result = keys;
  result.insert(result.end(), keys.begin(), keys.end());
  return result;
}

TEST(DistinctCounter, CapacityIsOneWithoutKeys) {
  EXPECT_EQ(DistinctCounter().get_capacity(), 1);
  EXPECT_EQ(count_distinct(Ints()).get_capacity(), 1);
}

TEST(DistinctCounter, IsExactUpTo16384Keys) {
  for (const std::size_t count : {1, 2, 1000, 16'384}) {
    const Ints keys = repeat_twice(make_sequential_keys(0, count));
    EXPECT_EQ(count_distinct(keys).get_capacity(), count);
    EXPECT_EQ(count_distinct(make_string_keys(keys), KeyKind::kString).get_capacity(), count);
  }
}

// The margin is five standard errors of at most 1.1% each; the test allows five more.
TEST(DistinctCounter, BoundsLargeCountsFromAboveForStructuredKeys) {
  for (const std::size_t count : {16'385, 40'000, 300'000}) {
    for (int shift = 0; shift <= 44; shift += 4) {
      SCOPED_TRACE(testing::Message() << count << " keys, shifted by " << shift);
      Ints keys = make_sequential_keys(0, count);
      for (std::uint64_t& key : keys) key <<= shift;
      const std::uint64_t capacity = count_distinct(repeat_twice(keys)).get_capacity();
      EXPECT_GE(capacity, count);
      EXPECT_LE(capacity, count + count * 11 / 100);
    }
  }
}

TEST(DistinctCounter, CapacityNeverExceedsTheNumberOfAddedKeys) {
  EXPECT_EQ(count_distinct(make_sequential_keys(0, 100'000)).get_capacity(), 100'000);
}

TEST(DistinctCounter, ResultDoesNotDependOnKeyOrderOrBatchSize) {
  Ints keys = make_keys_with_duplicates(100'000);
  const std::uint64_t expected = count_distinct(keys).get_capacity();
  std::ranges::reverse(keys);
  DistinctCounter counter;
  for (const std::uint64_t key : keys) counter.add(std::array{Hash{key}});
  EXPECT_EQ(counter.get_capacity(), expected);
}

TEST(DistinctCounter, MergeEqualsCountingBothKeySets) {
  for (const std::size_t count : {100, 20'000, 200'000}) {
    const Ints keys = repeat_twice(make_sequential_keys(0, count));
    const std::uint64_t expected = count_distinct(keys).get_capacity();
    for (const std::size_t split :
         {std::size_t{0}, std::size_t{10}, count / 2, 2 * count - 10, 2 * count}) {
      DistinctCounter merged = count_distinct(std::span(keys).first(split));
      merged.merge(count_distinct(std::span(keys).subspan(split)).to_bytes());
      EXPECT_EQ(merged.get_capacity(), expected) << count << " keys, split at " << split;
    }
  }
}

TEST(DistinctCounter, MergeRejectsAnInvalidLengthWithoutModification) {
  DistinctCounter counter = count_distinct(make_sequential_keys(0, 10));
  for (const std::size_t size_bytes : {0, 8, 17}) {
    EXPECT_THAT([&] { counter.merge(std::vector<std::byte>(size_bytes)); },
                ThrowsError(ErrorCode::kInvalidArgument, std::to_string(size_bytes) + " bytes"));
  }
  EXPECT_EQ(counter.get_capacity(), 10);
}

struct FittedBuild {
  std::unique_ptr<AnyFilter> filter;
  std::vector<std::uint64_t> attempted_capacities;
};

FittedBuild build_from_keys(const Ints& keys, std::uint64_t initial_capacity) {
  FittedBuild build;
  build.filter = build_fitted_filter(initial_capacity, [&](std::uint64_t capacity) {
    build.attempted_capacities.push_back(capacity);
    auto filter = std::make_unique<IntFilter>(Options{.capacity = capacity});
    filter->insert_many(keys);
    return filter;
  });
  return build;
}

TEST(FittedFilter, IsBuiltOnceIfTheCapacityIsSufficient) {
  const FittedBuild build = build_from_keys(make_sequential_keys(0, 50'000), 50'000);
  EXPECT_THAT(build.attempted_capacities, testing::ElementsAre(50'000));
  expect_fpr_at_most(*build.filter, 0.01);
}

TEST(FittedFilter, IsRebuiltWithALargerCapacityWhileOverfull) {
  const Ints keys = make_sequential_keys(0, 1000);
  const FittedBuild build = build_from_keys(keys, 1);
  EXPECT_GT(build.attempted_capacities.size(), 1);
  EXPECT_EQ(build.filter->info().capacity, build.attempted_capacities.back());
  EXPECT_LE(build.filter->info().capacity, 1200);
  EXPECT_FALSE(build.filter->stats().overfull);
  EXPECT_EQ(build.filter->may_contain_many(keys, {}), keys.size());
}

}  // namespace
}  // namespace linebloom::test
