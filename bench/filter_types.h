// The concurrent, growing and window filters, each compared with a fixed filter for the same keys.
#pragma once

#include "bench/filter_fixture.h"

namespace linebloom::bench {

// Compares two calling threads with one.
CandidateSet make_concurrent_bulk_candidates(const Workload& workload);
CandidateSet make_concurrent_single_candidates(const Workload& workload);

// Compares the concurrent filter with the fixed one, on one thread, in batches of 2,048.
CandidateSet make_concurrent_small_batch_candidates(const Workload& workload);

// The initial capacity is 1/10,000 of the key count.
CandidateSet make_growing_candidates(const Workload& workload);

// The filter is timed in steady state, with a full previous generation.
CandidateSet make_window_candidates(const Workload& workload);

}  // namespace linebloom::bench
