// Private classes used by linebloom.spark.
#pragma once

#include "errors.h"

namespace linebloom::python {

void bind_shard(nb::module_& module);

}  // namespace linebloom::python
