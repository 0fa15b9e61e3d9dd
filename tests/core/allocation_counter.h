#pragma once

#include <cstddef>

namespace linebloom::test {

// The calls of operator new so far, by this thread, from the statically linked code.
std::size_t get_allocation_count();

}  // namespace linebloom::test
