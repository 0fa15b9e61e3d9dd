// The bench's tables, on standard output.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "bench/results.h"

namespace linebloom::bench {

// Three digits at most: 250, 1e4, 4.33e6, 1e-6.
std::string format_number(double value);
std::string format_count(std::uint64_t count);

// Prints one row per entry, with columns for each operation.
void print_scenario(const ScenarioResults& scenario);

// Prints one row per subject and operation of a suite, with its fastest competitor.
void print_summary(std::span<const ScenarioResults> scenarios);

}  // namespace linebloom::bench
