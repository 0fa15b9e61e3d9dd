// linebloom_bench: reads the command line and runs the suites. See docs/benchmarks.md.
#include <benchmark/benchmark.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <iostream>
#include <stdexcept>

#include "bench/peers/peer.h"
#include "bench/suites.h"

namespace linebloom::bench {
namespace {

constexpr std::string_view kGoogleFlagPrefix = "--benchmark_";

// Counts are read as floating point, so that 1e8 is valid.
std::vector<std::uint64_t> parse_key_counts(const std::vector<double>& values) {
  std::vector<std::uint64_t> counts;
  for (const double value : values) {
    if (!(value >= 1 && value <= 1e18) || value != std::floor(value)) {
      throw std::invalid_argument("--keys takes whole numbers from 1 to 1e18, got " +
                                  std::to_string(value));
    }
    counts.push_back(static_cast<std::uint64_t>(value));
  }
  return counts;
}

int run_bench(std::span<char*> arguments) {
  Settings settings;
  std::vector<std::string> names;
  std::vector<double> capacities;
  int rounds = 5;
  CLI::App app("Compares linebloom with scalar filters and its peers.", "linebloom_bench");
  app.add_option("--suite", names, "Suites to run, separated by commas (default: table)")
      ->delimiter(',')
      ->check(CLI::IsMember(get_suite_names()));
  app.add_option("--keys", capacities, "Key counts to size for, such as 1e4,1e8")->delimiter(',');
  app.add_option("--fpr", settings.rates, "False-positive rates to size for")->delimiter(',');
  app.add_option("--threads", settings.threads, "Threads in the parallel rows (default: all)")
      ->check(CLI::Range(1, 4096));
  app.add_option("--key-file", settings.key_file, "String keys, one per line");
  app.add_flag("--peers", settings.peers_in_table,
               "Compare with the peers; alone, runs the cells suite");
  app.add_option("--peer-memory", settings.peer_options.memory_factor,
                 "The maximum bits per key for a peer, as a multiple of linebloom's")
      ->check(CLI::Range(1.0, 100.0))
      ->capture_default_str();
  app.add_option("--rounds", rounds, "Interleaved rounds")
      ->check(CLI::Range(1, 1'000'000))
      ->capture_default_str();
  app.add_option("--round-seconds", settings.round_seconds, "The minimum time per entry and round")
      ->check(CLI::Range(0.0, 3600.0))
      ->capture_default_str();
  app.footer("Google Benchmark's --benchmark_* flags work too. See docs/benchmarks.md.");

  std::vector<char*> own_arguments{arguments[0]};
  std::vector<char*> google_arguments{arguments[0]};
  for (char* argument : arguments.subspan(1)) {
    (std::string_view(argument).starts_with(kGoogleFlagPrefix) ? google_arguments : own_arguments)
        .push_back(argument);
  }
  CLI11_PARSE(app, static_cast<int>(own_arguments.size()), own_arguments.data());
  const auto has_google_flag = [&](const std::string& flag) {
    return std::ranges::any_of(google_arguments, [&](std::string_view argument) {
      return argument.starts_with(std::string(kGoogleFlagPrefix) + flag);
    });
  };
  const RunOptions options{has_google_flag("min_time") ? 0 : rounds, !has_google_flag("format")};
  int google_argument_count = static_cast<int>(google_arguments.size());
  google_arguments.push_back(nullptr);
  benchmark::Initialize(&google_argument_count, google_arguments.data());
  if (benchmark::ReportUnrecognizedArguments(google_argument_count, google_arguments.data())) {
    return 1;
  }

  settings.capacities = parse_key_counts(capacities);
  for (const double fpr : settings.rates) shape_for(KeyKind::kInt, {.capacity = 1, .fpr = fpr});
  if (settings.peers_in_table && make_peers(KeyKind::kInt).empty()) {
    throw std::invalid_argument("this build has no peers; ./run bench --peers builds with them");
  }
  if (names.empty()) {
    const bool use_cells_suite =
        settings.peers_in_table && settings.key_file.empty() && capacities.empty();
    names.emplace_back(use_cells_suite ? "cells" : "table");
  }
  std::vector<Suite> suites;
  suites.reserve(names.size());
  for (const std::string& name : names) suites.push_back(make_suite(name, settings));
  return run_suites(suites, options) ? 0 : 1;
}

}  // namespace
}  // namespace linebloom::bench

int main(int argc, char** argv) {
  try {
    return linebloom::bench::run_bench({argv, static_cast<std::size_t>(argc)});
  } catch (const std::exception& error) {
    std::cerr << "linebloom_bench: " << error.what() << '\n';
    return 1;
  }
}
