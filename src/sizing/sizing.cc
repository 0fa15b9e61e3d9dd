#include "linebloom/sizing.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>
#include <span>

#include "src/platform/throw_error.h"
#include "src/sizing/rate_model.h"

namespace linebloom {
namespace {

// The margin over the mean rate. The rate varies with the key set: allow about three deviations,
// and up to five where the spread is wide and so has a long upper tail. Large filters hardly vary,
// and get a fixed fraction so that a measurement with its sampling error stays under too. Any more
// would cost over 6% in memory near a rate of 1.5e-4.
double compute_margin(sizing::Rate rate) {
  if (rate.mean == 0) return 0;
  const double spread = rate.deviation * std::min(2.5 + 15 * rate.deviation / rate.mean, 5.0);
  const double fixed_margin = 0.02 * rate.mean * (1 - rate.mean);
  return std::sqrt(spread * spread + fixed_margin * fixed_margin);
}

// Block counts keep this many significant bits, so that a large filter folds by powers of two.
constexpr int kCountBits = 11;

void check_fpr(double fpr) {
  if (!(fpr > 0 && fpr < 1)) throw_invalid_argument("fpr must lie between 0 and 1, got ", fpr);
}

void check_k(unsigned k) {
  if (!is_valid_k(k)) throw_invalid_argument("k must be 2, 4, 8 or 16, got ", k);
}

void check_shape(Shape shape) {
  check_k(shape.k);
  if (shape.block_count == 0 || shape.block_count > kMaxBlockCount) {
    throw_invalid_argument("block_count must be from 1 to ", kMaxBlockCount, ", got ",
                           shape.block_count);
  }
}

// Keys that share a 64-bit hash are one key to the filter.
double compute_collision_rate(KeyKind kind, std::uint64_t key_count) {
  return kind != KeyKind::kInt ? static_cast<double>(key_count) * 0x1p-64 : 0;
}

// The smallest value in (low, high] that satisfies a monotone predicate, to within `tolerance`.
template <class Predicate>
std::uint64_t bisect(std::uint64_t low, std::uint64_t high, std::uint64_t tolerance,
                     Predicate predicate) {
  while (high - low > tolerance) {
    const std::uint64_t middle = low + (high - low) / 2;
    (predicate(middle) ? high : low) = middle;
  }
  return high;
}

std::optional<std::uint64_t> find_min_block_count(KeyKind kind, const Options& options,
                                                  unsigned k) {
  const auto is_sufficient = [&](std::uint64_t blocks) {
    return promised_fpr(kind, {std::min(blocks, kMaxBlockCount), k}, options.capacity) <=
           options.fpr;
  };
  std::uint64_t high = std::bit_ceil(std::min(options.capacity / 64 + 1, kMaxBlockCount));
  while (high > 1 && is_sufficient(high / 2)) high /= 2;
  for (; !is_sufficient(high); high *= 2) {
    if (high > kMaxBlockCount) return std::nullopt;
  }
  const std::uint64_t step = std::max<std::uint64_t>(high >> kCountBits, 1);
  return std::min(bisect(high / 2, high, step, is_sufficient), kMaxBlockCount);
}

Shape choose_best_k(KeyKind kind, std::uint64_t capacity, std::uint64_t blocks,
                    std::span<const unsigned> choices) {
  const auto rate = [&](unsigned k) { return promised_fpr(kind, {blocks, k}, capacity); };
  return {blocks, std::ranges::min(choices, {}, rate)};
}

Shape choose_shape_for_budget(KeyKind kind, const Options& options,
                              std::span<const unsigned> choices) {
  const std::uint64_t blocks = options.size_bytes / kBlockBytes;
  if (blocks == 0 || blocks > kMaxBlockCount) {
    throw_invalid_argument("size_bytes must be from ", kBlockBytes, " to ",
                           kMaxBlockCount * kBlockBytes, ", got ", options.size_bytes);
  }
  const Shape shape = choose_best_k(kind, options.capacity, blocks, choices);
  if (promised_fpr(kind, shape, options.capacity) >= 1) {
    throw_invalid_argument("size_bytes ", options.size_bytes, " is too small for capacity ",
                           options.capacity,
                           ": every key would pass; allow at least one byte per key");
  }
  return shape;
}

[[noreturn]] void throw_unattainable_error(KeyKind kind, const Options& options,
                                           std::span<const unsigned> choices) {
  const Shape largest = choose_best_k(kind, options.capacity, kMaxBlockCount, choices);
  const double best = promised_fpr(kind, largest, options.capacity);
  if (best < 1) {
    throw_invalid_argument("fpr ", options.fpr, " is unattainable for capacity ", options.capacity,
                           ": the lowest attainable rate for that many ", get_name(kind),
                           " keys is ", best);
  }
  std::uint64_t max_capacity = 0;
  for (const unsigned k : choices) {
    max_capacity = std::max(max_capacity, capacity_for(kind, {kMaxBlockCount, k}, options.fpr));
  }
  throw_invalid_argument("capacity must be from 1 to ", max_capacity, " at fpr ", options.fpr,
                         " (a filter has at most 256 GiB), got ", options.capacity);
}

}  // namespace

double expected_fpr(KeyKind kind, Shape shape, std::uint64_t key_count) {
  check_shape(shape);
  const double mean = sizing::compute_rate(shape, key_count).mean;
  return std::min(mean + compute_collision_rate(kind, key_count), 1.0);
}

double promised_fpr(KeyKind kind, Shape shape, std::uint64_t key_count) {
  check_shape(shape);
  const sizing::Rate rate = sizing::compute_rate(shape, key_count);
  return std::min(rate.mean + compute_margin(rate) + compute_collision_rate(kind, key_count), 1.0);
}

std::uint64_t capacity_for(KeyKind kind, Shape shape, double fpr) {
  check_shape(shape);
  check_fpr(fpr);
  const auto exceeds_fpr = [&](std::uint64_t keys) {
    return promised_fpr(kind, shape, keys) > fpr;
  };
  std::uint64_t high = shape.block_count * 64;
  while (!exceeds_fpr(high)) high *= 2;
  return bisect(0, high, 1, exceeds_fpr) - 1;
}

Shape shape_for(KeyKind kind, const Options& options) {
  if (options.capacity == 0) throw_invalid_argument("capacity must be at least 1, got 0");
  if (options.k != 0) check_k(options.k);
  const auto choices = options.k == 0 ? std::span<const unsigned>(kValidK)
                                      : std::span<const unsigned>(&options.k, 1);
  if (options.size_bytes != 0) return choose_shape_for_budget(kind, options, choices);

  check_fpr(options.fpr);
  Shape best{std::numeric_limits<std::uint64_t>::max(), 0};
  for (const unsigned k : choices) {
    const std::optional<std::uint64_t> blocks = find_min_block_count(kind, options, k);
    if (blocks && *blocks < best.block_count) best = {*blocks, k};
  }
  if (best.k == 0) throw_unattainable_error(kind, options, choices);
  return best;
}

Info describe_filter(KeyKind kind, const Options& options) {
  const Shape shape = shape_for(kind, options);
  return {
      .key_kind = kind,
      .capacity = options.capacity,
      .fpr = options.size_bytes == 0 ? options.fpr : promised_fpr(kind, shape, options.capacity),
      .seed = options.seed,
      .k = shape.k,
      .block_count = shape.block_count,
      .format_version = options.format_version};
}

}  // namespace linebloom
