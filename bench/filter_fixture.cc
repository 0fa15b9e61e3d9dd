#include "bench/filter_fixture.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace linebloom::bench {
namespace {

constexpr std::size_t kMaxStringBatchSize = 5'000'000;

class FilterFixture : public Fixture {
 public:
  FilterFixture(Workload workload, CandidateSet candidate_set, double round_seconds)
      : workload_(std::move(workload)),
        candidate_set_(std::move(candidate_set)),
        round_seconds_(round_seconds) {
    const bool has_integer_keys = workload_.source.kind() == KeyKind::kInt;
    const std::size_t count =
        std::min<std::uint64_t>(capacity(), has_integer_keys ? kMaxBatchSize : kMaxStringBatchSize);
    // A small filter is filled with one key set after another.
    pool_ = assign_members(pool_list_, 0, (kMinBatchSize + count - 1) / count * count);
    members_ = pool_.slice(0, count);
    results_.resize(pool_.size());
  }

  Comparison set_up(const std::string& operation) override {
    const bool is_insert = operation == "insert";
    is_timing_inserts_ = is_insert;
    if (is_insert) {
      is_filled_ = false;
    } else {
      fill_filters();
      make_probes(operation == "query" ? 50 : operation == "query_hits" ? 100 : 0);
    }
    Comparison comparison{
        {}, {{"capacity", static_cast<double>(capacity())}}, candidate_set_.notes};
    active_candidates_.clear();
    for (const Candidate& candidate : candidate_set_.candidates) {
      const std::optional<CallMode> call_mode =
          is_insert ? candidate.insert_mode : candidate.query_mode;
      if (!call_mode) continue;
      Entry entry{candidate.name, candidate.role,
                  is_insert ? make_insert_round(candidate) : make_query_round(candidate),
                  candidate.configuration_name};
      if (!candidate.configuration_name.empty()) {
        entry.call_mode = call_mode == CallMode::kBulk ? "bulk" : "loop";
      }
      const std::size_t timed_key_count = std::min(candidate.sample_size, members_.size());
      if (timed_key_count < capacity()) entry.sample_size = timed_key_count;
      comparison.entries.push_back(std::move(entry));
      active_candidates_.push_back(&candidate);
    }
    return comparison;
  }

  void verify(Comparison& comparison) override {
    fill_filters();
    for (std::size_t i = 0; i < active_candidates_.size(); ++i) {
      if (!active_candidates_[i]->stores_keys) continue;
      const FilterAdapter& filter = *active_candidates_[i]->filter;
      Entry& entry = comparison.entries[i];
      entry.bits_per_key = compute_bits_per_key(filter.size_bytes(), capacity());
      entry.fpr = measured_fprs_.at(active_candidates_[i]);
      entry.scratch_bytes =
          is_timing_inserts_ ? filter.get_insert_scratch_bytes() : filter.get_query_scratch_bytes();
    }
  }

 private:
  std::uint64_t capacity() const { return workload_.options.capacity; }

  std::uint64_t get_member_id(std::uint64_t position) const {
    const std::uint64_t distinct = workload_.distinct_key_count;
    return distinct == 0 ? position : reduce_range(distinct, splitmix64(position));
  }

  Batch assign_members(KeyList& list, std::uint64_t first, std::size_t count) const {
    return list.assign(workload_.source, count,
                       [&](std::size_t i) { return get_member_id(first + i); });
  }

  void make_probes(std::uint64_t hit_percent) {
    const bool sorted = workload_.source.sorted;
    probes_ = probe_list_.assign(workload_.source, pool_.size(), [&](std::size_t i) {
      const std::uint64_t random = splitmix64(~i);
      if (reduce_range(100, random) >= hit_percent) return kAbsentId + get_member_id(i);
      return get_member_id(sorted ? i % capacity() : reduce_range(capacity(), splitmix64(random)));
    });
  }

