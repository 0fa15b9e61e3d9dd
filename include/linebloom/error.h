// The one exception type that linebloom throws.
#pragma once

#include <cstdint>
#include <new>
#include <stdexcept>
#include <string>

#include "linebloom/detail/export.h"

namespace linebloom {

enum class LINEBLOOM_API ErrorCode : std::uint8_t {
  kInvalidArgument,
  kOutOfMemory,
  kUnsupportedTarget,  // LINEBLOOM_TARGET names a target that this build or CPU lacks
  kWrongKeyKind,       // integers passed to a string filter, or the reverse
  kIncompatible,       // filters that cannot be combined, or a file of another filter type
  kFull,               // a memory limit was reached
  kIo,
  kCorrupt,
  kNewerFormat,
};

class LINEBLOOM_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message, int system_error = 0)
      : std::runtime_error(message), code_(code), system_error_(system_error) {}

  ErrorCode code() const noexcept { return code_; }

  // The errno of a kIo error, or 0.
  int system_error() const noexcept { return system_error_; }

 private:
  ErrorCode code_;
  int system_error_;
};

namespace detail {
// The handler for std::bad_alloc: throws kOutOfMemory without allocating.
[[noreturn]] LINEBLOOM_API void throw_out_of_memory();
}  // namespace detail

}  // namespace linebloom
