// Structured keys get the false positive rate of random keys. Format 1's string hash is known to
// fail these checks, and the tests assert that they detect it.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "tests/families/family_checker.h"
#include "tests/families/integer_families.h"
#include "tests/families/string_families.h"

namespace linebloom::test {
namespace {

constexpr std::uint64_t kQuickKeyCount = 1 << 16;
constexpr std::uint64_t kLargeKeyCount = 1 << 20;
constexpr std::uint64_t kBillion = 1'000'000'000;
const std::vector<std::uint64_t> kQuickSeeds{0, 0x0123456789ABCDEF};
const std::vector<std::uint64_t> kLargeSeeds{0, 1, 0xFEDCBA9876543210};

void expect_no_violations(const Violations& violations) {
  for (const std::string& violation : violations) ADD_FAILURE() << violation;
}

// The parameter is the format version.
class KeyFamilies : public testing::TestWithParam<std::uint32_t> {
 protected:
  static bool has_faulty_string_hash() { return GetParam() == 1; }

  static void expect_string_result(const Violations& violations) {
    if (has_faulty_string_hash()) {
      EXPECT_THAT(violations, testing::Contains(testing::HasSubstr("false positives")));
    } else {
      expect_no_violations(violations);
    }
  }

  static void check_strings(std::uint64_t key_count, const std::vector<std::uint64_t>& seeds) {
    expect_string_result(check_families(make_string_families(),
                                        {.format_version = GetParam(),
                                         .max_key_count = key_count,
                                         .seeds = seeds,
                                         .stop_at_first_violation = has_faulty_string_hash()}));
  }
};
using LargeKeyFamilies = KeyFamilies;
using LargeBillionKeys = KeyFamilies;

const auto kFormatVersions = testing::Values(1U, 2U);
INSTANTIATE_TEST_SUITE_P(, KeyFamilies, kFormatVersions, testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, LargeKeyFamilies, kFormatVersions, testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, LargeBillionKeys, kFormatVersions, testing::PrintToStringParamName());

TEST_P(KeyFamilies, IntegersMatchTheModel) {
  expect_no_violations(
      check_families(make_integer_families(), {GetParam(), kQuickKeyCount, kQuickSeeds}));
}

TEST_P(KeyFamilies, StringsMatchTheModelExceptInFormat1) {
  check_strings(kQuickKeyCount, kQuickSeeds);
}

TEST_P(KeyFamilies, RowsWithLinearlyDependentFieldsAreDistinctExceptInFormat1) {
  const std::vector<std::string> member{
      "       2       0       0       0       0       0       0       1"};
  const std::vector<std::string> probe{
      "       0       1       0       2       0       0       0       0"};
  for (const std::uint64_t seed : kLargeSeeds) {
    BlockFilter filter =
        make_filter(KeyKind::kString, GetParam(), {.capacity = 1, .fpr = 1e-9, .seed = seed});
    filter.insert_many(member);
    EXPECT_EQ(filter.may_contain_many(member, {}), 1);
    EXPECT_EQ(filter.may_contain_many(probe, {}), has_faulty_string_hash() ? 1 : 0) << seed;
  }
}

TEST_P(KeyFamilies, MillionRowsOfSingleDigitFieldsMatchTheModelExceptInFormat1) {
  for (const StringFamily& family : make_eight_field_families()) {
    SCOPED_TRACE(family.name);
    expect_string_result(
        check_families(StringFamilies{family}, {GetParam(), 2'000'000, {0}, {{16, 1e-6}}}));
  }
}

TEST_P(LargeKeyFamilies, IntegersMatchTheModel) {
  expect_no_violations(
      check_families(make_integer_families(), {GetParam(), kLargeKeyCount, kLargeSeeds}));
}

TEST_P(LargeKeyFamilies, StringsMatchTheModelExceptInFormat1) {
  check_strings(kLargeKeyCount, kLargeSeeds);
}

// Each of these allocates a filter of 5 GB.
TEST_P(LargeBillionKeys, StridedIntegersMatchTheModel) {
  expect_no_violations(
      check_family_in_batches(make_stride_family(1000), GetParam(), kBillion, 1e-6));
}

TEST_P(LargeBillionKeys, SnowflakeIdsMatchTheModel) {
  expect_no_violations(
      check_family_in_batches(make_snowflake_family(32, 3), GetParam(), kBillion, 1e-6));
}

TEST_P(LargeBillionKeys, RowsMatchTheModelExceptInFormat1) {
  const StringFamily rows = make_row_family("ten_fields", make_decimal_layout(8, 10, 10));
  expect_string_result(check_family_in_batches(rows, GetParam(), kBillion, 1e-6));
}

// A duplicate key would be reported as a hash collision, so the generators are tested separately.
template <class Key>
void expect_distinct_names_and_keys(const std::vector<KeyFamily<Key>>& families) {
  EXPECT_GE(families.size(), 300);
  std::set<std::string> names;
  for (const KeyFamily<Key>& family : families) {
    EXPECT_TRUE(names.insert(family.name).second) << family.name;
    ASSERT_GE(family.key_count, 1 << 15) << family.name;
    std::set<Key> keys;
    for (std::uint64_t i = 0; i < 500; ++i) {
      keys.insert(family.make_key(i));
      keys.insert(family.make_key(family.key_count - 1 - i));
    }
    EXPECT_EQ(keys.size(), 1000) << family.name;
  }
}

TEST(KeyGenerators, ProduceDistinctKeysAtBothEndsOfTheIndexRange) {
  expect_distinct_names_and_keys(make_integer_families());
  expect_distinct_names_and_keys(make_string_families());
}

}  // namespace
}  // namespace linebloom::test
