#include <linebloom/shard_filter.h>

#include <cstring>

#include "tests/format/recompute_checksums.h"
#include "tests/format/support.h"

namespace linebloom::test {
namespace {

// The hashes of the keys that belong to one shard.
std::vector<Hash> get_shard_hashes(const Sharding& sharding, std::uint32_t index,
                                   const Keys& keys) {
  std::vector<Hash> hashes(keys.size());
  const auto shard_offsets = sharding.group(keys, hashes);
  return {hashes.begin() + shard_offsets.at(index), hashes.begin() + shard_offsets.at(index + 1)};
}

ShardFilter build_shard(const Sharding& sharding, std::uint32_t index, const Keys& keys,
                        const BulkOptions& options = {}) {
  ShardFilter shard(sharding, index);
  shard.insert_many(get_shard_hashes(sharding, index, keys), options);
  return shard;
}

void expect_shards_merge_to_whole_filter(KeyKind kind, const Options& options,
                                         std::uint32_t shard_count, const Keys& keys,
                                         const BulkOptions& bulk_options = {}) {
  BlockFilter whole(kind, options);
  whole.insert_many(keys);
  BlockFilter merged(kind, options);
  const Sharding sharding(kind, options, shard_count);
  EXPECT_EQ(sharding.whole().fpr, whole.info().fpr);
  for (std::uint32_t index = 0; index < shard_count; ++index) {
    const ShardFilter shard = build_shard(sharding, index, keys, bulk_options);
    const auto range =
        whole.bytes().subspan(sharding.first_block(index) * kBlockBytes, shard.bytes().size());
    EXPECT_EQ(std::memcmp(shard.bytes().data(), range.data(), range.size()), 0);
    const auto shard_hashes = get_shard_hashes(sharding, index, keys);
    EXPECT_EQ(shard.may_contain_many(shard_hashes, {}, bulk_options), shard_hashes.size());
    shard.merge_into(merged);
    ShardFilter extracted(sharding, index);
    extracted.merge_from(whole);
    EXPECT_EQ(extracted.to_bytes(), shard.to_bytes());
  }
  EXPECT_TRUE(merged == whole);
}

TEST(Shards, MergeToTheWholeFilterOnEveryTarget) {
  const std::string_view previous_target = simd_target();
  for (const std::string_view target : supported_simd_targets()) {
    set_simd_target(target);
    for (const unsigned k : {2, 4, 8, 16}) {
      for (const std::uint32_t shard_count : {1, 2, 7, 100}) {
        expect_shards_merge_to_whole_filter(
            KeyKind::kInt, {.capacity = 5000, .seed = 3, .k = k, .size_bytes = 100 * kBlockBytes},
            shard_count, make_sequential_keys(5000));
      }
    }
  }
  set_simd_target(previous_target);
}

TEST(Shards, MergeWithStringKeys) {
  std::vector<std::string> keys;
  for (const std::uint64_t i : make_sequential_keys(5000))
    keys.push_back("key " + std::to_string(i));
  expect_shards_merge_to_whole_filter(KeyKind::kString, {.capacity = keys.size(), .fpr = 1e-4}, 5,
                                      keys);
}

TEST(Shards, MergeAfterLargeParallelBatches) {
  expect_shards_merge_to_whole_filter(KeyKind::kInt, {.capacity = 60'000'000}, 3,
                                      make_sequential_keys(6'000'000), {.threads = 3});
}

TEST(Shards, OfTheMaximumFilterAllocateOnlyTheirOwnBlocks) {
  const Sharding sharding(KeyKind::kInt,
                          {.capacity = 200'000'000'000, .size_bytes = kMaxBlockCount * kBlockBytes},
                          9999);
  EXPECT_EQ(sharding.first_block(9999), kMaxBlockCount);
  const auto keys = make_sequential_keys(1'000'000);
  const auto shard_hashes = get_shard_hashes(sharding, 9998, keys);
  ASSERT_THAT(shard_hashes.size(), testing::AllOf(testing::Gt(50U), testing::Lt(150U)));
  const ShardFilter last = build_shard(sharding, 9998, keys);
  EXPECT_EQ(last.bytes().size(), kMaxBlockCount / 9999 * kBlockBytes);
  EXPECT_EQ(last.may_contain_many(shard_hashes, {}), shard_hashes.size());
}

class SingleShard : public testing::Test {
 protected:
  const Options options_{.capacity = 1000, .seed = 5};
  const Sharding sharding_{KeyKind::kInt, options_, 3};
  ShardFilter shard_ = build_shard(sharding_, 1, make_sequential_keys(1000));
};

TEST_F(SingleShard, ResultsMatchTheWholeFilter) {
  const IntFilter whole = make_sample_filter(1000, 5);
  std::vector<std::int32_t> probes(30'000);
  std::iota(probes.begin(), probes.end(), -10'000);
  std::vector<std::uint32_t> shards(probes.size());
  sharding_.shards_of(probes, shards);
  std::erase_if(probes, [&](std::int32_t key) { return shards[key + 10'000] != 1; });

  std::vector<std::uint8_t> expected(probes.size());
  std::vector<std::uint8_t> results(probes.size());
  EXPECT_EQ(shard_.may_contain_many(probes, results), whole.may_contain_many(probes, expected));
  EXPECT_EQ(results, expected);
}

TEST_F(SingleShard, RejectsAKeyOfAnotherShardWithoutModification) {
  const Bytes before = shard_.to_bytes();
  for (const std::uint32_t other : {0, 2}) {
    auto batch = get_shard_hashes(sharding_, 1, make_sequential_keys(5000));
    batch.push_back(get_shard_hashes(sharding_, other, make_sequential_keys(100)).front());
    const auto throws_wrong_shard =
        ThrowsError(ErrorCode::kInvalidArgument, "shard " + std::to_string(other));
    EXPECT_THAT([&] { shard_.insert_many(batch); }, throws_wrong_shard);
    EXPECT_THAT([&] { shard_.may_contain_many(batch, {}); }, throws_wrong_shard);
  }
  EXPECT_EQ(shard_.to_bytes(), before);
}

TEST_F(SingleShard, RejectsInvalidArguments) {
  const std::vector<std::string> string_keys = {"one"};
  std::vector<Hash> hash_buffer(1);
  EXPECT_THAT([&] { shard_.insert_many(string_keys); }, ThrowsError(ErrorCode::kWrongKeyKind));
  EXPECT_THAT([&] { sharding_.group(string_keys, hash_buffer); },
              ThrowsError(ErrorCode::kWrongKeyKind));
  EXPECT_THAT([&] { sharding_.group(make_sequential_keys(2), hash_buffer); },
              ThrowsError(ErrorCode::kInvalidArgument));
  EXPECT_THAT([&] { sharding_.shards_of(make_sequential_keys(2), {}); },
              ThrowsError(ErrorCode::kInvalidArgument));
  EXPECT_THAT([&] { return ShardFilter(sharding_, 3); }, ThrowsError(ErrorCode::kInvalidArgument));
  for (const std::uint64_t count : {0ULL, 1000ULL, (1ULL << 32) + 1}) {
    EXPECT_THAT([&] { return Sharding(KeyKind::kInt, options_, count); },
                ThrowsError(ErrorCode::kInvalidArgument, "shard_count"));
  }
}

TEST_F(SingleShard, MergesOnlyWithTheSameShardOfACompatibleFilter) {
  const auto keys = make_sequential_keys(1000);
  ShardFilter merged = build_shard(sharding_, 1, std::span(keys).first(400));
  merged.merge(build_shard(sharding_, 1, std::span(keys).subspan(400)));

  const auto throws_incompatible = ThrowsError(ErrorCode::kIncompatible);
  const Options unseeded{.capacity = 1000};
  EXPECT_THAT([&] { merged.merge(build_shard(sharding_, 2, keys)); }, throws_incompatible);
  EXPECT_THAT(
      [&] {
        merged.merge(build_shard({KeyKind::kInt, options_, 2}, 1, keys));
      },
      throws_incompatible);
  EXPECT_THAT(
      [&] {
        merged.merge(build_shard({KeyKind::kInt, unseeded, 3}, 1, keys));
      },
      throws_incompatible);
  IntFilter other(unseeded);
  EXPECT_THAT([&] { merged.merge_into(other); }, throws_incompatible);
  EXPECT_THAT([&] { merged.merge_from(other); }, throws_incompatible);
  EXPECT_EQ(merged.to_bytes(), shard_.to_bytes());
}

TEST_F(SingleShard, RoundTripsButDoesNotLoadAsAWholeFilter) {
  const TemporaryDirectory directory;
  const auto path = directory / "shard.lbf";
  shard_.save(path);
  EXPECT_EQ(ShardFilter::load(path).to_bytes(), shard_.to_bytes());
  const auto mapped = ShardFilter::map(path);
  EXPECT_EQ(mapped->index(), 1U);
  const auto shard_hashes = get_shard_hashes(mapped->sharding(), 1, make_sequential_keys(1000));
  EXPECT_EQ(mapped->may_contain_many(shard_hashes, {}), shard_hashes.size());

  EXPECT_THAT([&] { IntFilter::load(path); }, ThrowsError(ErrorCode::kIncompatible, "shard"));
  EXPECT_THAT([&] { ShardFilter::from_bytes(make_sample_filter(10).to_bytes()); },
              ThrowsError(ErrorCode::kIncompatible, "fixed"));
}

TEST_F(SingleShard, RejectsStateInconsistentWithItsBlockCount) {
  constexpr std::size_t kStateOffset = 128;
  for (const std::size_t word : {0, 1, 2}) {
    for (const std::uint64_t value : {1000ULL, 1ULL << 40}) {
      Bytes bytes = shard_.to_bytes();
      std::memcpy(&bytes.at(kStateOffset + 8 * word), &value, sizeof(value));
      recompute_checksums(bytes);
      EXPECT_THAT([&] { ShardFilter::from_bytes(bytes); }, ThrowsError(ErrorCode::kCorrupt));
    }
  }
}

}  // namespace
}  // namespace linebloom::test
