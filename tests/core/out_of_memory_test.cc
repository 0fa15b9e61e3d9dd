// Every allocation that fails inside the library surfaces as an Error. This program replaces the
// global operator new.
#include <atomic>
#include <cstdlib>
#include <functional>
#include <new>

#include "linebloom/shard_filter.h"
#include "tests/core/support.h"
#include "tests/core/temporary_directory.h"

namespace {

// The allocations that may still succeed, on any thread; negative for no limit.
std::atomic<long> remaining_allocations = -1;
std::atomic<bool> has_failed = false;

}  // namespace

void* operator new(std::size_t size) {
  if (remaining_allocations == 0) {
    has_failed = true;
    throw std::bad_alloc();
  }
  if (remaining_allocations > 0) --remaining_allocations;
  return std::malloc(size);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept {
  std::free(memory);
}

namespace linebloom::test {
namespace {

using namespace std::chrono_literals;

// Runs `action` with memory running out at each of its allocations in turn.
void expect_only_errors(const std::function<void()>& action) {
  // Initializes OpenMP first: LLVM's runtime keeps a lock if its own first allocation fails.
  IntFilter({.capacity = 1}).create_bulk_inserter();
  for (long limit = 0;; ++limit) {
    has_failed = false;
    remaining_allocations = limit;
    try {
      action();
      remaining_allocations = -1;
    } catch (const Error& error) {
      remaining_allocations = -1;
      EXPECT_EQ(error.code(), ErrorCode::kOutOfMemory) << error.what();
    } catch (const std::bad_alloc&) {
      remaining_allocations = -1;
      ADD_FAILURE() << "std::bad_alloc escaped at allocation " << limit;
    }
    if (has_failed) continue;
    EXPECT_GT(limit, 0);
    return;
  }
}

template <class Filter>
void expect_filter_throws_only_errors(const typename Filter::Options& options) {
  const TemporaryDirectory directory;
  const std::filesystem::path path = directory / "filter.lbf";
  const std::vector<std::string> keys{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"};
  expect_only_errors([&] {
    Filter filter(options);
    filter.create_bulk_inserter().insert_many(keys);
    if (options.capacity == 3) {
      filter.advance_to(1s);
      filter.advance_to(9s);
    }
    filter.stats();
    filter.get_part_infos();
    filter.compute_checksum();
    filter.clone().clone_empty().clone_any()->save(path);
    Filter::from_bytes(Filter::load(path).to_bytes());
    make_concurrent(Filter::map(path)->clone_any());
  });
}

TEST(OutOfMemory, EveryFilterTypeThrowsOnlyErrors) {
  expect_filter_throws_only_errors<StringFilter>({.capacity = 2, .seed = 1});
  expect_filter_throws_only_errors<ConcurrentStringFilter>({.capacity = 2});
  expect_filter_throws_only_errors<GrowingStringFilter>({.capacity = 2});
  expect_filter_throws_only_errors<WindowStringFilter>({.capacity = 3, .span = 1s});
  expect_filter_throws_only_errors<ExpiringStringFilter>({.capacity = 3, .span = 1s});
}

TEST(OutOfMemory, ShardsAndSizingThrowOnlyErrors) {
  const TemporaryDirectory directory;
  const std::filesystem::path path = directory / "shard.lbf";
  const std::vector<std::string> keys{"a", "b"};
  expect_only_errors([&] {
    const Sharding sharding(KeyKind::kString, {.capacity = 1000, .seed = 1}, 1);
    std::array<Hash, 2> hashes{};
    sharding.group(keys, hashes);
    ShardFilter shard(sharding, 0);
    shard.insert_many(keys);
    shard.save(path);
    ShardFilter::from_bytes(ShardFilter::load(path).to_bytes());
    ShardFilter::map(path)->may_contain_many(keys, {});

    DistinctCounter counter;
    counter.add(hashes);
    counter.merge(counter.to_bytes());
    IntFilter({.capacity = 10'000}).folded();
    get_name(parse_key_kind("integer,string,decimal"));
    supported_simd_targets();
  });
}

TEST(OutOfMemory, GuardThrowsOnlyErrorsAndItsThreadSurvives) {
  const TemporaryDirectory directory;
  const std::filesystem::path path = directory / "guard.lbf";
  const GuardOptions options{.capacity = 10};
  expect_only_errors([&] {
    IntCacheGuard guard(options, [](const IntCacheGuard::Loader& loader) { loader.add(1); });
    guard.first_load().get();
    const PendingWrite write = guard.add(2);
    guard.rebuild().get();
    guard.stats();
    guard.seal_and_save(path);
  });
}

}  // namespace
}  // namespace linebloom::test
