#include "linebloom/info.h"

namespace linebloom {

std::string_view get_name(FilterType type) noexcept {
  switch (type) {
    case FilterType::kGrowing:
      return "growing";
    case FilterType::kWindow:
      return "window";
    case FilterType::kShard:
      return "shard";
    case FilterType::kExpiring:
      return "expiring";
    case FilterType::kFixed:
      break;
  }
  return "fixed";
}

}  // namespace linebloom
