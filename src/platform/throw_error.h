// Formats and throws an Error.
#pragma once

#include <locale>
#include <sstream>

#include "linebloom/error.h"

namespace linebloom {

// The message is the concatenation of `parts`, independent of the locale.
template <class... Parts>
[[noreturn, gnu::cold]] void throw_error(ErrorCode code, const Parts&... parts) try {
  std::ostringstream message;
  message.imbue(std::locale::classic());
  (message << ... << parts);
  throw Error(code, message.str());
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

template <class... Parts>
[[noreturn, gnu::cold]] void throw_invalid_argument(const Parts&... parts) {
  throw_error(ErrorCode::kInvalidArgument, parts...);
}

}  // namespace linebloom
