// Baselines that need no third-party library.
#pragma once

#include "bench/filter_adapter.h"
#include "linebloom/sizing.h"

namespace linebloom::bench {

// The Guava-compatible filter.
Candidate make_classic_candidate(KeyKind kind, const Options& options);

// linebloom's blocks and hash, in a plain scalar loop with no prefetching.
Candidate make_scalar_candidate(KeyKind kind, const Options& options);

// The lower bound for random access: one word of one cache line per key, on huge pages, with no
// hashing. The keys must be random integers.
Candidate make_floor_candidate(const Options& options);

}  // namespace linebloom::bench
