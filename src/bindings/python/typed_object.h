// Python objects as UUID, time, decimal and 128-bit keys. Every function requires the GIL.
#pragma once

#include <optional>

#include "errors.h"
#include "linebloom/key_hasher.h"

namespace linebloom::python {

// The kind of a UUID, date, datetime, numpy.datetime64 or Decimal; otherwise nullopt.
std::optional<KeyKind> get_typed_object_kind(nb::handle object);

bool is_numpy_nat(nb::handle object);

// `object` has the kind `source`, which is convertible to `target`, one of those four kinds.
Hash hash_typed_object(nb::handle object, KeyKind source, KeyKind target, const KeyHasher& hasher);

}  // namespace linebloom::python
