// Filters loaded from format 1 keep every operation, and never mix with format 2.
#include "tests/core/error_matcher.h"
#include "tests/format/golden.h"

namespace linebloom::test {
namespace {

constexpr std::uint64_t kSeed = 0x0123456789ABCDEF;

TEST(Format1, LoadedFilterSavesTheSameBytes) {
  for (const auto& [name, unused] : make_golden_files(1)) {
    if (name == "shard.lbf") continue;  // not an AnyFilter
    const auto filter = map_any(get_golden_path(GOLDEN_DIR, 1, name));
    EXPECT_EQ(filter->info().format_version, 1) << name;
    EXPECT_TRUE(filter->clone_any()->to_bytes() == read_file(get_golden_path(GOLDEN_DIR, 1, name)))
        << name;
  }
}

TEST(Format1, GrowingFilterAddsPartsInItsOwnFormat) {
  auto filter = GrowingStringFilter::load(get_golden_path(GOLDEN_DIR, 1, "growing.lbf"));
  const std::size_t part_count = filter.info().part_count;
  for (int i = 0; i < 5000; ++i) filter.insert(std::to_string(i));
  ASSERT_GT(filter.info().part_count, part_count);
  const auto loaded = GrowingStringFilter::from_bytes(filter.to_bytes());
  EXPECT_EQ(loaded.info().format_version, 1);
  for (int i = 0; i < 5000; ++i) ASSERT_TRUE(loaded.may_contain(std::to_string(i)));
  EXPECT_EQ(loaded.may_contain_many(make_golden_strings(1), {}), make_golden_strings(1).size());
}

TEST(Format1, EmptyCloneMergesAndANewFilterDoesNot) {
  auto filter = StringFilter::load(get_golden_path(GOLDEN_DIR, 1, "string_seeded.lbf"));
  StringFilter compatible = filter.clone_empty();
  EXPECT_EQ(compatible.stats().fill, 0);
  compatible.insert("new key");
  filter.merge(compatible);
  EXPECT_TRUE(filter.may_contain("new key"));

  const StringFilter current({.capacity = 300, .seed = kSeed});
  ASSERT_EQ(current.info().block_count, filter.info().block_count);
  EXPECT_FALSE(filter.is_compatible(current));
  EXPECT_THAT([&] { filter.merge(current); },
              ThrowsError(ErrorCode::kIncompatible, "format version (1 and 2)"));
}

TEST(Format1, HashKeyFollowsTheFilter) {
  for (const unsigned version : {1, 2}) {
    StringFilter filter({.capacity = 100, .fpr = 1e-6, .seed = kSeed, .format_version = version});
    filter.insert(filter.hash_key("by hash"));
    filter.insert("by key");
    EXPECT_TRUE(filter.may_contain("by hash"));
    EXPECT_TRUE(filter.may_contain(filter.hash_key("by key")));
  }
}

template <class Key>
concept HasGlobalHash = requires(Key key) {
  hash_of(key);
};
static_assert(HasGlobalHash<int> && !HasGlobalHash<std::string> && !HasGlobalHash<const char*>);

TEST(Format1, UnknownVersionOptionIsRejected) {
  for (const unsigned version : {0, 3}) {
    EXPECT_THAT([&] { IntFilter({.capacity = 1, .format_version = version}); },
                ThrowsError(ErrorCode::kInvalidArgument, "format_version must be from 1 to 2"));
  }
}

}  // namespace
}  // namespace linebloom::test
