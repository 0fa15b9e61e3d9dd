#include "tests/format/golden.h"

#include <gtest/gtest.h>
#include <linebloom/open_any.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "tests/core/reference_hash.h"

namespace linebloom::test {
namespace {

struct GoldenFile {
  unsigned version;
  std::string name;
  Bytes stored;
  Bytes rebuilt;

  friend std::ostream& operator<<(std::ostream& out, const GoldenFile& file) {
    return out << "format " << file.version << ", " << file.name;
  }
};

std::vector<GoldenFile> read_golden_files() {
  std::vector<GoldenFile> files;
  for (unsigned version = 1; version <= kFormatVersion; ++version) {
    for (const auto& [name, bytes] : make_golden_files(version)) {
      files.push_back(
          {version, name, read_file(get_golden_path(GOLDEN_DIR, version, name)), bytes});
    }
  }
  return files;
}

class Golden : public testing::TestWithParam<std::string_view> {
 protected:
  Golden() { set_simd_target(GetParam()); }
  ~Golden() override { set_simd_target(previous_target_); }

 private:
  std::string_view previous_target_ = simd_target();
};
INSTANTIATE_TEST_SUITE_P(Targets, Golden, testing::ValuesIn(supported_simd_targets()),
                         [](const auto& test) { return std::string(test.param); });

TEST_P(Golden, SameKeysProduceIdenticalFiles) {
  for (const GoldenFile& file : read_golden_files())
    EXPECT_TRUE(file.rebuilt == file.stored) << file;
}

TEST_P(Golden, FilesContainTheirKeys) {
  const auto integers = make_golden_integers();
  for (const GoldenFile& file : read_golden_files()) {
    if (file.name == "shard.lbf") continue;  // a partial filter; the Specification test checks it
    const auto strings = make_golden_strings(file.version);
    const auto filter = any_from_bytes(file.stored);
    const Keys keys = filter->info().key_kind == KeyKind::kInt ? Keys(integers) : Keys(strings);
    EXPECT_EQ(filter->may_contain_many(keys, {}), keys.size()) << file;
  }
}

// An independent reader, written from docs/format.md alone, verifies that document.
class SpecificationReader {
 public:
  explicit SpecificationReader(Bytes file) : file_(std::move(file)) {}

  void expect_valid(unsigned version) const {
    EXPECT_EQ(std::memcmp(file_.data(), "\x89LBF\r\n\x1A\n", 8), 0);
    EXPECT_EQ(read_version(), version);
    EXPECT_EQ(read_uint(48, 8), XXH3_64bits(&file_[64], get_blocks_offset() - 64));
    EXPECT_EQ(read_uint(56, 8), XXH3_64bits(file_.data(), 56));
    std::size_t end = get_blocks_offset();
    for (std::size_t part = 0; part < read_part_count(); ++part) end += 64 * read_block_count(part);
    ASSERT_EQ(file_.size(), end + 8);
    EXPECT_EQ(read_uint(end, 8), XXH3_64bits(file_.data(), end));
  }

  std::vector<std::uint64_t> compute_hashes() const {
    std::vector<std::uint64_t> hashes;
    if (read_uint(13, 1) == 1) {
      for (const std::int64_t key : make_golden_integers()) hashes.push_back(key);
    } else {
      const ReferenceHash reference(read_version(), read_uint(32, 8));
      for (const auto& key : make_golden_strings(read_version()))
        hashes.push_back(reference.hash_string(key));
    }
    return hashes;
  }

  bool is_shard() const { return read_uint(12, 1) == 4; }
  std::size_t read_part_count() const { return read_uint(40, 4); }

  // The file bit offsets of `hash` in `part`. Empty if the hash belongs to another shard.
  std::set<std::size_t> get_key_bits(std::uint64_t hash, std::size_t part) const {
    const ReferenceHash reference(read_version(), read_uint(get_part_offset(part) + 16, 8));
    const std::uint64_t count = is_shard() ? read_state_word(0) : read_block_count(part);
    const std::size_t k = read_uint(get_part_offset(part) + 28, 4);
    std::uint64_t offset = 8 * get_blocks_offset();
    if (is_shard()) {
      const std::uint64_t block = reference.get_bit_index(hash, count, k, 0) / 512;
      if (block * read_state_word(1) / count != read_state_word(2)) return {};
      offset -= 512 * ((read_state_word(2) * count + read_state_word(1) - 1) / read_state_word(1));
    }
    for (std::size_t previous = 0; previous < part; ++previous)
      offset += 512 * read_block_count(previous);

    std::set<std::size_t> bits;
    for (std::size_t lane = 0; lane < k; ++lane)
      bits.insert(offset + reference.get_bit_index(hash, count, k, lane));
    return bits;
  }

  std::set<std::size_t> get_set_bits() const {
    std::set<std::size_t> bits;
    for (std::size_t bit = 8 * get_blocks_offset(); bit < 8 * (file_.size() - 8); ++bit) {
      if ((read_uint(bit / 8, 1) >> bit % 8 & 1) != 0) bits.insert(bit);
    }
    return bits;
  }

 private:
  unsigned read_version() const { return read_uint(8, 4); }
  std::size_t get_part_offset(std::size_t part) const {
    return (read_version() == 1 ? 64 : 96) + 32 * part;
  }
  std::uint64_t read_uint(std::size_t offset, std::size_t size) const {
    std::uint64_t value = 0;
    while (size-- > 0) value = value << 8 | std::to_integer<std::uint64_t>(file_.at(offset + size));
    return value;
  }
  std::uint64_t read_block_count(std::size_t part) const {
    return read_uint(get_part_offset(part) + 24, 4);
  }
  std::uint64_t read_state_word(std::size_t i) const {
    return read_uint(get_part_offset(read_part_count()) + 8 * i, 8);
  }
  std::size_t get_blocks_offset() const {
    return (get_part_offset(read_part_count()) + 8 * read_uint(44, 4) + 63) / 64 * 64;
  }

  Bytes file_;
};

TEST(Specification, PredictsEveryBitOfEveryGoldenFile) {
  for (const GoldenFile& file : read_golden_files()) {
    SCOPED_TRACE(file);
    const SpecificationReader reader(file.stored);
    reader.expect_valid(file.version);
    const std::set<std::size_t> actual = reader.get_set_bits();
    std::set<std::size_t> expected;
    for (const std::uint64_t hash : reader.compute_hashes()) {
      bool found = false;
      for (std::size_t part = 0; part < reader.read_part_count(); ++part) {
        const auto bits = reader.get_key_bits(hash, part);
        if (!std::ranges::includes(actual, bits)) continue;
        expected.insert(bits.begin(), bits.end());
        found = true;
      }
      EXPECT_TRUE(found) << hash;
    }
    EXPECT_FALSE(actual.empty());
    EXPECT_TRUE(expected == actual);
  }
}

}  // namespace
}  // namespace linebloom::test
