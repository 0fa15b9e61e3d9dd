// Output formats, threads and the partitioned path.
#include <omp.h>

#include "src/bulk/plan.h"
#include "tests/core/support.h"

namespace linebloom::test {
namespace {

void expect_output_formats_agree(const IntFilter& filter, const Ints& probes,
                                 const BulkOptions& options) {
  const std::size_t count = probes.size();
  Bytes bytes(count + 1, 9);
  Bytes bitmap((count + 7) / 8 + 1, 9);
  Ints positive_indices;
  for (std::size_t i = 0; i < count; ++i) {
    bytes[i] = filter.may_contain(probes[i]);
    if (i % 8 == 0) bitmap[i / 8] = 0;
    bitmap[i / 8] |= bytes[i] << (i % 8);
    if (bytes[i] != 0) positive_indices.push_back(i);
  }

  Bytes out(bytes.size(), 9);
  ASSERT_EQ(filter.may_contain_many(probes, out, options), positive_indices.size());
  ASSERT_EQ(out, bytes);
  out.assign(bitmap.size(), 9);
  ASSERT_EQ(filter.may_contain_many(probes, Bitmap{out}, options), positive_indices.size());
  ASSERT_EQ(out, bitmap);
  Ints indices(count, ~0ULL);
  indices.resize(filter.may_contain_many(probes, Indices{indices}, options));
  ASSERT_EQ(indices, positive_indices);
  ASSERT_EQ(filter.may_contain_many(probes, {}, options), positive_indices.size());
}

bool uses_partitioned_path(const BlockFilter& filter, kernels::Operation operation,
                           const Keys& keys, const BulkOptions& options) {
  return bulk::choose_plan({.block_count = filter.info().block_count,
                            .key_count = keys.size(),
                            .operation = operation,
                            .thread_count = options.threads,
                            .scratch_bytes = options.scratch_bytes,
                            .has_string_keys = !keys.matches_key_kind(KeyKind::kInt)})
             .path == bulk::Path::kPartitioned;
}

TEST(Bulk, OutputFormatsAgreeAndStayInBounds) {
  IntFilter filter({.capacity = 1000, .fpr = 0.3});
  filter.insert_many(make_random_keys(1000, 1));
  for (std::size_t count = 0; count < 300; ++count) {
    expect_output_formats_agree(filter, make_random_keys(count, 1), {});  // all positive
    expect_output_formats_agree(filter, make_random_keys(count, 2), {});
  }
  for (const unsigned threads : {1, 2, 7}) {
    expect_output_formats_agree(filter, make_random_keys(500'003, 2), {.threads = threads});
  }
}

TEST(Bulk, UndersizedOutputIsRejectedBeforeAnyInsert) {
  IntFilter filter({.capacity = 100});
  const Ints keys = make_random_keys(17, 1);
  Bytes two_bytes(2);
  Ints sixteen_indices(16);
  for (const Answers out :
       {Answers(two_bytes), Answers(Bitmap{two_bytes}), Answers(Indices{sixteen_indices})}) {
    EXPECT_THAT([&] { filter.insert_if_absent_many(keys, out); },
                ThrowsError(ErrorCode::kInvalidArgument, "17 keys need"));
  }
  EXPECT_EQ(filter.stats().fill, 0);
}

void expect_matches_single_key_calls(const Options& filter_options, const Ints& keys,
                                     const BulkOptions& options) {
  SCOPED_TRACE(testing::Message() << options.threads << " threads");
  IntFilter expected(filter_options);
  Bytes was_new;
  for (const std::uint64_t key : keys) was_new.push_back(expected.insert_if_absent(key));

  IntFilter filter(filter_options);
  filter.insert_many(keys, options);
  EXPECT_TRUE(filter == expected);
  filter.clear();
  Bytes results(keys.size());
  EXPECT_EQ(filter.insert_if_absent_many(keys, results, options), count_positives(was_new));
  EXPECT_TRUE(results == was_new);
  EXPECT_TRUE(filter == expected);
}

TEST(Bulk, ResultsDoNotDependOnThreadCountOrScratchBytes) {
  const Ints keys = make_keys_with_duplicates(1'000'003, 4);
  for (const unsigned threads : {1, 2, 7}) {
    expect_matches_single_key_calls({.capacity = 1}, keys,
                                    {.threads = threads, .scratch_bytes = 1 << 24});
    expect_matches_single_key_calls({.capacity = 1'000'000}, keys, {.threads = threads});
    expect_matches_single_key_calls({.capacity = 1'000'000}, keys,
                                    {.threads = threads, .scratch_bytes = 0});
  }
}

TEST(Bulk, InsertWith64ThreadsMatchesSingleKeyCalls) {
  const Options filter_options{.capacity = 20'000'000};
  const Ints keys = make_keys_with_duplicates(4'200'000, 5);
  const BulkOptions options{.threads = 64, .scratch_bytes = 1 << 28};
  ASSERT_TRUE(
      uses_partitioned_path(IntFilter(filter_options), kernels::Operation::kInsert, keys, options));
  expect_matches_single_key_calls(filter_options, keys, options);
}

TEST(Bulk, DuplicateKeyIsNewOnceInAParallelBatch) {
  expect_matches_single_key_calls({.capacity = 2'000'000}, Ints(1'000'000, 42), {.threads = 7});
}

TEST(Bulk, PartitionedQueriesMatchSingleKeyQueries) {
  IntFilter filter({.capacity = 1, .k = 8, .size_bytes = 65 << 20});
  const Ints probes = make_keys_with_duplicates(6'400'001, 6);
  filter.insert_many(std::span(probes).first(300'000));
  for (const unsigned threads : {1, 3}) {
    const BulkOptions options{.threads = threads, .scratch_bytes = 60 << 20};
    ASSERT_TRUE(uses_partitioned_path(filter, kernels::Operation::kQuery, probes, options));
    expect_output_formats_agree(filter, probes, options);
  }
}

TEST(Bulk, DenseInsertsMatchSingleKeyInsertsForAnyScratchSize) {
  const Options filter_options{.capacity = 1, .k = 8, .size_bytes = 65 << 20};
  const Ints keys = make_keys_with_duplicates(6'400'001, 9);
  ASSERT_TRUE(uses_partitioned_path(IntFilter(filter_options), kernels::Operation::kInsertIfAbsent,
                                    keys, {.threads = 1, .scratch_bytes = 65 << 20}));
  expect_matches_single_key_calls(filter_options, keys, {.threads = 1, .scratch_bytes = 65 << 20});
  expect_matches_single_key_calls(filter_options, keys, {.threads = 2, .scratch_bytes = 50 << 20});
}

TEST(Bulk, WorkspaceIsReusedAcrossCallsAndFilters) {
  const Ints keys = make_keys_with_duplicates(4'000'001, 10);
  Workspace workspace;
  const BulkOptions options{.threads = 2, .workspace = &workspace};
  expect_matches_single_key_calls({.capacity = 1, .k = 8, .size_bytes = 65 << 20}, keys, options);
  const std::size_t size_bytes = workspace.size_bytes();
  const std::uint64_t* const memory = workspace.try_reserve(0);
  EXPECT_GT(size_bytes, 8 * keys.size());
  EXPECT_LE(size_bytes, 65 << 20);
  expect_matches_single_key_calls({.capacity = 1, .k = 16, .size_bytes = 64 << 20}, keys, options);
  EXPECT_EQ(workspace.try_reserve(0), memory);
}

TEST(Bulk, NewScratchPagesServeSeveralRounds) {
  for (std::size_t key_count = 1 << 20; key_count < std::size_t{1} << 36; key_count *= 2) {
    const bulk::Plan plan = bulk::choose_plan({.block_count = 1 << 22, .key_count = key_count});
    EXPECT_EQ(plan.path == bulk::Path::kPartitioned, key_count >= 1 << 26) << key_count;
    if (plan.path == bulk::Path::kPartitioned) {
      EXPECT_LE(plan.get_scratch_bytes(), 2 * key_count);
    }
  }
}

TEST(Bulk, InserterBuffersAtEverySizeBeyondTheCacheWithinOneGiB) {
  for (std::uint64_t block_count = 1 << 20; block_count <= kMaxBlockCount;
       block_count += block_count / 50) {
    for (const unsigned threads : {1, 2, 64}) {
      const bulk::Plan plan = bulk::choose_buffer_plan(block_count, threads, std::nullopt);
      ASSERT_EQ(plan.path, bulk::Path::kPartitioned)
          << block_count << " blocks, " << threads << " threads";
      ASSERT_LE(plan.get_scratch_bytes(), std::min<std::uint64_t>(64 * block_count, 1 << 30));
    }
  }
}

TEST(Bulk, TwoThreadsSortAShortBatchOfIntegersOnlyInAWorkspace) {
  bulk::PlanInput input{1 << 21, 200'000, kernels::Operation::kInsertIfAbsent, 2};
  EXPECT_EQ(bulk::choose_plan(input).path, bulk::Path::kDirect);
  input.has_workspace = true;
  EXPECT_EQ(bulk::choose_plan(input).path, bulk::Path::kPartitioned);
}

TEST(Bulk, StringsInsertInParallel) {
  std::vector<std::string> keys;
  for (const std::uint64_t key : make_keys_with_duplicates(200'000, 7))
    keys.push_back(std::to_string(key));
  StringFilter expected({.capacity = 1'000'000});
  Bytes was_new;
  for (const std::string& key : keys) was_new.push_back(expected.insert_if_absent(key));
  StringFilter filter({.capacity = 1'000'000});
  ASSERT_TRUE(
      uses_partitioned_path(filter, kernels::Operation::kInsertIfAbsent, keys, {.threads = 2}));
  Bytes results(keys.size());
  filter.insert_if_absent_many(keys, results, {.threads = 2});
  EXPECT_TRUE(results == was_new);
  EXPECT_TRUE(filter == expected);
}

TEST(Bulk, ScratchMemoryStaysWithinItsLimit) {
  for (const std::uint64_t block_count : {1ULL << 17, 3ULL << 20, 200'000'000ULL}) {
    for (const unsigned threads : {4, 8}) {
      bulk::PlanInput input{block_count, 50 * block_count, kernels::Operation::kInsertIfAbsent,
                            threads};
      const bulk::Plan default_plan = bulk::choose_plan(input);
      input.scratch_bytes = 16 * block_count;
      const bulk::Plan capped_plan = bulk::choose_plan(input);
      ASSERT_EQ(default_plan.path, bulk::Path::kPartitioned) << block_count << " blocks";
      ASSERT_EQ(capped_plan.path, bulk::Path::kPartitioned) << block_count << " blocks";
      EXPECT_LE(default_plan.get_scratch_bytes(),
                std::min<std::uint64_t>(64 * block_count, 1 << 30));
      EXPECT_LE(capped_plan.get_scratch_bytes(), 16 * block_count);
    }
  }
}

TEST(Bulk, RunsInsideTheCallersParallelRegionAndPreservesOpenMpSettings) {
  const Ints keys = make_random_keys(300'000, 8);
  IntFilter filter({.capacity = keys.size()});
  const int previous_max_threads = omp_get_max_threads();
  filter.insert_many(keys, {.threads = 5});
  EXPECT_EQ(omp_get_max_threads(), previous_max_threads);
  std::size_t positive_count = 0;
#pragma omp parallel for num_threads(3) reduction(+ : positive_count)
  for (int i = 0; i < 3; ++i) positive_count += filter.may_contain_many(keys, {}, {.threads = 4});
  EXPECT_EQ(positive_count, 3 * keys.size());
}

}  // namespace
}  // namespace linebloom::test
