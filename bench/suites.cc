#include "bench/suites.h"

#include <array>
#include <stdexcept>
#include <utility>

#include "bench/api_fixtures.h"
#include "bench/baselines.h"
#include "bench/buffered_adapter.h"
#include "bench/engine_fixtures.h"
#include "bench/filter_types.h"
#include "bench/linebloom_adapter.h"
#include "bench/report.h"
#include "bench/single_key_adapter.h"
#include "bench/stream_fixture.h"

namespace linebloom::bench {
namespace {

struct DefaultBuild {};

using Capacities = std::vector<std::uint64_t>;
using Operations = std::vector<std::string>;
using CandidateFactory = std::function<CandidateSet(const Workload&)>;

const Capacities kInCacheAndInMemory = {400'000, 100'000'000};
const Capacities kInCacheAndMedium = {400'000, 10'000'000};
const Capacities kUpTo1e8 = {10'000, 400'000, 10'000'000, 100'000'000};
const Capacities kUpTo1e9 = {10'000, 400'000, 10'000'000, 100'000'000, 1'000'000'000};
const Operations kInsertAndQuery = {"insert", "query"};

// Collects one suite's scenarios.
class SuiteBuilder {
 public:
  explicit SuiteBuilder(const Settings& settings) : settings_(settings) {}

  const Settings& settings() const { return settings_; }
  std::vector<Scenario> take_scenarios() { return std::move(scenarios_); }
  void add(Scenario scenario) { scenarios_.push_back(std::move(scenario)); }

  // Calls `visitor` for each capacity and rate. Command-line values override the defaults.
  void for_each_options(
      const std::string& label, const Capacities& capacities,
      const std::function<void(const std::string&, const Options&)>& visitor) const {
    for (const double fpr : rates()) {
      for (const std::uint64_t capacity :
           settings_.capacities.empty() ? capacities : settings_.capacities) {
        visitor(
            format_scenario_name(label + (label.empty() ? "" : ",") + format_count(capacity), fpr),
            {.capacity = capacity, .fpr = fpr});
      }
    }
  }

  void add(const std::string& label, const Capacities& capacities,
           const CandidateFactory& make_candidates, const KeySource& source = {},
           const Operations& operations = kInsertAndQuery) {
    for_each_options(label, capacities, [&](const std::string& name, const Options& options) {
      add_workload(name, {options, source}, make_candidates, operations);
    });
  }

  void add_workload(const std::string& name, const Workload& workload,
                    const CandidateFactory& make_candidates,
                    const Operations& operations = kInsertAndQuery) {
    add({name, operations, [workload, make_candidates, seconds = settings_.round_seconds] {
           return make_filter_fixture(workload, make_candidates(workload), seconds);
         }});
  }

  void add_file(const std::filesystem::path& path, const CandidateFactory& make_candidates) {
    for (const double fpr : rates()) {
      const auto make = [path, fpr, make_candidates, seconds = settings_.round_seconds] {
        const KeyFile file = read_key_file(path);
        const Workload workload{{.capacity = file.key_count, .fpr = fpr}, file.source};
        CandidateSet candidate_set = make_candidates(workload);
        candidate_set.notes.push_back(std::to_string(file.key_count) + " distinct keys.");
        return make_filter_fixture(workload, std::move(candidate_set), seconds);
      };
      add({format_scenario_name(path.filename().string(), fpr), kInsertAndQuery, make});
    }
  }

  void set_default_rates(std::vector<double> rates) { default_rates_ = std::move(rates); }

 private:
  const std::vector<double>& rates() const {
    return settings_.rates.empty() ? default_rates_ : settings_.rates;
  }

  static std::string format_scenario_name(const std::string& label, double fpr) {
    return fpr == Options().fpr ? label : label + ",fpr=" + format_number(fpr);
  }

  const Settings& settings_;
  std::vector<double> default_rates_ = {Options().fpr};
  std::vector<Scenario> scenarios_;
};

Candidate make_subject(const std::string& name, const Workload& workload,
                       const CallOptions& call_options = {}) {
  return make_bulk_candidate(name, Role::kSubject, workload.source.kind(), workload.options,
                             call_options);
}

Candidate make_subject_on_target(std::string_view target, const Workload& workload) {
  const std::string previous_target(simd_target());
  set_simd_target(target);
  Candidate candidate = make_subject("linebloom " + std::string(target), workload);
  set_simd_target(previous_target);
  return candidate;
}

Candidate make_parallel_subject(unsigned threads, const Workload& workload) {
  return make_subject("linebloom " + describe_thread_count(threads), workload,
                      {.threads = threads});
}

Candidate make_single_key_candidate(const std::string& name, Role role, const Workload& workload) {
  return make_loop_candidate(name, role,
                             make_single_key_adapter<DefaultBuild>(
                                 workload.source.kind(), workload.options, Prefetching::kOff));
}

// The subjects are built with the peers' flags if this build has peers.
std::vector<Candidate> make_single_key_subjects(const Workload& workload) {
#ifdef LINEBLOOM_BENCH_PEERS
  const std::string name = "linebloom native";
  const auto make_adapter = make_native_single_key_adapter;
  std::vector<Candidate> candidates{
      make_single_key_candidate("linebloom", Role::kReference, workload)};
#else
  const std::string name = "linebloom";
  const auto make_adapter = make_single_key_adapter<DefaultBuild>;
  std::vector<Candidate> candidates;
#endif
  const KeyKind kind = workload.source.kind();
  candidates.push_back(make_loop_candidate(
      name, Role::kSubject, make_adapter(kind, workload.options, Prefetching::kOff)));
  candidates.push_back(make_loop_candidate(name + " with prefetch", Role::kSubject,
                                           make_adapter(kind, workload.options, Prefetching::kOn)));
  return candidates;
}

Candidate make_buffered_candidate(const std::string& name, Role role, const Workload& workload,
                                  unsigned threads) {
  return {name, role, std::make_shared<BufferedAdapter>(workload.options, threads)};
}

Candidate make_default_subject(const Workload& workload) {
  return make_subject("linebloom", workload);
}

CandidateFactory compare_with_peers(
    const PeerOptions& peer_options,
    const std::function<Candidate(const Workload&)>& make_linebloom = make_default_subject) {
  return [peer_options, make_linebloom](const Workload& workload) {
    CandidateSet candidate_set{{make_linebloom(workload)}};
    add_peers(workload, peer_options, candidate_set);
    return candidate_set;
  };
}

void add_table_scenarios(SuiteBuilder& builder) {
  const Settings& settings = builder.settings();
  const CandidateFactory make_candidates = [settings](const Workload& workload) {
    const KeyKind kind = workload.source.kind();
    CandidateSet candidate_set{{make_classic_candidate(kind, workload.options),
                                make_scalar_candidate(kind, workload.options)}};
    const std::vector<std::string_view> targets = supported_simd_targets();
    for (auto target = targets.rbegin(); target != targets.rend(); ++target) {
      candidate_set.candidates.push_back(make_subject_on_target(*target, workload));
      // The scalar target is several times slower, so it is timed on a sample.
      if (*target == "scalar" && targets.size() > 1) {
        candidate_set.candidates.back().sample_size = kSampleSize;
      }
    }
    candidate_set.candidates.push_back(make_parallel_subject(settings.threads, workload));
    if (settings.peers_in_table) add_peers(workload, settings.peer_options, candidate_set);
    return candidate_set;
  };
  if (!settings.key_file.empty()) {
    builder.add_file(settings.key_file, make_candidates);
    return;
  }
  builder.for_each_options("ints", kInCacheAndInMemory,
                           [&](const std::string& name, const Options& options) {
                             if (options.capacity <= kMaxBatchSize) {
                               builder.add_workload(name, {options}, make_candidates);
                             } else {
                               builder.add(make_stream_scenario(name, options, settings.threads));
                             }
                           });
  builder.for_each_options(
      "uuids", {400'000, 50'000'000}, [&](const auto& name, const Options& options) {
        if (options.capacity <= kMaxBatchSize) {
          builder.add_workload(name, {options, make_uuid_source()}, make_candidates);
        }
      });
}

void add_stream_scenarios(SuiteBuilder& builder) {
  builder.for_each_options(
      "", {1'000'000'000}, [&](const std::string& name, const Options& options) {
        builder.add(make_stream_scenario(name, options, builder.settings().threads));
      });
}

void add_cells_scenarios(SuiteBuilder& builder) {
  PeerOptions peer_options = builder.settings().peer_options;
  peer_options.include_references = true;
  peer_options.max_unblocked_keys = 100'000'000;
  builder.add("", kUpTo1e9, [peer_options](const Workload& workload) {
    const bool is_buffered = workload.options.capacity >= 100'000'000;
    CandidateSet candidate_set{
        {is_buffered ? make_buffered_candidate("linebloom", Role::kSubject, workload, 1)
                     : make_default_subject(workload),
         make_floor_candidate(workload.options)}};
    add_peers(workload, peer_options, candidate_set);
    // After the peers, so that these take none of their memory budget.
    if (workload.options.capacity <= kMaxBatchSize) {
      if (is_buffered) {
        candidate_set.candidates.push_back(make_bulk_candidate(
            "linebloom in one call", Role::kReference, KeyKind::kInt, workload.options));
      }
      Options format_1_options = workload.options;
      format_1_options.format_version = 1;
      candidate_set.candidates.push_back(make_bulk_candidate("linebloom format 1", Role::kReference,
                                                             KeyKind::kInt, format_1_options));
    }
    return candidate_set;
  });
}

void add_rates_scenarios(SuiteBuilder& builder) {
  builder.set_default_rates({0.1, 1e-4, 1e-6});
  builder.add("", kUpTo1e8, compare_with_peers(builder.settings().peer_options));
}

void add_hits_scenarios(SuiteBuilder& builder) {
  builder.add("", kUpTo1e8, compare_with_peers(builder.settings().peer_options), {},
              {"query_misses", "query", "query_hits"});
}

void add_strings_scenarios(SuiteBuilder& builder) {
  const CandidateFactory make_candidates = compare_with_peers(builder.settings().peer_options);
  const std::filesystem::path& words = builder.settings().key_file;
  builder.add_file(words.empty() ? "/usr/share/dict/polish" : words, make_candidates);
  builder.add("uuids", kInCacheAndMedium, make_candidates, make_uuid_source());
  builder.add("urls", kInCacheAndMedium, make_candidates, make_url_source());
}

void add_avx2_scenarios(SuiteBuilder& builder) {
  const auto make_linebloom = [](const Workload& workload) {
    return make_subject_on_target("avx2", workload);
  };
  builder.add("", kUpTo1e9, compare_with_peers(builder.settings().peer_options, make_linebloom));
}

void add_single_scenarios(SuiteBuilder& builder) {
  PeerOptions peer_options = builder.settings().peer_options;
  peer_options.single_key_only = true;
  const CandidateFactory make_candidates = [peer_options](const Workload& workload) {
    CandidateSet candidate_set{make_single_key_subjects(workload)};
    add_peers(workload, peer_options, candidate_set);
    return candidate_set;
  };
  builder.add("ints", kUpTo1e8, make_candidates);
  builder.add("uuids", {400'000}, make_candidates, make_uuid_source());
}

void add_batches_scenarios(SuiteBuilder& builder) {
  const CandidateFactory make_candidates = [](const Workload& workload) {
    CandidateSet candidate_set{
        {make_single_key_candidate("single calls", Role::kBaseline, workload)}};
    for (const std::size_t batch_size : {16, 256, 2048}) {
      // With the default thread count, as a user would call it.
      candidate_set.candidates.push_back(
          make_subject("batches of " + std::to_string(batch_size), workload, {0, batch_size}));
    }
    return candidate_set;
  };
  builder.add("ints", kUpTo1e8, make_candidates);
  builder.add("uuids", {400'000}, make_candidates, make_uuid_source());
}

CandidateFactory compare_with_one_thread(unsigned threads) {
  return [threads](const Workload& workload) {
    return CandidateSet{
        {make_bulk_candidate("1 thread", Role::kBaseline, KeyKind::kInt, workload.options),
         make_parallel_subject(threads, workload)}};
  };
}

void add_threads_scenarios(SuiteBuilder& builder) {
  const unsigned threads = builder.settings().threads;
  builder.add("buffered", {100'000'000, 1'000'000'000}, [threads](const Workload& workload) {
    return CandidateSet{{make_buffered_candidate("1 thread", Role::kBaseline, workload, 1),
                         make_buffered_candidate("linebloom " + describe_thread_count(threads),
                                                 Role::kSubject, workload, threads)}};
  });
  builder.add("", {100'000'000, 1'000'000'000},
              compare_with_one_thread(builder.settings().threads));
}

void add_paths_scenarios(SuiteBuilder& builder) {
  const unsigned threads = builder.settings().threads;
  for (const std::size_t batch_size : {200'000, 2'000'000, 16'000'000}) {
    builder.add("batch=" + format_count(batch_size), {10'000'000, 60'000'000},
                [=](const Workload& workload) {
                  return CandidateSet{
                      {make_bulk_candidate("no scratch memory", Role::kBaseline, KeyKind::kInt,
                                           workload.options, {threads, batch_size, 0}),
                       make_subject("default", workload, {threads, batch_size})}};
                });
  }
}

void add_types_scenarios(SuiteBuilder& builder) {
  builder.add("concurrent_bulk", {100'000'000}, make_concurrent_bulk_candidates);
  builder.add("concurrent_single", {100'000'000}, make_concurrent_single_candidates);
  builder.add("concurrent_batches", kUpTo1e8, make_concurrent_small_batch_candidates);
  builder.add("growing", {10'000'000}, make_growing_candidates);
  builder.add("window", kInCacheAndMedium, make_window_candidates);
  const double seconds = builder.settings().round_seconds;
  const auto add_api_scenarios = [&](const Capacities& capacities, const std::string& label,
                                     const auto& make_scenario) {
    builder.for_each_options(label, capacities,
                             [&](const std::string& name, const Options& options) {
                               builder.add(make_scenario(name, options, seconds));
                             });
  };
  add_api_scenarios(kInCacheAndMedium, "guard", make_guard_scenario);
  add_api_scenarios(kInCacheAndInMemory, "forms", make_output_formats_scenario);
  add_api_scenarios(kInCacheAndMedium, "narrow", make_narrow_keys_scenario);
  add_api_scenarios(kInCacheAndInMemory, "whole", make_whole_filter_scenario);
}

void add_engines_scenarios(SuiteBuilder& builder) {
  builder.for_each_options(
      "", kInCacheAndMedium, [&](const std::string& name, const Options& options) {
        builder.add(make_engine_scenario(name, options, builder.settings().round_seconds));
      });
}

void add_inputs_scenarios(SuiteBuilder& builder) {
  const CandidateFactory make_candidates = compare_with_peers(builder.settings().peer_options);
  builder.add("sorted", kInCacheAndInMemory, make_candidates, {.sorted = true});
  builder.for_each_options(
      "repeated", kInCacheAndInMemory, [&](const std::string& name, const Options& options) {
        builder.add_workload(name, {options, {}, options.capacity / 1000 + 1}, make_candidates);
      });
  builder.for_each_options(
      "one_key", {100'000'000}, [&](const std::string& name, const Options& options) {
        builder.add_workload(name, {options, {}, 1},
                             compare_with_one_thread(builder.settings().threads),
                             {"insert", "query_hits"});
      });
  for (const std::size_t length : {8, 16, 24, 130, 300, 2000}) {
    builder.add(std::to_string(length) + "_bytes", {400'000}, make_candidates,
                make_hex_string_source(length));
  }
}

constexpr std::array<std::pair<std::string_view, void (*)(SuiteBuilder&)>, 14> kSuites = {{
    {"table", add_table_scenarios},
    {"cells", add_cells_scenarios},
    {"rates", add_rates_scenarios},
    {"hits", add_hits_scenarios},
    {"strings", add_strings_scenarios},
    {"avx2", add_avx2_scenarios},
    {"single", add_single_scenarios},
    {"batches", add_batches_scenarios},
    {"threads", add_threads_scenarios},
    {"paths", add_paths_scenarios},
    {"types", add_types_scenarios},
    {"engines", add_engines_scenarios},
    {"inputs", add_inputs_scenarios},
    {"stream", add_stream_scenarios},
}};

}  // namespace

std::vector<std::string> get_suite_names() {
  std::vector<std::string> names;
  names.reserve(kSuites.size());
  for (const auto& suite : kSuites) names.emplace_back(suite.first);
  return names;
}

Suite make_suite(const std::string& name, const Settings& settings) {
  for (const auto& [suite_name, add_scenarios] : kSuites) {
    if (suite_name != name) continue;
    SuiteBuilder builder(settings);
    add_scenarios(builder);
    return {name, builder.take_scenarios(), name != "table"};
  }
  throw std::invalid_argument("there is no suite named " + name);
}

}  // namespace linebloom::bench
