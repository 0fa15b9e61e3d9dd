#include <chrono>
#include <list>
#include <map>

#include "tests/filters/support.h"

namespace linebloom::test {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

// Low enough that a small test has no false positive.
constexpr double kNegligibleFpr = 1e-7;

TEST(Window, RetainsTheMostRecentDistinctKeysAfterEveryInsert) {
  for (const std::size_t capacity : {1, 7, 100}) {
    for (const double fpr : {0.5, 0.001}) {
      WindowIntFilter filter({.capacity = capacity, .fpr = fpr});
      std::list<std::uint64_t> recent;
      for (const std::uint64_t key : make_keys_with_duplicates(5000)) {
        const bool was_found = filter.may_contain(key);
        ASSERT_EQ(filter.insert_if_absent(key), !was_found);
        recent.remove(key);
        recent.push_front(key);
        if (recent.size() > capacity + 1) recent.pop_back();
        for (const std::uint64_t recent_key : recent) ASSERT_TRUE(filter.may_contain(recent_key));
      }
      EXPECT_TRUE(filter.holds_whole_span());
    }
  }
}

TEST(Window, FprAndSizeStayBoundedOnALongStream) {
  for (const double fpr : {0.5, 0.1, 0.01, 1e-4}) {
    SCOPED_TRACE(fpr);
    WindowIntFilter filter({.capacity = 20'000, .fpr = fpr});
    const std::uint64_t size_bytes = filter.info().size_bytes();
    // This batch size samples every fill level of a generation.
    for (std::uint64_t first = 0; first < 1'000'000; first += 59'000) {
      filter.insert_many(make_sequential_keys(first, 59'000));
      expect_fpr_at_most(filter, fpr);
      EXPECT_FALSE(filter.stats().overfull);
    }
    EXPECT_EQ(filter.info().size_bytes(), size_bytes);
  }
}

TEST(Window, InsertRefreshesAKeyAndQueryDoesNot) {
  WindowStringFilter filter({.capacity = 100, .fpr = kNegligibleFpr});
  filter.insert("refreshed");
  filter.insert("queried");
  for (std::uint64_t first = 0; first < 1000; first += 50) {
    filter.insert_many(make_string_keys(make_sequential_keys(first, 50)));
    EXPECT_FALSE(filter.insert_if_absent("refreshed"));
    EXPECT_EQ(filter.may_contain("queried"), first + 50 < 200);
  }
}

TEST(Window, BulkCallsMatchSingleKeyCalls) {
  const Ints keys = make_keys_with_duplicates(30'000);
  for (const std::uint64_t capacity : {1, 64, 700, 9000}) {
    expect_bulk_matches_single_key_calls(WindowIntFilter({.capacity = capacity, .fpr = 0.2}), keys);
  }
  WindowStringFilter time_window({.capacity = 3000, .seed = 5, .span = 10s});
  time_window.insert("first");
  time_window.advance_to(1s);
  time_window.advance_to(4s);
  expect_bulk_matches_single_key_calls(time_window, make_string_keys(keys));
}

// Compares with an exact map across idle periods, bursts, large time steps, out-of-order timestamps
// and reloads.
TEST(Window, RetainsKeysForTheSpanUnlessItReportsAnOverflow) {
  constexpr std::size_t kCapacity = 30;
  constexpr nanoseconds kSpan = 100ns;
  WindowIntFilter filter({.capacity = kCapacity, .fpr = kNegligibleFpr, .span = kSpan});
  std::mt19937_64 random(3);
  std::map<std::uint64_t, nanoseconds> last_insert_time;
  nanoseconds now = -5000ns;
  nanoseconds last_overflow_time = now - 2 * kSpan;
  int incomplete_step_count = 0;
  filter.advance_to(now);
  for (int step = 0; step < 4000; ++step) {
    const nanoseconds time = now + nanoseconds(random() % (step % 97 == 0 ? 400 : 30)) - 8ns;
    filter.advance_to(time);
    now = std::max(now, time);
    for (auto count = random() % (step % 61 == 0 ? 150 : 4); count > 0; --count) {
      const std::uint64_t key = random() % 300;
      filter.insert(key);
      last_insert_time[key] = now;
    }
    if (step % 13 == 0) filter = WindowIntFilter::from_bytes(filter.to_bytes());

    std::size_t in_span_count = 0;
    for (const auto& [key, insert_time] : last_insert_time) {
      in_span_count += now - insert_time <= kSpan ? 1 : 0;
      const bool found = filter.may_contain(key);
      ASSERT_TRUE(found || now - insert_time > kSpan || !filter.holds_whole_span()) << step;
      ASSERT_TRUE(!found || now - insert_time <= 2 * kSpan) << step;
    }
    if (in_span_count > kCapacity) last_overflow_time = now;
    ASSERT_TRUE(filter.holds_whole_span() || now - last_overflow_time <= kSpan) << step;
    incomplete_step_count += filter.holds_whole_span() ? 0 : 1;
  }
  EXPECT_GT(incomplete_step_count, 50);
}

TEST(Window, OverflowPreservesTheNewestKeysAndTheFpr) {
  WindowIntFilter filter({.capacity = 10'000, .span = 1min});
  filter.advance_to(0s);
  filter.insert_many(make_sequential_keys(0, 10'000));
  EXPECT_TRUE(filter.holds_whole_span());
  filter.insert_many(make_sequential_keys(10'000, 90'000));
  EXPECT_FALSE(filter.holds_whole_span());
  EXPECT_EQ(filter.may_contain_many(make_sequential_keys(90'000, 10'000), {}), 10'000);
  expect_fpr_at_most(filter, 0.01);
  filter.advance_to(1min);
  EXPECT_FALSE(filter.holds_whole_span());
  filter.advance_to(1min + 1ns);
  EXPECT_TRUE(filter.holds_whole_span());
}

TEST(Window, KeysInsertedBeforeTheFirstTimestampInheritIt) {
  WindowIntFilter filter({.capacity = 10, .fpr = kNegligibleFpr, .span = 1s});
  filter.insert(1);
  EXPECT_EQ(filter.now(), std::nullopt);
  filter.advance_to(500'000h);
  filter.advance_to(500'000h + 1s);
  EXPECT_TRUE(filter.may_contain(1));
  filter.advance_to(500'000h + 3s);
  EXPECT_FALSE(filter.may_contain(1));
}

TEST(Window, HandlesTheMaximumTimeStepAndClearResetsTheClock) {
  WindowIntFilter filter({.capacity = 10, .span = nanoseconds::max()});
  const auto empty = filter.to_bytes();
  filter.advance_to(nanoseconds::min() + 1ns);
  filter.insert(1);
  filter.advance_to(0s);
  EXPECT_TRUE(filter.may_contain(1));
  filter.advance_to(nanoseconds::max());
  filter.advance_to(0s);
  EXPECT_FALSE(filter.may_contain(1));
  EXPECT_EQ(filter.now(), nanoseconds::max());
  filter.clear();
  EXPECT_TRUE(filter.to_bytes() == empty);
}

TEST(Window, RejectsInvalidOptionsAndATimestampWithoutASpan) {
  const auto construct_filter = [](WindowOptions options) {
    return [=] { return WindowIntFilter(options); };
  };
  constexpr ErrorCode kInvalidArgument = ErrorCode::kInvalidArgument;
  EXPECT_THAT(construct_filter({}), ThrowsError(kInvalidArgument, "capacity"));
  EXPECT_THAT(construct_filter({.capacity = 1, .fpr = 1.5}),
              ThrowsError(kInvalidArgument, "got 1.5"));
  EXPECT_THAT(construct_filter({.capacity = 1, .span = -1s}),
              ThrowsError(kInvalidArgument, "span"));
  EXPECT_THAT([] { WindowIntFilter({.capacity = 1}).advance_to(1s); },
              ThrowsError(kInvalidArgument, "span"));
}

}  // namespace
}  // namespace linebloom::test
