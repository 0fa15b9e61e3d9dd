// Scenarios for selections, key ranges and typed keys, each against a dense array of keys.
#pragma once

#include <string>

#include "bench/fixture.h"
#include "linebloom/sizing.h"

namespace linebloom::bench {

Scenario make_engine_scenario(const std::string& name, const Options& options,
                              double round_seconds);

}  // namespace linebloom::bench
