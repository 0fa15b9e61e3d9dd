// The measurements of one operation, per round.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/fixture.h"

namespace linebloom::bench {

struct Result {
  Entry entry;
  std::vector<double> rounds = {};  // nanoseconds per key

  double compute_median_ns() const;
  // The median, over rounds, of the competitor's time divided by this one's.
  double compute_speedup_over(const Result& competitor) const;
};

struct OperationResults {
  std::string operation;
  std::vector<Result> results;

  // The fastest peer; if there is none, the fastest baseline; otherwise null.
  const Result* find_fastest_competitor() const;
};

struct ScenarioResults {
  std::string suite;
  std::string scenario;
  std::vector<OperationResults> operations = {};
  std::vector<std::string> notes = {};
};

}  // namespace linebloom::bench
