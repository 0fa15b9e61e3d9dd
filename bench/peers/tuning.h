// Tunes each peer for a workload: a size whose measured rate matches linebloom's, and the
// configuration and call mode that are fastest in a short trial.
#pragma once

#include <cstdint>

#include "bench/filter_fixture.h"

namespace linebloom::bench {

struct PeerOptions {
  // A configuration may need this many times linebloom's bits per key. Without a limit, the fastest
  // filter for any rate would be a huge one that sets one bit per key.
  double memory_factor = 2;
  bool single_key_only = false;                   // no bulk calls
  bool include_references = false;                // also Boost on huge pages
  std::uint64_t max_unblocked_keys = 10'000'000;  // beyond this, unblocked peers are excluded
};

// Adds the peers to `candidate_set`, with a note for each that is excluded.
void add_peers(const Workload& workload, const PeerOptions& peer_options,
               CandidateSet& candidate_set);

}  // namespace linebloom::bench
