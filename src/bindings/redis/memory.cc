#include "memory.h"

#include <cstring>
#include <stdexcept>

#include "linebloom/sizing.h"
#include "src/platform/pages.h"

namespace linebloom::redis {
namespace {

AllocationLimit* active_limit = nullptr;

void* allocate_zeroed(std::size_t size_bytes) noexcept {
  if (api::TryCalloc != nullptr) return api::TryCalloc(1, size_bytes);
  void* memory = api::TryAlloc(size_bytes);
  return memory == nullptr ? nullptr : std::memset(memory, 0, size_bytes);
}

// The server has no aligned allocation. The byte before the blocks stores the alignment offset.
void* allocate_blocks(std::size_t size_bytes) noexcept {
  if (active_limit != nullptr && !active_limit->try_reserve(size_bytes)) return nullptr;
  auto* base = static_cast<std::uint8_t*>(allocate_zeroed(size_bytes + kBlockBytes));
  if (base == nullptr) return nullptr;
  const std::size_t offset = kBlockBytes - reinterpret_cast<std::uintptr_t>(base) % kBlockBytes;
  base[offset - 1] = offset;
  return base + offset;
}

void deallocate_blocks(void* memory) noexcept {
  auto* blocks = static_cast<std::uint8_t*>(memory);
  api::Free(blocks - blocks[-1]);
}

}  // namespace

void install_server_allocator() {
  platform::set_page_allocator({allocate_blocks, deallocate_blocks});
}

void check_size_limit(std::uint64_t size_bytes, std::uint64_t limit_bytes) {
  if (size_bytes <= limit_bytes) return;
  throw std::length_error("the key would need " + std::to_string(size_bytes) +
                          " bytes, but linebloom.max-filter-bytes is " +
                          std::to_string(limit_bytes));
}

AllocationLimit::AllocationLimit(std::uint64_t limit_bytes, std::uint64_t used_bytes) noexcept
    : limit_bytes_(limit_bytes), used_bytes_(used_bytes) {
  active_limit = this;
}

AllocationLimit::~AllocationLimit() { active_limit = nullptr; }

bool AllocationLimit::try_reserve(std::uint64_t size_bytes) noexcept {
  if (used_bytes_ + size_bytes > limit_bytes_) {
    rejected_bytes_ = used_bytes_ + size_bytes;
    return false;
  }
  used_bytes_ += size_bytes;
  return true;
}

}  // namespace linebloom::redis
