#include "column.h"

#include <string>
#include <utility>

#include "key.h"
#include "lazy_function.h"

namespace linebloom::python {
namespace {

constinit LazyFunction get_unwrapper("linebloom._columns", "get_unwrapper");

class SingleChunkColumn final : public Column {
 public:
  explicit SingleChunkColumn(std::unique_ptr<Chunk> chunk) : chunk_(std::move(chunk)) {}
  std::unique_ptr<Chunk> read_chunk() override { return std::move(chunk_); }

 private:
  std::unique_ptr<Chunk> chunk_;
};

std::unique_ptr<Column> select_reader(nb::handle keys, LazyHasher& hasher) {
  PyObject* object = keys.ptr();
  if (PyList_CheckExact(object) || PyTuple_CheckExact(object)) return open_iterable_column(keys);
  if (PyUnicode_Check(object) || PyBytes_Check(object) || PyByteArray_Check(object)) {
    throw_python_error(PyExc_TypeError, std::string("expected a column of keys, got a single ") +
                                            Py_TYPE(object)->tp_name + ": wrap it in a list");
  }
  nb::object unwrapped = nb::borrow(keys);
  if (std::string_view(Py_TYPE(object)->tp_name) != "numpy.ndarray") {
    // Use __class__, as isinstance() does, so that a proxy is treated as its target.
    const nb::object unwrap = get_unwrapper(nb::object(keys.attr("__class__")));
    if (!unwrap.is_none()) unwrapped = unwrap(keys);
    if (auto column = open_arrow_column(unwrapped, hasher)) return column;
  }
  if (auto column = open_buffer_column(unwrapped, hasher)) return column;
  return open_iterable_column(unwrapped);
}

}  // namespace

std::unique_ptr<Column> make_single_chunk_column(std::unique_ptr<Chunk> chunk) {
  const std::size_t size = chunk ? chunk->size() : 0;
  auto column = std::make_unique<SingleChunkColumn>(std::move(chunk));
  column->size_hint = size;
  return column;
}

void require_column_kind(KeyKind kind, LazyHasher& hasher) {
  if (hasher.try_set_key_kind(kind)) return;
  const std::size_t field_count = get_field_count(kind);
  throw_key_kind_error(hasher.get().key_kind(), kind,
                       field_count == 1 ? "the column holds " + get_name(kind) + "s"
                                        : "the table has " + std::to_string(field_count) +
                                              " columns (" + get_name(kind) + ")");
}

std::unique_ptr<Column> open_column(nb::handle keys, LazyHasher hasher) {
  std::unique_ptr<Column> column = select_reader(keys, hasher);
  column->hasher = std::move(hasher);
  return column;
}

}  // namespace linebloom::python
