// Compares every SIMD target with the reference implementation.
#include <bit>
#include <span>

#include "kernels/kernels.h"
#include "tests/core/inline_probe_native.h"
#include "tests/core/reference.h"
#include "tests/core/support.h"

namespace linebloom::test {
namespace {

class Kernels : public SimdTargetTest {};
INSTANTIATE_TEST_SUITE_P(On, Kernels, testing::ValuesIn(supported_simd_targets()), get_target_name);

struct Layout {
  unsigned format_version;
  unsigned k;

  friend std::ostream& operator<<(std::ostream& out, Layout layout) {
    return out << "format " << layout.format_version << ", k " << layout.k;
  }
};
constexpr std::array<Layout, 8> kLayouts{
    {{1, 2}, {1, 4}, {1, 8}, {1, 16}, {2, 2}, {2, 4}, {2, 8}, {2, 16}}};

IntFilter make_filter(std::uint64_t block_count, Layout layout, std::uint64_t seed = 0) {
  return IntFilter({.capacity = 1,
                    .seed = seed,
                    .k = layout.k,
                    .size_bytes = 64 * block_count,
                    .format_version = layout.format_version});
}

// The reference results of inserting the first half of `keys` and then querying all of them.
struct ExpectedResults {
  ExpectedResults(std::uint64_t block_count, Layout layout, std::uint64_t seed,
                  std::span<const std::uint64_t> keys)
      : inserted_keys(keys.first(keys.size() / 2)),
        reference(layout.format_version, block_count, layout.k, seed) {
    for (const std::uint64_t key : inserted_keys)
      was_new.push_back(reference.insert_if_absent(key));
    for (const std::uint64_t key : keys) found.push_back(reference.may_contain(key));
  }

