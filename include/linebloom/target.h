// Which instruction set the kernels use. Every target gives the same bytes and results.
#pragma once

#include <string_view>
#include <vector>

#include "linebloom/detail/export.h"

namespace linebloom {

// The library's version, as "major.minor.patch".
LINEBLOOM_API std::string_view version() noexcept;

// The target that new filters use: "avx512", "avx2", "neon" or "scalar". It is the
// best that the CPU runs, unless the environment variable LINEBLOOM_TARGET names another. An
// unknown or unsupported name makes this call, and making any filter, throw.
LINEBLOOM_API std::string_view simd_target();

// The targets that this build has and this CPU runs, best first.
LINEBLOOM_API std::vector<std::string_view> supported_simd_targets();

// Overrides LINEBLOOM_TARGET, for tests and benchmarks. A filter keeps the target it was made with.
LINEBLOOM_API void set_simd_target(std::string_view name);

}  // namespace linebloom
