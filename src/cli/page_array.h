// A zero-initialized array from the platform's page allocator. A large one uses huge pages, and
// commits memory only as it is accessed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <type_traits>

#include "src/platform/pages.h"

namespace linebloom::cli {

template <class T>
class PageArray {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  PageArray() = default;
  explicit PageArray(std::size_t size)
      : memory_(platform::try_allocate(size * sizeof(T))), size_(size) {
    if (!memory_) throw std::bad_alloc();
  }

  T* data() const noexcept { return reinterpret_cast<T*>(memory_.get()); }
  std::size_t size() const noexcept { return size_; }
  std::span<T> span() const noexcept { return {data(), size_}; }
  T& operator[](std::size_t index) const noexcept { return data()[index]; }

  // Returns the first `size` elements. Reallocates if there are fewer, discarding the contents.
  std::span<T> get_scratch(std::size_t size) {
    if (size > size_ || !memory_) *this = PageArray(size + size / 2 + 1);
    return {data(), size};
  }

 private:
  std::shared_ptr<std::uint64_t> memory_;
  std::size_t size_ = 0;
};

}  // namespace linebloom::cli