  std::span<const std::uint64_t> inserted_keys;
  ReferenceFilter reference;
  Bytes was_new;
  Bytes found;
};

// Compares each bulk call with ExpectedResults.
void expect_bulk_calls_match_reference(std::uint64_t block_count, Layout layout,
                                       std::span<const std::uint64_t> keys,
                                       const BulkOptions& options = {}) {
  SCOPED_TRACE(testing::Message() << block_count << " blocks, " << layout << ", " << keys.size()
                                  << " keys");
  const std::uint64_t seed = keys.size();
  const auto [inserted_keys, reference, was_new, found] =
      ExpectedResults(block_count, layout, seed, keys);

  IntFilter filter = make_filter(block_count, layout, seed);
  filter.insert_many(inserted_keys, options);
  ASSERT_TRUE(std::ranges::equal(filter.bytes(), reference.bytes()));

  filter.clear();
  Bytes results(inserted_keys.size(), 7);
  ASSERT_EQ(filter.insert_if_absent_many(inserted_keys, results, options),
            count_positives(was_new));
  ASSERT_EQ(results, was_new);
  ASSERT_TRUE(std::ranges::equal(filter.bytes(), reference.bytes()));

  results.assign(keys.size(), 7);
  ASSERT_EQ(filter.may_contain_many(keys, results, options), count_positives(found));
  ASSERT_EQ(results, found);
}

TEST_P(Kernels, SingleKeyCallsMatchTheReference) {
  for (const Layout layout : kLayouts) {
    ReferenceFilter reference(layout.format_version, 37, layout.k, 5);
    IntFilter insert_filter = make_filter(37, layout, 5);
    IntFilter insert_if_absent_filter = make_filter(37, layout, 5);
    for (const std::uint64_t key : make_keys_with_duplicates(6000, layout.k)) {
      ASSERT_EQ(insert_filter.may_contain(key), reference.may_contain(key)) << layout;
      ASSERT_EQ(insert_if_absent_filter.insert_if_absent(key), reference.insert_if_absent(key))
          << layout;
      insert_filter.insert(key);
    }
    EXPECT_TRUE(std::ranges::equal(insert_filter.bytes(), reference.bytes())) << layout;
    EXPECT_TRUE(have_equal_bytes(insert_filter, insert_if_absent_filter)) << layout;
  }
}

// The scalar target may run on a CPU without AVX2, so it calls only this translation unit's code.
// That also fails, under emulation, if the linker has merged in the other unit's.
TEST_P(Kernels, InlineProbesMatchTheReference) {
  const bool is_inline = GetParam() != "scalar";
  ASSERT_TRUE(!is_inline || has_inline_probe());
  for (const Layout layout : kLayouts) {
    ReferenceFilter reference(layout.format_version, 37, layout.k, 5);
    IntFilter first = make_filter(37, layout, 5);
    IntFilter second = make_filter(37, layout, 5);
    for (const std::uint64_t key : make_keys_with_duplicates(3000, layout.k)) {
      first.prefetch(key);
      ASSERT_EQ(is_inline ? query_inline(first, key) : first.may_contain(key),
                reference.may_contain(key))
          << layout;
      ASSERT_EQ(is_inline ? insert_if_absent_inline(second, key) : second.insert_if_absent(key),
                reference.insert_if_absent(key))
          << layout;
      is_inline ? insert_inline(first, key) : first.insert(key);
    }
    EXPECT_TRUE(std::ranges::equal(first.bytes(), reference.bytes())) << layout;
    EXPECT_TRUE(have_equal_bytes(first, second)) << layout;
  }
}

TEST_P(Kernels, EveryBatchLengthAndAlignmentMatchesTheReference) {
  const Ints keys = make_keys_with_duplicates(700, 1);
  for (const Layout layout : kLayouts) {
    for (std::size_t length = 0; length <= 680; ++length) {
      const auto batch = std::span(keys).subspan(length % 8, length);
      ASSERT_NO_FATAL_FAILURE(
          expect_bulk_calls_match_reference(length % 2 == 0 ? 1 : 5, layout, batch));
    }
  }
}

// Loop selection depends on the CPU's cache sizes, so this calls each loop directly.
void expect_probe_loop_matches_reference(kernels::Prefetch prefetch, Layout layout,
                                         std::span<const std::uint64_t> keys) {
  using kernels::Operation;
  SCOPED_TRACE(testing::Message() << layout << ", " << keys.size() << " keys");
  constexpr std::uint64_t kBlockCount = 501;
  detail::BlockArray array(
      Info{.k = layout.k, .block_count = kBlockCount, .format_version = layout.format_version});
  const auto run_kernel = [&](Operation operation, std::span<const std::uint64_t> hashes) {
    Ints words(kernels::count_result_words(hashes.size()));
    kernels::Lookahead lookahead{.hashes = hashes.data()};
    kernels::get_probe_kernels(array.view(), operation)
        .get_many(prefetch)(array.view(), hashes.data(), hashes.size(), words.data(), lookahead);
    Bytes results;
    for (std::size_t i = 0; i < hashes.size(); ++i) results.push_back(words[i / 64] >> i % 64 & 1);
    return results;
  };

  const auto [inserted_keys, reference, was_new, found] =
      ExpectedResults(kBlockCount, layout, 0, keys);
  run_kernel(Operation::kInsert, inserted_keys);
  ASSERT_TRUE(std::ranges::equal(array.view().bytes(), reference.bytes()));
  array.clear();
  ASSERT_EQ(run_kernel(Operation::kInsertIfAbsent, inserted_keys), was_new);
  ASSERT_TRUE(std::ranges::equal(array.view().bytes(), reference.bytes()));
  ASSERT_EQ(run_kernel(Operation::kQuery, keys), found);
}

TEST_P(Kernels, PrefetchingLoopsMatchTheReference) {
  const Ints keys = make_keys_with_duplicates(40'000, 2);
  for (const Layout layout : kLayouts) {
    for (const auto prefetch : {kernels::Prefetch::kToL1, kernels::Prefetch::kToL2}) {
      for (std::size_t length = 0; length <= 700; length += 23) {
        ASSERT_NO_FATAL_FAILURE(expect_probe_loop_matches_reference(
            prefetch, layout, std::span(keys).subspan(1, length)));
      }
    }
    expect_bulk_calls_match_reference(9001, layout, keys);
    expect_bulk_calls_match_reference(530'000, layout, keys);  // larger than any L2 cache
  }
}

TEST_P(Kernels, PartitionedInsertsMatchTheReference) {
  const Ints keys = make_keys_with_duplicates(600'011, 3);
  for (const Layout layout : kLayouts) {
    expect_bulk_calls_match_reference(9001, layout, keys, {.threads = 4, .scratch_bytes = 1 << 20});
  }
}

TEST_P(Kernels, ThreadsSharingALargeFilterMatchTheReference) {
  for (const unsigned version : {1, 2}) {
    expect_bulk_calls_match_reference(270'001, {version, 8}, make_keys_with_duplicates(200'003, 4),
                                      {.threads = 3});
  }
}

TEST_P(Kernels, RowListsMatchTheirMasks) {
  using Rows = std::vector<std::uint32_t>;
  const kernels::Target& target = kernels::get_target(kernels::get_active_target_index());
  for (std::uint32_t count = 1; count < 300; ++count) {
    const Ints words = make_random_keys(count, count);
    Rows rows(words.begin(), words.end());
    ASSERT_EQ(target.find_max_row(rows.data(), count), std::ranges::max(rows));

    Ints mask(kernels::count_result_words(count));
    Rows expected_rows;
    Rows expected_indices;
    for (std::uint32_t i = 0; i < count; ++i) {
      if (words[i] >> 62 >= count % 5) continue;  // from no bit set to all
      mask[i / 64] |= std::uint64_t{1} << i % 64;
      expected_rows.push_back(rows[i]);
      expected_indices.push_back(1000 + i);
    }
    Rows indices(count);
    indices.resize(target.compress_rows(mask.data(), count, nullptr, 1000, indices.data()));
    ASSERT_EQ(indices, expected_indices);
    rows.resize(target.compress_rows(mask.data(), count, rows.data(), 0, rows.data()));
    ASSERT_EQ(rows, expected_rows);
  }
}

TEST_P(Kernels, SetOperationsAndStatisticsMatchTheBits) {
  for (const Layout layout : kLayouts) {
    IntFilter a = make_filter(30, layout);
    IntFilter b = make_filter(30, layout);
    IntFilter small = make_filter(10, layout);
    a.insert_many(make_random_keys(900, 1));
    small.insert_many(make_random_keys(900, 1));
    b.insert_many(make_random_keys(900, 2));
    IntFilter union_filter = a.clone();
    IntFilter intersection = a.clone();
    union_filter.merge(b);
    intersection.intersect(b);
    double set_bit_count = 0;
    for (std::size_t i = 0; i < a.bytes().size(); ++i) {
      ASSERT_EQ(union_filter.bytes()[i], a.bytes()[i] | b.bytes()[i]);
      ASSERT_EQ(intersection.bytes()[i], a.bytes()[i] & b.bytes()[i]);
      set_bit_count += std::popcount(static_cast<std::uint8_t>(a.bytes()[i]));
    }
    EXPECT_DOUBLE_EQ(a.stats().fill, set_bit_count / (30 * 512));
    EXPECT_TRUE(have_equal_bytes(a.folded(3), small));
    EXPECT_TRUE(a == a.clone());
    EXPECT_FALSE(a == union_filter);
  }
}

TEST(Targets, ListEndsWithScalarAndUnknownNameIsRejected) {
  EXPECT_EQ(supported_simd_targets().back(), "scalar");
  EXPECT_THAT([] { set_simd_target("mmx"); },
              ThrowsError(ErrorCode::kUnsupportedTarget, "\"mmx\""));
}

}  // namespace
}  // namespace linebloom::test
