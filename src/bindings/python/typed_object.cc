#include "typed_object.h"

#include <nanobind/stl/string_view.h>

#include "buffer_view.h"
#include "chunk.h"
#include "lazy_function.h"

namespace linebloom::python {
namespace {

constinit LazyFunction get_kind_name("linebloom._objects", "get_kind_name");
constinit LazyFunction get_epoch_nanoseconds("linebloom._objects", "get_epoch_nanoseconds");
constinit LazyFunction format_number("linebloom._objects", "format_number");

Hash hash_bytes(nb::handle object, KeyKind target, const KeyHasher& hasher) {
  const BufferView buffer(object, PyBUF_SIMPLE);
  return target == KeyKind::kUuid && buffer.chars().size() == sizeof(Uuid)
             ? hasher.hash_key(copy_uuid(buffer.chars()))
             : hasher.hash_text(target, buffer.chars());
}

Hash hash_str(nb::handle object, KeyKind target, const KeyHasher& hasher) {
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(object.ptr(), &size);
  if (text == nullptr) throw nb::python_error();
  return hasher.hash_text(target, std::string_view(text, size));
}

}  // namespace

std::optional<KeyKind> get_typed_object_kind(nb::handle object) {
  const nb::object name = get_kind_name(object.type());
  if (name.is_none()) return std::nullopt;
  return parse_key_kind(nb::cast<std::string_view>(name));
}

bool is_numpy_nat(nb::handle object) {
  // NaT is the only datetime64 that differs from itself.
  return std::string_view(Py_TYPE(object.ptr())->tp_name) == "numpy.datetime64" &&
         nb::cast<bool>(nb::bool_(object.attr("__ne__")(object)));
}

Hash hash_typed_object(nb::handle object, KeyKind source, KeyKind target, const KeyHasher& hasher) {
  switch (source) {
    case KeyKind::kString:
      return PyUnicode_Check(object.ptr()) ? hash_str(object, target, hasher)
                                           : hash_bytes(object, target, hasher);
    case KeyKind::kUuid:
      return hash_bytes(nb::object(object.attr("bytes")), target, hasher);
    case KeyKind::kTime: {
      // A time's hash is modulo 2^64, so the high bits of a distant time do not matter.
      const std::uint64_t count =
          PyLong_AsUnsignedLongLongMask(get_epoch_nanoseconds(object).ptr());
      return KeyHasher::hash_time(static_cast<std::int64_t>(count), std::chrono::nanoseconds(1));
    }
    default:
      return hash_str(format_number(object), target, hasher);
  }
}

}  // namespace linebloom::python
