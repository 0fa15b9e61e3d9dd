#include "bench/results.h"

#include <algorithm>
#include <functional>

namespace linebloom::bench {
namespace {

double compute_median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace

double Result::compute_median_ns() const { return compute_median(rounds); }

double Result::compute_speedup_over(const Result& competitor) const {
  std::vector<double> ratios(rounds.size());
  std::ranges::transform(competitor.rounds, rounds, ratios.begin(), std::divides());
  return compute_median(ratios);
}

const Result* OperationResults::find_fastest_competitor() const {
  for (const Role role : {Role::kPeer, Role::kBaseline}) {
    const Result* fastest = nullptr;
    for (const Result& result : results) {
      if (result.entry.role != role) continue;
      if (fastest == nullptr || result.compute_median_ns() < fastest->compute_median_ns()) {
        fastest = &result;
      }
    }
    if (fastest != nullptr) return fastest;
  }
  return nullptr;
}

}  // namespace linebloom::bench
