// Saving and loading filters: paths, binary file objects and bytes. Every function requires the
// GIL.
#pragma once

#include "filter_handle.h"

namespace linebloom::python {

nb::object serialize_filter(FilterHandle& handle);
nb::object deserialize_filter(nb::handle data, bool verify);

// `file` is a path or a binary file object.
void save_filter(FilterHandle& handle, nb::handle file);
nb::object load_filter(nb::handle file, bool mmap, bool verify);

}  // namespace linebloom::python
