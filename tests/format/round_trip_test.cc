#include <linebloom/growing_filter.h>
#include <sys/stat.h>

#include <cstdlib>
#include <future>
#include <optional>

#include "tests/format/support.h"

namespace linebloom::test {
namespace {

using RoundTrip = OpenMethodTest;
INSTANTIATE_TEST_SUITE_P(Files, RoundTrip, get_open_methods(), testing::PrintToStringParamName());

TEST_P(RoundTrip, PreservesBitsAndParameters) {
  for (const std::size_t count : {1, 1000, 500'000}) {  // one block, one chunk, several chunks
    const IntFilter filter = make_sample_filter(count, 77);
    const Bytes bytes = filter.to_bytes();
    const auto reopened = open(bytes);
    EXPECT_TRUE(*reopened == filter);
    EXPECT_EQ(reopened->info().capacity, count);
    EXPECT_EQ(reopened->info().fpr, 0.01);
    EXPECT_EQ(reopened->info().seed, 77U);
    EXPECT_EQ(reopened->to_bytes(), bytes);
  }
}

TEST_P(RoundTrip, SupportsEveryQueryMethod) {
  const IntFilter filter = make_sample_filter(5000);
  const Bytes bytes = filter.to_bytes();
  const auto reopened = open(bytes);
  const auto probes = make_sequential_keys(10'000);
  std::vector<std::uint8_t> expected(probes.size());
  std::vector<std::uint8_t> results(probes.size());
  EXPECT_EQ(reopened->may_contain_many(probes, results), filter.may_contain_many(probes, expected));
  EXPECT_EQ(results, expected);
  EXPECT_TRUE(reopened->may_contain(4999));
  EXPECT_EQ(reopened->stats().fill, filter.stats().fill);

  IntFilter copy = reopened->clone();
  copy.insert(-1);
  EXPECT_TRUE(copy.may_contain(-1));
}

TEST_P(RoundTrip, PreservesEveryPart) {
  GrowingIntFilter filter({.capacity = 100});
  filter.insert_many(make_sequential_keys(20'000));
  ASSERT_GT(filter.info().part_count, 1U);
  const Bytes bytes = filter.to_bytes();
  const auto reopened = open<GrowingIntFilter>(bytes);
  EXPECT_EQ(reopened->may_contain_many(make_sequential_keys(20'000), {}), 20'000U);
  EXPECT_EQ(reopened->to_bytes(), bytes);
}

TEST_P(RoundTrip, RejectsWrongKeyKindOrFilterType) {
  EXPECT_THAT([&] { open<StringFilter>(make_sample_filter(10).to_bytes()); },
              ThrowsError(ErrorCode::kWrongKeyKind, "holds integer keys, not string keys"));
  EXPECT_THAT([&] { open(GrowingIntFilter({.capacity = 10}).to_bytes()); },
              ThrowsError(ErrorCode::kIncompatible, "holds a growing filter, not a fixed filter"));
}

TEST(View, UsesTheCallersBytesAtAnyWordAlignment) {
  const IntFilter filter = make_sample_filter(1000);
  const Bytes bytes = filter.to_bytes();
  Bytes buffer(bytes.size() + kBlockBytes);
  for (std::size_t offset = 0; offset < kBlockBytes; offset += 8) {
    const auto file_bytes = std::span(buffer).subspan(offset, bytes.size());
    std::ranges::copy(bytes, file_bytes.begin());
    const auto view = IntFilter::view(file_bytes);
    EXPECT_EQ(view->bytes().data(), file_bytes.data() + 2 * kBlockBytes);
    EXPECT_EQ(view->may_contain_many(make_sequential_keys(1000), {}), 1000U);
    EXPECT_TRUE(view->may_contain(999));
    EXPECT_TRUE(*view == filter);
    EXPECT_EQ(view->stats().fill, filter.stats().fill);
  }
}

TEST(View, RejectsAMisalignedAddressThatFromBytesAccepts) {
  Bytes buffer = make_sample_filter(10).to_bytes();
  buffer.insert(buffer.begin(), std::byte{0});
  const auto misaligned = std::span(buffer).subspan(1);
  EXPECT_THAT([&] { IntFilter::view(misaligned); },
              ThrowsError(ErrorCode::kInvalidArgument, "aligned"));
  EXPECT_TRUE(IntFilter::from_bytes(misaligned) == make_sample_filter(10));
}

TEST(Read, ConsumesOneFilterPerCall) {
  Bytes concatenated = make_sample_filter(100).to_bytes();
  std::ranges::copy(make_sample_filter(2000).to_bytes(), std::back_inserter(concatenated));
  const ByteSource source = make_byte_source(concatenated, concatenated.size());
  EXPECT_TRUE(IntFilter::read(source) == make_sample_filter(100));
  EXPECT_TRUE(IntFilter::read(source) == make_sample_filter(2000));
}

TEST(Read, RejectsAByteCountLargerThanTheBuffer) {
  const auto overreporting_source = [](std::span<std::byte> buffer) { return buffer.size() + 1; };
  EXPECT_THAT([&] { IntFilter::read(overreporting_source); },
              ThrowsError(ErrorCode::kInvalidArgument));
}

TEST(Load, ReadsWhatSaveWritesIntoAPipe) {
  const TemporaryDirectory directory;
  const auto pipe = directory / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const IntFilter filter = make_sample_filter(500'000);
  auto saved = std::async(std::launch::async, [&] { filter.save(pipe); });
  EXPECT_TRUE(IntFilter::load(pipe) == filter);
  saved.get();
  EXPECT_TRUE(std::filesystem::is_fifo(pipe));
}

TEST(Load, ErrorsNameThePathAndTheCause) {
  const TemporaryDirectory directory;
  EXPECT_THAT([&] { IntFilter::load(directory / "missing.lbf"); },
              ThrowsError(ErrorCode::kIo, "missing.lbf: No such file"));
  EXPECT_THAT([&] { IntFilter::load(directory.path()); },
              ThrowsError(ErrorCode::kIo, "Is a directory"));
  EXPECT_THAT([&] { IntFilter::map(directory.path()); },
              ThrowsError(ErrorCode::kIo, "not a regular"));
}

TEST(Map, RemainsValidWhenTheFileIsReplacedOrRemoved) {
  const TemporaryDirectory directory;
  const auto path = directory / "ids.lbf";
  make_sample_filter(100'000).save(path);
  const auto mapped = IntFilter::map(path, {.verify = false});
  make_sample_filter(1).save(path);
  EXPECT_EQ(mapped->may_contain_many(make_sequential_keys(100'000), {}), 100'000U);

  mapped->save(path);
  EXPECT_TRUE(IntFilter::load(path) == *mapped);
  std::filesystem::remove(path);
  EXPECT_TRUE(*mapped == make_sample_filter(100'000));
}

// Saves a filter, then runs `verify_file` in a new process that shares only the file. That process
// re-executes the test from the start, and reads the path from its environment.
void verify_in_new_process(IntFilter (*build_filter)(), bool (*verify_file)(const char* path)) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  constexpr const char* kPathVariable = "LINEBLOOM_TEST_FILE";
  std::optional<TemporaryDirectory> directory;
  if (std::getenv(kPathVariable) == nullptr) {
    const auto path = directory.emplace() / "ids.lbf";
    build_filter().save(path);
    setenv(kPathVariable, path.c_str(), 1);
  }
  EXPECT_EXIT(std::_Exit(verify_file(std::getenv(kPathVariable)) ? 0 : 1),
              testing::ExitedWithCode(0), "");
  unsetenv(kPathVariable);
}

TEST(Load, FindsSeededKeysInAnotherProcess) {
  verify_in_new_process([] { return make_sample_filter(10'000, 0xDEADBEEFCAFE); },
                        [](const char* path) {
                          return IntFilter::load(path).may_contain_many(
                                     make_sequential_keys(10'000), {}) == 10'000;
                        });
}

std::uint64_t read_peak_rss_bytes() {
  std::ifstream status("/proc/self/status");
  std::string token;
  while (status >> token && token != "VmHWM:") {
  }
  std::uint64_t kib = 0;
  status >> kib;
  return kib << 10;
}

TEST(LargeFile, Over4GiBLoadsAndMapsInAnotherProcessWithoutCopying) {
  static constexpr std::uint64_t kSizeBytes = std::uint64_t{4200} << 20;
  static constexpr std::size_t kKeyCount = 1'000'000;
  static constexpr std::uint64_t kMemoryLimit = kSizeBytes + kSizeBytes / 4;
  verify_in_new_process(
      [] {
        IntFilter filter({.capacity = 3'000'000'000, .size_bytes = kSizeBytes});
        filter.insert_many(make_sequential_keys(kKeyCount));
        return filter;
      },
      [](const char* path) {
        const auto keys = make_sequential_keys(kKeyCount);
        const std::size_t loaded = IntFilter::load(path).may_contain_many(keys, {});
        const std::size_t mapped = IntFilter::map(path)->may_contain_many(keys, {});
        return std::filesystem::file_size(path) > kSizeBytes && loaded == kKeyCount &&
               mapped == kKeyCount && read_peak_rss_bytes() < kMemoryLimit;
      });
  EXPECT_THAT(read_peak_rss_bytes(),
              testing::AllOf(testing::Gt(kSizeBytes), testing::Lt(kMemoryLimit)));
}

}  // namespace
}  // namespace linebloom::test
