// Converts a batch of strings to the kernels' type for its layout.
#pragma once

#include <string>

#include "kernels/strings.h"
#include "linebloom/keys.h"

namespace linebloom::hash {

constexpr bool is_string_layout(detail::KeyLayout layout) noexcept {
  return layout >= detail::KeyLayout::kViews;
}

// Calls visit(strings) for any string layout. Arrow's views keep one address for each string in
// `scratch`, and need start_batch() and prefetch() calls; use visit_string_array() to index them.
template <class Visit>
void visit_strings(const detail::KeyStorage& keys, std::uint64_t* scratch, const Visit& visit) {
  using detail::KeyLayout;
  using namespace kernels;
  const auto* const bytes = static_cast<const char*>(keys.base);
  switch (keys.layout) {
    case KeyLayout::kViews:
      return visit(ScatteredStrings<std::string_view>{
          static_cast<const std::string_view*>(keys.items), keys.count + keys.following_count});
    case KeyLayout::kStrings:
      return visit(ScatteredStrings<std::string>{static_cast<const std::string*>(keys.items),
                                                 keys.count + keys.following_count});
    case KeyLayout::kOffsets:
      if (keys.width == 4)
        return visit(
            PackedStrings<std::uint32_t>{static_cast<const std::uint32_t*>(keys.items), bytes});
      return visit(
          PackedStrings<std::uint64_t>{static_cast<const std::uint64_t*>(keys.items), bytes});
    case KeyLayout::kArrowViews:
      return visit(ViewedStrings{static_cast<const ArrowView*>(keys.items), keys.count,
                                 static_cast<const char* const*>(keys.base), scratch});
    default:
      return visit(FixedWidthStrings{static_cast<const char*>(keys.items), keys.width});
  }
}

// Calls visit(get_string), where get_string(i) gives any string of the batch.
template <class Visit>
void visit_string_array(const detail::KeyStorage& keys, const Visit& visit) {
  visit_strings(keys, nullptr, [&]<class Strings>(const Strings& strings) {
    visit([&strings](std::size_t i) {
      if constexpr (std::is_same_v<Strings, kernels::ViewedStrings>) {
        return std::string_view(reinterpret_cast<const char*>(strings.find_start(i)),
                                strings.views[i].size);
      } else {
        return strings[i];
      }
    });
  });
}

}  // namespace linebloom::hash
