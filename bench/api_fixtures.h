// Scenarios for calls other than a plain insert or query, each with the closest one as baseline.
#pragma once

#include <string>

#include "bench/fixture.h"
#include "linebloom/sizing.h"

namespace linebloom::bench {

// insert_if_absent_many, and each output format.
Scenario make_output_formats_scenario(const std::string& name, const Options& options,
                                      double round_seconds);

// 32-, 16- and 8-bit keys, compared with the same values in 64 bits.
Scenario make_narrow_keys_scenario(const std::string& name, const Options& options,
                                   double round_seconds);

// Set operations and statistics compared with memcpy, in nanoseconds per key of capacity.
Scenario make_whole_filter_scenario(const std::string& name, const Options& options,
                                    double round_seconds);

// The cache guard's lookups, adds and rebuilds.
Scenario make_guard_scenario(const std::string& name, const Options& options, double round_seconds);

}  // namespace linebloom::bench
