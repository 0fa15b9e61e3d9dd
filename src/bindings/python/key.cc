#include "key.h"

#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "buffer_view.h"
#include "errors.h"
#include "typed_object.h"

namespace linebloom::python {
namespace {

// Compares type names, to avoid importing pandas.
bool is_null(PyObject* object) {
  const std::string_view type = Py_TYPE(object)->tp_name;
  return object == Py_None || type.ends_with("NAType") || type.ends_with("NaTType") ||
         is_numpy_nat(object);
}

bool is_float(PyObject* object) {
  return PyFloat_Check(object) ||
         std::string_view(Py_TYPE(object)->tp_name).starts_with("numpy.float");
}

std::optional<KeyKind> get_key_kind(PyObject* object) {
  if (PyUnicode_Check(object) || PyBytes_Check(object)) return KeyKind::kString;
  // NumPy arrays have __index__ too, but they are sequences.
  if (PyIndex_Check(object) != 0 && !PyBool_Check(object) && PySequence_Check(object) == 0) {
    return KeyKind::kInt;
  }
  if (PyByteArray_Check(object) || PyMemoryView_Check(object)) return KeyKind::kString;
  return get_typed_object_kind(object);
}

std::string describe_key(PyObject* object, std::optional<std::size_t> row) {
  return (row ? "row " + std::to_string(*row) : "the key") + " has type " +
         Py_TYPE(object)->tp_name;
}

std::uint64_t read_int(PyObject* object, std::optional<std::size_t> row) {
  const nb::object number = nb::steal(PyNumber_Index(object));
  if (!number.is_valid()) throw nb::python_error();
  if (std::uint64_t value = 0; try_read_builtin_key(number.ptr(), value)) return value;
  if (std::int64_t signed_value = 0; nb::try_cast(number, signed_value)) {
    return static_cast<std::uint64_t>(signed_value);
  }
  throw_python_error(PyExc_OverflowError,
                     describe_key(object, row) +
                         " and exceeds 64 bits; keys must be from -2**63 to 2**64 - 1. "
                         "For 128 bits, use key_kind=\"int128\"");
}

Hash hash_string(PyObject* object, const KeyHasher& hasher, std::optional<std::size_t> row) {
  if (!PyUnicode_Check(object)) return hasher.hash_key(BufferView(object, PyBUF_SIMPLE).chars());
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(object, &size);
  if (text != nullptr) return hasher.hash_key(std::string_view(text, size));
  // os.fsdecode() represents undecodable bytes as surrogates; the key is the original bytes.
  PyErr_Clear();
  const nb::object bytes = nb::steal(PyUnicode_AsEncodedString(object, "utf-8", "surrogateescape"));
  if (bytes.is_valid()) return hasher.hash_key(BufferView(bytes, PyBUF_SIMPLE).chars());
  nb::python_error error;
  if (row && error.matches(PyExc_UnicodeEncodeError)) {
    error.value().attr("reason") = nb::str("row {} has an unpaired surrogate").format(*row);
  }
  throw std::move(error);
}

// `object` has the kind `source`, which is convertible to `target`.
Hash hash_field(PyObject* object, KeyKind source, KeyKind target, const KeyHasher& hasher,
                std::optional<std::size_t> row) {
  if (target == KeyKind::kInt) return hasher.hash_key(read_int(object, row));
  if (target == KeyKind::kString) return hash_string(object, hasher, row);
  return hash_typed_object(object, source, target, hasher);
}

// Returns the kind of a key that is not a tuple, or nullopt for a null.
std::optional<KeyKind> require_field_kind(PyObject* object, std::optional<std::size_t> row) {
  if (is_null(object)) return std::nullopt;
  if (const std::optional<KeyKind> kind = get_key_kind(object)) return kind;
  if (is_float(object)) {
    if (row && std::isnan(PyFloat_AsDouble(object))) return std::nullopt;
    throw_float_key_error(describe_key(object, row));
  }
  const bool is_column = !row && Py_TYPE(object)->tp_iter != nullptr;
  throw_key_type_error(describe_key(object, row) +
                       (is_column ? " (use insert_many or may_contain_many for a column)" : ""));
}

// Flattens nested tuples without recursion, since their depth is unbounded.
std::vector<PyObject*> flatten_tuple(PyObject* tuple) {
  std::vector<PyObject*> fields;
  for (std::vector<PyObject*> stack{tuple}; !stack.empty();) {
    PyObject* object = stack.back();
    stack.pop_back();
    if (!PyTuple_Check(object)) {
      fields.push_back(object);
      if (fields.size() > kMaxFieldCount) break;
      continue;
    }
    for (Py_ssize_t i = PyTuple_GET_SIZE(object); i-- > 0;) {
      stack.push_back(PyTuple_GET_ITEM(object, i));
    }
  }
  if (fields.empty() || fields.size() > kMaxFieldCount) {
    throw_python_error(PyExc_TypeError, std::string("a tuple key must have 1 to 16 fields, got ") +
                                            (fields.empty() ? "0" : "more") +
                                            " (use insert_many or may_contain_many for a column)");
  }
  return fields;
}

std::optional<Hash> hash_tuple(PyObject* tuple, LazyHasher& hasher,
                               std::optional<std::size_t> row) {
  const std::vector<PyObject*> fields = flatten_tuple(tuple);
  std::array<KeyKind, kMaxFieldCount> kinds{};
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const std::optional<KeyKind> kind = require_field_kind(fields[i], row);
    if (!kind) {
      require_field_count(fields.size(), hasher);
      return std::nullopt;
    }
    kinds[i] = *kind;
  }
  const KeyKind kind = make_tuple_kind(std::span(kinds).first(fields.size()));
  if (!hasher.try_set_key_kind(kind)) {
    throw_key_kind_error(hasher.get().key_kind(), kind,
                         describe_key(tuple, row) + " (" + get_name(kind) + ")");
  }
  std::array<Hash, kMaxFieldCount> hashes{};
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const KeyKind target = get_field_kind(hasher.get().key_kind(), i);
    hashes[i] = hash_field(fields[i], kinds[i], target, hasher.get(), row);
  }
  return hasher.get().hash_tuple(std::span(hashes).first(fields.size()));
}

