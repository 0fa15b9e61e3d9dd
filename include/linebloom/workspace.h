// Scratch memory that the caller keeps between bulk calls, so that its pages are faulted in once.
//
// Threads: one bulk call at a time. It holds no keys between calls, and can serve any filter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "linebloom/detail/export.h"

namespace linebloom {

class LINEBLOOM_API Workspace {
 public:
  // Empty until a call needs scratch memory.
  Workspace() noexcept = default;
  Workspace(Workspace&&) noexcept = default;
  Workspace& operator=(Workspace&&) noexcept = default;

  std::size_t size_bytes() const noexcept { return memory_ ? size_bytes_ : 0; }

  // Grows to at least `size_bytes`, and returns the memory, or null if it cannot be allocated.
  std::uint64_t* try_reserve(std::size_t size_bytes) noexcept;

 private:
  std::shared_ptr<std::uint64_t> memory_;
  std::size_t size_bytes_ = 0;
};

}  // namespace linebloom
