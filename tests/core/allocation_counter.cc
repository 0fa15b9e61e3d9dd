// The linker's --wrap redirects operator new here, which leaves the sanitizers' own in place.
#include "tests/core/allocation_counter.h"

namespace linebloom::test {
namespace {
thread_local std::size_t allocation_count = 0;
}

std::size_t get_allocation_count() { return allocation_count; }

void* allocate(std::size_t size_bytes) asm("__real__Znwm");
void* count_and_allocate(std::size_t size_bytes) asm("__wrap__Znwm");

void* count_and_allocate(std::size_t size_bytes) {
  ++allocation_count;
  return allocate(size_bytes);
}

}  // namespace linebloom::test
