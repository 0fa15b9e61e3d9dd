// The inputs and outputs of bulk calls on some rows of a batch, as query engines make them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "linebloom/keys.h"

namespace linebloom {

// Row i is key i of a batch of fewer than 2^32 keys. Keys that are null or unselected are not read.
struct Selection {
  // A selection vector, in any order. Without one, every row is selected.
  std::optional<std::span<const std::uint32_t>> rows = std::nullopt;
  // Indexed by row. A null key is never inserted, and its result is false.
  Validity validity = {};
};

// The selected rows whose result is true, or false, in the order of the selection. Needs one
// element per selected row, and may be the selection vector itself.
struct Hits {
  std::span<std::uint32_t> rows;
};
struct Misses {
  std::span<std::uint32_t> rows;
};

// Either of the above.
struct RowOutput {
  RowOutput(Hits hits) noexcept : rows(hits.rows), lists_hits(true) {}
  RowOutput(Misses misses) noexcept : rows(misses.rows), lists_hits(false) {}

  std::span<std::uint32_t> rows;
  bool lists_hits;
};

}  // namespace linebloom
