#include "tests/core/support.h"

namespace linebloom::test {
namespace {

TEST(SetOperations, UnionEqualsAFilterOfBothKeySets) {
  const Ints keys = make_random_keys(3000, 1);
  IntFilter left({.capacity = 3000});
  IntFilter right({.capacity = 3000});
  IntFilter expected_union({.capacity = 3000});
  left.insert_many(std::span(keys).first(2000));
  right.insert_many(std::span(keys).last(2000));
  expected_union.insert_many(keys);
  IntFilter intersection = left.clone();
  intersection.intersect(right);
  EXPECT_EQ(intersection.may_contain_many(std::span(keys).subspan(1000, 1000), {}), 1000);
  EXPECT_LT(intersection.may_contain_many(keys, {}), 1020);
  left.merge(right);
  EXPECT_TRUE(have_equal_bytes(left, expected_union));
}

TEST(SetOperations, IncompatibleFiltersAreRejectedWithoutModification) {
  const Options options{.capacity = 100, .k = 8, .size_bytes = 640};
  IntFilter filter(options);
  filter.insert(1);
  const IntFilter original = filter.clone();
  const auto expect_rejected = [&](BlockFilter other, const char* difference) {
    other.insert(Hash{2});
    EXPECT_THAT([&] { filter.merge(other); }, ThrowsError(ErrorCode::kIncompatible, difference));
    EXPECT_THAT([&] { filter.intersect(other); },
                ThrowsError(ErrorCode::kIncompatible, difference));
    EXPECT_TRUE(have_equal_bytes(filter, original));
  };
  expect_rejected(StringFilter(options), "key kind (integer and string)");
  expect_rejected(IntFilter({.capacity = 9, .seed = 3, .k = 8, .size_bytes = 640}),
                  "seed (0 and 3)");
  expect_rejected(IntFilter({.capacity = 9, .k = 4, .size_bytes = 640}), "k (8 and 4)");
  expect_rejected(IntFilter({.capacity = 9, .k = 8, .size_bytes = 64}), "bytes (640 and 64)");
}

TEST(SetOperations, FoldingAnOversizedFilterPreservesKeysAndFpr) {
  const Ints keys = make_random_keys(100'000, 1);
  IntFilter filter({.capacity = 10'000'000});
  filter.insert_many(keys);
  const IntFilter folded_filter = filter.folded();
  EXPECT_EQ(folded_filter.bytes().size(), filter.bytes().size() / 64);
  EXPECT_EQ(folded_filter.may_contain_many(keys, {}), keys.size());
  EXPECT_LE(folded_filter.stats().current_fpr, 0.01);
  EXPECT_NEAR(static_cast<double>(folded_filter.info().capacity), 1e7 / 64, 1e3);
  EXPECT_THAT([&] { filter.folded(100'003); },
              ThrowsError(ErrorCode::kInvalidArgument, "must divide"));
}

TEST(Statistics, EstimatedCountIsWithinOnePercent) {
  for (const double fpr : {0.3, 0.1, 0.01, 1e-6}) {
    IntFilter filter({.capacity = 100'000, .fpr = fpr});
    EXPECT_EQ(filter.stats().estimated_count, 0);
    filter.insert_many(make_random_keys(100'000, 1));
    const Stats stats = filter.stats();
    EXPECT_NEAR(static_cast<double>(stats.estimated_count), 100'000, 1000);
    EXPECT_FALSE(stats.overfull || stats.saturated);
    filter.insert_many(make_random_keys(30'000, 2));
    EXPECT_TRUE(filter.stats().overfull);
  }
}

TEST(Statistics, FullFilterIsReportedAsSaturated) {
  IntFilter filter({.capacity = 50});
  filter.insert_many(make_random_keys(1'000'000, 1));
  const Stats stats = filter.stats();
  EXPECT_TRUE(stats.saturated && stats.overfull);
  EXPECT_EQ(stats.fill, 1);
  EXPECT_EQ(stats.current_fpr, 1);
  EXPECT_GT(stats.estimated_count, 50);
  EXPECT_LT(stats.estimated_count, 1'000'000);
}

}  // namespace
}  // namespace linebloom::test
