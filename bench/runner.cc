#include "bench/runner.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <exception>
#include <iostream>

#include "bench/report.h"
#include "bench/results.h"
#include "linebloom/target.h"

namespace linebloom::bench {
namespace {

// Prints only the heading, since the tables come from the rounds themselves.
class HeadingReporter : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override {
    std::cout << "linebloom " << version() << ", target " << simd_target() << ", "
              << context.cpu_info.num_cpus << " CPUs. Medians of interleaved rounds; one thread "
              << "unless a row says otherwise." << std::endl;
    return true;
  }
  void ReportRuns(const std::vector<Run>& /*runs*/) override {}
};

void export_counters(const OperationResults& operation, benchmark::State& state) {
  const Result* competitor = operation.find_fastest_competitor();
  if (competitor != nullptr) state.SetLabel(competitor->entry.name);
  for (const Result& result : operation.results) {
    const Entry& entry = result.entry;
    state.counters[entry.name + ":ns_per_key"] = result.compute_median_ns();
    if (competitor != nullptr) {
      state.counters[entry.name + ":speedup"] = result.compute_speedup_over(*competitor);
    }
    if (entry.bits_per_key) state.counters[entry.name + ":bits_per_key"] = *entry.bits_per_key;
    if (entry.scratch_bytes != 0) {
      state.counters[entry.name + ":scratch_bytes"] = static_cast<double>(entry.scratch_bytes);
    }
    if (entry.fpr) state.counters[entry.name + ":fpr"] = *entry.fpr;
  }
}

// Holds one fixture at a time, since a fixture may use most of the machine's memory.
class Runner {
 public:
  explicit Runner(bool print_tables) : print_tables_(print_tables) {}

  void run_benchmark(const Suite& suite, const Scenario& scenario, const std::string& operation,
                     benchmark::State& state) {
    try {
      if (&scenario != scenario_) begin_scenario(suite, scenario);
      if (fixture_ == nullptr) {
        state.SkipWithError("an earlier operation of this scenario failed");
        return;
      }
      measure_operation(operation, state);
    } catch (const std::exception& error) {
      std::cerr << "linebloom_bench: " << suite.name << '/' << scenario.name << '/' << operation
                << ": " << error.what() << '\n';
      state.SkipWithError(error.what());
      fixture_.reset();
      failed_ = true;
    }
  }

  bool finish() {
    end_scenario();
    end_suite();
    return !failed_;
  }

 private:
  void begin_scenario(const Suite& suite, const Scenario& scenario) {
    end_scenario();
    if (&suite != suite_) end_suite();
    suite_ = &suite;
    scenario_ = &scenario;
    scenario_results_.push_back({suite.name, scenario.name});
    fixture_ = scenario.make_fixture();
  }

  void end_scenario() {
    fixture_.reset();
    if (print_tables_ && !scenario_results_.empty() &&
        !scenario_results_.back().operations.empty()) {
      print_scenario(scenario_results_.back());
    }
  }

  void end_suite() {
    if (print_tables_ && suite_ != nullptr && suite_->print_summary) {
      print_summary(scenario_results_);
    }
    scenario_results_.clear();
  }

  void measure_operation(const std::string& operation, benchmark::State& state) {
    Comparison comparison = fixture_->set_up(operation);
    const std::size_t count = comparison.entries.size();
    std::vector<std::vector<double>> rounds(count);
    std::size_t first_index = 0;
    for ([[maybe_unused]] const auto round : state) {
      // The order rotates, so that no entry always runs first.
      for (std::size_t step = 0; step < count; ++step) {
        const std::size_t i = (first_index + step) % count;
        rounds[i].push_back(comparison.entries[i].measure_round());
      }
      ++first_index;
    }
    fixture_->verify(comparison);

    OperationResults results{operation, {}};
    for (std::size_t i = 0; i < count; ++i) {
      comparison.entries[i].measure_round = nullptr;
      results.results.push_back({comparison.entries[i], rounds[i]});
    }
    export_counters(results, state);
    for (const auto& [name, value] : comparison.counters) state.counters[name] = value;
    scenario_results_.back().notes = comparison.notes;
    record_results(std::move(results));
  }

  // Repetitions of an operation merge their rounds.
  void record_results(OperationResults results) {
    std::vector<OperationResults>& operations = scenario_results_.back().operations;
    const auto previous =
        std::ranges::find(operations, results.operation, &OperationResults::operation);
    if (previous == operations.end()) {
      operations.push_back(std::move(results));
      return;
    }
    for (std::size_t i = 0; i < results.results.size(); ++i) {
      std::ranges::copy(results.results[i].rounds, std::back_inserter(previous->results[i].rounds));
    }
  }

  bool print_tables_;
  bool failed_ = false;
  const Suite* suite_ = nullptr;
  const Scenario* scenario_ = nullptr;
  std::unique_ptr<Fixture> fixture_;
  std::vector<ScenarioResults> scenario_results_;  // of the current suite
};

}  // namespace

bool run_suites(const std::vector<Suite>& suites, const RunOptions& options) {
  Runner runner(options.print_tables);
  for (const Suite& suite : suites) {
    for (const Scenario& scenario : suite.scenarios) {
      for (const std::string& operation : scenario.operations) {
        const std::string name = suite.name + "/" + scenario.name + "/" + operation;
        auto* registered = benchmark::RegisterBenchmark(name.c_str(), [&](benchmark::State& state) {
          runner.run_benchmark(suite, scenario, operation, state);
        });
        registered->Unit(benchmark::kMillisecond);
        const int rounds = scenario.single_round ? 1 : options.rounds;
        if (rounds > 0) registered->Iterations(rounds);
      }
    }
  }
  benchmark::AddCustomContext("linebloom_target", std::string(simd_target()));
  HeadingReporter heading;
  const std::size_t matched =
      benchmark::RunSpecifiedBenchmarks(options.print_tables ? &heading : nullptr);
  return runner.finish() && matched > 0;
}

}  // namespace linebloom::bench
