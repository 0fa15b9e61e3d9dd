#include "src/bindings/c/arguments.h"

#include <cstdio>
#include <new>

#include "linebloom/error.h"

namespace linebloom::c_api {
namespace {

// A fixed buffer, so that reporting an allocation failure allocates nothing.
thread_local char error_message[1024];

linebloom_status record_error(linebloom_status status, const char* message) noexcept {
  std::snprintf(error_message, sizeof error_message, "%s", message);
  return status;
}

static_assert(static_cast<int>(ErrorCode::kInvalidArgument) + 1 ==
                  LINEBLOOM_ERROR_INVALID_ARGUMENT &&
              static_cast<int>(ErrorCode::kNewerFormat) + 1 == LINEBLOOM_ERROR_NEWER_FORMAT);

}  // namespace

linebloom_status record_current_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return record_error(static_cast<linebloom_status>(error.code()) + 1, error.what());
  } catch (const std::bad_alloc&) {
    return record_error(LINEBLOOM_ERROR_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return record_error(LINEBLOOM_ERROR_INTERNAL, error.what());
  } catch (...) {
    return record_error(LINEBLOOM_ERROR_INTERNAL, "unknown exception");
  }
}

}  // namespace linebloom::c_api

const char* linebloom_get_error_message() { return linebloom::c_api::error_message; }