  std::function<double()> make_insert_round(const Candidate& candidate) {
    return [this, &candidate, first = std::size_t{0}]() mutable {
      const std::size_t count = std::min(candidate.sample_size, members_.size());
      const auto prepare = [&] {
        candidate.filter->clear();
        first = (first + members_.size()) % pool_.size();
      };
      const std::size_t timed_count = count * candidate.filter->count_insert_passes(count);
      return measure_ns_per_key(round_seconds_, timed_count, prepare, [&] {
        candidate.filter->insert(pool_.slice(first, count), *candidate.insert_mode);
      });
    };
  }

  std::function<double()> make_query_round(const Candidate& candidate) {
    return [this, &candidate] {
      const Batch keys = probes_.slice(0, candidate.sample_size);
      return measure_ns_per_key(round_seconds_, keys.size(), [&] {
        candidate.filter->query(keys, results_.data(), *candidate.query_mode);
      });
    };
  }

  // Inserts all members into every filter, checks for false negatives, and measures its rate.
  void fill_filters() {
    if (is_filled_) return;
    for (const Candidate& candidate : candidate_set_.candidates) candidate.filter->clear();
    for (std::uint64_t first = 0; first < capacity(); first += members_.size()) {
      const std::size_t count = std::min<std::uint64_t>(members_.size(), capacity() - first);
      const Batch keys = first == 0 ? members_ : assign_members(probe_list_, first, count);
      for (const Candidate& candidate : candidate_set_.candidates) {
        if (!candidate.stores_keys) continue;
        candidate.filter->insert(keys, candidate.insert_mode.value_or(CallMode::kBulk));
      }
    }
    for (const Candidate& candidate : candidate_set_.candidates) {
      if (candidate.stores_keys) verify_candidate(candidate);
    }
    is_filled_ = true;
  }

  void verify_candidate(const Candidate& candidate) {
    const Batch keys = members_.slice(0, candidate.sample_size);
    std::fill_n(results_.begin(), keys.size(), 0);
    candidate.filter->query(keys, results_.data(), candidate.query_mode.value_or(CallMode::kBulk));
    require_all_found(candidate.name, {results_.data(), keys.size()});

    const double required_probe_count = 1e4 / workload_.options.fpr;
    const std::size_t max_probe_count = 4 * std::min(candidate.sample_size, kSampleSize);
    measured_fprs_[&candidate] =
        measure_fpr(*candidate.filter, workload_.source,
                    static_cast<std::uint64_t>(
                        std::min(required_probe_count, static_cast<double>(max_probe_count))));
  }

  Workload workload_;
  CandidateSet candidate_set_;
  double round_seconds_;

  KeyList pool_list_;
  KeyList probe_list_;
  Batch pool_;
  Batch members_;  // the front of the pool: all the members, or the first batch of them
  Batch probes_;
  std::vector<std::uint8_t> results_;

  bool is_filled_ = false;
  bool is_timing_inserts_ = false;
  std::map<const Candidate*, double> measured_fprs_;
  std::vector<const Candidate*> active_candidates_;  // in the order of the comparison's entries
};

}  // namespace

std::unique_ptr<Fixture> make_filter_fixture(const Workload& workload, CandidateSet candidate_set,
                                             double round_seconds) {
  return std::make_unique<FilterFixture>(workload, std::move(candidate_set), round_seconds);
}

double measure_fpr(FilterAdapter& filter, const KeySource& source, std::uint64_t max_probe_count) {
  constexpr std::uint64_t kRequiredPositiveCount = 10'000;
  KeyList list;
  std::vector<std::uint8_t> results(1 << 15);
  std::uint64_t probe_count = 0;
  std::uint64_t positive_count = 0;
  for (; probe_count < max_probe_count && positive_count < kRequiredPositiveCount;
       probe_count += results.size()) {
    filter.query(list.assign_range(source, kAbsentId + probe_count, results.size()), results.data(),
                 CallMode::kBulk);
    positive_count += std::accumulate(results.begin(), results.end(), 0U);
  }
  return static_cast<double>(positive_count) / static_cast<double>(probe_count);
}

void require_all_found(const std::string& name, std::span<const std::uint8_t> results) {
  const auto false_negative_count = std::ranges::count(results, 0);
  if (false_negative_count > 0) {
    throw std::runtime_error(name + " returned " + std::to_string(false_negative_count) +
                             " false negatives");
  }
}

}  // namespace linebloom::bench
