#include <chrono>
#include <functional>

#include "src/format/reader.h"
#include "tests/filters/support.h"

namespace linebloom::test {
namespace {

using namespace std::chrono_literals;
using detail::FilterContents;

template <class Filter>
void expect_opens_and_resumes(Filter filter) {
  const Ints keys = make_sequential_keys(0, 3000);
  filter.insert_many(keys);
  const TemporaryFile file;
  filter.save(file.path);
  const auto bytes = filter.to_bytes();
  std::span<const std::byte> unread = bytes;
  const ByteSource source = [&](std::span<std::byte> buffer) {
    const std::size_t count = std::min(buffer.size(), unread.size());
    std::copy_n(unread.begin(), count, buffer.begin());
    unread = unread.subspan(count);
    return count;
  };

  const auto expect_equal_to_original = [&](const std::unique_ptr<const AnyFilter>& opened) {
    EXPECT_EQ(opened->info().type, filter.info().type);
    EXPECT_EQ(opened->may_contain_many(keys, {}), filter.may_contain_many(keys, {}));
    EXPECT_TRUE(opened->to_bytes() == bytes);
  };
  expect_equal_to_original(map_any(file.path));
  expect_equal_to_original(view_any(bytes));
  expect_equal_to_original(any_from_bytes(bytes));
  expect_equal_to_original(read_any(source));
  expect_equal_to_original(Filter::map(file.path));

  const auto resumed = load_any(file.path);
  resumed->insert_many(make_sequential_keys(2000, 30'000));
  filter.insert_many(make_sequential_keys(2000, 30'000));
  EXPECT_TRUE(resumed->to_bytes() == filter.to_bytes());
}

TEST(Serialization, EveryFilterTypeOpensByEveryMethodAndResumesExactly) {
  expect_opens_and_resumes(IntFilter({.capacity = 5000}));
  expect_opens_and_resumes(GrowingIntFilter({.capacity = 100, .seed = 4, .max_bytes = 1 << 20}));
  expect_opens_and_resumes(WindowIntFilter({.capacity = 700, .seed = 4, .span = 1h}));
}

TEST(Serialization, WrongFilterTypeOrKeyKindIsRejected) {
  const auto bytes = GrowingIntFilter(GrowingOptions()).to_bytes();
  EXPECT_THAT([&] { WindowIntFilter::from_bytes(bytes); },
              ThrowsError(ErrorCode::kIncompatible, "growing"));
  EXPECT_THAT([&] { GrowingStringFilter::from_bytes(bytes); },
              ThrowsError(ErrorCode::kWrongKeyKind, "integer"));
}

template <class Filter>
void expect_rejected(const Filter& filter, const std::string& substring,
                     const std::function<void(FilterContents&)>& corrupt) {
  const auto open = [&] {
    FilterContents contents = format::read_buffer(filter.to_bytes(), {});
    corrupt(contents);
    return Filter(std::move(contents));
  };
  EXPECT_THAT(open, ThrowsError(ErrorCode::kCorrupt, substring));
}

TEST(Serialization, InvalidGrowingStateIsRejected) {
  const GrowingFilter filter(KeyKind::kInt, {.capacity = 1000});
  expect_rejected(filter, "state words", [](FilterContents& contents) { contents.state.clear(); });
  expect_rejected(filter, "exceeds max_bytes",
                  [](FilterContents& contents) { contents.state[0] = 64; });
  expect_rejected(filter, "remaining_capacity 1001",
                  [](FilterContents& contents) { contents.state[1] = 1001; });
  expect_rejected(filter, "capacity",
                  [](FilterContents& contents) { contents.info.capacity = 1ULL << 40; });
  expect_rejected(filter, "seed", [](FilterContents& contents) { contents.info.seed = 1; });
  expect_rejected(filter, "bits", [](FilterContents& contents) {
    contents.info.k = 2;
    contents.parts[0] =
        BlockFilter(KeyKind::kInt, {.capacity = 513, .k = 2, .size_bytes = 64}).release_part();
  });
}

TEST(Serialization, InvalidWindowStateIsRejected) {
  const WindowFilter filter(KeyKind::kInt, {.capacity = 1000, .span = 1s});
  expect_rejected(filter, "needs 2 parts",
                  [](FilterContents& contents) { contents.parts.pop_back(); });
  expect_rejected(filter, "differ", [](FilterContents& contents) { contents.info.capacity = 5; });
  expect_rejected(filter, "negative", [](FilterContents& contents) { contents.state[0] = ~0ULL; });
  expect_rejected(filter, "key count 1001 exceeds",
                  [](FilterContents& contents) { contents.state[2] = 1001; });
  expect_rejected(filter, "flag", [](FilterContents& contents) { contents.state[3] = 2; });
  expect_rejected(filter, "order", [](FilterContents& contents) { contents.state[7] = 5; });
}

}  // namespace
}  // namespace linebloom::test
