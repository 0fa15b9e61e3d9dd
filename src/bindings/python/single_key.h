// Single-key operations such as `key in f`. Call overhead dominates their cost, so they are raw
// type slots and METH_O methods, which the interpreter calls without an argument tuple.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <type_traits>

#include "bulk.h"
#include "filter_handle.h"
#include "key.h"

namespace linebloom::python {

// The template argument of the classes whose key kind is chosen at run time.
inline constexpr KeyKind kAnyKind{};

template <KeyKind kKind>
class SingleKeyMethods {
 public:
  // The interpreter takes its fast path only for methods of the object's exact type.
  static nb::type_slots get_slots() {
    static std::array<PyMethodDef, 4> methods{{
        {"insert", call_method<Operation::kInsert>, METH_O,
         "insert($self, key, /)\n--\n\nInsert one key."},
        {"may_contain", call_method<Operation::kQuery>, METH_O,
         "may_contain($self, key, /)\n--\n\nReturn False if the key was never inserted."},
        {"insert_if_absent", call_method<Operation::kInsertIfAbsent>, METH_O,
         "insert_if_absent($self, key, /)\n--\n\nInsert one key, and return True if it was new."},
        {},
    }};
    static const std::array<PyType_Slot, 3> kSlots{{
        {Py_sq_contains, reinterpret_cast<void*>(call_fast_path<Operation::kQuery>)},
        {Py_tp_methods, methods.data()},
        {},
    }};
    return kSlots.data();
  }

 private:
  using Key = std::conditional_t<kKind == KeyKind::kInt, std::uint64_t, std::string_view>;

  static constexpr Access get_access(Operation operation) {
    return operation == Operation::kQuery ? Access::kRead : Access::kWrite;
  }

  template <Operation kOperation>
  static int apply_operation(FilterHandle& handle, Hash hash) {
    if constexpr (kOperation == Operation::kQuery) {
      return handle.filter().may_contain(hash);
    } else if constexpr (kOperation == Operation::kInsertIfAbsent) {
      return handle.mutable_filter().insert_if_absent(hash);
    } else {
      handle.mutable_filter().insert(hash);
      return 0;
    }
  }

  // These return the result, or -1 with the Python error indicator set.
  template <Operation kOperation>
  [[gnu::noinline, gnu::cold]] static int call_slow_path(PyObject* self, PyObject* key) noexcept {
    try {
      if (!nb::inst_ready(self)) {
        throw_python_error(PyExc_TypeError, "the filter was never initialized");
      }
      FilterHandle& handle = *nb::inst_ptr<FilterHandle>(self);
      if (kOperation != Operation::kQuery) handle.require_writable();
      LazyHasher hasher = handle.lazy_hasher();
      const std::optional<Hash> hash = hash_object(key, hasher, std::nullopt);
      if (!hash) return 0;
      const auto guard = handle.lock.acquire_if_contended(get_access(kOperation));
      return apply_operation<kOperation>(handle, *hash);
    } catch (...) {
      set_python_error();
      return -1;
    }
  }

  template <Operation kOperation>
  [[gnu::flatten]] static int call_fast_path(PyObject* self, PyObject* key) noexcept {
    if (Key value{}; kKind != kAnyKind && nb::inst_ready(self) && try_read_builtin_key(key, value))
        [[likely]] {
      FilterHandle& handle = *nb::inst_ptr<FilterHandle>(self);
      if (handle.lock.is_available(get_access(kOperation)) &&
          (kOperation == Operation::kQuery || !handle.is_read_only())) [[likely]] {
        try {
          return apply_operation<kOperation>(handle, handle.hasher().hash_key(value));
        } catch (...) {
          set_python_error();
          return -1;
        }
      }
    }
    return call_slow_path<kOperation>(self, key);
  }

  template <Operation kOperation>
  [[gnu::flatten]] static PyObject* call_method(PyObject* self, PyObject* key) noexcept {
    const int result = call_fast_path<kOperation>(self, key);
    if (result < 0) return nullptr;
    if constexpr (kOperation == Operation::kInsert) Py_RETURN_NONE;
    return Py_NewRef(result != 0 ? Py_True : Py_False);
  }
};

}  // namespace linebloom::python
