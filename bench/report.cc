#include "bench/report.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <iostream>
#include <map>
#include <set>

namespace linebloom::bench {
namespace {

using Row = std::vector<std::string>;

std::string format_fixed(double value, int decimal_count) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.*f", decimal_count, value);
  return text.data();
}

std::string format_ns(double ns) { return format_fixed(ns, ns < 0.2 ? 4 : 2); }
std::string format_ratio(double ratio) { return format_fixed(ratio, 2) + "x"; }
std::string format_bits_per_key(const Entry& entry) {
  return entry.bits_per_key ? format_fixed(*entry.bits_per_key, 2) : "";
}
std::string format_fpr(const Entry& entry) { return entry.fpr ? format_number(*entry.fpr) : ""; }

std::string format_time_and_memory(const Result& result) {
  const auto megabytes = static_cast<double>(result.entry.scratch_bytes) / 1e6;
  const std::string memory = megabytes == 0 ? "" : "(+" + format_fixed(megabytes, 0) + " MB) ";
  return memory + format_ns(result.compute_median_ns());
}

std::string format_entry_name(const Entry& entry) {
  return entry.configuration_name.empty() ? entry.name
                                          : entry.name + " " + entry.configuration_name;
}

// Columns are right-aligned, except those in `text_columns`.
void print_table(const std::vector<Row>& rows, const std::set<std::size_t>& text_columns) {
  std::map<std::size_t, std::size_t> widths;
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - row[i].size(), ' ');
      line += (text_columns.contains(i) ? row[i] + padding : padding + row[i]) + "  ";
    }
    std::cout << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
  }
}

// An operation's speed-up columns: one for each baseline, and one for the fastest peer.
std::vector<const Result*> select_speedup_bases(const OperationResults& operation) {
  std::vector<const Result*> bases;
  for (const Result& result : operation.results) {
    if (result.entry.role == Role::kBaseline || &result == operation.find_fastest_competitor()) {
      bases.push_back(&result);
    }
  }
  return bases;
}

// A peer's configurations, which may differ between operations, stay together.
std::vector<const Entry*> list_distinct_entries(const ScenarioResults& scenario) {
  std::vector<const Entry*> entries;
  std::set<std::string> listed;
  for (const OperationResults& operation : scenario.operations) {
    for (const Result& result : operation.results) {
      if (!listed.insert(format_entry_name(result.entry)).second) continue;
      const auto same_name = std::ranges::find(entries, result.entry.name, &Entry::name);
      entries.insert(same_name == entries.end() ? same_name : same_name + 1, &result.entry);
    }
  }
  return entries;
}

Row format_row(const ScenarioResults& scenario, const Entry& entry) {
  Row row{format_entry_name(entry)};
  for (const OperationResults& operation : scenario.operations) {
    const auto result = std::ranges::find(
        operation.results, format_entry_name(entry),
        [](const Result& candidate) { return format_entry_name(candidate.entry); });
    const bool was_measured = result != operation.results.end();
    row.push_back(was_measured ? format_time_and_memory(*result) : "");
    for (const Result* base : select_speedup_bases(operation)) {
      row.push_back(was_measured ? format_ratio(result->compute_speedup_over(*base)) : "");
    }
  }
  row.insert(row.end(), {format_bits_per_key(entry), format_fpr(entry),
                         entry.sample_size == 0 ? "all" : format_count(entry.sample_size)});
  return row;
}

}  // namespace

std::string format_number(double value) {
  const bool is_fixed_notation = value == 0 || (value >= 0.001 && value < 1000);
  const int exponent =
      is_fixed_notation ? 0 : static_cast<int>(std::floor(std::log10(value) + 1e-9));
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.3g", value / std::pow(10, exponent));
  if (is_fixed_notation) return text.data();
  return std::string(text.data()) + 'e' + std::to_string(exponent);
}

std::string format_count(std::uint64_t count) { return format_number(static_cast<double>(count)); }

void print_scenario(const ScenarioResults& scenario) {
  Row titles{""};
  Row units{scenario.suite + "/" + scenario.scenario};
  for (const OperationResults& operation : scenario.operations) {
    titles.push_back(operation.operation);
    units.emplace_back("ns/key");
    for (const Result* base : select_speedup_bases(operation)) {
      titles.emplace_back("over");
      const std::string& name = base->entry.name;
      units.push_back(base->entry.role == Role::kPeer ? "best peer" : name);
    }
  }
  titles.insert(titles.end(), {"bits", "measured", "keys"});
  units.insert(units.end(), {"per key", "rate", "timed"});

  std::vector<Row> rows{titles, units};
  for (const Entry* entry : list_distinct_entries(scenario)) {
    rows.push_back(format_row(scenario, *entry));
  }
  std::cout << '\n';
  print_table(rows, {0});
  for (const std::string& note : scenario.notes) std::cout << "  " << note << '\n';
  std::cout.flush();
}

void print_summary(std::span<const ScenarioResults> scenarios) {
  std::vector<Row> rows{{"scenario", "operation", "subject", "ns/key", "bits", "rate", "speed-up",
                         "over the fastest competitor", "ns/key", "bits", "rate"}};
  std::vector<double> peer_speedups;
  for (const ScenarioResults& scenario : scenarios) {
    for (const OperationResults& operation : scenario.operations) {
      const Result* competitor = operation.find_fastest_competitor();
      for (const Result& subject : operation.results) {
        if (subject.entry.role != Role::kSubject || competitor == nullptr) continue;
        const Entry& other = competitor->entry;
        const double speedup = subject.compute_speedup_over(*competitor);
        rows.push_back(
            {scenario.scenario, operation.operation, subject.entry.name,
             format_time_and_memory(subject), format_bits_per_key(subject.entry),
             format_fpr(subject.entry), format_ratio(speedup),
             format_entry_name(other) + (other.call_mode.empty() ? "" : ", " + other.call_mode),
             format_ns(competitor->compute_median_ns()), format_bits_per_key(other),
             format_fpr(other)});
        if (other.role == Role::kPeer) peer_speedups.push_back(speedup);
      }
    }
  }
  if (rows.size() == 1) return;
  std::cout << "\nSummary of " << scenarios.front().suite << '\n';
  print_table(rows, {0, 1, 2, 7});
  if (!peer_speedups.empty()) {
    double log_sum = 0;
    for (const double speedup : peer_speedups) log_sum += std::log(speedup);
    std::cout << "Over the fastest peer: geometric mean "
              << format_ratio(std::exp(log_sum / static_cast<double>(peer_speedups.size())))
              << ", lowest " << format_ratio(std::ranges::min(peer_speedups)) << '\n';
  }
  std::cout.flush();
}

}  // namespace linebloom::bench
