// A string has one hash in every layout and on every target, for any lengths of adjacent keys.
#include <array>
#include <bit>
#include <cstring>

#include "tests/core/reference_hash.h"
#include "tests/core/support.h"

namespace linebloom::test {
namespace {

using namespace std::string_literals;
using Strings = std::vector<std::string>;

class StringLayouts : public SimdTargetTest {};
INSTANTIATE_TEST_SUITE_P(On, StringLayouts, testing::ValuesIn(supported_simd_targets()),
                         get_target_name);

// Lengths at which a kernel or a layout switches code paths, and each of them plus 1.
constexpr std::array<std::size_t, 23> kBoundaryLengths{7,   8,   3,   4,   80,  81,  144, 145,
                                                       529, 12,  13,  16,  17,  32,  33,  64,
                                                       65,  128, 129, 255, 256, 257, 600};

std::string make_random_string(std::size_t size, std::mt19937_64& random) {
  std::string key(size, '\0');
  for (char& byte : key) byte = static_cast<char>(random());
  return key;
}

// One string in eight has `max_length` bytes.
Strings make_random_strings(std::size_t count, std::size_t max_length) {
  std::mt19937_64 random(max_length);
  Strings strings{"", "\0"s, "\0\0"s, "\xFF\x80"};
  while (strings.size() < count) {
    strings.push_back(
        make_random_string(random() % 8 == 0 ? max_length : random() % max_length, random));
  }
  strings.resize(count);
  return strings;
}

ArrowView make_arrow_view(const std::string& key, std::uint32_t buffer, std::string& bytes) {
  std::array<std::uint32_t, 4> fields{static_cast<std::uint32_t>(key.size()), 0, buffer,
                                      static_cast<std::uint32_t>(bytes.size())};
  if (key.size() <= ArrowView::kInlineBytes) {
    std::memcpy(&fields[1], key.data(), key.size());
  } else {
    bytes += key;
  }
  return std::bit_cast<ArrowView>(fields);
}

void expect_same_keys(const StringKeys& keys, const Strings& strings, const Options& options) {
  std::vector<Hash> hashes(strings.size());
  StringFilter single_key_filter(options);
  single_key_filter.hasher().hash_keys(keys, hashes);
  for (std::size_t i = 0; i < strings.size(); ++i) {
    ASSERT_EQ(hashes[i].value, single_key_filter.hash_key(strings[i]).value)
        << strings[i].size() << " bytes";
    single_key_filter.insert(strings[i]);
  }
  StringFilter bulk_filter = single_key_filter.clone_empty();
  bulk_filter.insert_many(keys);
  EXPECT_TRUE(bulk_filter == single_key_filter);
  EXPECT_EQ(bulk_filter.may_contain_many(keys, {}), strings.size());
}

Options make_options(unsigned format_version) {
  return {.capacity = 1, .seed = 7, .k = 8, .size_bytes = 12'800, .format_version = format_version};
}

void expect_same_keys(const StringKeys& keys, const Strings& strings) {
  for (const unsigned version : {1, 2}) expect_same_keys(keys, strings, make_options(version));
}

void expect_all_layouts_agree(const Strings& strings) {
  // Each view ends where its allocation does, so that AddressSanitizer sees any read beyond it.
  std::vector<std::vector<char>> storage;
  std::vector<std::string_view> views;
  std::string packed = "skipped";
  std::vector<std::int32_t> offsets{7};
  std::vector<ArrowView> arrow_views;
  std::array<std::string, 2> buffers;
  for (const std::string& key : strings) {
    views.emplace_back(storage.emplace_back(key.begin(), key.end()).data(), key.size());
    offsets.push_back(static_cast<std::int32_t>((packed += key).size()));
    const std::uint32_t buffer = views.size() / 21 % 2;  // so some groups span both
    arrow_views.push_back(make_arrow_view(key, buffer, buffers[buffer]));
  }
  const std::vector<std::int64_t> long_offsets(offsets.begin(), offsets.end());
  const std::array<const char*, 2> buffer_pointers{buffers[0].data(), buffers[1].data()};
  const std::array<StringKeys, 5> layouts{strings, views, StringKeys::from_offsets(offsets, packed),
                                          StringKeys::from_offsets(long_offsets, packed),
                                          StringKeys::from_views(arrow_views, buffer_pointers)};
  for (std::size_t i = 0; i < layouts.size(); ++i) {
    SCOPED_TRACE(testing::Message() << "layout " << i << ", " << strings.size() << " strings");
    expect_same_keys(layouts[i], strings);
  }
}

TEST_P(StringLayouts, AgreeAtEveryLength) {
  std::mt19937_64 random(1);
  Strings strings;
  while (strings.size() < 300) strings.push_back(make_random_string(strings.size(), random));
  expect_all_layouts_agree(strings);
}

TEST_P(StringLayouts, MatchTheReferenceAtEveryLength) {
  std::mt19937_64 random(2);
  for (const unsigned version : {1, 2}) {
    const KeyHasher hasher(KeyKind::kString, 7, version);
    for (std::size_t size = 0; size < 1600; ++size) {
      const std::string key = make_random_string(size, random);
      ASSERT_EQ(hasher.hash_key(key).value, ReferenceHash(version, 7).hash_string(key))
          << size << " bytes";
    }
  }
}

// A batch kernel selects its path by the shortest and longest string of a tile.
TEST_P(StringLayouts, AgreeOnEveryRangeOfLengths) {
  std::mt19937_64 random(3);
  for (const std::size_t min_length : {0, 7, 8, 15, 16, 17, 33, 144, 145}) {
    for (const std::size_t length_count : {1, 2, 13, 40, 141, 500}) {
      Strings strings;
      while (strings.size() < 130)
        strings.push_back(make_random_string(min_length + random() % length_count, random));
      expect_all_layouts_agree(strings);
    }
  }
}

TEST_P(StringLayouts, AgreeOnMixedLengths) {
  for (const std::size_t max_length : kBoundaryLengths)
    expect_all_layouts_agree(make_random_strings(2501, max_length));
}

TEST_P(StringLayouts, AgreeAtEveryBatchSize) {
  for (std::size_t count = 0; count < 150; ++count)
    expect_all_layouts_agree(make_random_strings(count, 30));
}

TEST_P(StringLayouts, AgreeAtEveryFixedWidth) {
  for (const std::size_t width : kBoundaryLengths) {
    Strings strings = make_random_strings(301, width);
    std::string packed;
    for (std::string& key : strings) {
      key.resize(width);
      packed += key;
    }
    expect_same_keys(StringKeys::from_fixed_width(packed, width), strings);
  }
}

TEST_P(StringLayouts, PrecomputedHashesEqualTheirStrings) {
  const Strings strings = make_random_strings(100, 30);
  std::vector<Hash> hashes(strings.size());
  KeyHasher(KeyKind::kString, 7).hash_keys(strings, hashes);
  expect_same_keys(hashes, strings, make_options(2));
}

TEST_P(StringLayouts, ShortArrowViewsNeedNoBuffer) {
  const Strings strings(300, "twelve bytes");
  std::string unused;
  const std::vector<ArrowView> views(strings.size(), make_arrow_view(strings[0], 0, unused));
  expect_same_keys(StringKeys::from_views(views, {}), strings);
}

}  // namespace
}  // namespace linebloom::test
