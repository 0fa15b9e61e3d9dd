// A bulk inserter gives the bytes of plain inserts, and no reader can miss its buffered keys.
#include <cstring>
#include <functional>
#include <thread>

#include "tests/core/inline_probe_native.h"
#include "tests/core/support.h"

namespace linebloom::test {
namespace {

// The smallest filter that is buffered.
constexpr Options kLarge{.capacity = 1, .k = 8, .size_bytes = 64 << 20};
constexpr std::size_t kBufferedCount = 300'000;

template <class Inserter>
void insert_in_batches(Inserter& inserter, std::span<const std::uint64_t> keys,
                       std::size_t batch_size) {
  for (std::size_t first = 0; first < keys.size(); first += batch_size) {
    inserter.insert_many(keys.subspan(first, std::min(batch_size, keys.size() - first)));
  }
}

IntFilter build_directly(const Options& options, const Ints& keys) {
  IntFilter filter(options);
  filter.insert_many(keys, {.threads = 1, .scratch_bytes = 0});
  return filter;
}

TEST(BulkInserter, GivesTheBytesOfPlainInsertsWithinItsMemoryLimit) {
  constexpr std::size_t kLimit = 20 << 20;
  const Ints keys = make_keys_with_duplicates(4'500'007, 1);
  const IntFilter expected = build_directly(kLarge, keys);
  for (const auto& [batch_size, threads] : {std::pair{77U, 1U}, {65'536, 3}, {4'500'007, 2}}) {
    IntFilter filter(kLarge);
    auto inserter = filter.create_bulk_inserter({.threads = threads, .scratch_bytes = kLimit});
    insert_in_batches(inserter, keys, batch_size);
    EXPECT_GT(inserter.size_bytes(), kLimit / 2);
    EXPECT_LE(inserter.size_bytes(), kLimit);
    inserter.flush();
    EXPECT_TRUE(filter == expected) << batch_size;
  }
}

TEST(BulkInserter, OneRepeatedKeyCannotOverflowItsBin) {
  const Ints keys(5'000'000, 42);
  IntFilter filter(kLarge);
  filter.create_bulk_inserter({.scratch_bytes = 20 << 20}).insert_many(keys);
  EXPECT_TRUE(filter == build_directly(kLarge, {42}));
}

TEST(BulkInserter, FewKeysOrASmallFilterNeedNoBuffer) {
  const Ints keys = make_random_keys(100'000, 2);
  for (const Options& options : {kLarge, Options{.capacity = 1000}}) {
    IntFilter filter(options);
    auto inserter = filter.create_bulk_inserter();
    insert_in_batches(inserter, keys, 1000);
    EXPECT_EQ(inserter.size_bytes(), 0);
    EXPECT_TRUE(filter == build_directly(options, keys));
  }
}

TEST(BulkInserter, EveryReadSeesBufferedKeysWithoutAFlush) {
  const Ints keys = make_random_keys(kBufferedCount, 3);
  const IntFilter expected = build_directly(kLarge, keys);
  const std::uint64_t key = keys.back();
  const std::vector<std::function<bool(IntFilter&)>> reads{
      [&](IntFilter& f) { return f.may_contain(key); },
      [&](IntFilter& f) {
        return simd_target() == "scalar" ? f.may_contain(key) : query_inline(f, key);
      },
      [&](IntFilter& f) { return static_cast<AnyFilter&>(f).may_contain(Hash{key}); },
      [&](IntFilter& f) { return !f.insert_if_absent(key); },
      [&](IntFilter& f) { return f.may_contain_many(keys, {}) == keys.size(); },
      [&](IntFilter& f) { return f.insert_if_absent_many(keys, {}) == 0; },
      [&](IntFilter& f) { return f.stats().fill == expected.stats().fill; },
      [&](IntFilter& f) { return f.compute_checksum() == expected.compute_checksum(); },
      [&](IntFilter& f) { return IntFilter::from_bytes(f.to_bytes()) == expected; },
      [&](IntFilter& f) {
        return std::memcmp(f.bytes().data(), expected.bytes().data(), 1 << 20) == 0;
      },
      [&](IntFilter& f) { return expected == f; },
      [&](IntFilter& f) { return f.clone() == expected; },
      [&](IntFilter& f) { return f.folded(64).may_contain(key); },
      [&](IntFilter& f) {
        IntFilter other(kLarge);
        other.merge(f);
        return other == expected;
      },
      [&](IntFilter& f) {
        f.clear();
        return !f.may_contain(key);
      },
      [&](IntFilter& f) { return IntFilter(std::move(f)).may_contain(key); },
      [&](IntFilter& f) { return ConcurrentFilter(std::move(f)).may_contain(Hash{key}); }};
  for (std::size_t i = 0; i < reads.size(); ++i) {
    IntFilter filter(kLarge);
    auto inserter = filter.create_bulk_inserter({.threads = 1});
    inserter.insert_many(keys);
    ASSERT_GT(inserter.size_bytes(), 0);
    EXPECT_TRUE(reads[i](filter)) << "read " << i;
  }
}

TEST(BulkInserter, FollowsAMovedFilterAndRejectsADestroyedOne) {
  const Ints keys = make_random_keys(kBufferedCount, 4);
  IntFilter first(kLarge);
  auto inserter = first.create_bulk_inserter();
  {
    const IntFilter second = std::move(first);
    inserter.insert_many(keys);
    EXPECT_EQ(second.may_contain_many(keys, {}), keys.size());
    inserter.insert_many(keys);
  }
  EXPECT_THAT([&] { inserter.insert_many(keys); },
              ThrowsError(ErrorCode::kInvalidArgument, "destroyed"));
}

TEST(BulkInserter, ChecksTheKeyKindAndHashesStringsWithTheFiltersSeed) {
  std::vector<std::string> keys;
  for (std::size_t i = 0; i < kBufferedCount; ++i) keys.push_back(std::to_string(i));
  BlockFilter filter(KeyKind::kString, {.capacity = 60'000'000, .seed = 9});
  BulkInserter inserter = filter.create_bulk_inserter();
  EXPECT_THAT([&] { inserter.insert_many(Ints{1}); },
              ThrowsError(ErrorCode::kWrongKeyKind, "string"));
  inserter.insert_many(keys);
  EXPECT_GT(inserter.size_bytes(), 0);
  EXPECT_EQ(filter.may_contain_many(keys, {}), keys.size());
}

// Calls after_batch(keys) on each thread after each of its batches.
template <class Filter, class AfterBatch>
void feed_from_threads(Filter& filter, const Ints& keys, const AfterBatch& after_batch) {
  constexpr std::size_t kThreadCount = 4;
  std::vector<std::jthread> threads;
  for (std::size_t i = 0; i < kThreadCount; ++i) {
    threads.emplace_back([&, i] {
      auto inserter = filter.create_bulk_inserter({.scratch_bytes = 16 << 20});
      const auto share =
          std::span(keys).subspan(keys.size() / kThreadCount * i, keys.size() / kThreadCount);
      for (const auto batch : {share.first(share.size() - 1000), share.last(1000)}) {
        insert_in_batches(inserter, batch, 5000);
        after_batch(batch);
      }
    });
  }
}

TEST(ConcurrentInserters, ThreadsFeedOneFilterOfAnyType) {
  const Ints keys = make_random_keys(4 * kBufferedCount, 5);
  for (const Options& options : {kLarge, Options{.capacity = keys.size()}}) {
    IntFilter filter(options);
    feed_from_threads(filter, keys, [](auto) {});
    EXPECT_TRUE(filter == build_directly(options, keys));
  }
  GrowingIntFilter growing({.capacity = 300'000});
  feed_from_threads(growing, keys, [](auto) {});
  EXPECT_EQ(growing.may_contain_many(keys, {}), keys.size());
}

TEST(ConcurrentInserters, AConcurrentFilterAnswersWhileTheyRun) {
  const Ints keys = make_random_keys(4 * kBufferedCount, 6);
  ConcurrentIntFilter filter(kLarge);
  feed_from_threads(filter, keys,
                    [&](auto batch) { EXPECT_TRUE(filter.may_contain(batch.back())); });
  EXPECT_TRUE(filter == build_directly(kLarge, keys));
}

}  // namespace
}  // namespace linebloom::test
