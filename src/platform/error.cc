#include "linebloom/error.h"

namespace linebloom {
namespace {

// Copying an exception does not allocate, but constructing its message does.
const Error kOutOfMemoryError(ErrorCode::kOutOfMemory, "out of memory");

}  // namespace

void detail::throw_out_of_memory() { throw kOutOfMemoryError; }

}  // namespace linebloom
