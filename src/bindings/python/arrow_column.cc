// Columns with Arrow's PyCapsule interface: __arrow_c_array__ or __arrow_c_stream__.
#include <nanobind/stl/pair.h>

#include <string>
#include <system_error>
#include <utility>

#include "arrow_chunk.h"
#include "arrow_schema.h"
#include "column.h"
#include "lazy_function.h"
#include "read_write_lock.h"

namespace linebloom::python {
namespace {

constinit LazyFunction get_stream_traits("linebloom._columns", "get_stream_traits");

// The capsule retains ownership, and releases the structure in its destructor.
template <class T>
T& get_capsule_pointer(nb::handle capsule, const char* name) {
  auto* value = static_cast<T*>(PyCapsule_GetPointer(capsule.ptr(), name));
  if (value == nullptr) throw nb::python_error();
  if (value->release == nullptr) {
    throw_python_error(PyExc_ValueError, "the Arrow data has been consumed already");
  }
  return *value;
}

class StreamColumn final : public Column {
 public:
  StreamColumn(nb::object capsule, LazyHasher& key_hasher)
      : capsule_(std::move(capsule)),
        stream_(get_capsule_pointer<ArrowArrayStream>(capsule_, "arrow_array_stream")) {
    call_producer<ArrowSchema>(stream_.get_schema, schema_);
    is_typed_ = resolve_key_kind(schema_, key_hasher);
  }

  std::unique_ptr<Chunk> read_chunk() override {
    auto array = std::make_shared<ArrowOwner<ArrowArray>>();
    call_producer<ArrowArray>(stream_.get_next, *array);
    if (array->release == nullptr) return nullptr;
    std::unique_ptr<Chunk> chunk =
        is_typed_ ? make_arrow_chunk(schema_, *array, hasher) : make_null_chunk(*array);
    chunk->set_owner(std::move(array));
    return chunk;
  }

 private:
  template <class T>
  void call_producer(int (*callback)(ArrowArrayStream*, T*), T& out) {
    int error_code = 0;
    {
      // The producer may be running a query, whose threads may need the GIL.
      const ScopedGilRelease gil_release;
      error_code = callback(&stream_, &out);
    }
    if (error_code == 0) return;
    const char* detail = stream_.get_last_error(&stream_);
    throw_python_error(PyExc_RuntimeError,
                       "the Arrow stream failed: " +
                           (detail != nullptr ? std::string(detail)
                                              : std::generic_category().message(error_code)));
  }

  nb::object capsule_;
  ArrowArrayStream& stream_;
  ArrowOwner<ArrowSchema> schema_;
  bool is_typed_;
};

}  // namespace

std::unique_ptr<Column> open_arrow_column(nb::handle keys, LazyHasher& hasher) {
  const bool is_stream = nb::hasattr(keys, "__arrow_c_stream__");
  const auto [is_array, is_materialized] =
      is_stream ? nb::cast<std::pair<bool, bool>>(get_stream_traits(keys.type()))
                : std::pair(nb::hasattr(keys, "__arrow_c_array__"), false);
  if (is_array) {
    auto capsules = std::make_shared<const nb::tuple>(keys.attr("__arrow_c_array__")());
    if (capsules->size() != 2) {
      throw_python_error(PyExc_TypeError, "__arrow_c_array__ must return two capsules");
    }
    const auto& schema = get_capsule_pointer<ArrowSchema>((*capsules)[0], "arrow_schema");
    const auto& array = get_capsule_pointer<ArrowArray>((*capsules)[1], "arrow_array");
    auto chunk = resolve_key_kind(schema, hasher) ? make_arrow_chunk(schema, array, hasher)
                                                  : make_null_chunk(array);
    chunk->set_owner(std::move(capsules));
    return make_single_chunk_column(std::move(chunk));
  }
  if (!is_stream) return nullptr;
  auto column = std::make_unique<StreamColumn>(keys.attr("__arrow_c_stream__")(), hasher);
  // len() of a DuckDB relation would run its query.
  if (is_materialized) column->size_hint = nb::len_hint(keys);
  return column;
}

}  // namespace linebloom::python
