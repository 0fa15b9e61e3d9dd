// The standard fixture: filters of one capacity and rate insert and query the same keys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "bench/filter_adapter.h"
#include "bench/fixture.h"
#include "bench/keys.h"
#include "linebloom/sizing.h"

namespace linebloom::bench {

// The maximum length of an array of integer keys: 2 GB.
inline constexpr std::size_t kMaxBatchSize = 250'000'000;
// The minimum, which exceeds the history of a branch predictor.
inline constexpr std::size_t kMinBatchSize = 1 << 18;

struct Workload {
  Options options;
  KeySource source = {};
  std::uint64_t distinct_key_count = 0;  // if set, the members are drawn from this many keys
};

struct CandidateSet {
  std::vector<Candidate> candidates;
  std::vector<std::string> notes = {};
};

// The operations are "insert", "query" (half of the probes are members), "query_misses" and
// "query_hits".
std::unique_ptr<Fixture> make_filter_fixture(const Workload& workload, CandidateSet candidate_set,
                                             double round_seconds);

// Queries absent keys until the sampling error is about 1%, or `max_probe_count` is reached.
double measure_fpr(FilterAdapter& filter, const KeySource& source, std::uint64_t max_probe_count);

// Throws unless every result is positive.
void require_all_found(const std::string& name, std::span<const std::uint8_t> results);

}  // namespace linebloom::bench
