// Helpers for tests that run in a child process.
#pragma once

#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <iostream>

#include "linebloom/error.h"

namespace linebloom::test {

// Exits with the result of `action`, or prints its exception for a death test to match.
template <class Action>
[[noreturn]] void run_and_exit(Action action) {
  try {
    std::_Exit(action() ? 0 : 1);
  } catch (const Error& error) {
    std::cerr << error.what();
    std::_Exit(2);
  }
}

inline void limit_address_space(std::size_t additional_bytes) {
  std::size_t page_count = 0;
  std::ifstream("/proc/self/statm") >> page_count;
  const rlim_t bytes = page_count * getpagesize() + additional_bytes;
  const rlimit limit{bytes, bytes};
  setrlimit(RLIMIT_AS, &limit);
}

}  // namespace linebloom::test
