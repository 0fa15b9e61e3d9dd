// The Python classes of the fixed, growing, window and expiring filters.
#pragma once

#include <memory>

#include "errors.h"
#include "linebloom/any_filter.h"

namespace linebloom::python {

void bind_filters(nb::module_& module);

// Returns an instance of the Python class for the filter's type and key kind. It is read-only if
// `filter` is const.
nb::object wrap_filter(std::unique_ptr<AnyFilter> filter);
nb::object wrap_filter(std::unique_ptr<const AnyFilter> filter);

}  // namespace linebloom::python
