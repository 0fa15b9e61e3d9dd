// The one rule for whether two block arrays can be combined bit by bit.
#pragma once

#include "linebloom/info.h"

namespace linebloom::blocks {

// True if both map every key to the same bits. The filter type is ignored.
bool has_same_layout(const Info& first, const Info& second) noexcept;

// Throws kIncompatible, naming the difference, unless both are fixed filters with the same layout.
void require_compatible(const Info& first, const Info& second);

}  // namespace linebloom::blocks
