#include <atomic>
#include <functional>
#include <thread>

#include "tests/core/support.h"

namespace linebloom::test {
namespace {

void run_in_threads(std::size_t count, const std::function<void(std::size_t)>& task) {
  std::vector<std::jthread> threads;
  for (std::size_t index = 0; index < count; ++index) threads.emplace_back(task, index);
}

// `batch_mode` selects single-key calls, small batches, batches just above the sorting threshold,
// or one large batch. Returns the result of insert_if_absent for each key.
Bytes insert_in_batches(ConcurrentIntFilter& filter, std::span<const std::uint64_t> keys,
                        std::size_t batch_mode) {
  Bytes was_new(keys.size());
  const std::size_t batch_size =
      std::array<std::size_t, 4>{1, 333, 4099, keys.size()}[batch_mode % 4];
  for (std::size_t first = 0; first < keys.size(); first += batch_size) {
    if (batch_size == 1) {
      was_new[first] = filter.insert_if_absent(keys[first]);
    } else {
      filter.insert_if_absent_many(keys.subspan(first, std::min(batch_size, keys.size() - first)),
                                   std::span(was_new).subspan(first), {.threads = 1});
    }
  }
  return was_new;
}

TEST(Concurrent, EachKeyIsNewForExactlyOneThread) {
  const Ints keys = make_random_keys(60'000, 1);
  ConcurrentIntFilter filter({.capacity = 200'000, .fpr = 1e-6});
  std::vector<Bytes> was_new(8);
  run_in_threads(
      8, [&](std::size_t index) { was_new[index] = insert_in_batches(filter, keys, index); });
  for (std::size_t i = 0; i < keys.size(); ++i) {
    int new_count = 0;
    for (const Bytes& results : was_new) new_count += results[i];
    ASSERT_EQ(new_count, 1) << "key " << i;
  }
}

class VectorStress : public SimdTargetTest {};
INSTANTIATE_TEST_SUITE_P(On, VectorStress, testing::ValuesIn(supported_simd_targets()),
                         get_target_name);

// Few blocks, so that readers keep loading the lines that writers are storing.
TEST_P(VectorStress, ReadersFindEveryPublishedKeyWhileItsBlockIsRewritten) {
  constexpr std::size_t kBatchSize = 8;
  for (std::size_t round = 0; round < 200; ++round) {
    const Ints keys = make_random_keys(256, round);
    ConcurrentIntFilter filter(
        {.capacity = 1, .k = kValidK[round % 4], .size_bytes = 4 * kBlockBytes});
    std::array<std::atomic<std::size_t>, 2> published_counts{};
    std::atomic<std::size_t> missing_count = 0;
    run_in_threads(4, [&](std::size_t index) {
      const auto share = std::span(keys).subspan(128 * (index % 2), 128);
      std::atomic<std::size_t>& published_count = published_counts[index % 2];
      for (std::size_t count = 0; count < share.size();) {
        if (index < 2) {
          // Each repeat stores the blocks again.
          for (int repeat = 0; repeat < 50; ++repeat)
            filter.insert_many(share.subspan(count, kBatchSize));
          published_count = count += kBatchSize;
        } else if (count = published_count; count > 0) {
          missing_count += count - filter.may_contain_many(share.first(count), {});
          missing_count += filter.may_contain(share[count - 1]) ? 0 : 1;
        } else {
          std::this_thread::yield();
        }
      }
    });
    ASSERT_EQ(missing_count, 0);
    ASSERT_EQ(filter.may_contain_many(keys, {}), keys.size());
  }
}

TEST(Concurrent, ConcurrentWritersLoseNoUpdates) {
  const Ints keys = make_random_keys(300'000, 2);
  const Options options{.capacity = keys.size()};
  ConcurrentIntFilter filter(options);
  run_in_threads(6, [&](std::size_t index) {
    const auto slice = std::span(keys).subspan(index * 50'000, 50'000);
    if (index < 4) {
      insert_in_batches(filter, slice, index);
    } else if (index == 4) {
      filter.insert_many(slice, {.threads = 1});
    } else {
      IntFilter other(options);
      other.insert_many(slice, {.threads = 1});
      filter.merge(other);
    }
  });
  IntFilter expected(options);
  expected.insert_many(keys, {.threads = 1});
  EXPECT_TRUE(filter.snapshot() == expected);
  EXPECT_EQ(filter.stats().estimated_count, expected.stats().estimated_count);
  EXPECT_EQ(filter.to_bytes(), expected.to_bytes());
}

TEST(Concurrent, SingleThreadResultsMatchTheFixedFilter) {
  const Ints keys = make_keys_with_duplicates(100'003, 3);
  const Options options{.capacity = 400'000, .fpr = 0.1};
  Bytes expected(keys.size());
  IntFilter(options).insert_if_absent_many(keys, expected, {.threads = 1});
  ConcurrentIntFilter filter(options);
  for (std::size_t batch_mode = 0; batch_mode < 3; ++batch_mode) {
    EXPECT_TRUE(insert_in_batches(filter, keys, batch_mode) == expected)
        << "batch_mode " << batch_mode;
    filter.clear();
  }
}

TEST(Concurrent, SmallFilterAcceptsALargeBatch) {
  const Ints keys = make_random_keys(100'000, 5);
  ConcurrentIntFilter filter({.capacity = 50});
  filter.insert_many(keys, {.threads = 1});
  EXPECT_TRUE(filter.stats().saturated);
}

TEST(Concurrent, QueriesAndSerializationObserveEveryCompletedInsert) {
  const Ints keys = make_random_keys(100'000, 4);
  ConcurrentIntFilter filter({.capacity = keys.size()});
  std::atomic<std::size_t> inserted_count = 0;
  run_in_threads(3, [&](std::size_t index) {
    if (index == 0) {
      for (const std::uint64_t key : keys) {
        filter.insert(key);
        ++inserted_count;
      }
      return;
    }
    for (std::size_t count = 0; count < keys.size();) {
      count = inserted_count;
      const auto inserted_keys = std::span(keys).first(count);
      const BulkOptions single_thread{.threads = 1};
      ASSERT_EQ(index == 1 ? filter.may_contain_many(inserted_keys, {}, single_thread)
                           : IntFilter::from_bytes(filter.to_bytes())
                                 .may_contain_many(inserted_keys, {}, single_thread),
                count);
    }
  });
}

}  // namespace
}  // namespace linebloom::test
