// Bulk calls on keys as programs hold them, compared with the same keys in an array.
#include <array>
#include <atomic>
#include <deque>
#include <iterator>
#include <list>
#include <map>
#include <ranges>
#include <sstream>
#include <stdexcept>
#include <thread>
#include <unordered_set>

#include "tests/core/support.h"

namespace linebloom::test {
namespace {

using testing::ElementsAre;
constexpr Options kOptions{.capacity = 10'000};

// A single-pass, unsized range of get_key(0) to get_key(count - 1), with a move-only iterator.
template <class GetKey>
struct Generator {
  struct Iterator {
    using difference_type = std::ptrdiff_t;
    using value_type = std::remove_cvref_t<std::invoke_result_t<GetKey, std::size_t>>;
    decltype(auto) operator*() const { return generator->get_key(*index); }
    Iterator& operator++() {
      ++*index;
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return *index == generator->count; }

    Generator* generator;
    std::unique_ptr<std::size_t> index = std::make_unique<std::size_t>(0);
  };
  Iterator begin() { return {this}; }
  std::default_sentinel_t end() { return {}; }

  std::size_t count;
  GetKey get_key;
};
template <class GetKey>
Generator(std::size_t, GetKey) -> Generator<GetKey>;

template <class Filter, class Range, class Array>
void expect_same_as_array(Range&& range, const Array& array) {
  Filter expected(kOptions);
  Filter actual(kOptions);
  expected.insert_many(std::span(array).first(array.size() / 2));
  actual.merge(expected);
  Bytes expected_bytes(array.size());
  Bytes actual_bytes(array.size());
  Ints expected_indices(array.size());
  Ints actual_indices(array.size());
  const std::size_t hit_count = expected.may_contain_many(array, Bitmap{expected_bytes});
  EXPECT_EQ(actual.may_contain_many(range, Bitmap{actual_bytes}), hit_count);
  EXPECT_EQ(actual_bytes, expected_bytes);
  EXPECT_EQ(actual.may_contain_many(range, {}), hit_count);
  expected_indices.resize(expected.may_contain_many(array, Indices{expected_indices}));
  actual_indices.resize(actual.may_contain_many(range, Indices{actual_indices}));
  EXPECT_EQ(actual_indices, expected_indices);
  EXPECT_EQ(actual.insert_if_absent_many(range, actual_bytes),
            expected.insert_if_absent_many(array, expected_bytes));
  EXPECT_EQ(actual_bytes, expected_bytes);
  EXPECT_TRUE(actual == expected);
  actual.clear();
  actual.insert_many(range);
  EXPECT_TRUE(actual == expected);
  actual.clear();
  actual.create_bulk_inserter().insert_many(range);
  EXPECT_TRUE(actual == expected);
}

std::vector<std::string> make_long_strings(std::size_t count) {
  std::vector<std::string> strings(count);
  for (std::size_t i = 0; i < count; ++i) strings[i] = std::string(40, 'x') + std::to_string(i);
  return strings;
}

TEST(KeyRanges, ContainersAndGeneratorsEqualAnArray) {
  for (const std::size_t count : {0, 1, 2048, 4099}) {
    const Ints keys = make_keys_with_duplicates(count, 1);
    const std::unordered_set set(keys.begin(), keys.end());
    expect_same_as_array<IntFilter>(set, Ints(set.begin(), set.end()));
    expect_same_as_array<IntFilter>(std::deque(keys.begin(), keys.end()), keys);
    expect_same_as_array<IntFilter>(Generator{count, [&](std::size_t i) { return keys[i]; }}, keys);
  }
}

TEST(KeyRanges, TemporaryAndReusedStringsAreHashedWhileAlive) {
  const auto strings = make_long_strings(3000);
  expect_same_as_array<StringFilter>(Generator{3000, [&](std::size_t i) { return strings[i]; }},
                                     strings);
  std::string buffer;
  const auto reuse_buffer = [&](std::size_t i) -> const std::string& {
    return buffer = strings[i];
  };
  expect_same_as_array<StringFilter>(Generator{3000, reuse_buffer}, strings);
}

#ifdef LINEBLOOM_TEST_STANDARD_VIEWS
TEST(KeyRanges, StandardViewsEqualAnArray) {
  struct Order {
    double price;
    std::uint64_t id;
  };
  const Ints keys = make_random_keys(5000, 1);
  std::vector<Order> orders;
  for (const std::uint64_t key : keys) orders.push_back({1, key});
  expect_same_as_array<IntFilter>(orders | std::views::transform(&Order::id), keys);
  expect_same_as_array<IntFilter>(
      std::views::iota(0, 6) | std::views::filter([](int i) { return i % 2 == 1; }), Ints{1, 3, 5});
  expect_same_as_array<StringFilter>(
      std::views::iota(8, 11) | std::views::transform([](int i) { return std::to_string(i); }),
      std::vector<std::string>{"8", "9", "10"});
  std::istringstream words("ant bee");
  StringFilter filter(kOptions);
  filter.insert_many(std::views::istream<std::string>(words));
  EXPECT_EQ(filter.may_contain_many({"ant", "bee", "cat"}, {}), 2);
}
#endif

TEST(KeyRanges, BracedListMayMixTypes) {
  IntFilter ints(kOptions);
  ints.insert_many({1, std::int8_t{-2}, 3ULL, Hash{4}});
  ints.insert_many({5});
  ints.create_bulk_inserter().insert_many({6, 7});
  Bytes results(3);
  EXPECT_EQ(ints.may_contain_many({-2, 8, 4}, results), 2);
  EXPECT_THAT(results, ElementsAre(1, 0, 1));
  EXPECT_EQ(ints.insert_if_absent_many({5, 7, 8, 8}, {}), 1);
  StringFilter strings(kOptions);
  strings.insert_many({"ant", std::string("beetle")});
  EXPECT_TRUE(strings.may_contain("ant") && strings.may_contain("beetle"));
}

TEST(KeyRanges, TuplesEqualColumns) {
  const std::vector<int> ids{1, 2};
  const std::vector<std::string> names{"a", "b"};
  const std::array<Keys, 2> columns{ids, names};
  FilterOf<int, std::string> filter(kOptions);
  filter.insert_many(Keys::from_columns(columns));
  EXPECT_EQ(filter.may_contain_many(std::map<int, std::string>{{1, "a"}, {2, "b"}, {3, "a"}}, {}),
            2);
  EXPECT_EQ(filter.may_contain_many(std::vector{std::tuple(1, "a"), std::tuple(1, "b")}, {}), 1);
  EXPECT_EQ(filter.may_contain_many(
                Generator{2, [&](std::size_t i) { return std::tie(ids[i], names[i]); }}, {}),
            2);
}

TEST(KeyRanges, EnumsAndByteSpansAreKeys) {
  enum class Level : std::int8_t { kLow = -1, kHigh = 5 };
  expect_same_as_array<IntFilter>(std::list{Level::kLow, Level::kHigh}, std::vector{-1, 5});
  expect_same_as_array<IntFilter>(std::vector{Level::kLow, Level::kHigh}, std::vector{-1, 5});
  const std::vector<std::string> strings{std::string("a\0b", 3), ""};
  const std::vector spans{std::as_bytes(std::span(strings[0])),
                          std::as_bytes(std::span(strings[1]))};
  expect_same_as_array<StringFilter>(spans, strings);
}

TEST(KeyRanges, AnyFilterChecksTheKindAtRunTime) {
  GrowingFilter filter(KeyKind::kString, {});
  EXPECT_THAT([&] { filter.insert_many(std::list{1}); }, ThrowsError(ErrorCode::kWrongKeyKind));
  filter.insert_many(std::list{"ant"});
  EXPECT_EQ(filter.may_contain_many(std::list{filter.hash_key("ant")}, {}), 1);
}

TEST(KeyRanges, KeysBeforeAnExceptionAreInsertedAndReported) {
  IntFilter filter({.capacity = 10'000, .fpr = 1e-6});
  Generator keys{
      3000, [](std::size_t i) { return i < 2100 ? i : throw std::runtime_error("read failed"); }};
  Ints indices(3000);
  EXPECT_THROW(filter.insert_if_absent_many(keys, Indices{indices}), std::runtime_error);
  EXPECT_EQ(indices[2099], 2099);
  EXPECT_EQ(std::ranges::count(indices, 3000), 900);
  keys.count = 2100;
  EXPECT_EQ(filter.may_contain_many(keys, {}), 2100);
}

TEST(KeyRanges, ShortOutputIsAnError) {
  IntFilter filter(kOptions);
  Bytes results(2500);
  const auto throws_error = ThrowsError(ErrorCode::kInvalidArgument, "out has 2500 elements");
  EXPECT_THAT([&] { filter.insert_if_absent_many(std::list<int>(3000), results); }, throws_error);
  EXPECT_EQ(filter.stats().fill, 0);
  EXPECT_THAT(([&] {
                filter.may_contain_many(Generator{3000, [](std::size_t i) { return i; }}, results);
              }),
              throws_error);
}

TEST(KeyRanges, LargeFilterReadsTheRangeOnTheCallingThread) {
  const Options options{.capacity = 1'000'000, .size_bytes = 64 << 20};
  IntFilter expected(options);
  IntFilter actual(options);
  ASSERT_GT(actual.get_preferred_batch_size(), 0);
  const Ints keys = make_random_keys(400'000, 1);
  std::atomic<bool> ran_on_other_thread = false;
  actual.insert_many(Generator{keys.size(),
                               [&, caller = std::this_thread::get_id()](std::size_t i) {
                                 if (std::this_thread::get_id() != caller)
                                   ran_on_other_thread = true;
                                 return keys[i];
                               }},
                     {.threads = 2});
  expected.insert_many(keys);
  EXPECT_FALSE(ran_on_other_thread);
  EXPECT_TRUE(actual == expected);
}

}  // namespace
}  // namespace linebloom::test
