// Options and callbacks for writing and reading saved filters.
#pragma once

#include <cstddef>
#include <functional>
#include <memory_resource>
#include <optional>
#include <span>

#include "linebloom/info.h"

namespace linebloom {

// Receives the next chunk of a saved filter. It may throw to abort the write.
using ByteSink = std::function<void(std::span<const std::byte>)>;
// Fills the front of the buffer and returns the byte count, or 0 at the end. It may throw.
using ByteSource = std::function<std::size_t(std::span<std::byte>)>;

struct ReadOptions {
  // Whether to verify the blocks against their checksum. The header is always verified. Without
  // this, corrupt blocks go undetected and can give false negatives.
  bool verify = true;
  // If set, any other file throws kWrongKeyKind or kIncompatible before its blocks are read.
  std::optional<KeyKind> key_kind = std::nullopt;
  std::optional<FilterType> type = std::nullopt;
  // The source of the blocks; see any_filter.h. A mapped file or a view allocates none.
  std::pmr::memory_resource* memory_resource = nullptr;
};

}  // namespace linebloom
