// The bench's suites: the scenarios of each. See docs/benchmarks.md.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "bench/peers/tuning.h"
#include "bench/runner.h"

namespace linebloom::bench {

struct Settings {
  std::vector<std::uint64_t> capacities;  // empty selects each suite's defaults
  std::vector<double> rates;              // likewise
  unsigned threads = 0;                   // for the parallel rows; 0 means all
  std::filesystem::path key_file;
  bool peers_in_table = false;
  PeerOptions peer_options;
  double round_seconds = 0.02;  // the minimum time per entry and round
};

std::vector<std::string> get_suite_names();
Suite make_suite(const std::string& name, const Settings& settings);

}  // namespace linebloom::bench
