// Forks, memory limits and the environment.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "tests/core/process_support.h"
#include "tests/core/support.h"

namespace linebloom::test {
namespace {

TEST(System, BulkCallsCompleteInAForkedChild) {
  GTEST_FLAG_SET(death_test_style, "fast");  // a plain fork
  const Ints keys = make_random_keys(1'000'000, 1);
  IntFilter filter({.capacity = keys.size()});
  ASSERT_EQ(filter.may_contain_many(keys, {}, {.threads = 4}), 0);
  const auto run_child = [&] {
    alarm(60);
    filter.insert_many(keys, {.threads = 4});
    return filter.may_contain_many(keys, {}, {.threads = 4}) == keys.size();
  };
  EXPECT_EXIT(run_and_exit(run_child), testing::ExitedWithCode(0), "");
}

TEST(System, NewFilterPrefaultsEveryHugePage) {
  const IntFilter filter({.capacity = 10'000'000});
  auto* const bytes = const_cast<std::byte*>(filter.bytes().data());
  for (std::size_t offset = 0; offset < filter.bytes().size(); offset += std::size_t{2} << 20) {
    unsigned char resident = 0;
    ASSERT_EQ(mincore(bytes + offset, 1, &resident), 0);
    EXPECT_EQ(resident & 1, 1) << offset;
  }
}

std::size_t get_resident_bytes() {
  std::size_t mapped_pages = 0;
  std::size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * getpagesize();
}

TEST(System, ResidentMemoryIsWithinFivePercentOfTheSize) {
  for (const std::size_t size_bytes : {1'100'032, 2'200'000, 5'000'000, 40'000'000}) {
    const std::size_t filter_count = 400'000'000 / size_bytes;
    std::vector<IntFilter> filters;
    filters.reserve(filter_count);
    const std::size_t initial_bytes = get_resident_bytes();
    while (filters.size() < filter_count)
      filters.emplace_back(Options{.capacity = 1, .size_bytes = size_bytes}).clear();
    const std::size_t bytes_per_filter = (get_resident_bytes() - initial_bytes) / filter_count;
    EXPECT_NEAR(static_cast<double>(bytes_per_filter) / static_cast<double>(size_bytes), 1, 0.05)
        << size_bytes;
  }
}

TEST(System, AllocationFailureThrows) {
  const auto run_child = [] {
    limit_address_space(100 << 20);
    return IntFilter({.capacity = 1'000'000'000}).may_contain(1);
  };
  EXPECT_EXIT(run_and_exit(run_child), testing::ExitedWithCode(2),
              "cannot allocate 12[0-9]* bytes");
}

TEST(System, ScratchAllocationFailureFallsBackToTheDirectPath) {
  const Ints keys = make_random_keys(8'000'000, 1);
  IntFilter filter({.capacity = 60'000'000});
  const auto run_child = [&] {
    limit_address_space(4 << 20);
    filter.insert_many(keys, {.scratch_bytes = 1 << 30});
    return filter.may_contain_many(keys, {}, {.scratch_bytes = 1 << 30}) == keys.size();
  };
  EXPECT_EXIT(run_and_exit(run_child), testing::ExitedWithCode(0), "");
}

TEST(System, EnvironmentVariableSelectsTheTarget) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // a new process, with no target chosen yet
  const auto run_with_target = [](const char* name) {
    return [name] {
      setenv("LINEBLOOM_TARGET", name, 1);
      return !IntFilter({.capacity = 1}).may_contain(1) && simd_target() == name;
    };
  };
  EXPECT_EXIT(run_and_exit(run_with_target("scalar")), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(run_and_exit(run_with_target("avx3")), testing::ExitedWithCode(2),
              "LINEBLOOM_TARGET \"avx3\" is unknown.*scalar");
}

}  // namespace
}  // namespace linebloom::test
