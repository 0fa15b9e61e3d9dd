// One string of Arrow's string_view and binary_view types, which Polars uses.
#pragma once

#include <cstdint>

namespace linebloom {

// A string of up to kInlineBytes is stored in the last three fields. A longer one starts at
// buffers[buffer] + offset.
struct ArrowView {
  static constexpr std::uint32_t kInlineBytes = 12;

  std::uint32_t size;
  std::uint32_t prefix;
  std::uint32_t buffer;
  std::uint32_t offset;
};

}  // namespace linebloom
