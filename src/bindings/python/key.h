// Conversion of Python objects to keys. Every function requires the GIL.
#pragma once

#include <Python.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "lazy_hasher.h"

namespace linebloom::python {

// Fast paths for exact int, str and bytes objects, which do not call into the interpreter. They
// return false for other objects, which need hash_object().

// Reads the digits directly. It is branchless, because sign and digit count are unpredictable.
inline bool try_read_builtin_key(PyObject* object, std::uint64_t& value) noexcept {
  static_assert(PyLong_SHIFT == 30);
  if (!PyLong_CheckExact(object)) return false;
  const auto* number = reinterpret_cast<const PyLongObject*>(object);
#if PY_VERSION_HEX >= 0x030C0000
  const digit* digits = number->long_value.ob_digit;
  const std::uint64_t digit_count = number->long_value.lv_tag >> _PyLong_NON_SIZE_BITS;
  const std::uint64_t sign_mask = -((number->long_value.lv_tag >> 1) & 1);
#else
  const digit* digits = number->ob_digit;
  const auto sign_mask = static_cast<std::uint64_t>(Py_SIZE(object) >> 63);
  const std::uint64_t digit_count =
      (static_cast<std::uint64_t>(Py_SIZE(object)) ^ sign_mask) - sign_mask;
#endif
  const auto get_digit = [&](std::uint64_t index) {
    const std::uint64_t mask = -static_cast<std::uint64_t>(index < digit_count);
    return digits[index & mask] & mask;
  };
  const std::uint64_t high_digit = get_digit(2);
  const std::uint64_t magnitude =
      (digit_count == 0 ? 0 : digits[0]) | get_digit(1) << 30 | high_digit << 60;
  value = (magnitude ^ sign_mask) - sign_mask;
  return (digit_count >> 2 | high_digit >> 4 | (magnitude & sign_mask) >> 63) == 0;
}

inline bool try_read_builtin_key(PyObject* object, std::string_view& text) noexcept {
  if (PyUnicode_CheckExact(object)) [[likely]] {
    // Not PyUnicode_IS_COMPACT_ASCII, whose two branches GCC lays out as unlikely.
    const auto* ascii = reinterpret_cast<const PyASCIIObject*>(object);
    if (ascii->state.ascii != 0 && ascii->state.compact != 0) [[likely]] {
      text = {reinterpret_cast<const char*>(ascii + 1), static_cast<std::size_t>(ascii->length)};
      return true;
    }
    // CPython caches the UTF-8 encoding after the first request.
    const auto* header = reinterpret_cast<const PyCompactUnicodeObject*>(object);
    text = {header->utf8, static_cast<std::size_t>(header->utf8_length)};
    return header->utf8 != nullptr;
  }
  if (!PyBytes_CheckExact(object)) return false;
  text = {PyBytes_AS_STRING(object), static_cast<std::size_t>(PyBytes_GET_SIZE(object))};
  return true;
}

// Returns the hash of `object`, or nullopt for a null. Sets the key kind of `hasher` if it is
// unset. `row` is the index within a column, where NaN also counts as null. May run Python code or
// raise TypeError.
std::optional<Hash> hash_object(PyObject* object, LazyHasher& hasher,
                                std::optional<std::size_t> row);

// For a tuple with a null field, whose kind is unknown because the null may stand for a nested
// tuple. Raises TypeError if it has too many fields.
void require_field_count(std::size_t min_count, const LazyHasher& hasher);

// These raise a TypeError that suggests a conversion. `subject` is a clause such as "the column
// holds floats".
[[noreturn]] void throw_float_key_error(const std::string& subject);
[[noreturn]] void throw_key_kind_error(KeyKind filter_kind, KeyKind actual_kind,
                                       const std::string& subject);
[[noreturn]] void throw_key_type_error(const std::string& subject);

}  // namespace linebloom::python
