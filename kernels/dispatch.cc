// Selects the SIMD target of new filters.
#include <atomic>
#include <cstdlib>
#include <string>

#include "kernels/kernels.h"
#include "linebloom/error.h"
#include "linebloom/target.h"

namespace linebloom {
namespace {

constexpr int kUnset = -1;
std::atomic<int> active_target_index = kUnset;

int find_target_index(std::string_view name, const char* source) {
  std::string choices;
  int index = 0;
  for (const std::string_view choice : supported_simd_targets()) {
    if (name == choice) return index;
    choices.append(choices.empty() ? "" : ", ").append(choice);
    ++index;
  }
  throw Error(ErrorCode::kUnsupportedTarget,
              std::string(source) + " \"" + std::string(name) +
                  "\" is unknown or unsupported here; this build and CPU run " + choices);
}

}  // namespace

std::uint8_t kernels::get_active_target_index() {
  int index = active_target_index;
  if (index == kUnset) {
    const char* name = std::getenv("LINEBLOOM_TARGET");
    index = name != nullptr && *name != '\0' ? find_target_index(name, "LINEBLOOM_TARGET") : 0;
    active_target_index = index;
  }
  return static_cast<std::uint8_t>(index);
}

std::string_view version() noexcept { return LINEBLOOM_VERSION; }

std::string_view simd_target() {
  return kernels::get_target(kernels::get_active_target_index()).name;
}

std::vector<std::string_view> supported_simd_targets() try {
  std::vector<std::string_view> names;
  for (const kernels::Target* target : kernels::get_supported_targets())
    names.emplace_back(target->name);
  return names;
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

void set_simd_target(std::string_view name) {
  active_target_index = find_target_index(name, "SIMD target");
}

}  // namespace linebloom
