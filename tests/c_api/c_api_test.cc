#include "linebloom/c_api.h"

#include <gtest/gtest.h>

#include <cstdio>
#include <numeric>

#include "linebloom/open_any.h"

#define EXPECT_OK(call) EXPECT_EQ(call, LINEBLOOM_OK) << linebloom_get_error_message()
#define EXPECT_INVALID(call) EXPECT_EQ(call, LINEBLOOM_ERROR_INVALID_ARGUMENT)

namespace {

using Handle = std::shared_ptr<linebloom_filter>;

template <class Create, class... Arguments>
Handle open_filter(Create create, Arguments... arguments) {
  linebloom_filter* filter = nullptr;
  EXPECT_OK(create(arguments..., &filter));
  return {filter, linebloom_destroy_filter};
}

linebloom_options make_options(int32_t type = LINEBLOOM_TYPE_FIXED,
                               linebloom_key_kind kind = LINEBLOOM_KIND_INT) {
  return {.struct_size = sizeof(linebloom_options),
          .type = type,
          .key_kind = kind,
          .capacity = 1000,
          .fpr = 1e-4,
          .span_ns = type == LINEBLOOM_TYPE_EXPIRING ? 10 : 0,
          .shard_count = type == LINEBLOOM_TYPE_SHARD ? 1U : 0U};
}

Handle create_filter(const linebloom_options& options = make_options()) {
  return open_filter(linebloom_create_filter, &options);
}

bool may_contain(const Handle& filter, int64_t key) {
  bool is_present = false;
  EXPECT_OK(linebloom_may_contain_int(filter.get(), key, &is_present));
  return is_present;
}

std::vector<std::byte> serialize_filter(const Handle& filter) {
  uint64_t size_bytes = 0;
  EXPECT_OK(linebloom_get_serialized_size(filter.get(), &size_bytes));
  std::vector<std::byte> bytes(size_bytes);
  EXPECT_INVALID(linebloom_serialize(filter.get(), bytes.data(), size_bytes - 1));
  EXPECT_OK(linebloom_serialize(filter.get(), bytes.data(), size_bytes));
  return bytes;
}

TEST(CApi, EveryTypeKeepsItsKeysInFilesBuffersAndClones) {
  const std::string path = testing::TempDir() + "c_api_test.lbf";
  for (int32_t type = LINEBLOOM_TYPE_FIXED; type <= LINEBLOOM_TYPE_EXPIRING; ++type) {
    const uint32_t flags = type == LINEBLOOM_TYPE_SHARD ? LINEBLOOM_READ_SHARD : 0;
    const Handle filter = create_filter(make_options(type));
    EXPECT_OK(linebloom_insert_int(filter.get(), -7));
    EXPECT_OK(linebloom_save(filter.get(), path.c_str()));
    const auto bytes = serialize_filter(filter);
    const Handle mapped = open_filter(linebloom_map_file, path.c_str(), flags);
    EXPECT_INVALID(linebloom_insert_int(mapped.get(), 7));
    for (const Handle& copy :
         {mapped, open_filter(linebloom_load, path.c_str(), flags, nullptr),
          open_filter(linebloom_clone, mapped.get(), nullptr),
          open_filter(linebloom_deserialize, bytes.data(), bytes.size(), flags, nullptr)}) {
      EXPECT_TRUE(may_contain(copy, -7));
      EXPECT_FALSE(may_contain(copy, 7));
      linebloom_info info{sizeof info};
      EXPECT_OK(linebloom_get_info(copy.get(), &info));
      EXPECT_EQ(info.type, type);
    }
    EXPECT_FALSE(may_contain(open_filter(linebloom_clone_empty, filter.get(), nullptr), -7));
    EXPECT_EQ(linebloom_advance_to(filter.get(), 1) == LINEBLOOM_OK,
              type == LINEBLOOM_TYPE_EXPIRING);
  }
  std::remove(path.c_str());
}

TEST(CApi, EmptyCloneOfAConcurrentFormat1FilterCombinesWithIt) {
  linebloom_options options = make_options();
  options.format_version = 1;
  EXPECT_EQ(linebloom_merge(create_filter(options).get(), create_filter().get()),
            LINEBLOOM_ERROR_INCOMPATIBLE);
  const auto bytes = serialize_filter(create_filter(options));
  const Handle filter = open_filter(linebloom_deserialize, bytes.data(), bytes.size(),
                                    LINEBLOOM_READ_CONCURRENT, nullptr);
  const Handle clone = open_filter(linebloom_clone_empty, filter.get(), nullptr);
  linebloom_info info{sizeof info};
  EXPECT_OK(linebloom_get_info(clone.get(), &info));
  EXPECT_TRUE(info.concurrent && info.format_version == 1);
  EXPECT_OK(linebloom_insert_int(clone.get(), 1));
  EXPECT_OK(linebloom_merge(filter.get(), clone.get()));
  EXPECT_TRUE(may_contain(open_filter(linebloom_fold, filter.get(), 0), 1));
  linebloom_stats stats{sizeof stats};
  EXPECT_OK(linebloom_get_stats(filter.get(), &stats));
  EXPECT_EQ(stats.estimated_count, 1U);
  EXPECT_OK(linebloom_clear(clone.get()));
  EXPECT_OK(linebloom_intersect(filter.get(), clone.get()));
  EXPECT_FALSE(may_contain(filter, 1));
  EXPECT_INVALID(
      linebloom_clear(open_filter(linebloom_view_bytes, bytes.data(), bytes.size(), 0).get()));
}

TEST(CApi, TuplesByFieldAndByColumnEqualThoseOfCpp) {
  linebloom_key_kind kind = 0;
  EXPECT_OK(linebloom_parse_key_kind("integer,string,uuid,time,decimal,int128,time", &kind));
  const linebloom::Uuid uuid{{1, 2, 3}};
  const linebloom::Int128 wide = -150;
  const int32_t narrow = -3, offsets[] = {0, 2};
  const linebloom_field fields[] = {{LINEBLOOM_KIND_INT, -3},
                                    {LINEBLOOM_KIND_STRING, 0, 0, "ab", 2},
                                    {LINEBLOOM_KIND_UUID, 0, 0, &uuid, 16},
                                    {LINEBLOOM_KIND_TIME, -3, 1'000'000'000},
                                    {LINEBLOOM_KIND_DECIMAL, 0, 0, &wide, 16, 2},
                                    {LINEBLOOM_KIND_INT128, 0, 0, &wide, 16},
                                    {LINEBLOOM_KIND_TIME, 0, 0, "1970-01-02", 10, 0, true}};
  const linebloom_column columns[] = {
      {LINEBLOOM_COLUMN_SIGNED, 0, &narrow, 4},
      {LINEBLOOM_COLUMN_OFFSETS, 0, offsets, 4, "ab", 2},
      {LINEBLOOM_COLUMN_UUIDS, 0, &uuid, 16},
      {LINEBLOOM_COLUMN_TIMES, 0, &narrow, 4, nullptr, 0, 1'000'000'000},
      {LINEBLOOM_COLUMN_DECIMALS, 2, &wide, 16},
      {LINEBLOOM_COLUMN_INT128S, 0, &wide, 16},
      {LINEBLOOM_COLUMN_FIXED_WIDTH, 0, "1970-01-02", 10, nullptr, 0, 0, LINEBLOOM_KIND_TIME}};
  const linebloom_batch batch{sizeof batch, columns, 7, 1};
  const Handle filter = create_filter(make_options(LINEBLOOM_TYPE_FIXED, kind));
  EXPECT_OK(linebloom_insert_many(filter.get(), &batch, nullptr));
  bool is_present = false;
  EXPECT_OK(linebloom_may_contain_key(filter.get(), fields, 7, &is_present));
  EXPECT_TRUE(is_present);
  EXPECT_EQ(linebloom_insert_key(filter.get(), fields, 6), LINEBLOOM_ERROR_WRONG_KEY_KIND);
  using namespace std::chrono;
  const auto loaded = linebloom::any_from_bytes(serialize_filter(filter));
  EXPECT_TRUE(loaded->may_contain(
      loaded->hash_key(std::tuple(-3, std::string_view("ab"), uuid, sys_seconds(-3s),
                                  linebloom::Decimal{-15, 1}, wide, sys_days(days(1))))));
}

TEST(CApi, BulkStringCallsAgreeWithSingleCalls) {
  const Handle filter = create_filter(make_options(LINEBLOOM_TYPE_FIXED, LINEBLOOM_KIND_STRING));
  EXPECT_OK(linebloom_insert_string(filter.get(), "bc", 2));
  const int64_t offsets[] = {0, 1, 3, 4};
  linebloom_column column{LINEBLOOM_COLUMN_OFFSETS, 0, offsets, 8, "abcd", 4};
  const linebloom_batch batch{sizeof batch, &column, 1, 3};
  uint64_t indices[3];
  linebloom_results results{LINEBLOOM_RESULTS_INDICES64, indices, 3};
  size_t count = 0;
  EXPECT_OK(linebloom_may_contain_many(filter.get(), &batch, &results, nullptr, &count));
  EXPECT_TRUE(count == 1 && indices[0] == 1);
  uint8_t bitmap = 0;
  results = {LINEBLOOM_RESULTS_BITMAP, &bitmap, 1};
  EXPECT_OK(linebloom_insert_if_absent_many(filter.get(), &batch, &results, nullptr, &count));
  EXPECT_EQ(bitmap, 0b101);
  results.capacity = 0;
  EXPECT_INVALID(linebloom_may_contain_many(filter.get(), &batch, &results, nullptr, &count));
  column.data_count = 3;
  EXPECT_INVALID(linebloom_insert_many(filter.get(), &batch, nullptr));
}

TEST(CApi, ArrowViewsAndHashesAreColumns) {
  const Handle filter = create_filter(make_options(LINEBLOOM_TYPE_FIXED, LINEBLOOM_KIND_STRING));
  // A short string is inline. A long one has a prefix, a buffer index and an offset.
  const char* const buffers[] = {"..a string of 20 bytes"};
  const uint32_t views[] = {2, 'a' | 'b' << 8, 0, 0, 20, 0, 0, 2};
  linebloom_column column{LINEBLOOM_COLUMN_ARROW_VIEWS, 0, views, 16, buffers, 1};
  const linebloom_batch batch{sizeof batch, &column, 1, 2};
  EXPECT_OK(linebloom_insert_many(filter.get(), &batch, nullptr));

  const auto loaded = linebloom::any_from_bytes(serialize_filter(filter));
  const uint64_t hashes[] = {loaded->hash_key(std::string_view("ab")).value,
                             loaded->hash_key(std::string_view(buffers[0] + 2)).value};
  column = {LINEBLOOM_COLUMN_HASHES, 0, hashes, 8};
  size_t hit_count = 0;
  EXPECT_OK(linebloom_may_contain_many(filter.get(), &batch, nullptr, nullptr, &hit_count));
  EXPECT_EQ(hit_count, 2U);
}

TEST(CApi, OnlyAFilterBeyondTheCachePrefersABatchSize) {
  linebloom_options options = make_options();
  size_t row_count = 1;
  EXPECT_OK(linebloom_get_preferred_batch_size(create_filter(options).get(), &row_count));
  EXPECT_EQ(row_count, 0U);
  options.size_bytes = 128 << 20;
  EXPECT_OK(linebloom_get_preferred_batch_size(create_filter(options).get(), &row_count));
  EXPECT_GT(row_count, options.size_bytes / 64);
}

TEST(CApi, RoutedShardsJoinIntoTheWholeFilter) {
  linebloom_options options = make_options(LINEBLOOM_TYPE_SHARD);
  options.shard_count = 2;
  const int64_t key = 5;
  const linebloom_column column{LINEBLOOM_COLUMN_SIGNED, 0, &key, 8};
  const linebloom_batch batch{sizeof batch, &column, 1, 1};
  linebloom_sharding* sharding = nullptr;
  EXPECT_OK(linebloom_create_sharding(&options, &sharding));
  EXPECT_OK(linebloom_find_shards(sharding, &batch, &options.shard_index, 1));
  linebloom_destroy_sharding(sharding);
  const Handle shard = create_filter(options), whole = create_filter();
  EXPECT_OK(linebloom_insert_many(shard.get(), &batch, nullptr));
  EXPECT_OK(linebloom_merge(whole.get(), shard.get()));
  EXPECT_TRUE(may_contain(whole, key));
  const Handle extracted = create_filter(options);
  EXPECT_OK(linebloom_merge(extracted.get(), whole.get()));
  EXPECT_TRUE(serialize_filter(extracted) == serialize_filter(shard));
  options.shard_index ^= 1;
  EXPECT_INVALID(linebloom_insert_int(create_filter(options).get(), key));
}

TEST(CApi, InserterAndExecutorGiveTheBytesOfPlainInserts) {
  std::vector<uint64_t> keys(1'000'000);
  std::iota(keys.begin(), keys.end(), 0);
  const linebloom_column column{LINEBLOOM_COLUMN_UNSIGNED, 0, keys.data(), 8};
  const linebloom_batch batch{sizeof batch, &column, 1, keys.size()};
  linebloom_options settings = make_options();
  settings.capacity = keys.size();
  const Handle filter = create_filter(settings), expected = create_filter(settings);
  linebloom_inserter* inserter = nullptr;
  EXPECT_OK(linebloom_create_inserter(filter.get(), nullptr, &inserter));
  EXPECT_OK(linebloom_append_to_inserter(inserter, &batch));
  EXPECT_OK(linebloom_flush_inserter(inserter));
  linebloom_destroy_inserter(inserter);

  int task_count = 0;
  const auto submit = [](void* counter, void (*run)(void*), void* task) {
    ++*static_cast<int*>(counter);
    run(task);
    return true;
  };
  linebloom_bulk_options options{sizeof options};
  EXPECT_OK(linebloom_create_executor(submit, &task_count, 2, &options.executor));
  EXPECT_OK(linebloom_create_workspace(&options.workspace));
  EXPECT_OK(linebloom_insert_many(expected.get(), &batch, nullptr));
  size_t hit_count = 0;
  EXPECT_OK(linebloom_may_contain_many(filter.get(), &batch, nullptr, &options, &hit_count));
  EXPECT_EQ(hit_count, keys.size());
  EXPECT_GT(task_count, 0);
  EXPECT_TRUE(serialize_filter(filter) == serialize_filter(expected));
  linebloom_destroy_executor(options.executor);
  linebloom_destroy_workspace(options.workspace);
}

TEST(CApi, SelectedCallsSkipNullAndUnselectedRows) {
  const int16_t keys[] = {10, 11, 12, 13};
  const linebloom_column column{LINEBLOOM_COLUMN_SIGNED, 0, keys, 2};
  const linebloom_batch batch{sizeof batch, &column, 1, 4};
  const uint32_t selected_rows[] = {3, 1, 0};
  const uint8_t validity = 0b11010;
  const linebloom_selection selection{sizeof selection, true, selected_rows, 3, &validity, 1};
  const Handle filter = create_filter();
  EXPECT_OK(linebloom_insert_selected(filter.get(), &batch, &selection));
  uint32_t rows[4];
  linebloom_row_output out{LINEBLOOM_ROWS_MISSES, rows, 4};
  size_t count = 0;
  EXPECT_OK(linebloom_may_contain_selected(filter.get(), &batch, nullptr, &out, &count));
  EXPECT_EQ(std::vector(rows, rows + count), (std::vector<uint32_t>{1, 2}));
  out.format = LINEBLOOM_ROWS_HITS;
  EXPECT_OK(
      linebloom_insert_if_absent_selected(create_filter().get(), &batch, &selection, &out, &count));
  EXPECT_EQ(std::vector(rows, rows + count), (std::vector<uint32_t>{3, 0}));

  const Handle buffered = create_filter();
  linebloom_inserter* inserter = nullptr;
  EXPECT_OK(linebloom_create_inserter(buffered.get(), nullptr, &inserter));
  EXPECT_OK(linebloom_append_selected_to_inserter(inserter, &batch, &selection));
  linebloom_destroy_inserter(inserter);
  EXPECT_TRUE(serialize_filter(buffered) == serialize_filter(filter));
}

TEST(CApi, BlocksComeFromTheCallersAllocator) {
  struct Arena {
    alignas(64) std::byte memory[8192];
    bool is_in_use;
  } arena{};
  const auto allocate = [](void* context, size_t size_bytes, size_t) -> void* {
    Arena& source = *static_cast<Arena*>(context);
    return size_bytes > sizeof source.memory || std::exchange(source.is_in_use, true)
               ? nullptr
               : source.memory;
  };
  const auto deallocate = [](void* context, void*, size_t, size_t) {
    static_cast<Arena*>(context)->is_in_use = false;
  };
  linebloom_options options = make_options();
  EXPECT_OK(linebloom_create_allocator(allocate, deallocate, &arena, &options.allocator));
  Handle filter = create_filter(options);
  EXPECT_TRUE(arena.is_in_use);
  linebloom_filter* clone = nullptr;
  EXPECT_EQ(linebloom_clone(filter.get(), options.allocator, &clone),
            LINEBLOOM_ERROR_OUT_OF_MEMORY);
  filter.reset();
  EXPECT_FALSE(arena.is_in_use);
  linebloom_destroy_allocator(options.allocator);
}

TEST(CApi, InvalidArgumentsReturnAStatusAndChangeNothing) {
  const Handle filter = create_filter();
  EXPECT_INVALID(linebloom_insert_int(nullptr, 1));
  EXPECT_STREQ(linebloom_get_error_message(), "filter must not be null");
  EXPECT_INVALID(linebloom_insert_if_absent_int(filter.get(), 1, nullptr));
  EXPECT_FALSE(may_contain(filter, 1));
  EXPECT_EQ(linebloom_insert_string(filter.get(), "a", 1), LINEBLOOM_ERROR_WRONG_KEY_KIND);
  EXPECT_INVALID(linebloom_insert_many(filter.get(), nullptr, nullptr));
  for (int32_t layout = 0; layout <= LINEBLOOM_COLUMN_HASHES + 1; ++layout) {
    for (const size_t width : {0, 3, 8, 16}) {
      const linebloom_column column{layout, 0, nullptr, width};
      const linebloom_batch batch{sizeof batch, &column, 1, 1};
      EXPECT_INVALID(linebloom_insert_many(filter.get(), &batch, nullptr));
    }
  }
  linebloom_filter* pointer = filter.get();
  EXPECT_EQ(linebloom_load("missing/filter.lbf", 0, nullptr, &pointer), LINEBLOOM_ERROR_IO);
  EXPECT_EQ(pointer, nullptr);
  EXPECT_INVALID(linebloom_load("filter.lbf", 8, nullptr, &pointer));
  for (const linebloom_options& options :
       {linebloom_options{}, make_options(99), make_options(LINEBLOOM_TYPE_FIXED, 7)})
    EXPECT_INVALID(linebloom_create_filter(&options, &pointer));
}

}  // namespace
