#include "tests/families/family_checker.h"

#include <cmath>
#include <sstream>

#include "src/sizing/rate_model.h"

namespace linebloom::test {
namespace {

// An ideal hash fails one check with a probability of about 1e-9. A run has under 1e5 checks.
constexpr double kNegativeLogProbability = 20.7;
constexpr double kStandardDeviations = 6;

constexpr std::uint64_t kBatchSize = 4096;
constexpr BulkOptions kSingleThread{.threads = 1};

template <class Key>
constexpr KeyKind kKeyKind = std::is_integral_v<Key> ? KeyKind::kInt : KeyKind::kString;

template <class... Parts>
std::string concatenate(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

// The Chernoff bound on a Poisson variable with this mean. It also bounds a binomial one.
std::uint64_t compute_max_count(double mean, double negative_log_probability) {
  auto count = static_cast<std::uint64_t>(mean);
  const auto compute_exponent = [mean](double x) { return x * std::log(x / mean) - x + mean; };
  while (compute_exponent(static_cast<double>(count + 1)) < negative_log_probability) ++count;
  return count;
}

// The bound on the exact rate of a filter at capacity. At low rates a single overloaded block
// dominates the upper tail, so its share is added to the normal approximation.
double compute_max_fpr(const Info& info) {
  const auto block_count = static_cast<double>(info.block_count);
  const auto [mean, deviation] = sizing::compute_rate({info.block_count, info.k}, info.capacity);
  const std::uint64_t max_load = compute_max_count(static_cast<double>(info.capacity) / block_count,
                                                   kNegativeLogProbability + std::log(block_count));
  return mean + kStandardDeviations * deviation +
         expected_fpr(info.key_kind, {1, info.k}, max_load) / block_count;
}

struct PositiveCount {
  std::uint64_t actual = 0;
  double expected = 0;
};

void check_positive_count(const std::string& context, PositiveCount count, Violations& violations) {
  const std::uint64_t limit = compute_max_count(count.expected, kNegativeLogProbability);
  if (count.actual <= limit) return;
  violations.push_back(concatenate(context, ": ", count.actual, " false positives; expected ",
                                   count.expected, ", at most ", limit));
}

// The exact rate, computed from the bits, detects members that are distributed unevenly. The
// positive count detects probes that are correlated with members.
PositiveCount check_filter(const std::string& context, const BlockFilter& filter,
                           std::uint64_t probe_count, std::uint64_t positive_count,
                           Violations& violations) {
  const double exact_fpr = filter.stats().current_fpr;
  if (const double limit = compute_max_fpr(filter.info()); exact_fpr > limit) {
    violations.push_back(concatenate(context, ": current_fpr ", exact_fpr, " exceeds ", limit));
  }
  const PositiveCount count{positive_count, exact_fpr * static_cast<double>(probe_count)};
  check_positive_count(context, count, violations);
  return count;
}

// Linear probing is several times faster than sorting here.
std::uint64_t count_collisions(std::span<const Hash> hashes) {
  std::vector<std::uint32_t> slots(std::bit_ceil(2 * hashes.size()));  // index + 1, or 0 if empty
  const std::size_t mask = slots.size() - 1;
  std::uint64_t collision_count = 0;
  for (std::uint32_t index = 0; index < hashes.size(); ++index) {
    const std::uint64_t value = hashes[index].value;
    std::size_t slot = scramble_bits(value) & mask;
    while (slots[slot] != 0 && hashes[slots[slot] - 1].value != value) slot = (slot + 1) & mask;
    collision_count += slots[slot] != 0 ? 1 : 0;
    slots[slot] = index + 1;
  }
  return collision_count;
}

// Moves the hashes at even indices to the first half, and the others to the second half.
std::vector<Hash> deinterleave(std::span<const Hash> hashes) {
  std::vector<Hash> result(hashes.size());
  for (std::size_t i = 0; i < hashes.size(); ++i) {
    result[i % 2 * (hashes.size() / 2) + i / 2] = hashes[i];
  }
  return result;
}

class FamilyChecker {
 public:
  FamilyChecker(KeyKind kind, const CheckOptions& options)
      : kind_(kind), options_(options), totals_(options.targets.size()) {}

  template <class Key>
  void check_family(const KeyFamily<Key>& family) {
    const std::uint64_t key_count = std::min(family.key_count, options_.max_key_count) / 2 * 2;
    if (key_count != 2 * member_count_) create_filters(key_count / 2);

    std::vector<std::vector<Hash>> hashes(filters_.size(), std::vector<Hash>(key_count));
    std::vector<Key> keys;
    for (std::uint64_t first = 0; first < key_count; first += keys.size()) {
      keys.resize(std::min(kBatchSize, key_count - first));
      for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = family.make_key(first + i);
      for (std::size_t seed_index = 0; seed_index < filters_.size(); ++seed_index) {
        filters_[seed_index].front().hasher().hash_keys(
            keys, std::span(hashes[seed_index]).subspan(first));
      }
    }
    for (std::size_t seed_index = 0; seed_index < filters_.size(); ++seed_index) {
      const std::string context = concatenate(family.name, ", seed ", options_.seeds[seed_index]);
      if (const std::uint64_t count = count_collisions(hashes[seed_index]); count != 0) {
        violations_.push_back(
            concatenate(context, ": ", count, " hash collisions among ", key_count, " keys"));
      }
      check_rates(context + ", disjoint", hashes[seed_index], filters_[seed_index]);
      check_rates(context + ", interleaved", deinterleave(hashes[seed_index]),
                  filters_[seed_index]);
    }
  }

  // One family has too few probes to detect a small excess at 1e-6; all together have enough.
  void check_totals() {
    for (std::size_t i = 0; i < totals_.size(); ++i) {
      check_positive_count(describe_target("all families", i), totals_[i], violations_);
    }
  }

  const Violations& get_violations() const { return violations_; }

 private:
  std::string describe_target(const std::string& context, std::size_t target_index) const {
    const FilterTarget target = options_.targets[target_index];
    return concatenate(context, ", k ", target.k, ", fpr ", target.fpr);
  }

  void create_filters(std::uint64_t member_count) {
    member_count_ = member_count;
    filters_.clear();
    for (const std::uint64_t seed : options_.seeds) {
      auto& filters = filters_.emplace_back();
      for (const FilterTarget target : options_.targets) {
        filters.push_back(make_filter(
            kind_, options_.format_version,
            {.capacity = member_count, .fpr = target.fpr, .seed = seed, .k = target.k}));
      }
    }
  }

  void check_rates(const std::string& context, std::span<const Hash> hashes,
                   std::vector<BlockFilter>& filters) {
    for (std::size_t i = 0; i < filters.size(); ++i) {
      BlockFilter& filter = filters[i];
      filter.clear();
      filter.insert_many(hashes.first(member_count_), kSingleThread);
      const std::uint64_t positive_count =
          filter.may_contain_many(hashes.last(member_count_), {}, kSingleThread);
      const PositiveCount count = check_filter(describe_target(context, i), filter, member_count_,
                                               positive_count, violations_);
      totals_[i].actual += count.actual;
      totals_[i].expected += count.expected;
    }
  }

  KeyKind kind_;
  CheckOptions options_;
  std::uint64_t member_count_ = 0;
  std::vector<std::vector<BlockFilter>> filters_;  // [seed index][target index]
  std::vector<PositiveCount> totals_;              // [target index]
  Violations violations_;
};

}  // namespace

BlockFilter make_filter(KeyKind kind, std::uint32_t format_version, Options options) {
  options.format_version = format_version;
  return {kind, options};
}

template <class Key>
Violations check_families(const std::vector<KeyFamily<Key>>& families,
                          const CheckOptions& options) {
  FamilyChecker checker(kKeyKind<Key>, options);
  for (const KeyFamily<Key>& family : families) {
    checker.check_family(family);
    if (options.stop_at_first_violation && !checker.get_violations().empty()) break;
  }
  checker.check_totals();
  return checker.get_violations();
}

template <class Key>
Violations check_family_in_batches(const KeyFamily<Key>& family, std::uint32_t format_version,
                                   std::uint64_t member_count, double fpr) {
  BlockFilter filter =
      make_filter(kKeyKind<Key>, format_version, {.capacity = member_count, .fpr = fpr, .seed = 1});
  std::vector<Key> keys;
  for (std::uint64_t first = 0; first < member_count; first += keys.size()) {
    keys.resize(std::min(kBatchSize, member_count - first));
    for (std::size_t i = 0; i < keys.size(); ++i) {
      keys[i] = family.make_key(first + i + (first + i) / 10);
    }
    filter.insert_many(keys, kSingleThread);
  }
  const std::uint64_t probe_count = member_count / 10;
  std::uint64_t positive_count = 0;
  for (std::uint64_t first = 0; first < probe_count; first += keys.size()) {
    keys.resize(std::min(kBatchSize, probe_count - first));
    for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = family.make_key(11 * (first + i) + 10);
    positive_count += filter.may_contain_many(keys, {}, kSingleThread);
  }
  Violations violations;
  check_filter(family.name, filter, probe_count, positive_count, violations);
  return violations;
}

template Violations check_families(const std::vector<KeyFamily<std::uint64_t>>&,
                                   const CheckOptions&);
template Violations check_families(const std::vector<KeyFamily<std::string>>&, const CheckOptions&);
template Violations check_family_in_batches(const KeyFamily<std::uint64_t>&, std::uint32_t,
                                            std::uint64_t, double);
template Violations check_family_in_batches(const KeyFamily<std::string>&, std::uint32_t,
                                            std::uint64_t, double);

}  // namespace linebloom::test
