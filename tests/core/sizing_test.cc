#include <cmath>
#include <limits>

#include "tests/core/support.h"

namespace linebloom::test {
namespace {

constexpr KeyKind kInt = KeyKind::kInt;

double compute_bits_per_key(std::uint64_t capacity, double fpr) {
  const Shape shape = shape_for(kInt, {.capacity = capacity, .fpr = fpr});
  return 8 * static_cast<double>(shape.size_bytes()) / static_cast<double>(capacity);
}

// The rate of a one-block filter with any number k of equal lanes, from Poisson block loads.
double compute_one_block_fpr(double bits_per_key, int k) {
  const double mean_load = 512 / bits_per_key;
  double rate = 0;
  double weight = std::exp(-mean_load);
  for (int load = 1; load < 2 * mean_load + 60; ++load) {
    weight *= mean_load / load;
    rate += weight * std::pow(1 - std::pow(1 - k / 512.0, load), k);
  }
  return rate;
}

double compute_min_one_block_fpr(double bits_per_key) {
  double min_fpr = 1;
  for (int k = 1; k <= 24; ++k) min_fpr = std::min(min_fpr, compute_one_block_fpr(bits_per_key, k));
  return min_fpr;
}

TEST(Sizing, MemoryIsWithinSixPercentOfTheOptimalOneBlockFilter) {
  ASSERT_NEAR(compute_min_one_block_fpr(9.95), 1e-2, 1e-4);
  ASSERT_NEAR(compute_min_one_block_fpr(22.18), 1e-4, 1e-6);
  EXPECT_LE(compute_bits_per_key(100'000, 0.01), 10.2);
  for (int step = 0; step <= 400; ++step) {
    const double fpr = 0.3 * std::pow(1e-6 / 0.3, step / 400.0);
    EXPECT_GT(compute_min_one_block_fpr(compute_bits_per_key(100'000, fpr) / 1.06), fpr);
  }
}

TEST(Sizing, LargeCapacitiesDoNotOverflow) {
  for (const std::uint64_t capacity : {(1ULL << 31) + 1, (1ULL << 32) + 1, 20'000'000'000ULL}) {
    EXPECT_NEAR(compute_bits_per_key(capacity, 0.01), 10.15, 0.05);
  }
  for (const std::uint64_t capacity : {100'000'000'000'000'000ULL, ~0ULL}) {
    EXPECT_THAT([&] { IntFilter({.capacity = capacity}); },
                ThrowsError(ErrorCode::kInvalidArgument, "capacity must be from 1 to 2"));
  }
}

TEST(Sizing, UnreachableFprIsRejectedWithTheMinimumFpr) {
  EXPECT_THAT([] { StringFilter({.capacity = 1'000'000'000, .fpr = 1e-12}); },
              ThrowsError(ErrorCode::kInvalidArgument, "string keys is 5.42"));
}

TEST(Sizing, ErrorsNameTheInvalidArgumentAndItsRange) {
  const auto construct_filter = [](const Options& options) { return [=] { IntFilter{options}; }; };
  const auto throws_invalid_argument = [](const char* substring) {
    return ThrowsError(ErrorCode::kInvalidArgument, substring);
  };
  for (const double fpr : {0.0, 1.0, 5.0, -0.1, std::numeric_limits<double>::quiet_NaN()}) {
    EXPECT_THAT(construct_filter({.capacity = 9, .fpr = fpr}),
                throws_invalid_argument("fpr must lie between 0 and 1"));
  }
  EXPECT_THAT(construct_filter({}), throws_invalid_argument("capacity must be at least 1"));
  EXPECT_THAT(construct_filter({.capacity = 9, .k = 7}),
              throws_invalid_argument("k must be 2, 4, 8 or 16, got 7"));
  EXPECT_THAT(construct_filter({.capacity = 9, .size_bytes = 63}),
              throws_invalid_argument("size_bytes must be from 64"));
  EXPECT_THAT(construct_filter({.capacity = 1'000'000, .size_bytes = 64}),
              throws_invalid_argument("too small"));
}

TEST(Sizing, MinimumFilterHasOneBlock) {
  IntFilter filter({.capacity = 1, .fpr = 0.999});
  EXPECT_EQ(filter.bytes().size(), 64);
  filter.insert(1);
  EXPECT_TRUE(filter.may_contain(1));
}

TEST(Sizing, CapacityAndShapeAreInverses) {
  std::mt19937_64 random(1);
  for (int iteration = 0; iteration < 200; ++iteration) {
    const Options options{.capacity = 1 + (random() >> (30 + random() % 34)),
                          .fpr = std::pow(0.9, 1 + random() % 130)};
    const Shape shape = shape_for(kInt, options);
    const std::uint64_t max_capacity = capacity_for(kInt, shape, options.fpr);
    EXPECT_GE(max_capacity, options.capacity) << options.fpr;
    EXPECT_LE(promised_fpr(kInt, shape, max_capacity), options.fpr);
    EXPECT_GT(promised_fpr(kInt, shape, max_capacity + 1), options.fpr);
  }
}

TEST(Sizing, ExplicitSizeBytesAndKAreRespected) {
  const Info info = IntFilter({.capacity = 100'000, .size_bytes = 200'001}).info();
  EXPECT_EQ(info.size_bytes(), 200'000);
  EXPECT_EQ(info.k, 8);
  EXPECT_NEAR(info.fpr, 1e-3, 1e-4);
  EXPECT_EQ(shape_for(kInt, {.capacity = 100'000, .k = 2}).k, 2);
}

}  // namespace
}  // namespace linebloom::test
