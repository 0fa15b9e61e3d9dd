// Bulk operations on a column. Callers hold the GIL; the functions release it internally.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "filter_handle.h"

namespace linebloom::python {

enum class Operation : std::uint8_t { kInsert, kQuery, kInsertIfAbsent };

BulkOptions parse_bulk_options(nb::handle threads);

// Returns a NumPy bool per row, or None for kInsert.
nb::object run_bulk(FilterHandle& handle, Operation operation, nb::handle keys,
                    const BulkOptions& options);

// Builds a fixed filter that contains `keys`. They determine its capacity, and its key kind
// if `kind` is unset.
std::unique_ptr<AnyFilter> build_filter_from_keys(nb::handle keys, std::optional<KeyKind> kind,
                                                  Options options, const BulkOptions& bulk);

}  // namespace linebloom::python
