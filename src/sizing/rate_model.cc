#include "src/sizing/rate_model.h"

#include <algorithm>
#include <cmath>

namespace linebloom::sizing {
namespace {

double power(double base, std::uint64_t exponent) {
  double result = 1;
  for (; exponent != 0; exponent /= 2, base *= base) {
    if (exponent % 2 != 0) result *= base;
  }
  return result;
}

// Weighted sums over block loads, of the rate r that a block has and its load's excess d.
struct Moments {
  void add(unsigned k, std::uint64_t load, double excess, double weight) {
    const double lane_bits = 512.0 / k;
    const double one_clear = power(1 - 1 / lane_bits, load);
    const double two_clear = power(1 - 2 / lane_bits, load);
    const double fill = 1 - one_clear;
    const double fill_squared =
        (fill + (lane_bits - 1) * (1 - 2 * one_clear + two_clear)) / lane_bits;
    const double rate = power(fill, k);
    total += weight;
    r += weight * rate;
    rr += weight * power(fill_squared, k);
    rd += weight * rate * excess;
    dd += weight * excess * excess;
  }

  double total = 0, r = 0, rr = 0, rd = 0, dd = 0;
};

}  // namespace

Rate compute_rate(Shape shape, std::uint64_t key_count) {
  const auto keys = static_cast<double>(key_count);
  const auto blocks = static_cast<double>(shape.block_count);
  const double mean_load = keys / blocks;
  if (mean_load > 10'000) return {1, 0};

  // Loads are binomial. Sum outward from the mean until the terms are negligible.
  constexpr double kNegligible = 1e-12;
  const auto middle = static_cast<std::uint64_t>(mean_load);
  Moments sums;
  const auto add = [&](std::uint64_t load, double weight) {
    sums.add(shape.k, load, static_cast<double>(load) - mean_load, weight);
  };
  add(middle, 1);
  if (shape.block_count > 1) {
    const auto ratio_to_previous = [&](std::uint64_t load) {
      return static_cast<double>(key_count - load + 1) / (static_cast<double>(load) * (blocks - 1));
    };
    double weight = 1;
    for (std::uint64_t load = middle; load > 0 && weight > kNegligible; --load) {
      add(load - 1, weight /= ratio_to_previous(load));
    }
    weight = 1;
    for (std::uint64_t load = middle + 1; load <= key_count && weight > kNegligible * sums.rr;
         ++load) {
      add(load, weight *= ratio_to_previous(load));
    }
  }

  // The loads sum to a fixed count, so the part of the rate that is linear in them cancels out.
  const double mean = sums.r / sums.total;
  const double linear = sums.dd > 0 ? sums.rd * sums.rd / sums.dd / sums.total : 0;
  const double variance = sums.rr / sums.total - mean * mean - linear;
  return {mean, std::sqrt(std::max(variance, 0.0) / blocks)};
}

}  // namespace linebloom::sizing
