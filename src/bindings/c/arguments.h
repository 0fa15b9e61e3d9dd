// Validates C arguments, and turns exceptions into status codes.
#pragma once

#include <cstdint>
#include <span>

#include "linebloom/c_api.h"
#include "src/platform/throw_error.h"

namespace linebloom::c_api {

// Must be called from a catch block.
linebloom_status record_current_exception() noexcept;

template <class Call>
linebloom_status catch_errors(const Call& call) noexcept {
  try {
    call();
    return LINEBLOOM_OK;
  } catch (...) {
    return record_current_exception();
  }
}

template <class T>
T* require_pointer(T* pointer, const char* name) {
  if (!pointer) throw_invalid_argument(name, " must not be null");
  return pointer;
}

template <class T>
T& require_struct(T* pointer, const char* name) {
  if (require_pointer(pointer, name)->struct_size != sizeof(T)) {
    throw_invalid_argument(name, "->struct_size must be ", sizeof(T), ", got ",
                           pointer->struct_size);
  }
  return *pointer;
}

template <class T, class Pointee>
std::span<T> make_span(Pointee* data, std::size_t count, const char* name) {
  if (count != 0) require_pointer(data, name);
  if (count > PTRDIFF_MAX / sizeof(T))
    throw_invalid_argument(name, " must fit in the address space, got length ", count);
  if (reinterpret_cast<std::uintptr_t>(data) % alignof(T) != 0)
    throw_invalid_argument(name, " must be aligned to ", alignof(T), " bytes");
  return {static_cast<T*>(data), count};
}

// Evaluates `call` only if its result can be stored.
template <class T, class Call>
linebloom_status store_result(T* out, const char* name, const Call& call) noexcept {
  return catch_errors([&] {
    require_pointer(out, name);
    *out = call();
  });
}

template <class Handle, class Make>
linebloom_status create_handle(Handle** out, const Make& make) noexcept {
  if (out) *out = nullptr;
  // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): store_result() catches it
  return store_result(out, "out", [&] { return new Handle{make()}; });
}

}  // namespace linebloom::c_api
