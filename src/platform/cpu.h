// Properties of the CPU that this process runs on.
#pragma once

#include <cstddef>

namespace linebloom::platform {

// Per core, and at least 512 KiB, which is also the value where the system reports none.
std::size_t get_l2_cache_bytes() noexcept;

bool is_intel_cpu() noexcept;

}  // namespace linebloom::platform
