#include "linebloom/workspace.h"

#include "src/platform/pages.h"

namespace linebloom {

std::uint64_t* Workspace::try_reserve(std::size_t size_bytes) noexcept {
  if (size_bytes > this->size_bytes()) {
    memory_.reset();  // first, to lower the peak
    memory_ = platform::try_allocate(size_bytes);
    size_bytes_ = size_bytes;
  }
  return memory_.get();
}

}  // namespace linebloom
