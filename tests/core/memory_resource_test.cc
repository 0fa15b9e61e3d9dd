// Filters in the caller's buffer, or in memory from the caller's allocator.
#include <array>
#include <cstring>
#include <memory_resource>

#include "tests/core/support.h"

namespace linebloom::test {
namespace {

// Counts live bytes, and returns memory that is not zero.
class CountingResource : public std::pmr::memory_resource {
 public:
  ~CountingResource() override { EXPECT_EQ(live_bytes, 0); }
  std::size_t live_bytes = 0;

 private:
  void* do_allocate(std::size_t size_bytes, std::size_t alignment) override {
    EXPECT_EQ(alignment, 64);
    live_bytes += size_bytes;
    return std::memset(std::pmr::new_delete_resource()->allocate(size_bytes, alignment), 0xFF,
                       size_bytes);
  }
  void do_deallocate(void* memory, std::size_t size_bytes, std::size_t alignment) override {
    live_bytes -= size_bytes;
    std::pmr::new_delete_resource()->deallocate(memory, size_bytes, alignment);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

template <class Filter>
void expect_blocks_in_resource(const typename Filter::Options& options) {
  CountingResource resource;
  Filter original(options);
  const auto expect_same_as_default = [&](Filter filter) {
    Filter expected = original.clone();
    for (Filter* const each : {&filter, &expected}) {
      for (int seed = 1; seed <= 3; ++seed) {
        if (each->info().span.count() != 0) each->advance_to(std::chrono::seconds(seed));
        each->insert_many(make_random_keys(3000, seed));
      }
    }
    const Filter copy = filter.clone();  // does not inherit the resource
    EXPECT_EQ(copy.to_bytes(), expected.to_bytes());
    EXPECT_EQ(resource.live_bytes, filter.info().size_bytes());
  };
  expect_same_as_default(Filter(options, &resource));
  expect_same_as_default(original.clone_empty(&resource));
  original.insert(7);
  expect_same_as_default(original.clone(&resource));
  expect_same_as_default(Filter::from_bytes(original.to_bytes(), {.memory_resource = &resource}));
}

TEST(MemoryResource, HoldsEveryPartOfNewClonedAndLoadedFilters) {
  expect_blocks_in_resource<IntFilter>({.capacity = 1000});
  expect_blocks_in_resource<ConcurrentIntFilter>({.capacity = 1000});
  expect_blocks_in_resource<GrowingIntFilter>({.capacity = 1000});
  expect_blocks_in_resource<GrowingIntFilter>({.capacity = 1000, .expansion = 2});
  expect_blocks_in_resource<Keyed<KeyKind::kInt, WindowFilter>>({.capacity = 1000});
  expect_blocks_in_resource<Keyed<KeyKind::kInt, ExpiringFilter>>(
      {.capacity = 1000, .span = std::chrono::seconds(1)});
}

TEST(MemoryResource, ExhaustionThrowsAndKeepsEarlierKeys) {
  std::array<std::byte, 4096> buffer{};
  std::pmr::monotonic_buffer_resource arena(buffer.data(), buffer.size(),
                                            std::pmr::null_memory_resource());
  GrowingIntFilter filter({.capacity = 1000}, &arena);
  const Ints keys = make_random_keys(5000, 1);
  EXPECT_THAT([&] { filter.insert_many(keys); },
              ThrowsError(ErrorCode::kOutOfMemory, "memory_resource cannot allocate"));
  EXPECT_EQ(filter.may_contain_many(std::span(keys).first(1000), {}), 1000);
}

TEST(CallerBuffer, HoldsTheBlocks) {
  const Options options{.capacity = 1000};
  alignas(64) std::array<std::byte, 4096> buffer{};
  buffer.fill(std::byte{0xFF});
  IntFilter expected(options);
  ConcurrentIntFilter filter(options, buffer);
  const Ints keys = make_random_keys(1000, 1);
  expected.insert_many(keys);
  filter.insert_many(keys);
  const std::size_t size_bytes = shape_for(KeyKind::kInt, options).size_bytes();
  EXPECT_TRUE(std::ranges::equal(std::span(buffer).first(size_bytes), expected.bytes()));
  EXPECT_EQ(buffer[size_bytes], std::byte{0xFF});
}

TEST(CallerBuffer, MustBeAlignedAndLargeEnough) {
  alignas(64) std::array<std::byte, 4096> buffer{};
  EXPECT_THAT([&] { return IntFilter({.capacity = 100'000}, buffer); },
              ThrowsError(ErrorCode::kInvalidArgument, "buffer has 4096 bytes"));
  EXPECT_THAT([&] { return IntFilter({.capacity = 10}, std::span(buffer).subspan(8)); },
              ThrowsError(ErrorCode::kInvalidArgument, "64-byte aligned"));
}

}  // namespace
}  // namespace linebloom::test
