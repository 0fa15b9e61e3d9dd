// Drives the clock of a filter with a span from the server's Unix time. Only writes advance it, so
// that a replica's bytes depend only on the primary's writes.
#pragma once

#include <linebloom/any_filter.h>

#include <chrono>

namespace linebloom::redis {

// True if the last write was more than one span before `now`.
bool have_all_items_expired(const AnyFilter& filter, std::chrono::nanoseconds now) noexcept;

// Returns true if the filter changed. Throws if it has no span.
bool advance_clock(AnyFilter& filter, std::chrono::nanoseconds now);

}  // namespace linebloom::redis
