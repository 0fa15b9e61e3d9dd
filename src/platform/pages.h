// The one allocator of large arrays: zeroed, cache-line aligned, and on huge pages if possible.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <span>

namespace linebloom::platform {

inline constexpr std::size_t kHugePageBytes = std::size_t{2} << 20;

// For a host that accounts for memory itself. allocate_zeroed returns 64-byte aligned memory, or
// null.
struct PageAllocator {
  void* (*allocate_zeroed)(std::size_t size_bytes) noexcept = nullptr;
  void (*deallocate)(void* memory) noexcept = nullptr;
};

// Replaces the source of all later allocations. Not thread-safe: call it before creating a filter.
void set_page_allocator(PageAllocator allocator) noexcept;

// Pages become resident as they are accessed. Throws kOutOfMemory.
std::shared_ptr<std::uint64_t> allocate(std::size_t size_bytes);

// Uninitialized memory from `memory_resource`, or allocate() if that is null.
std::shared_ptr<std::uint64_t> allocate_from(std::pmr::memory_resource* memory_resource,
                                             std::size_t size_bytes);

// As allocate(), but returns null on failure.
std::shared_ptr<std::uint64_t> try_allocate(std::size_t size_bytes) noexcept;

// For memory that is read before it is written, as a new filter's is. It takes its huge pages at
// once: from Linux 5.8 to 6.12, a read maps the shared zero page, and the write then splits that
// into small pages.
std::shared_ptr<std::uint64_t> allocate_prefaulted(std::size_t size_bytes);

// Returns the whole pages within `memory` to the system, and gives their size. They stay mapped and
// read as zeros, so a concurrent access cannot fault.
std::size_t discard_pages(std::span<std::byte> memory) noexcept;

}  // namespace linebloom::platform
