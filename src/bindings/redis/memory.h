// Allocation from the server's heap, so that maxmemory counts it, and the per-key size limit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <new>
#include <string>
#include <vector>

#include "module_api.h"

namespace linebloom::redis {

// The configuration parameter linebloom.max-filter-bytes.
inline constexpr long long kDefaultMaxFilterBytes = 512LL << 20;
inline long long max_filter_bytes = kDefaultMaxFilterBytes;

inline constexpr std::uint64_t kUnlimitedBytes = std::numeric_limits<std::uint64_t>::max();

// Makes the library allocate every filter's blocks from the server's heap.
void install_server_allocator();

// Throws if `size_bytes` exceeds `limit_bytes`.
void check_size_limit(std::uint64_t size_bytes, std::uint64_t limit_bytes);

// While an instance exists, a block allocation that would take a filter from `used_bytes` past
// `limit_bytes` fails before any memory is requested. Main thread only.
class AllocationLimit {
 public:
  AllocationLimit(std::uint64_t limit_bytes, std::uint64_t used_bytes) noexcept;
  AllocationLimit(const AllocationLimit&) = delete;
  AllocationLimit& operator=(const AllocationLimit&) = delete;
  ~AllocationLimit();

  bool try_reserve(std::uint64_t size_bytes) noexcept;
  // Throws if try_reserve() has failed.
  void throw_if_exceeded() const { check_size_limit(rejected_bytes_, limit_bytes_); }

 private:
  std::uint64_t limit_bytes_;
  std::uint64_t used_bytes_;
  std::uint64_t rejected_bytes_ = 0;
};

// Calls `function` under an AllocationLimit, and reports a rejected allocation by the limit's name.
template <class Function>
auto call_with_size_limit(std::uint64_t limit_bytes, std::uint64_t used_bytes, Function function) {
  AllocationLimit limit(limit_bytes, used_bytes);
  try {
    return function();
  } catch (...) {
    limit.throw_if_exceeded();
    throw;
  }
}

template <class T>
struct ServerAllocator {
  using value_type = T;

  ServerAllocator() = default;
  template <class Other>
  ServerAllocator(const ServerAllocator<Other>& /*other*/) noexcept {}

  T* allocate(std::size_t count) {
    void* memory = api::TryAlloc(count * sizeof(T));
    if (memory == nullptr) throw std::bad_alloc();
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, std::size_t /*count*/) noexcept { api::Free(memory); }
  bool operator==(const ServerAllocator&) const = default;
};

template <class T>
using ServerVector = std::vector<T, ServerAllocator<T>>;
using ServerString = std::basic_string<char, std::char_traits<char>, ServerAllocator<char>>;

}  // namespace linebloom::redis
