#include "filter_clock.h"

#include <optional>

namespace linebloom::redis {

using std::chrono::nanoseconds;

// The clock is less than one span behind the last write; see advance_clock().
bool have_all_items_expired(const AnyFilter& filter, nanoseconds now) noexcept {
  const std::optional<nanoseconds> clock = filter.now();
  const nanoseconds span = filter.info().span;
  return clock && *clock <= now - span && *clock + span <= now - span;
}

bool advance_clock(AnyFilter& filter, nanoseconds now) {
  if (have_all_items_expired(filter, now)) filter.clear();
  // Rounding down makes generations rotate at multiples of the span, however sparse the writes are.
  const Info info = filter.info();
  if (info.type == FilterType::kExpiring) now -= now % info.span;
  const std::optional<nanoseconds> previous_clock = filter.now();
  filter.advance_to(now);
  return filter.now() != previous_clock;
}

}  // namespace linebloom::redis
