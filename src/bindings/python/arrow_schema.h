// The key kinds of Arrow types.
#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "arrow_abi.h"
#include "lazy_hasher.h"

namespace linebloom::python {

// Integer format codes: (signed, unsigned) pairs of 1, 2, 4 and 8 bytes.
inline constexpr std::string_view kIntFormats = "cCsSiIlL";

bool is_int_format(std::string_view format);
// Arrow has no such type; these are Polars' formats.
bool is_int128_format(std::string_view format);
// The unit of a date or timestamp format, or nullopt for any other format.
std::optional<std::chrono::nanoseconds> get_time_unit(std::string_view format);

// Checks `schema` against the key kind of `hasher`, or sets that kind if it is unset. A struct is a
// tuple of its fields. Raises TypeError for an unsupported type. Returns false if the type or one
// of its fields is the null type, so that every row is null.
bool resolve_key_kind(const ArrowSchema& schema, LazyHasher& hasher);

}  // namespace linebloom::python
