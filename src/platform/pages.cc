#include "src/platform/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <new>

#include "src/platform/throw_error.h"

namespace linebloom::platform {
namespace {

constexpr std::align_val_t kLineAlignment{64};
constexpr std::size_t kMinMappedBytes = kHugePageBytes / 2;

// A partial huge page at the end is used only if it wastes at most this fraction of the array.
constexpr std::size_t kMaxWasteDivisor = 32;

PageAllocator host_allocator;

std::shared_ptr<std::uint64_t> allocate_from_host(std::size_t size_bytes) {
  void* memory = host_allocator.allocate_zeroed(size_bytes);
  if (memory == nullptr) return nullptr;
  return {static_cast<std::uint64_t*>(memory), host_allocator.deallocate};
}

std::shared_ptr<std::uint64_t> allocate_from_heap(std::size_t size_bytes) {
  void* memory = ::operator new(size_bytes, kLineAlignment);
  std::memset(memory, 0, size_bytes);
  return {static_cast<std::uint64_t*>(memory),
          [](void* address) { ::operator delete(address, kLineAlignment); }};
}

std::shared_ptr<std::uint64_t> map_pages(std::size_t size_bytes) {
  if (size_bytes > std::numeric_limits<std::size_t>::max() / 2) return nullptr;
  const std::size_t rounded = (size_bytes + kHugePageBytes - 1) / kHugePageBytes * kHugePageBytes;
  const bool rounds_up = rounded - size_bytes <= size_bytes / kMaxWasteDivisor;
  const std::size_t huge_bytes = rounds_up ? rounded : rounded - kHugePageBytes;
  const std::size_t used_bytes = std::max(size_bytes, huge_bytes);
  // The padding is never accessed, but counts toward a limit on the address space.
  const std::size_t alignment = huge_bytes == 0 ? 1 : kHugePageBytes;
  const std::size_t mapped = used_bytes + alignment - 1;
  void* const base =
      mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (base == MAP_FAILED) return nullptr;
  void* aligned = base;
  std::size_t space = mapped;
  std::align(alignment, used_bytes, aligned, space);
  // Both are only hints. The second overrides a system that defaults to huge pages.
  madvise(aligned, huge_bytes, MADV_HUGEPAGE);
  madvise(static_cast<char*>(aligned) + huge_bytes, used_bytes - huge_bytes, MADV_NOHUGEPAGE);
  return {static_cast<std::uint64_t*>(aligned), [base, mapped](void*) { munmap(base, mapped); }};
}

}  // namespace

void set_page_allocator(PageAllocator allocator) noexcept { host_allocator = allocator; }

std::shared_ptr<std::uint64_t> try_allocate(std::size_t size_bytes) noexcept {
  try {
    if (host_allocator.allocate_zeroed != nullptr) return allocate_from_host(size_bytes);
    return size_bytes < kMinMappedBytes ? allocate_from_heap(size_bytes) : map_pages(size_bytes);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

std::shared_ptr<std::uint64_t> allocate(std::size_t size_bytes) {
  if (auto memory = try_allocate(size_bytes)) return memory;
  throw_error(ErrorCode::kOutOfMemory, "out of memory: cannot allocate ", size_bytes,
              " bytes for the filter; use a smaller capacity or a higher fpr");
}

std::shared_ptr<std::uint64_t> allocate_from(std::pmr::memory_resource* memory_resource,
                                             std::size_t size_bytes) {
  if (memory_resource == nullptr) return allocate(size_bytes);
  constexpr auto kAlignment = static_cast<std::size_t>(kLineAlignment);
  try {
    return {static_cast<std::uint64_t*>(memory_resource->allocate(size_bytes, kAlignment)),
            [=](void* address) { memory_resource->deallocate(address, size_bytes, kAlignment); }};
  } catch (const std::bad_alloc&) {
    throw_error(ErrorCode::kOutOfMemory, "out of memory: memory_resource cannot allocate ",
                size_bytes, " bytes for the filter");
  }
}

std::shared_ptr<std::uint64_t> allocate_prefaulted(std::size_t size_bytes) {
  std::shared_ptr<std::uint64_t> memory = allocate(size_bytes);
  auto* const bytes = reinterpret_cast<volatile char*>(memory.get());
  for (std::size_t offset = 0; offset < size_bytes; offset += kHugePageBytes) bytes[offset] = 0;
  return memory;
}

std::size_t discard_pages(std::span<std::byte> memory) noexcept {
  const auto page_bytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  void* first = memory.data();
  std::size_t size_bytes = memory.size();
  if (std::align(page_bytes, page_bytes, first, size_bytes) == nullptr) return 0;
  size_bytes -= size_bytes % page_bytes;
  return madvise(first, size_bytes, MADV_DONTNEED) == 0 ? size_bytes : 0;
}

}  // namespace linebloom::platform
