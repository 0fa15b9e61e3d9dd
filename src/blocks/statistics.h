// Estimates of a filter's key count and rate from its bits.
#pragma once

#include "kernels/kernels.h"
#include "linebloom/info.h"

namespace linebloom::blocks {

// `bits` must cover all blocks of the fixed filter that `info` describes.
Stats compute_stats(const Info& info, const kernels::BitStatistics& bits) noexcept;

}  // namespace linebloom::blocks
