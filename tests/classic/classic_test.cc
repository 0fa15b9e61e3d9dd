#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "linebloom/classic_filter.h"
#include "tests/core/error_matcher.h"

namespace linebloom::test {
namespace {

namespace fs = std::filesystem;
using Bytes = std::vector<std::byte>;
using Int32Filter = ClassicFilter<std::int32_t>;
using Int64Filter = ClassicFilter<std::int64_t>;
using StringViewFilter = ClassicFilter<std::string_view>;

template <class Filter, class Key>
concept AcceptsKey = requires(Filter filter, Key key) {
  filter.insert(key);
};
static_assert(AcceptsKey<Int64Filter, std::int8_t> && AcceptsKey<Int64Filter, std::uint64_t> &&
              AcceptsKey<Int32Filter, short>);
static_assert(!AcceptsKey<Int32Filter, std::int64_t> && !AcceptsKey<Int64Filter, double> &&
              !AcceptsKey<Int64Filter, std::string>);
static_assert(AcceptsKey<StringViewFilter, std::string> && !AcceptsKey<StringViewFilter, int>);

Bytes read_file(const fs::path& path) {
  Bytes bytes(fs::file_size(path));
  std::ifstream(path, std::ios::binary)
      .read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
  return bytes;
}

// `make_key` must match the key generator in WriteFilters.java for `type`.
template <class Filter>
void expect_same_as_guava(std::string_view type, auto make_key) {
  const fs::path directory = GUAVA_DIR;
  std::ifstream cases(directory / "cases.txt");
  std::string case_type;
  std::string name;
  ClassicOptions options;
  int guava_positive_count = 0;
  int case_count = 0;
  while (cases >> case_type >> name >> options.capacity >> options.fpr >> guava_positive_count) {
    if (case_type != type) continue;
    SCOPED_TRACE(testing::Message() << options.capacity << " keys at " << options.fpr);
    ++case_count;
    const Filter guava_filter = Filter::load(directory / name);
    Filter filter(options);
    for (std::uint64_t i = 0; i < options.capacity; ++i) {
      filter.insert(make_key(i));
      ASSERT_TRUE(guava_filter.may_contain(make_key(i)));
    }
    EXPECT_TRUE(filter.to_bytes() == read_file(directory / name));
    int positive_count = 0;
    for (std::uint64_t i = 0; i < 10'000; ++i)
      positive_count += guava_filter.may_contain(make_key(options.capacity + i));
    EXPECT_EQ(positive_count, guava_positive_count);
  }
  EXPECT_EQ(case_count, 25);
}

TEST(Classic, IntFilesAndResultsMatchGuava) {
  expect_same_as_guava<Int32Filter>(
      "int", [](std::uint64_t i) { return static_cast<std::int32_t>(i * 0x9E3779B1); });
}

TEST(Classic, LongFilesAndResultsMatchGuava) {
  expect_same_as_guava<Int64Filter>("long", [](std::uint64_t i) { return i * 0x9E3779B97F4A7C15; });
}

TEST(Classic, StringFilesAndResultsMatchGuava) {
  using std::string_literals::operator""s;
  expect_same_as_guava<StringViewFilter>("string", [](std::uint64_t i) {
    if (i == 0) return ""s;
    return std::to_string(i) + std::string(i % 40, 'x') +
           (i % 3 == 0 ? "\u017c\0\U0001F338"s : ""s);
  });
}

TEST(Classic, FalsePositiveCountMatchesGuava) {
  Int32Filter filter({.capacity = 100'000, .fpr = 0.02});
  for (int i = 0; i < 100'000; ++i) filter.insert(i);
  int positive_count = 0;
  for (int i = 100'000; i < 200'000; ++i) positive_count += filter.may_contain(i);
  EXPECT_EQ(positive_count, 1924);
}

TEST(Classic, FalseDuplicateCountMatchesGuava) {
  Int32Filter filter({.capacity = 100'000, .fpr = 0.1});
  int duplicate_count = 0;
  for (int i = 0; i <= 100'000; ++i) {
    const bool was_found = filter.may_contain(i);
    ASSERT_EQ(filter.insert_if_absent(i), !was_found);
    duplicate_count += was_found;
  }
  EXPECT_EQ(duplicate_count, 2991);
}

TEST(Classic, WidensIntegersByValue) {
  Int64Filter filter({.capacity = 100, .fpr = 1e-6});
  filter.insert(std::int8_t{-7});
  EXPECT_TRUE(filter.may_contain(std::int64_t{-7}));
  EXPECT_FALSE(filter.may_contain(std::uint8_t{249}));
}

TEST(Classic, TreatsANullViewAsTheEmptyKey) {
  StringViewFilter filter({.capacity = 100});
  filter.insert(std::string_view());
  EXPECT_TRUE(filter.may_contain(""));
}

TEST(Classic, CloneIsIndependent) {
  Int32Filter filter({.capacity = 100, .fpr = 1e-6});
  filter.insert(1);
  Int32Filter copy = filter.clone();
  copy.insert(2);
  EXPECT_TRUE(copy.may_contain(1));
  EXPECT_FALSE(filter.may_contain(2));
}

TEST(Classic, HasOneWordWhenTheFormulaYieldsZeroBits) {
  Int32Filter filter({.capacity = 1, .fpr = 0.999});
  filter.insert(5);
  EXPECT_TRUE(filter.may_contain(5));
  EXPECT_EQ(filter.size_bytes(), 8);
  EXPECT_EQ(filter.k(), 1);
}

TEST(Classic, RejectsInvalidOptions) {
  const auto expect_rejected = [](ClassicOptions options, const std::string& substring) {
    EXPECT_THAT([&] { return Int32Filter(options); },
                ThrowsError(ErrorCode::kInvalidArgument, substring));
  };
  for (const double fpr : {0.0, 1.0, 5.0, -0.1, std::nan("")}) {
    expect_rejected({.capacity = 10, .fpr = fpr}, "fpr must lie between 0 and 1");
  }
  expect_rejected({.capacity = 0}, "capacity must be at least 1");
  expect_rejected({.capacity = 15'000'000'000}, "under 16 GiB");
  expect_rejected({.capacity = UINT64_MAX}, "under 16 GiB");
  expect_rejected({.capacity = 10, .fpr = 1e-100}, "at most 255");
}

TEST(Classic, ReadsKAsAnUnsignedByte) {
  const Int32Filter filter({.capacity = 10, .fpr = 1e-60});
  EXPECT_EQ(filter.k(), 199);
  EXPECT_EQ(Int32Filter::from_bytes(filter.to_bytes()).k(), 199);
}

// Each malformed filter is read from a buffer, a file and a pipe.
class ClassicFiles : public testing::Test {
 protected:
  ClassicFiles() { fs::create_directory(directory_); }
  ~ClassicFiles() override { fs::remove_all(directory_); }

  static void write_file(const fs::path& path, const Bytes& bytes) {
    std::ofstream(path, std::ios::binary)
        .write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  }

  Int32Filter load_through_pipe(const Bytes& bytes) const {
    const fs::path pipe = directory_ / "pipe";
    fs::remove(pipe);
    EXPECT_EQ(mkfifo(pipe.c_str(), 0600), 0);
    const std::jthread writer([&] { write_file(pipe, bytes); });
    return Int32Filter::load(pipe);
  }

  void expect_rejected(const Bytes& bytes, const std::string& substring) const {
    write_file(path_, bytes);
    EXPECT_THAT([&] { Int32Filter::from_bytes(bytes); },
                ThrowsError(ErrorCode::kCorrupt, substring));
    EXPECT_THAT([&] { Int32Filter::load(path_); }, ThrowsError(ErrorCode::kCorrupt, substring));
    EXPECT_THAT([&] { load_through_pipe(bytes); }, ThrowsError(ErrorCode::kCorrupt, substring));
  }

  Bytes patch_byte(std::size_t offset, std::uint8_t value) const {
    Bytes bytes = valid_file_;
    bytes[offset] = std::byte{value};
    return bytes;
  }

  const fs::path directory_ = testing::TempDir() + "linebloom-classic-" + std::to_string(getpid());
  const fs::path path_ = directory_ / "filter.bin";
  const Bytes valid_file_ = Int32Filter({.capacity = 10}).to_bytes();
};

TEST_F(ClassicFiles, SaveReplacesTheFileAndRoundTrips) {
  Int32Filter filter({.capacity = 1'000'000});
  for (int i = 0; i < 10'000; ++i) filter.insert(i);
  const Bytes bytes = filter.to_bytes();
  write_file(path_, valid_file_);
  fs::create_hard_link(path_, directory_ / "old");
  filter.save(path_);
  EXPECT_TRUE(read_file(path_) == bytes);
  EXPECT_TRUE(read_file(directory_ / "old") == valid_file_)
      << "the old file was overwritten in place";
  EXPECT_TRUE(Int32Filter::load(path_).to_bytes() == bytes);
  EXPECT_TRUE(load_through_pipe(bytes).to_bytes() == bytes);
}

TEST_F(ClassicFiles, ErrorNamesTheMissingFile) {
  EXPECT_THAT([&] { Int32Filter::load(path_); }, ThrowsError(ErrorCode::kIo, "filter.bin"));
}

TEST_F(ClassicFiles, EveryTruncationIsRejected) {
  for (Bytes bytes = valid_file_; !bytes.empty();) {
    bytes.pop_back();
    expect_rejected(bytes, bytes.size() < 6 ? "inside the 6-byte header" : "specifies 22 bytes");
  }
}

TEST_F(ClassicFiles, TrailingBytesAreRejected) {
  Bytes bytes = valid_file_;
  bytes.push_back({});
  expect_rejected(bytes, "specifies 22 bytes");
}

TEST_F(ClassicFiles, OtherHashStrategiesAreRejected) {
  expect_rejected(patch_byte(0, 0), "must be 1, got 0");
  expect_rejected(patch_byte(0, 2), "must be 1, got 2");
}

TEST_F(ClassicFiles, ZeroBitsPerKeyIsRejected) {
  expect_rejected(patch_byte(1, 0), "0 bits per key");
}

TEST_F(ClassicFiles, WordCountMustBePositive) {
  expect_rejected(patch_byte(5, 0), "must be positive, got 0");
  expect_rejected(patch_byte(2, 0x80), "must be positive, got -2147483646");
}

TEST_F(ClassicFiles, OversizedWordCountIsRejectedBeforeAllocating) {
  expect_rejected(patch_byte(2, 0x7F), "specifies 17045651478 bytes");
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  EXPECT_LT(usage.ru_maxrss, 1 << 20) << "KiB";
}

}  // namespace
}  // namespace linebloom::test
