#include <linebloom/expiring_filter.h>

#include <chrono>
#include <map>

#include "tests/filters/support.h"

namespace linebloom::test {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

// Low enough that a small test has no false positive.
constexpr double kNegligibleFpr = 1e-7;

// Compares with an exact map across bursts, large time steps, out-of-order timestamps and reloads.
TEST(Expiring, RetainsEveryKeyForTheSpan) {
  constexpr nanoseconds kSpan = 100ns;
  ExpiringIntFilter filter({.capacity = 10, .fpr = kNegligibleFpr, .span = kSpan});
  std::mt19937_64 random(1);
  std::map<std::uint64_t, nanoseconds> last_insert_time;
  nanoseconds now = -3000ns;
  int expired_count = 0;
  filter.advance_to(now);
  for (int step = 0; step < 1000; ++step) {
    const nanoseconds time = now + nanoseconds(random() % (step % 97 == 0 ? 400 : 30)) - 8ns;
    filter.advance_to(time);
    now = std::max(now, time);
    ASSERT_EQ(filter.now(), now);
    for (auto count = random() % (step % 61 == 0 ? 200 : 4); count > 0; --count) {
      const std::uint64_t key = random() % 300;
      const bool was_found = filter.may_contain(key);
      ASSERT_EQ(filter.insert_if_absent(key), !was_found);
      last_insert_time[key] = now;
    }
    if (step % 13 == 0) filter = ExpiringIntFilter::from_bytes(filter.to_bytes());
    for (const auto& [key, insert_time] : last_insert_time) {
      const bool found = filter.may_contain(key);
      ASSERT_TRUE(found || now - insert_time > kSpan) << "step " << step << ", key " << key;
      expired_count += found ? 0 : 1;
    }
  }
  EXPECT_GT(expired_count, 0);
}

TEST(Expiring, DropsAKeyAtTheSecondRotationUnlessItIsInsertedAgain) {
  ExpiringStringFilter filter({.capacity = 100, .fpr = kNegligibleFpr, .span = 10s});
  filter.advance_to(0s);
  filter.insert("refreshed");
  filter.insert("queried");
  filter.advance_to(10s);
  EXPECT_FALSE(filter.insert_if_absent("refreshed"));
  filter.advance_to(20s - 1ns);
  EXPECT_TRUE(filter.may_contain("queried"));
  filter.advance_to(20s);
  EXPECT_FALSE(filter.may_contain("queried"));
  EXPECT_TRUE(filter.may_contain("refreshed"));
}

TEST(Expiring, OneLargeTimeStepDropsOnlyOneGeneration) {
  ExpiringIntFilter filter({.capacity = 100, .fpr = kNegligibleFpr, .span = 1s});
  filter.advance_to(nanoseconds::min() + 1ns);
  filter.insert(1);
  filter.advance_to(nanoseconds::max() - 1s);
  EXPECT_TRUE(filter.may_contain(1));
  filter.advance_to(nanoseconds::max());
  EXPECT_FALSE(filter.may_contain(1));
}

TEST(Expiring, KeysInsertedBeforeTheFirstTimestampInheritIt) {
  ExpiringIntFilter filter({.capacity = 100, .span = 1s});
  filter.insert(1);
  EXPECT_EQ(filter.now(), std::nullopt);
  filter.advance_to(500'000h);
  filter.advance_to(500'000h + 1s);
  EXPECT_TRUE(filter.may_contain(1));
}

TEST(Expiring, GrowsDuringBurstsWithinItsFprAndShrinksAfterwards) {
  for (const double fpr : {0.1, 0.01, 1e-4}) {
    SCOPED_TRACE(fpr);
    ExpiringIntFilter filter({.capacity = 100, .fpr = fpr, .span = 1s});
    const Ints keys = make_sequential_keys(0, 400'000);
    filter.advance_to(0s);
    filter.insert_many(std::span(keys).first(100'000));
    filter.advance_to(1s);
    filter.insert_many(std::span(keys).subspan(100'000));
    EXPECT_EQ(filter.may_contain_many(keys, {}), keys.size());
    EXPECT_TRUE(filter.holds_whole_span());
    expect_fpr_at_most(filter, fpr);

    const std::uint64_t peak_bytes = filter.info().size_bytes();
    for (const auto time : {2s, 3s, 4s}) filter.advance_to(time);
    EXPECT_EQ(filter.may_contain_many(keys, {}), 0);
    EXPECT_LT(filter.info().size_bytes(), peak_bytes / 20);
  }
}

TEST(Expiring, BulkCallsMatchSingleKeyCalls) {
  const Ints keys = make_keys_with_duplicates(20'000);
  ExpiringIntFilter filter({.capacity = 50, .fpr = 0.2, .seed = 3, .span = 1s});
  expect_bulk_matches_single_key_calls(filter, keys);
  filter.advance_to(0s);
  filter.insert_many(make_sequential_keys(1000, 2000));
  filter.advance_to(1s);
  expect_bulk_matches_single_key_calls(filter, keys);
  expect_bulk_matches_single_key_calls(ExpiringStringFilter({.capacity = 300, .span = 1s}),
                                       make_string_keys(keys));
}

TEST(Expiring, ResumesExactlyFromItsBytes) {
  ExpiringIntFilter filter({.capacity = 100, .span = 1s});
  filter.advance_to(0s);
  filter.insert_many(make_sequential_keys(0, 3000));
  filter.advance_to(1s);
  const auto resumed = any_from_bytes(filter.to_bytes());
  for (AnyFilter* const copy : {static_cast<AnyFilter*>(&filter), resumed.get()}) {
    copy->insert_many(make_sequential_keys(2000, 30'000));
    copy->advance_to(2s);
  }
  EXPECT_EQ(resumed->info().span, 1s);
  EXPECT_TRUE(resumed->to_bytes() == filter.to_bytes());
}

TEST(Expiring, ClearRemovesEveryKeyAndResetsTheClock) {
  ExpiringIntFilter filter({.capacity = 100, .span = 1s});
  const Ints keys = make_sequential_keys(0, 3000);
  for (const auto time : {0s, 1s, 2s}) {
    filter.advance_to(time);
    filter.insert_many(keys);
  }
  filter.clear();
  EXPECT_EQ(filter.now(), std::nullopt);
  EXPECT_EQ(filter.may_contain_many(keys, {}), 0);
  filter.insert_many(keys);
  EXPECT_EQ(any_from_bytes(filter.to_bytes())->may_contain_many(keys, {}), keys.size());
}

TEST(Expiring, RejectsInvalidOptions) {
  const auto expect_rejected = [](const ExpiringOptions& options, const std::string& substring) {
    EXPECT_THAT([&] { return ExpiringIntFilter(options); },
                ThrowsError(ErrorCode::kInvalidArgument, substring));
  };
  expect_rejected({}, "span must be positive, got 0");
  expect_rejected({.span = -1ns}, "span must be positive, got -1");
  expect_rejected({.capacity = 0, .span = 1s}, "capacity");
  expect_rejected({.fpr = 1.5, .span = 1s}, "got 1.5");
}

}  // namespace
}  // namespace linebloom::test
