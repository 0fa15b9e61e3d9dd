#include "errors.h"

#include <cmath>
#include <exception>
#include <new>

#include "linebloom/error.h"

namespace linebloom::python {
namespace {

PyObject* format_error = nullptr;
PyObject* full_error = nullptr;

PyObject* get_exception_type(ErrorCode code) {
  switch (code) {
    case ErrorCode::kInvalidArgument:
    case ErrorCode::kIncompatible:
      return PyExc_ValueError;
    case ErrorCode::kOutOfMemory:
      return PyExc_MemoryError;
    case ErrorCode::kWrongKeyKind:
      return PyExc_TypeError;
    case ErrorCode::kFull:
      return full_error;
    case ErrorCode::kIo:
      return PyExc_OSError;
    case ErrorCode::kCorrupt:
    case ErrorCode::kNewerFormat:
      return format_error;
    case ErrorCode::kUnsupportedTarget:
      break;
  }
  return PyExc_RuntimeError;
}

void set_error(const Error& error) {
  // Messages hold paths, which need not be UTF-8.
  nb::object arguments = nb::steal(PyUnicode_DecodeFSDefault(error.what()));
  if (!arguments.is_valid()) return;
  // Given an errno, OSError picks its subclass, such as FileNotFoundError.
  if (error.system_error() != 0) arguments = nb::make_tuple(error.system_error(), arguments);
  PyErr_SetObject(get_exception_type(error.code()), arguments.ptr());
}

PyObject* add_exception_type(nb::module_& module, const std::string& name, PyObject* base,
                             const char* doc) {
  PyObject* type = PyErr_NewExceptionWithDoc(("linebloom." + name).c_str(), doc, base, nullptr);
  if (type == nullptr) throw nb::python_error();
  module.attr(name.c_str()) = nb::handle(type);
  return type;
}

}  // namespace

void bind_errors(nb::module_& module) {
  format_error =
      add_exception_type(module, "FormatError", PyExc_ValueError,
                         "The data is corrupt, is not a filter, or has a newer format version.");
  full_error = add_exception_type(module, "FilterFullError", PyExc_MemoryError,
                                  "A growing filter reached its max_bytes.");
  nb::register_exception_translator([](const std::exception_ptr& exception, void* /*payload*/) {
    try {
      std::rethrow_exception(exception);
    } catch (const Error& error) {
      set_error(error);
    }
  });
}

void set_python_error() noexcept {
  try {
    throw;
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const Error& error) {
    set_error(error);
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

void throw_python_error(PyObject* type, const std::string& message) {
  PyErr_Format(type, "%s", message.c_str());
  throw nb::python_error();
}

void check_signals() {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

std::uint64_t parse_unsigned(nb::handle value, const char* name, std::uint64_t max_value) {
  const bool is_float = PyFloat_Check(value.ptr());
  const bool is_int = PyIndex_Check(value.ptr()) != 0 && !PyBool_Check(value.ptr());
  std::uint64_t number = 0;
  if (is_int || (is_float && std::fmod(PyFloat_AS_DOUBLE(value.ptr()), 1) == 0)) {
    if (nb::try_cast(nb::int_(value), number) && number <= max_value) return number;
  }
  throw_python_error(is_int || is_float ? PyExc_ValueError : PyExc_TypeError,
                     std::string(name) + " must be an integer from 0 to " +
                         std::to_string(max_value) + ", got " + nb::repr(value).c_str());
}

}  // namespace linebloom::python
