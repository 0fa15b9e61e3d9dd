// A read-only, shared mapping of a whole file.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "src/platform/file.h"

namespace linebloom::platform {

struct MappedFile {
  std::span<const std::byte> bytes;
  std::shared_ptr<void> owner;  // unmaps `bytes`
};

// Throws kIo unless `file` is a regular file. The mapping outlives it.
MappedFile map_file(const File& file);

}  // namespace linebloom::platform
