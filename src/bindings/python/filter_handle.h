// The C++ state of every Python filter object. Member functions require the GIL.
#pragma once

#include <memory>
#include <utility>

#include "errors.h"
#include "lazy_hasher.h"
#include "linebloom/any_filter.h"
#include "read_write_lock.h"

namespace linebloom::python {

class FilterHandle {
 public:
  explicit FilterHandle(std::unique_ptr<AnyFilter> filter) noexcept
      : writable_(filter.get()),
        filter_(std::move(filter)),
        lazy_hasher_(hasher(), filter_->info()) {}
  explicit FilterHandle(std::unique_ptr<const AnyFilter> filter) noexcept
      : filter_(std::move(filter)), lazy_hasher_(hasher(), filter_->info()) {}

  bool is_read_only() const noexcept { return writable_ == nullptr; }

  // The caller must hold `lock`, or hold the GIL while lock.is_available().
  const AnyFilter& filter() const noexcept { return *filter_; }
  AnyFilter& mutable_filter() noexcept { return *writable_; }

  // Immutable, so they need no lock.
  const KeyHasher& hasher() const noexcept { return filter_->hasher(); }
  const LazyHasher& lazy_hasher() const noexcept { return lazy_hasher_; }

  void require_writable() const {
    if (is_read_only()) {
      throw_python_error(PyExc_ValueError,
                         "this filter is mapped read-only: copy() it, or load it without mmap");
    }
  }

  Info info() {
    const auto guard = lock.acquire_if_contended(Access::kRead);
    return filter_->info();
  }

  // Transfers the filter to the caller. Only for a handle that no Python object owns.
  std::unique_ptr<AnyFilter> release_filter() && noexcept {
    static_cast<void>(filter_.release());
    return std::unique_ptr<AnyFilter>(std::exchange(writable_, nullptr));
  }

  // These acquire `lock` and call function(filter) without the GIL.
  template <class Function>
  auto read(const Function& function) {
    const ReadWriteLock::Guard guard(lock, Access::kRead);
    const ScopedGilRelease gil_release;
    return function(filter());
  }
  template <class Function>
  auto write(const Function& function) {
    require_writable();
    const ReadWriteLock::Guard guard(lock, Access::kWrite);
    const ScopedGilRelease gil_release(Access::kWrite);
    return function(mutable_filter());
  }

  ReadWriteLock lock;

 private:
  AnyFilter* writable_ = nullptr;
  std::unique_ptr<const AnyFilter> filter_;
  LazyHasher lazy_hasher_;
};

// Binds the base class Filter. Subclasses are bound as nb::class_<Subclass, FilterHandle>.
void bind_filter_handle(nb::module_& module);

}  // namespace linebloom::python
