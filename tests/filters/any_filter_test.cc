// The calls that front ends make through AnyFilter, on every filter type.
#include <linebloom/expiring_filter.h>

#include <chrono>
#include <cstring>

#include "tests/filters/support.h"

namespace linebloom::test {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kCapacity = 1000;

std::unique_ptr<AnyFilter> make_filter(std::string_view type, std::uint64_t seed = 7) {
  const Options options{.capacity = kCapacity, .seed = seed};
  if (type == "fixed") return std::make_unique<IntFilter>(options);
  if (type == "concurrent") return std::make_unique<ConcurrentIntFilter>(options);
  if (type == "growing") {
    return std::make_unique<GrowingIntFilter>(
        GrowingOptions{.capacity = 100, .seed = seed, .max_bytes = 1 << 20});
  }
  if (type == "window") {
    return std::make_unique<WindowIntFilter>(
        WindowOptions{.capacity = kCapacity, .seed = seed, .span = 1h});
  }
  return std::make_unique<ExpiringIntFilter>(
      ExpiringOptions{.capacity = 100, .seed = seed, .span = 1h});
}

class AnyFilterCalls : public testing::TestWithParam<std::string_view> {
 protected:
  AnyFilterCalls() { filter_->insert_many(keys_); }

  const Ints keys_ = make_sequential_keys(0, kCapacity);
  const std::unique_ptr<AnyFilter> filter_ = make_filter(GetParam());
};
using FixedSizeCalls = AnyFilterCalls;
using MultipartCalls = AnyFilterCalls;

std::string get_type_name(const testing::TestParamInfo<std::string_view>& info) {
  return std::string(info.param);
}
INSTANTIATE_TEST_SUITE_P(Types, AnyFilterCalls,
                         testing::Values("fixed", "concurrent", "growing", "window", "expiring"),
                         get_type_name);
INSTANTIATE_TEST_SUITE_P(Types, FixedSizeCalls, testing::Values("fixed", "concurrent"),
                         get_type_name);
INSTANTIATE_TEST_SUITE_P(Types, MultipartCalls, testing::Values("growing", "window", "expiring"),
                         get_type_name);

TEST_P(AnyFilterCalls, CloneIsEqualAndIndependent) {
  const auto original_bytes = filter_->to_bytes();
  const auto clone = filter_->clone_any();
  EXPECT_TRUE(*clone == *filter_);
  EXPECT_TRUE(clone->to_bytes() == original_bytes);
  clone->insert_many(make_sequential_keys(kCapacity, 100));
  EXPECT_FALSE(*clone == *filter_);
  EXPECT_TRUE(filter_->to_bytes() == original_bytes);
}

TEST_P(AnyFilterCalls, CloneOfAMappedFileIsWritable) {
  const TemporaryFile file;
  filter_->save(file.path);
  const auto clone = map_any(file.path)->clone_any();
  clone->insert(Hash{kCapacity});
  EXPECT_TRUE(clone->may_contain(Hash{kCapacity}));
  EXPECT_EQ(clone->may_contain_many(keys_, {}), keys_.size());
}

TEST_P(AnyFilterCalls, EmptyCloneEqualsANewFilter) {
  EXPECT_TRUE(filter_->clone_empty_any()->to_bytes() == make_filter(GetParam())->to_bytes());
}

TEST_P(AnyFilterCalls, EqualityComparesSeedAndType) {
  EXPECT_TRUE(*make_filter(GetParam()) == *make_filter(GetParam()));
  EXPECT_FALSE(*make_filter(GetParam()) == *make_filter(GetParam(), 8));
  EXPECT_EQ(*make_filter(GetParam()) == *make_filter("growing"), GetParam() == "growing");
}

TEST_P(AnyFilterCalls, SerializedSizeAndChecksumMatchTheBytes) {
  const auto bytes = filter_->to_bytes();
  std::size_t written_bytes = 0;
  filter_->write([&](std::span<const std::byte> chunk) { written_bytes += chunk.size(); });
  EXPECT_EQ(filter_->serialized_size_bytes(), written_bytes);
  EXPECT_EQ(bytes.size(), written_bytes);

  std::uint64_t trailer = 0;
  std::memcpy(&trailer, &bytes[bytes.size() - sizeof(trailer)], sizeof(trailer));
  EXPECT_EQ(filter_->compute_checksum(), trailer);
  filter_->insert_many(make_sequential_keys(kCapacity, 10));
  EXPECT_NE(filter_->compute_checksum(), trailer);
}

TEST_P(AnyFilterCalls, ReadOptionsRejectAnotherKeyKindOrType) {
  const auto bytes = filter_->to_bytes();
  const FilterType type = filter_->info().type;
  const FilterType other_type =
      type == FilterType::kFixed ? FilterType::kWindow : FilterType::kFixed;
  EXPECT_TRUE(*any_from_bytes(bytes, {.key_kind = KeyKind::kInt, .type = type}) == *filter_);
  EXPECT_THAT([&] { any_from_bytes(bytes, {.key_kind = KeyKind::kString}); },
              ThrowsError(ErrorCode::kWrongKeyKind, "integer"));
  EXPECT_THAT([&] { view_any(bytes, {.type = other_type}); },
              ThrowsError(ErrorCode::kIncompatible, std::string(get_name(type))));
}

TEST_P(AnyFilterCalls, ReleasedMemoryStaysSafeToQuery) {
  EXPECT_LE(filter_->release_memory(), filter_->info().size_bytes());
  filter_->insert(Hash{1});
  EXPECT_TRUE(filter_->may_contain(Hash{1}));
}

TEST_P(AnyFilterCalls, OnlyAFilterWithASpanHasAClock) {
  if (filter_->info().span == 0s) {
    EXPECT_THAT([&] { filter_->advance_to(1s); }, ThrowsError(ErrorCode::kInvalidArgument, "span"));
    EXPECT_EQ(filter_->now(), std::nullopt);
  } else {
    filter_->advance_to(1s);
    EXPECT_EQ(filter_->now(), 1s);
  }
  EXPECT_EQ(filter_->info().span != 0s, GetParam() == "window" || GetParam() == "expiring");
}

TEST_P(AnyFilterCalls, MakeConcurrentConvertsOnlyFixedFilters) {
  const auto converted = make_concurrent(filter_->clone_any());
  EXPECT_EQ(converted->is_thread_safe(), filter_->info().type == FilterType::kFixed);
  EXPECT_TRUE(converted->to_bytes() == filter_->to_bytes());
}

TEST_P(FixedSizeCalls, MergeAndIntersectAcceptFixedAndConcurrentOperands) {
  for (const std::string_view operand_type : {"fixed", "concurrent"}) {
    const auto operand = make_filter(operand_type);
    operand->insert_many(std::span(keys_).subspan(300));
    const auto result = make_filter(GetParam());
    result->insert_many(std::span(keys_).first(300));
    ASSERT_TRUE(result->is_compatible(*operand));
    result->merge(*operand);
    EXPECT_TRUE(*result == *filter_);
    result->merge(*result);
    EXPECT_TRUE(*result == *filter_);
    result->intersect(*operand);
    EXPECT_TRUE(*result == *operand);
  }
}

TEST_P(FixedSizeCalls, MergeRejectsAnotherSeedWithoutModification) {
  const auto original_bytes = filter_->to_bytes();
  const auto operand = make_filter("fixed", 8);
  EXPECT_FALSE(filter_->is_compatible(*operand));
  EXPECT_THAT([&] { filter_->intersect(*operand); }, ThrowsError(ErrorCode::kIncompatible, "seed"));
  EXPECT_THAT([&] { filter_->merge(*operand); }, ThrowsError(ErrorCode::kIncompatible, "seed"));
  EXPECT_TRUE(filter_->to_bytes() == original_bytes);
}

TEST_P(FixedSizeCalls, FoldingToOneBlockRetainsEveryKey) {
  const auto folded = filter_->folded_any(filter_->info().block_count);
  EXPECT_EQ(folded->info().block_count, 1);
  EXPECT_EQ(folded->may_contain_many(keys_, {}), keys_.size());
}

TEST_P(MultipartCalls, SetOperationsAreRejected) {
  const auto fixed = make_filter("fixed");
  const auto throws_incompatible = ThrowsError(ErrorCode::kIncompatible, std::string(GetParam()));
  EXPECT_FALSE(filter_->is_compatible(*filter_));
  EXPECT_THAT([&] { filter_->merge(*filter_->clone_any()); }, throws_incompatible);
  EXPECT_THAT([&] { filter_->intersect(*fixed); }, throws_incompatible);
  EXPECT_THAT([&] { fixed->merge(*filter_); }, throws_incompatible);
  EXPECT_THAT([&] { filter_->folded_any(); }, throws_incompatible);
}

TEST(ReleaseMemory, DiscardsThePagesOfALargeFilter) {
  IntFilter filter({.capacity = 20'000'000});
  const Ints keys = make_sequential_keys(0, 100'000);
  filter.insert_many(keys);
  EXPECT_LT(filter.release_memory(), filter.info().size_bytes() / 4);
  EXPECT_LT(filter.may_contain_many(keys, {}), keys.size() / 4);
}

TEST(MakeConcurrent, PreservesTheHashOfStringKeys) {
  auto filter = std::make_unique<StringFilter>(Options{.capacity = 100, .seed = 5});
  filter->insert("key");
  const auto concurrent = make_concurrent(std::move(filter));
  EXPECT_TRUE(concurrent->may_contain(concurrent->hash_key("key")));
}

TEST(FilterSignature, MatchesOnlyACompleteMagicNumber) {
  auto bytes = make_filter("fixed")->to_bytes();
  EXPECT_TRUE(has_filter_signature(std::span(bytes).first(8)));
  EXPECT_FALSE(has_filter_signature(std::span(bytes).first(7)));
  EXPECT_FALSE(has_filter_signature({}));
  bytes[3] ^= std::byte{1};
  EXPECT_FALSE(has_filter_signature(bytes));
}

}  // namespace
}  // namespace linebloom::test
