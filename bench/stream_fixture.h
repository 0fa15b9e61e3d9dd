// Builds one filter from more keys than memory holds, generated a batch at a time, and verifies it.
#pragma once

#include <string>

#include "bench/fixture.h"
#include "linebloom/sizing.h"

namespace linebloom::bench {

// Fails on a false negative, or if the rate exceeds `options.fpr` by more than the sampling error.
Scenario make_stream_scenario(const std::string& name, const Options& options, unsigned threads);

}  // namespace linebloom::bench
