#include "src/platform/cpu.h"

#include <unistd.h>

#include <algorithm>

namespace linebloom::platform {

std::size_t get_l2_cache_bytes() noexcept {
  long size_bytes = 512 << 10;
#ifdef _SC_LEVEL2_CACHE_SIZE
  size_bytes = std::max(size_bytes, sysconf(_SC_LEVEL2_CACHE_SIZE));
#endif
  return size_bytes;
}

bool is_intel_cpu() noexcept {
#ifdef __x86_64__
  __builtin_cpu_init();
  return __builtin_cpu_is("intel");
#else
  return false;
#endif
}

}  // namespace linebloom::platform
