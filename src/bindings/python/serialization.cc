#include "serialization.h"

#include <nanobind/stl/filesystem.h>

#include <algorithm>
#include <string>

#include "buffer_view.h"
#include "filters.h"
#include "linebloom/open_any.h"

namespace linebloom::python {
namespace {

// Bounds the temporary bytes object that each read() call returns.
constexpr std::size_t kMaxReadBytes = std::size_t{1} << 20;

bool is_file_object(nb::handle file, const char* method) {
  return nb::hasattr(file, method) && !nb::hasattr(file, "__fspath__");
}

std::filesystem::path parse_path(nb::handle file) {
  std::filesystem::path path;
  if (nb::try_cast(file, path)) return path;
  throw_python_error(PyExc_TypeError,
                     std::string("path must be a valid path or a binary file object, got ") +
                         nb::repr(file).c_str());
}

void require_binary_mode(nb::handle file) {
  if (nb::isinstance(file, nb::module_::import_("io").attr("TextIOBase"))) {
    throw_python_error(PyExc_TypeError, "the file object is in text mode: use \"rb\" or \"wb\"");
  }
}

// Writes a snapshot, because write() is Python code and must not run under the filter's lock.
void write_file_object(FilterHandle& handle, nb::handle file) {
  require_binary_mode(file);
  const bool is_raw = nb::isinstance(file, nb::module_::import_("io").attr("RawIOBase"));
  nb::object remaining = serialize_filter(handle);
  while (const std::size_t size = nb::len(remaining)) {
    const nb::object result = file.attr("write")(remaining);
    // Only an unbuffered file may write part of its argument.
    if (!is_raw) return;
    if (result.is_none()) throw_python_error(PyExc_BlockingIOError, "write() would block");
    const auto written_count = nb::cast<std::size_t>(result);
    remaining = nb::handle(reinterpret_cast<PyObject*>(&PyMemoryView_Type))(
        remaining)[nb::slice(written_count, size)];
  }
}

nb::object read_file_object(nb::handle file, const ReadOptions& options) {
  require_binary_mode(file);
  const auto read_bytes = [file](std::span<std::byte> out) {
    check_signals();
    const BufferView data(file.attr("read")(std::min(out.size(), kMaxReadBytes)), PyBUF_SIMPLE);
    if (data.bytes().size() > out.size()) {
      throw_python_error(PyExc_OSError, "read() returned more bytes than requested");
    }
    std::ranges::copy(data.bytes(), out.begin());
    return data.bytes().size();
  };
  return wrap_filter(read_any(read_bytes, options));
}

template <class Open>
nb::object open_without_gil(const Open& open) {
  return wrap_filter([&open] {
    const ScopedGilRelease gil_release;
    return open();
  }());
}

}  // namespace

nb::object serialize_filter(FilterHandle& handle) {
  const ReadWriteLock::Guard guard(handle.lock, Access::kRead);
  const std::uint64_t size = handle.filter().serialized_size_bytes();
  nb::object bytes = nb::steal(PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(size)));
  if (!bytes.is_valid()) throw std::bad_alloc();
  auto* out = reinterpret_cast<std::byte*>(PyBytes_AS_STRING(bytes.ptr()));
  const ScopedGilRelease gil_release;
  handle.filter().write(
      [&out](std::span<const std::byte> chunk) { out = std::ranges::copy(chunk, out).out; });
  return bytes;
}

nb::object deserialize_filter(nb::handle data, bool verify) {
  const BufferView buffer(data, PyBUF_SIMPLE);
  return open_without_gil([&] { return any_from_bytes(buffer.bytes(), {.verify = verify}); });
}

void save_filter(FilterHandle& handle, nb::handle file) {
  if (is_file_object(file, "write")) return write_file_object(handle, file);
  handle.read([path = parse_path(file)](const AnyFilter& filter) { filter.save(path); });
}

nb::object load_filter(nb::handle file, bool mmap, bool verify) {
  const ReadOptions options{.verify = verify};
  if (is_file_object(file, "read")) {
    if (mmap) throw_python_error(PyExc_ValueError, "mmap=True needs a path, got a file object");
    return read_file_object(file, options);
  }
  const std::filesystem::path path = parse_path(file);
  if (mmap) return open_without_gil([&] { return map_any(path, options); });
  return open_without_gil([&] { return load_any(path, options); });
}

}  // namespace linebloom::python
