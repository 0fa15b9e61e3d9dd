// The false-positive rate of a blocked filter with an ideal hash.
#pragma once

#include <cstdint>

#include "linebloom/sizing.h"

namespace linebloom::sizing {

struct Rate {
  double mean;       // over key sets
  double deviation;  // from one key set to the next
};

// Uses only IEEE arithmetic and sqrt, never libm, so that every machine selects the same size.
Rate compute_rate(Shape shape, std::uint64_t key_count);

}  // namespace linebloom::sizing
