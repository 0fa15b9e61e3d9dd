// Runs scenarios through Google Benchmark. Each operation of a scenario is one benchmark, named
// suite/scenario/operation, and one iteration is one round of all its entries.
#pragma once

#include <string>
#include <vector>

#include "bench/fixture.h"

namespace linebloom::bench {

struct Suite {
  std::string name;
  std::vector<Scenario> scenarios;
  bool print_summary = true;
};

struct RunOptions {
  int rounds;         // 0 leaves the number to --benchmark_min_time
  bool print_tables;  // otherwise Google Benchmark's own output
};

// Returns whether some benchmark matched and all of them succeeded. Errors go to standard error.
bool run_suites(const std::vector<Suite>& suites, const RunOptions& options);

}  // namespace linebloom::bench