std::string suggest_filter(KeyKind kind) {
  if (kind == KeyKind::kInt) return "an IntFilter";
  if (kind == KeyKind::kString) return "a StringFilter";
  return "a TypedFilter with key_kind=\"" + get_name(kind) + "\"";
}

}  // namespace

std::optional<Hash> hash_object(PyObject* object, LazyHasher& hasher,
                                std::optional<std::size_t> row) {
  if (PyTuple_Check(object)) return hash_tuple(object, hasher, row);
  const std::optional<KeyKind> kind = require_field_kind(object, row);
  if (!kind) return std::nullopt;
  if (!hasher.try_set_key_kind(*kind)) {
    throw_key_kind_error(hasher.get().key_kind(), *kind, describe_key(object, row));
  }
  return hash_field(object, *kind, hasher.get().key_kind(), hasher.get(), row);
}

void require_field_count(std::size_t min_count, const LazyHasher& hasher) {
  if (!hasher.has_key_kind() || min_count <= get_field_count(hasher.get().key_kind())) return;
  throw_python_error(PyExc_TypeError, "the key has at least " + std::to_string(min_count) +
                                          " fields, but the filter holds " +
                                          get_name(hasher.get().key_kind()) + " keys");
}

void throw_float_key_error(const std::string& subject) {
  throw_python_error(
      PyExc_TypeError,
      subject +
          ", and floats are not keys: convert them to integers. If nulls turned a pandas integer "
          "column into floats, read it with dtype=\"Int64\"; .astype(\"Int64\") also works, but "
          "floats have already rounded values above 2**53");
}

void throw_key_kind_error(KeyKind filter_kind, KeyKind actual_kind, const std::string& subject) {
  throw_python_error(PyExc_TypeError, subject + ", but the filter holds " + get_name(filter_kind) +
                                          " keys: convert the keys to that kind, or use " +
                                          suggest_filter(actual_kind));
}

void throw_key_type_error(const std::string& subject) {
  throw_python_error(PyExc_TypeError,
                     subject +
                         ", but keys are integers, str, bytes, UUIDs, dates, timestamps, decimals "
                         "or tuples of them: convert to one of them");
}

}  // namespace linebloom::python
