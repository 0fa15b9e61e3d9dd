#include <sys/stat.h>

#include <cstring>
#include <future>
#include <limits>

#include "tests/format/recompute_checksums.h"
#include "tests/format/support.h"

namespace linebloom::test {
namespace {

// Offsets from docs/format.md.
constexpr std::size_t kVersionOffset = 8;
constexpr std::size_t kTypeOffset = 12;
constexpr std::size_t kKeyKindOffset = 13;
constexpr std::size_t kKOffset = 14;
constexpr std::size_t kCapacityOffset = 16;
constexpr std::size_t kFprOffset = 24;
constexpr std::size_t kPartCountOffset = 40;
constexpr std::size_t kStateCountOffset = 44;
constexpr std::size_t kKeyTypeOffset = 64;
constexpr std::size_t kPartSeedOffset = 112;
constexpr std::size_t kPartBlockCountOffset = 120;
constexpr std::size_t kFormat1PaddingOffset = 96;
constexpr std::size_t kBlocksOffset = 128;

Bytes convert_to_bytes(std::string_view text) {
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

class Malformed : public OpenMethodTest {
 protected:
  // A valid file with `value` written at `offset` and its checksums recomputed.
  template <class T>
  Bytes patch_field(std::size_t offset, T value) const {
    Bytes bytes = valid_file_;
    std::memcpy(&bytes.at(offset), &value, sizeof(value));
    recompute_checksums(bytes);
    return bytes;
  }

  void expect_corrupt(const Bytes& bytes, const std::string& substring) const {
    EXPECT_THAT([&] { open(bytes); }, ThrowsError(ErrorCode::kCorrupt, substring));
  }

  Bytes valid_file_ = make_sample_filter(100).to_bytes();
};
INSTANTIATE_TEST_SUITE_P(Files, Malformed, get_open_methods(), testing::PrintToStringParamName());

TEST_P(Malformed, EveryTruncation) {
  expect_corrupt({}, "is empty");
  for (std::size_t size = 1; size < valid_file_.size(); ++size) {
    expect_corrupt({valid_file_.begin(), valid_file_.begin() + size}, "is truncated");
  }
}

TEST_P(Malformed, EveryFlippedBit) {
  for (std::size_t bit = 0; bit < 8 * valid_file_.size(); ++bit) {
    Bytes bytes = valid_file_;
    bytes[bit / 8] ^= std::byte{1} << (bit % 8);
    EXPECT_THROW(open(bytes), Error) << "bit " << bit;
    if (bit / 8 < kBlocksOffset) {
      EXPECT_THROW(open(bytes, {.verify = false}), Error) << "bit " << bit;
    }
  }
}

TEST_P(Malformed, ZeroedBlockIsAcceptedOnlyWithoutVerification) {
  Bytes bytes = make_sample_filter(500'000).to_bytes();
  std::fill_n(bytes.begin() + kBlocksOffset + 5000 * kBlockBytes, kBlockBytes, std::byte{0});
  expect_corrupt(bytes, "blocks do not match their checksum");
  EXPECT_LT(open(bytes, {.verify = false})->may_contain_many(make_sequential_keys(500'000), {}),
            500'000U);
}

TEST_P(Malformed, BlocksOfAnotherFilter) {
  Bytes bytes = make_sample_filter(100, 1).to_bytes();
  std::copy_n(valid_file_.begin(), kBlocksOffset, bytes.begin());
  expect_corrupt(bytes, "checksum");
}

TEST_P(Malformed, NewerVersion) {
  EXPECT_THAT([&] { open(patch_field<std::uint32_t>(kVersionOffset, 3)); },
              ThrowsError(ErrorCode::kNewerFormat, "version 3, which needs a newer linebloom"));
}

TEST_P(Malformed, VersionZero) {
  expect_corrupt(patch_field<std::uint32_t>(kVersionOffset, 0), "version is 0");
}

TEST_P(Malformed, UnknownTypeOrKeyKind) {
  for (const std::uint8_t value : {7, 8, 255}) {
    EXPECT_THAT([&] { open(patch_field(kKeyKindOffset, value)); },
                ThrowsError(ErrorCode::kNewerFormat, "key kind"));
  }
  expect_corrupt(patch_field<std::uint8_t>(kKeyKindOffset, 0), "key kind");
  expect_corrupt(patch_field<std::uint8_t>(kTypeOffset, 6), "filter type");
  valid_file_ = IntFilter({.capacity = 10, .format_version = 1}).to_bytes();
  for (const std::uint8_t value : {0, 5, 255}) {
    expect_corrupt(patch_field(kTypeOffset, value), "filter type");
    expect_corrupt(patch_field(kKeyKindOffset, value), "key kind");
  }
}

TEST_P(Malformed, UnsupportedK) {
  for (const std::uint16_t k : {0, 1, 7, 32}) expect_corrupt(patch_field(kKOffset, k), "k must be");
}

TEST_P(Malformed, InvalidCapacityOrFpr) {
  expect_corrupt(patch_field<std::uint64_t>(kCapacityOffset, 0), "capacity");
  for (const double fpr : {0.0, -0.1, 5.0, std::numeric_limits<double>::quiet_NaN()}) {
    expect_corrupt(patch_field(kFprOffset, fpr), "fpr");
  }
}

TEST_P(Malformed, InvalidPartOrStateCount) {
  expect_corrupt(patch_field<std::uint32_t>(kPartCountOffset, 0), "parts, not 0");
  expect_corrupt(patch_field<std::uint32_t>(kPartCountOffset, 2), "one part");
  expect_corrupt(patch_field<std::uint32_t>(kPartCountOffset, 0xFFFFFFFF), "parts, not 4294967295");
  expect_corrupt(patch_field<std::uint32_t>(kStateCountOffset, 1), "no state");
  expect_corrupt(patch_field<std::uint32_t>(kStateCountOffset, 0xFFFFFFFF), "state words");
}

TEST_P(Malformed, InvalidBlockCount) {
  expect_corrupt(patch_field<std::uint32_t>(kPartBlockCountOffset, 0), "no blocks");
  expect_corrupt(patch_field(kPartBlockCountOffset, std::uint64_t{1} << 40), "no blocks");
  // A stream has no size to check, so its declared size (1 GiB) is reserved but not touched. The
  // other methods get 256 GiB, for which an allocation attempt would throw kOutOfMemory.
  const std::uint32_t declared_block_count =
      GetParam() == OpenMethod::kRead ? 1U << 24 : 0xFFFFFFFF;
  expect_corrupt(patch_field(kPartBlockCountOffset, declared_block_count), "is truncated");
}

TEST_P(Malformed, PartSeedDiffersFromHeader) {
  expect_corrupt(patch_field<std::uint64_t>(kPartSeedOffset, 9), "disagrees");
}

TEST_P(Malformed, NonzeroPadding) {
  // A fixed filter of format 2 has no padding.
  valid_file_ = IntFilter({.capacity = 10, .format_version = 1}).to_bytes();
  expect_corrupt(patch_field<std::uint8_t>(kFormat1PaddingOffset, 1), "padding");
}

TEST_P(Malformed, UnknownKeyType) {
  EXPECT_THAT([&] { open(patch_field<std::uint8_t>(kKeyTypeOffset, 200)); },
              ThrowsError(ErrorCode::kNewerFormat, "key kind"));
}

TEST_P(Malformed, ForeignFormatsAreIdentified) {
  using std::string_view_literals::operator""sv;
  expect_corrupt(convert_to_bytes("alice\nbob\n"), "is not a linebloom filter");
  expect_corrupt(convert_to_bytes("\x01\x07\0\0\0\x01\x10\0\0\x80\0\0\x01\0"sv), "Guava");
  expect_corrupt(convert_to_bytes("\x1F\x8B\x08\0"sv), "decompress");

  Bytes text_mode_copy = valid_file_;
  std::erase(text_mode_copy, std::byte{'\r'});
  expect_corrupt(text_mode_copy, "copied as text");
}

TEST(TrailingBytes, AreRejectedInBufferFileAndPipe) {
  Bytes bytes = make_sample_filter(100).to_bytes();
  bytes.push_back(std::byte{'\n'});
  EXPECT_THAT([&] { IntFilter::from_bytes(bytes); }, ThrowsError(ErrorCode::kCorrupt, "too long"));

  const TemporaryDirectory directory;
  write_file(directory / "ids.lbf", bytes);
  EXPECT_THAT([&] { IntFilter::load(directory / "ids.lbf"); },
              ThrowsError(ErrorCode::kCorrupt, "ids.lbf is too long"));

  const auto pipe = directory / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const auto writer = std::async(std::launch::async, [&] {
    std::ofstream(pipe).write(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  });
  EXPECT_THAT([&] { IntFilter::load(pipe); },
              ThrowsError(ErrorCode::kCorrupt, "unexpected bytes follow"));
}

}  // namespace
}  // namespace linebloom::test
