// The measured false positive rate meets the requested one. Tolerances come from the
// sampling error.
#include <bit>
#include <cmath>
#include <functional>

#include "src/sizing/rate_model.h"
#include "tests/core/support.h"

namespace linebloom::test {
namespace {

using KeyGenerator = std::function<std::uint64_t(std::uint64_t)>;

// Calls `consume_batch` with the keys at indices [first, first + count).
void for_each_batch(const KeyGenerator& generate_key, std::uint64_t first, std::uint64_t count,
                    const std::function<void(const Ints&)>& consume_batch) {
  Ints batch;
  for (const std::uint64_t end = first + count; first < end; consume_batch(batch)) {
    batch.resize(std::min<std::uint64_t>(end - first, 1 << 16));
    for (std::uint64_t& key : batch) key = generate_key(first++);
  }
}

KeyGenerator make_random_generator(std::uint64_t seed) {
  return [random = std::mt19937_64(seed)](std::uint64_t) mutable { return random(); };
}

// Fills the filter to capacity, then queries the next `probe_count` keys.
double measure_fpr(IntFilter& filter, const KeyGenerator& generate_key, std::uint64_t probe_count) {
  const std::uint64_t capacity = filter.info().capacity;
  for_each_batch(generate_key, 0, capacity, [&](const Ints& keys) { filter.insert_many(keys); });
  std::size_t positive_count = 0;
  for_each_batch(generate_key, capacity, probe_count,
                 [&](const Ints& keys) { positive_count += filter.may_contain_many(keys, {}); });
  return static_cast<double>(positive_count) / static_cast<double>(probe_count);
}

double compute_standard_error(double rate, std::uint64_t probe_count) {
  return std::sqrt(rate / static_cast<double>(probe_count));
}

void expect_fpr_matches_model(const Info& info, double measured_fpr, std::uint64_t probe_count) {
  const auto [mean, deviation] = sizing::compute_rate({info.block_count, info.k}, info.capacity);
  EXPECT_NEAR(measured_fpr, mean,
              4.5 * std::hypot(deviation, compute_standard_error(mean, probe_count)));
}

TEST(Rate, DoesNotExceedTheRequestedFpr) {
  for (const double fpr : {0.3, 0.1, 0.02, 0.01, 1e-3, 1e-4, 1e-5, 1e-6}) {
    for (const std::uint64_t capacity : {300, 200'000}) {
      const auto probe_count = static_cast<std::uint64_t>(std::max(1e6, 30 / fpr));
      IntFilter filter({.capacity = capacity, .fpr = fpr});
      const double measured_fpr = measure_fpr(filter, std::identity(), probe_count);
      const double exact_fpr = filter.stats().current_fpr;
      EXPECT_LE(exact_fpr, fpr) << capacity << " keys";
      EXPECT_NEAR(measured_fpr, exact_fpr, 4.5 * compute_standard_error(exact_fpr, probe_count))
          << capacity << " keys";
    }
  }
}

TEST(Rate, SmallFiltersMeetTheFprForNearlyEveryKeySet) {
  for (const std::uint64_t capacity : {10, 100, 1000}) {
    for (const double fpr : {0.1, 1e-2, 1e-4, 1e-6}) {
      IntFilter filter({.capacity = capacity, .fpr = fpr});
      int violation_count = 0;
      for (int seed = 0; seed < 1000; ++seed) {
        filter.clear();
        filter.insert_many(make_random_keys(capacity, seed));
        violation_count += filter.stats().current_fpr > fpr;
      }
      EXPECT_LE(violation_count, 25) << capacity << " keys at " << fpr;
    }
  }
}

TEST(Rate, MatchesTheModelUpTo80BitsPerKey) {
  for (const std::uint64_t bits_per_key : {10, 20, 40, 80}) {
    const std::uint64_t probe_count = bits_per_key * 500'000;
    IntFilter filter({.capacity = 1'000'000, .size_bytes = bits_per_key * 125'000});
    expect_fpr_matches_model(filter.info(), measure_fpr(filter, std::identity(), probe_count),
                             probe_count);
    expect_fpr_matches_model(filter.info(), filter.stats().current_fpr, ~0ULL);
  }
}

TEST(Rate, StructuredIntegersMatchTheModel) {
  std::vector<KeyGenerator> generators{
      make_random_generator(1),
      [](std::uint64_t i) { return -i; },
      [](std::uint64_t i) { return __builtin_bswap64(i); },
      [](std::uint64_t i) { return i << 32 | i; },
      [](std::uint64_t i) { return i << 44 ^ i << 15; },  // the mixer's first shift cancels a copy
      [](std::uint64_t i) { return (i / 1000) << 32 | i % 1000; },
      [](std::uint64_t i) { return (i % 64) << 58 | i / 64; },
      [](std::uint64_t i) { return std::bit_cast<std::uint64_t>(static_cast<double>(i)); }};
  for (const std::uint64_t stride : {3ULL, 1000ULL, 1'000'000'007ULL, 0x9E3779B97F4A7C15ULL}) {
    generators.emplace_back([stride](std::uint64_t i) { return i * stride; });
  }
  for (int shift = 0; shift <= 43; ++shift) {
    generators.emplace_back([shift](std::uint64_t i) { return i << shift; });
  }
  for (std::size_t generator_index = 0; generator_index < generators.size(); ++generator_index) {
    for (const double fpr : {0.2, 0.05, 0.01, 1e-4}) {
      SCOPED_TRACE(testing::Message() << "generator " << generator_index << " at " << fpr);
      IntFilter filter({.capacity = 300'000, .fpr = fpr});
      expect_fpr_matches_model(filter.info(),
                               measure_fpr(filter, generators[generator_index], 700'000), 700'000);
      expect_fpr_matches_model(filter.info(), filter.stats().current_fpr, ~0ULL);
    }
  }
}

TEST(Rate, StringsWithCommonPrefixAndSuffixMatchTheModel) {
  for (const std::size_t affix_length : {0, 9, 100, 300}) {
    const std::string affix(affix_length, 'x');
    const auto make_key = [&](int i) { return (affix + std::to_string(i)).append(affix); };
    StringFilter filter({.capacity = 100'000});
    for (int i = 0; i < 100'000; ++i) filter.insert(make_key(i));
    int positive_count = 0;
    for (int i = 100'000; i < 400'000; ++i) positive_count += filter.may_contain(make_key(i));
    expect_fpr_matches_model(filter.info(), positive_count / 300'000.0, 300'000);
  }
}

// Keys that differ in one bit of each word are the worst case for a hash that sums its words.
TEST(Rate, StringsDifferingInSingleBitsOrLengthMatchTheModel) {
  const auto expect_no_collisions_and_model_fpr =
      [](const std::function<std::string(std::size_t)>& generate_key) {
        constexpr std::size_t kMemberCount = 1 << 17;
        StringFilter filter({.capacity = kMemberCount});
        Ints hashes(2 * kMemberCount);
        for (std::size_t i = 0; i < hashes.size(); ++i)
          hashes[i] = filter.hash_key(generate_key(i)).value;
        for (std::size_t i = 0; i < kMemberCount; ++i) filter.insert(Hash{hashes[i]});
        double positive_count = 0;
        for (std::size_t i = kMemberCount; i < 2 * kMemberCount; ++i)
          positive_count += filter.may_contain(Hash{hashes[i]});
        expect_fpr_matches_model(filter.info(), positive_count / kMemberCount, kMemberCount);
        std::ranges::sort(hashes);
        EXPECT_EQ(std::ranges::adjacent_find(hashes), hashes.end());
      };
  for (const int bit : {0, 31, 56, 63}) {
    SCOPED_TRACE(bit);
    expect_no_collisions_and_model_fpr([bit](std::size_t i) {
      std::string key(18 * 8, 'a');
      for (int word = 0; word < 18; ++word) key[8 * word + bit / 8] ^= ((i >> word) & 1) << bit % 8;
      return key;
    });
  }
  expect_no_collisions_and_model_fpr(
      [](std::size_t i) { return std::to_string(i / 256).append(i % 256, '\0'); });
}

void expect_fpr_at_ten_bits_per_key(std::uint64_t capacity) {
  IntFilter filter({.capacity = capacity, .size_bytes = capacity * 10 / 8});
  const double measured_fpr = measure_fpr(filter, std::identity(), 10'000'000);
  expect_fpr_matches_model(filter.info(), measured_fpr, 10'000'000);
  EXPECT_NEAR(measured_fpr, 0.0105, 0.0005);
}

TEST(Rate, DoesNotDependOnFilterSize) {
  expect_fpr_at_ten_bits_per_key(100'000);
  expect_fpr_at_ten_bits_per_key(10'000'000);
}

TEST(LargeRate, MatchesTheModelAtOneBillionKeys) { expect_fpr_at_ten_bits_per_key(1'000'000'000); }

TEST(LargeRate, BitsAreUniformlyDistributedInALargeFilter) {
  IntFilter filter({.capacity = 20'000'000, .k = 8, .size_bytes = 1536ULL << 20});
  measure_fpr(filter, std::identity(), 1);
  const std::size_t segment_bytes = filter.bytes().size() / 16;
  for (std::size_t segment = 0; segment < 16; ++segment) {
    double set_bit_count = 0;
    for (const std::byte byte : filter.bytes().subspan(segment * segment_bytes, segment_bytes)) {
      if (byte != std::byte{0}) set_bit_count += std::popcount(static_cast<std::uint8_t>(byte));
    }
    EXPECT_NEAR(set_bit_count / (20e6 * 8 / 16), 0.994, 0.005);  // 0.6% of the bits collide
  }
}

}  // namespace
}  // namespace linebloom::test
