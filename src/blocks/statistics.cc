#include "src/blocks/statistics.h"

#include <algorithm>
#include <cmath>

namespace linebloom::blocks {

Stats compute_stats(const Info& info, const kernels::BitStatistics& bits) noexcept {
  const auto bit_count = static_cast<double>(8 * info.size_bytes());
  const double clear_bits = bit_count - static_cast<double>(bits.set_bits);
  // Fewer clear bits than this give no usable estimate of the key count.
  constexpr double kMinClearBits = 8;

  Stats stats;
  stats.fill = 1 - clear_bits / bit_count;
  // Each key leaves a given bit clear with probability 1 - k / bit_count.
  stats.estimated_count = static_cast<std::uint64_t>(
      std::llround(std::log(std::max(clear_bits, kMinClearBits) / bit_count) /
                   std::log1p(-(info.k / bit_count))));
  stats.current_fpr = bits.rate_sum / static_cast<double>(info.block_count);
  stats.saturated = clear_bits < kMinClearBits;
  // The tolerance exceeds the variance between key sets.
  stats.overfull = stats.current_fpr > info.fpr * (1 + 0.25 * (1 - info.fpr));
  return stats;
}

}  // namespace linebloom::blocks
