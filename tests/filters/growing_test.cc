#include "tests/filters/support.h"

namespace linebloom::test {
namespace {

TEST(Growing, PreservesKeysAndFprThrough10000xGrowth) {
  for (const double fpr : {0.5, 0.1, 0.01, 1e-4}) {
    SCOPED_TRACE(fpr);
    GrowingIntFilter filter({.capacity = 200, .fpr = fpr});
    const Ints keys = make_sequential_keys(0, 2'000'000);
    for (std::size_t count = 200, inserted_count = 0; count <= keys.size();
         inserted_count = count, count *= 10) {
      filter.insert_many(std::span(keys).subspan(inserted_count, count - inserted_count));
      expect_fpr_at_most(filter, fpr);
    }
    EXPECT_EQ(filter.may_contain_many(keys, {}), keys.size());
    EXPECT_LE(filter.info().part_count, 9);
    const Stats stats = filter.stats();
    EXPECT_LE(stats.current_fpr, fpr);
    EXPECT_FALSE(stats.overfull);
    EXPECT_NEAR(stats.estimated_count, 2e6, 2e6 * (fpr + 0.01));
  }
}

TEST(Growing, ExpansionSetsPartCapacitiesAndIsSaved) {
  const GrowingIntFilter original({.capacity = 100, .expansion = 3});
  auto filter = GrowingIntFilter::from_bytes(original.to_bytes()).clone();
  EXPECT_EQ(filter.info().expansion, 3);
  filter.insert_many(make_sequential_keys(0, 1000));
  std::vector<std::uint64_t> capacities;
  for (const Info& part : filter.get_part_infos()) capacities.push_back(part.capacity);
  EXPECT_EQ(capacities, (std::vector<std::uint64_t>{100, 300, 900}));
}

TEST(Growing, InitialCapacityFitsInOnePart) {
  GrowingIntFilter filter({.capacity = 50'000});
  filter.insert_many(make_sequential_keys(0, 50'000));
  EXPECT_EQ(filter.info().part_count, 1);
  EXPECT_EQ(filter.info().capacity, 50'000);
}

TEST(Growing, DuplicatesDoNotModifyTheFilterWhenTheLastPartIsFull) {
  GrowingIntFilter filter({.capacity = 1000});
  std::uint64_t key_count = 0;
  for (int new_count = 0; new_count < 4000; ++key_count)
    new_count += filter.insert_if_absent(key_count) ? 1 : 0;
  ASSERT_EQ(filter.info().capacity, 4000);
  const auto before = filter.to_bytes();
  EXPECT_EQ(filter.insert_if_absent_many(make_sequential_keys(0, key_count), {}), 0);
  for (std::uint64_t key = 0; key < key_count; ++key) filter.insert(key);
  EXPECT_TRUE(filter.to_bytes() == before);
}

TEST(Growing, BulkCallsMatchSingleKeyCalls) {
  const Ints keys = make_keys_with_duplicates(40'000);
  expect_bulk_matches_single_key_calls(GrowingIntFilter({.capacity = 1, .fpr = 0.3}), keys);
  expect_bulk_matches_single_key_calls(GrowingIntFilter({.capacity = 5000, .seed = 9}), keys);
  expect_bulk_matches_single_key_calls(GrowingStringFilter({.capacity = 300}),
                                       make_string_keys(keys));
}

TEST(Growing, ThrowsAtMaxBytesAndRetainsEveryAcceptedKey) {
  constexpr std::uint64_t kMaxBytes = 100'000;
  GrowingIntFilter bulk_filter({.capacity = 1000, .max_bytes = kMaxBytes});
  GrowingIntFilter single_key_filter = bulk_filter.clone();
  const Ints keys = make_sequential_keys(0, 100'000);
  const auto throws_full = ThrowsError(ErrorCode::kFull, "max_bytes, 100000");

  ResultBytes expected(keys.size(), 0);
  std::size_t accepted_count = 0;
  const auto insert_one_at_a_time = [&] {
    for (; accepted_count < keys.size(); ++accepted_count) {
      expected[accepted_count] = single_key_filter.insert_if_absent(keys[accepted_count]);
    }
  };
  EXPECT_THAT(insert_one_at_a_time, throws_full);
  ResultBytes results(keys.size(), 1);
  EXPECT_THAT([&] { bulk_filter.insert_if_absent_many(keys, results); }, throws_full);

  EXPECT_TRUE(results == expected);
  EXPECT_TRUE(bulk_filter.to_bytes() == single_key_filter.to_bytes());
  EXPECT_EQ(bulk_filter.may_contain_many(std::span(keys).first(accepted_count), {}),
            accepted_count);
  EXPECT_FALSE(bulk_filter.insert_if_absent(0));
  EXPECT_LE(bulk_filter.info().size_bytes(), kMaxBytes);
  EXPECT_GE(bulk_filter.info().size_bytes(), kMaxBytes * 0.99);
  expect_fpr_at_most(bulk_filter, 0.01);
}

TEST(Growing, SmallMaxBytesShrinksTheFirstPart) {
  for (const std::uint64_t max_bytes : {4096, 1'000'003, 1'000'003 + 64, 7'654'321}) {
    const GrowingIntFilter filter({.capacity = 100'000'000, .max_bytes = max_bytes});
    EXPECT_LE(filter.info().size_bytes(), max_bytes);
    EXPECT_GT(filter.info().capacity, max_bytes / 4);
  }
}

TEST(Growing, ClearRestoresTheInitialState) {
  GrowingIntFilter filter({.capacity = 100});
  const auto empty = filter.to_bytes();
  filter.insert_many(make_sequential_keys(0, 10'000));
  filter.clear();
  EXPECT_TRUE(filter.to_bytes() == empty);
}

TEST(Growing, RejectsInvalidOptions) {
  const auto expect_rejected = [](const GrowingOptions& options, const std::string& substring) {
    EXPECT_THAT([&] { return GrowingIntFilter(options); },
                ThrowsError(ErrorCode::kInvalidArgument, substring));
  };
  expect_rejected({.capacity = 0}, "capacity");
  expect_rejected({.fpr = 5}, "got 5");
  expect_rejected({.fpr = NAN}, "fpr");
  expect_rejected({.max_bytes = 63}, "max_bytes");
}

}  // namespace
}  // namespace linebloom::test
