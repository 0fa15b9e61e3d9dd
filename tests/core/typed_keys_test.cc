// Equal values are one key in every representation, and another kind is an error.
#include <cmath>

#include "tests/core/reference_hash.h"
#include "tests/core/support.h"

namespace linebloom::test {
namespace {

using namespace std::chrono;
using Strings = std::vector<std::string>;

constexpr std::uint64_t kSeed = 11;
constexpr std::uint64_t kDecimalPrime = 0xB504F333F9DE6497;

class TypedKeys : public SimdTargetTest {};
INSTANTIATE_TEST_SUITE_P(On, TypedKeys, testing::ValuesIn(supported_simd_targets()),
                         get_target_name);

// Hashes the batch whole, and through indices, which must agree.
Ints hash_all(const Keys& keys) {
  const KeyHasher hasher(keys.storage().kind, kSeed);
  std::vector<Hash> hashes(keys.size());
  std::vector<Hash> reversed(keys.size());
  std::vector<std::uint32_t> indices;
  for (std::size_t i = keys.size(); i-- > 0;) indices.push_back(i);
  hasher.hash_keys(keys, hashes);
  hasher.hash_keys(keys, indices, reversed);
  Ints values;
  for (std::size_t i = 0; i < hashes.size(); ++i) {
    EXPECT_EQ(hashes[i].value, reversed[indices[i]].value) << "row " << i;
    values.push_back(hashes[i].value);
  }
  return values;
}

std::uint64_t hash_text(KeyKind kind, const std::string& text) {
  const std::uint64_t hash = KeyHasher(kind, kSeed).hash_text(kind, text).value;
  EXPECT_EQ(hash_all(Keys::from_text(kind, Strings(9, text))), Ints(9, hash)) << text;
  return hash;
}

template <class Key>
std::uint64_t hash_value(const Key& key) {
  const std::uint64_t hash = KeyHasher(kKeyKindOf<Key>, kSeed).hash_key(key).value;
  EXPECT_EQ(hash_all(std::vector<Key>(9, key)), Ints(9, hash));
  return hash;
}

std::string copy_bytes(const auto& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

TEST_P(TypedKeys, UuidIsItsSixteenBytes) {
  const Uuid uuid{{0x12, 0x3e, 0x45, 0x67, 0xe8, 0x9b, 0x12, 0xd3, 0xa4, 0x56, 0x42, 0x66, 0x14,
                   0x17, 0x40, 0x00}};
  const std::uint64_t expected = ReferenceHash(2, kSeed).hash_string(copy_bytes(uuid));
  EXPECT_EQ(hash_value(uuid), expected);
  EXPECT_EQ(hash_text(KeyKind::kUuid, "123e4567-e89b-12d3-a456-426614174000"), expected);
  EXPECT_EQ(hash_text(KeyKind::kUuid, " 123E4567-E89B-12D3-A456-426614174000\t"), expected);

  const Ints words = make_random_keys(2 * 1301, 1);
  const Ints hashes = hash_all(Keys::from_uuids(std::as_bytes(std::span(words))));
  for (std::size_t i = 0; i < hashes.size(); ++i) {
    ASSERT_EQ(hashes[i], ReferenceHash(2, kSeed).hash_string(copy_bytes(words[2 * i]) +
                                                             copy_bytes(words[2 * i + 1])));
  }
}

TEST_P(TypedKeys, Int128IsItsTwosComplement) {
  EXPECT_EQ(hash_value(Int128{-2}),
            ReferenceHash(2, kSeed).hash_string("\xFE" + std::string(15, '\xFF')));
  EXPECT_EQ(hash_text(KeyKind::kInt128, "-2"), hash_value(Int128{-2}));
  EXPECT_EQ(hash_text(KeyKind::kInt128, "340282366920938463463374607431768211455"),
            hash_value(~UInt128{0}));
  EXPECT_EQ(hash_text(KeyKind::kInt128, "+18446744073709551616"), hash_value(Int128{1} << 64));
}

TEST_P(TypedKeys, TimeIsTheSameInEveryUnitAndZone) {
  constexpr std::uint64_t kMidnight = 1'709'164'800'000'000'000;
  constexpr sys_days kDate = 2024y / February / 29;
  EXPECT_EQ(hash_value(kDate), kMidnight);
  EXPECT_EQ(hash_value(sys_time<microseconds>(kDate)), kMidnight);
  EXPECT_EQ(hash_all(Keys::from_times(std::vector<std::int32_t>{19'782, -1}, 24h)),
            (Ints{kMidnight, -86'400'000'000'000ULL}));
  for (const char* text :
       {"2024-02-29", "2024-02-29 00:00", "2024-02-29T00:00:00.000Z", "2024-02-29 05:30:00+05:30",
        "2024-02-28 16:00:00-08", "2024-02-29T01:00:00 +0100"}) {
    EXPECT_EQ(hash_text(KeyKind::kTime, text), kMidnight) << text;
  }
  EXPECT_EQ(hash_text(KeyKind::kTime, "2024-02-29 00:00:01.25"), kMidnight + 1'250'000'000);
  EXPECT_EQ(hash_text(KeyKind::kTime, "9999-12-31"), hash_value(sys_days(9999y / December / 31)));
  EXPECT_EQ(hash_text(KeyKind::kTime, "0001-01-01"),
            hash_value(sys_seconds(sys_days(1y / January / 1))));
}

TEST_P(TypedKeys, DecimalIsTheSameAtEveryScaleAndWidth) {
  const std::uint64_t expected = hash_value(Decimal{-15, 1});
  EXPECT_EQ(UInt128{expected} * 10 % kDecimalPrime, kDecimalPrime - 15);
  const Int128 large = Int128{-15'000'000'000'000'000} * 1'000'000'000'000'000;
  EXPECT_EQ(hash_value(Decimal{large, 31}), expected);
  for (const char* text :
       {"-1.5", "-01.500", "-15e-1", "-.15E+1", "-1.5000000000000000000000000000000000000000000"}) {
    EXPECT_EQ(hash_text(KeyKind::kDecimal, text), expected) << text;
  }
  const std::array<std::int64_t, 4> words{-1500, -1, -1, -1};
  for (const std::size_t width : {2, 4, 8, 13, 16, 32}) {
    EXPECT_EQ(hash_all(Keys::from_decimals(std::as_bytes(std::span(words)).first(width), width, 3)),
              Ints{expected})
        << width;
  }
  EXPECT_EQ(hash_value(Decimal{12, -3}), 12'000);
  EXPECT_EQ(hash_text(KeyKind::kDecimal, "-0.00"), hash_value(Decimal{0, 7}));
  const Ints random = make_random_keys(2000, 2);
  for (std::size_t i = 0; i < random.size(); i += 2) {
    const auto value = static_cast<Int128>(UInt128{random[i]} << 64 | random[i + 1]) >> i % 128;
    ASSERT_EQ(hash_value(Decimal{value}),
              static_cast<std::uint64_t>((value % kDecimalPrime + kDecimalPrime) % kDecimalPrime));
  }
}

TEST_P(TypedKeys, TupleIsTheStringOfItsFieldHashes) {
  std::vector<Ints> storage;
  std::vector<Keys> columns;
  while (columns.size() < kMaxFieldCount) {
    columns.emplace_back(storage.emplace_back(make_random_keys(603, columns.size())));
    if (columns.size() == 1) continue;
    const Ints hashes = hash_all(Keys::from_columns(columns).slice(3, 600));
    for (std::size_t row = 0; row < hashes.size(); row += 7) {
      std::string fields;
      for (const Ints& column : storage) fields += copy_bytes(column[row + 3]);
      ASSERT_EQ(hashes[row], ReferenceHash(2, ~kSeed).hash_string(fields))
          << columns.size() << " fields";
    }
  }
}

TEST_P(TypedKeys, ColumnsAndSingleTuplesAreTheSameKeys) {
  std::vector<std::int16_t> ids;
  Strings names;
  std::vector<sys_days> dates;
  for (int i = 0; i < 5000; ++i) {
    ids.push_back(static_cast<std::int16_t>(i % 100 - 50));
    names.push_back(std::to_string(i * 977));
    dates.emplace_back(days(i));
  }
  FilterOf<int, std::string, sys_days> by_columns({.capacity = 5000, .seed = kSeed});
  auto by_rows = by_columns.clone_empty();
  const std::array<Keys, 3> columns{ids, names, dates};
  by_columns.insert_many(Keys::from_columns(columns));
  for (std::size_t i = 0; i < ids.size(); ++i) {
    by_rows.insert(std::pair(std::int64_t{ids[i]},
                             std::tuple(std::string_view(names[i]), sys_seconds(dates[i]))));
  }
  EXPECT_TRUE(by_columns == by_rows);
  EXPECT_EQ(decltype(by_rows)::from_bytes(by_rows.to_bytes())
                .may_contain_many(Keys::from_columns(columns), {}),
            5000);
}

TEST(TypedKeyRules, FieldBoundariesAndOrderMatter) {
  FilterOf<std::string, std::string> filter({.capacity = 10, .fpr = 1e-9});
  filter.insert(std::tuple("ab", "c"));
  EXPECT_TRUE(filter.may_contain(std::tuple("ab", "c")));
  EXPECT_FALSE(filter.may_contain(std::tuple("a", "bc")));
  EXPECT_FALSE(filter.may_contain(std::tuple("c", "ab")));
}

TEST(TypedKeyRules, StructuredValuesKeepTheRate) {
  constexpr std::int64_t kCount = 200'000;
  const auto expect_rate = [&](const auto& make_key) {
    FilterOf<decltype(make_key(0))> filter({.capacity = kCount});
    for (std::int64_t i = 0; i < kCount; ++i) filter.insert(make_key(2 * i));
    int positive_count = 0;
    for (std::int64_t i = 0; i < kCount; ++i)
      positive_count += filter.may_contain(make_key(2 * i + 1));
    const double expected = filter.stats().current_fpr * kCount;
    EXPECT_LE(expected, 0.0102 * kCount);
    EXPECT_NEAR(positive_count, expected, 5 * std::sqrt(expected));
  };
  expect_rate([](std::int64_t i) { return std::pair(i % 640, i / 640); });
  expect_rate([](std::int64_t i) { return sys_days(days(i)); });
  expect_rate([](std::int64_t i) { return Decimal{i, 2}; });
  expect_rate([](std::int64_t i) { return Int128{i / 640} << 64 | i % 640; });
}

TEST(TypedKeyRules, AnotherKindIsAnErrorThatNamesBoth) {
  BlockFilter filter(parse_key_kind("integer,time"), {.capacity = 10});
  const Ints integers{1};
  const std::array<Keys, 2> columns{integers, integers};
  EXPECT_THAT([&] { filter.may_contain_many(Keys::from_columns(columns), {}); },
              ThrowsError(ErrorCode::kWrongKeyKind,
                          "integer,time keys, not integer,integer keys; convert"));
  EXPECT_THAT([&] { FilterOf<Uuid>::from_bytes(filter.to_bytes()); },
              ThrowsError(ErrorCode::kWrongKeyKind, "integer,time"));
  EXPECT_THAT([&] { filter.merge(IntFilter({.capacity = 10})); },
              ThrowsError(ErrorCode::kIncompatible, "key kind"));
  EXPECT_THAT([] { FilterOf<Uuid>({.capacity = 1, .format_version = 1}); },
              ThrowsError(ErrorCode::kInvalidArgument, "format_version 1"));
  EXPECT_THAT([] { parse_key_kind("integer,"); },
              ThrowsError(ErrorCode::kInvalidArgument, "\"integer,\""));
  EXPECT_THAT([&] { Keys::from_columns(std::vector<Keys>(17, integers)); },
              ThrowsError(ErrorCode::kInvalidArgument, "got 17"));
  EXPECT_THAT(
      [&] {
        Keys::from_columns(std::array<Keys, 2>{integers, Ints{}});
      },
      ThrowsError(ErrorCode::kInvalidArgument, "column 1 has 0 rows"));
  static_assert(!AnyKey<double> && !AnyKey<std::tuple<int, float>> &&
                !AnyKey<sys_time<duration<double>>>);
}

TEST(TypedKeyRules, InvalidTextIsRejectedWithItsRow) {
  const std::vector<std::pair<KeyKind, Strings>> cases{
      {KeyKind::kUuid,
       {"", "123e4567e89b12d3a456426614174000", "123e4567-e89b-12d3-a456-42661417400g"}},
      {KeyKind::kTime,
       {"", "01/02/2024", "2023-02-29", "2024-01-01T24:00", "2024-01-01 00:00:00.0000000001",
        "2024-01-01 00:00 CET"}},
      {KeyKind::kDecimal, {"", ".", "1,5", "1e", "1e--1", "NaN", "1 2"}},
      {KeyKind::kInt, {"", "-", "1.0", "18446744073709551616", "-9223372036854775809"}},
      {KeyKind::kInt128, {"340282366920938463463374607431768211456"}}};
  for (const auto& [kind, texts] : cases) {
    for (const std::string& text : texts) {
      const Strings rows{"null", text};
      const std::uint8_t validity = 2;
      const auto wrap = [&, row_kind = kind] { Keys::from_text(row_kind, rows, {&validity}); };
      EXPECT_THAT(wrap, ThrowsError(ErrorCode::kInvalidArgument, "row 1: \"" + text + "\" is not"));
    }
  }
}

}  // namespace
}  // namespace linebloom::test
