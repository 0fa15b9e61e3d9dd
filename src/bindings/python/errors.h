// Translation of C++ errors to Python exceptions. Every function requires the GIL.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <string>

namespace linebloom::python {

namespace nb = nanobind;

// Adds the package's exception types, and maps linebloom::Error to Python's.
void bind_errors(nb::module_& module);

// Sets Python's error from the exception being handled, in functions that nanobind does not wrap.
void set_python_error() noexcept;

[[noreturn]] void throw_python_error(PyObject* type, const std::string& message);

// Runs signal handlers, and throws what they raise.
void check_signals();

// Converts the argument `name` to an integer in [0, max_value]. Accepts integral floats such as
// 1e9.
std::uint64_t parse_unsigned(nb::handle value, const char* name,
                             std::uint64_t max_value = UINT64_MAX);

}  // namespace linebloom::python
