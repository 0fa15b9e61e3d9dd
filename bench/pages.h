// Memory for filters that do not allocate their own.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>

namespace linebloom::bench {

enum class Paging : std::uint8_t { kDefault, kHuge };

// Uninitialised, and aligned to a cache line or a huge page. std::free releases it.
inline void* allocate(std::size_t size_bytes, Paging paging) {
  const std::size_t alignment = paging == Paging::kHuge ? 2 << 20 : 64;
  const std::size_t rounded = (size_bytes + alignment - 1) / alignment * alignment;
  void* memory = std::aligned_alloc(alignment, rounded);
  if (memory == nullptr) throw std::bad_alloc();
  if (paging == Paging::kHuge) madvise(memory, rounded, MADV_HUGEPAGE);
  return memory;
}

struct FreeDeleter {
  void operator()(void* memory) const { std::free(memory); }
};
using Words = std::unique_ptr<std::uint64_t, FreeDeleter>;

inline Words allocate_words(std::size_t size_bytes, Paging paging) {
  return Words(static_cast<std::uint64_t*>(allocate(size_bytes, paging)));
}

}  // namespace linebloom::bench
