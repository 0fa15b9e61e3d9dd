// A bounded busy wait, for use before blocking.
#pragma once

#include <chrono>

namespace linebloom::parallel {

// Returns whether `condition` became true within about the time that waking a thread takes.
template <class Condition>
bool spin_until(const Condition& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

}  // namespace linebloom::parallel
