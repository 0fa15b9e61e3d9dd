#include <cstdint>
#include <vector>

#include "tests/filters/support.h"

namespace linebloom::test {
namespace {

TEST(PartialResults, IndicesListTheKeysInsertedBeforeMaxBytes) {
  const Ints keys = make_sequential_keys(0, 10'000);
  GrowingIntFilter filter({.capacity = 100, .max_bytes = 4096});
  GrowingIntFilter reference = filter.clone();
  std::vector<std::uint64_t> expected;
  const auto insert_each_key = [&] {
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (reference.insert_if_absent(keys[i])) expected.push_back(i);
    }
  };
  EXPECT_THROW(insert_each_key(), Error);
  ASSERT_FALSE(expected.empty());
  expected.resize(keys.size(), keys.size());

  std::vector<std::uint64_t> indices(keys.size(), ~std::uint64_t{0});
  EXPECT_THROW(filter.insert_if_absent_many(keys, Indices{indices}), Error);
  EXPECT_EQ(indices, expected);
}

}  // namespace
}  // namespace linebloom::test
