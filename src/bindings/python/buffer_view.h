// RAII wrapper of a Py_buffer, which pins the object's memory. Construct and destroy with the GIL.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "errors.h"

namespace linebloom::python {

class BufferView {
 public:
  BufferView(nb::handle object, int flags) {
    if (PyObject_GetBuffer(object.ptr(), &view_, flags) != 0) throw nb::python_error();
  }
  BufferView(const BufferView&) = delete;
  BufferView& operator=(const BufferView&) = delete;
  ~BufferView() { PyBuffer_Release(&view_); }

  const Py_buffer& view() const noexcept { return view_; }

  // For contiguous buffers.
  std::string_view chars() const noexcept {
    return {static_cast<const char*>(view_.buf), static_cast<std::size_t>(view_.len)};
  }
  std::span<const std::byte> bytes() const noexcept { return std::as_bytes(std::span(chars())); }

 private:
  Py_buffer view_{};
};

}  // namespace linebloom::python
