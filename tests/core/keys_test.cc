#include "tests/core/support.h"

namespace linebloom::test {
namespace {

using namespace std::string_literals;

template <class Filter, class Key>
concept AcceptsKey = requires(Filter filter, Key key) {
  filter.insert(key);
};
template <class Filter, class Key>
concept AcceptsKeyRange = requires(Filter filter, std::vector<Key> keys) {
  filter.insert_many(keys);
};

static_assert(AcceptsKey<IntFilter, std::int8_t> && AcceptsKeyRange<IntFilter, long long>);
static_assert(!AcceptsKey<IntFilter, double> && !AcceptsKeyRange<IntFilter, float>);
static_assert(!AcceptsKey<IntFilter, bool> && !AcceptsKey<IntFilter, char>);
static_assert(!AcceptsKey<IntFilter, const char*> && !AcceptsKeyRange<IntFilter, std::string>);
static_assert(!AcceptsKey<StringFilter, int> && !AcceptsKeyRange<StringFilter, int>);
static_assert(!AcceptsKey<StringFilter, std::nullptr_t>);
static_assert(!std::is_copy_constructible_v<IntFilter>);

template <class T>
void expect_widened_by_value() {
  const std::vector<T> keys{std::numeric_limits<T>::min(), static_cast<T>(-7), 0, 100,
                            std::numeric_limits<T>::max()};
  IntFilter narrow({.capacity = 1000});
  IntFilter wide({.capacity = 1000});
  narrow.insert_many(keys);
  for (const T key : keys) {
    wide.insert(static_cast<std::int64_t>(key));
    EXPECT_TRUE(narrow.may_contain(key));
  }
  EXPECT_TRUE(narrow == wide);
}

TEST(Keys, EqualIntegersOfAnyWidthAreTheSameKey) {
  expect_widened_by_value<std::int8_t>();
  expect_widened_by_value<std::uint8_t>();
  expect_widened_by_value<std::int16_t>();
  expect_widened_by_value<std::uint16_t>();
  expect_widened_by_value<std::int32_t>();
  expect_widened_by_value<std::uint32_t>();
  expect_widened_by_value<std::int64_t>();
  expect_widened_by_value<std::uint64_t>();
}

TEST(Keys, FixedWidthKeysPreserveNulBytes) {
  StringFilter filter({.capacity = 100, .fpr = 1e-6});
  filter.insert_many(StringKeys::from_fixed_width("abcd\0\0"s, 3));
  EXPECT_TRUE(filter.may_contain("abc"));
  EXPECT_TRUE(filter.may_contain("d\0\0"s));
  EXPECT_FALSE(filter.may_contain("d"));
}

TEST(Keys, InvalidLayoutsAreRejected) {
  const std::string bytes = "abcdef";
  const auto construct_from_offsets = [&](const std::vector<std::int32_t>& offsets) {
    return [&bytes, offsets] { StringKeys::from_offsets(offsets, bytes); };
  };
  EXPECT_THAT(construct_from_offsets({0, 4, 2}),
              ThrowsError(ErrorCode::kInvalidArgument, "index 2"));
  EXPECT_THAT(construct_from_offsets({-1, 4}),
              ThrowsError(ErrorCode::kInvalidArgument, "negative"));
  EXPECT_THAT(construct_from_offsets({0, 7}),
              ThrowsError(ErrorCode::kInvalidArgument, "past the 6 bytes"));
  for (const std::size_t width : {0, 4}) {
    EXPECT_THAT([&] { StringKeys::from_fixed_width(bytes, width); },
                ThrowsError(ErrorCode::kInvalidArgument, "width"));
  }
}

TEST(Keys, WrongKeyKindIsRejectedAtRunTime) {
  BlockFilter filter(KeyKind::kString, {.capacity = 10});
  EXPECT_THAT([&] { filter.insert_many(Ints{42}); },
              ThrowsError(ErrorCode::kWrongKeyKind, "holds string keys"));
  EXPECT_THAT([&] { filter.may_contain_many(Ints{42}, {}); },
              ThrowsError(ErrorCode::kWrongKeyKind, "holds string keys"));
  EXPECT_THAT([&] { IntFilter(filter.clone()); }, ThrowsError(ErrorCode::kWrongKeyKind, "string"));
}

}  // namespace
}  // namespace linebloom::test
