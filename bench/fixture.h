// A fixture holds keys and filters, built once. It supports several operations, such as "insert".
// For each operation, its entries are timed in interleaved rounds.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace linebloom::bench {

enum class Role : std::uint8_t {
  kSubject,    // the code under test
  kPeer,       // subjects are compared with the fastest of these
  kBaseline,   // and with each of these
  kReference,  // printed, but not compared with
};

struct Entry {
  std::string name;
  Role role;
  std::function<double()> measure_round;  // returns nanoseconds per key
  std::string configuration_name = {};    // a peer's configuration
  std::string call_mode = {};             // "bulk" or "loop", where a trial chose between them
  std::uint64_t sample_size = 0;          // set if a round times only a prefix of the keys
  std::optional<double> bits_per_key = {};
  std::optional<double> fpr = {};
  std::uint64_t scratch_bytes = 0;
};

struct Comparison {
  std::vector<Entry> entries;
  std::map<std::string, double> counters = {};  // further counters for the JSON
  std::vector<std::string> notes = {};
};

class Fixture {
 public:
  virtual ~Fixture() = default;
  virtual Comparison set_up(const std::string& operation) = 0;
  // Runs after the rounds. It adds sizes and rates, and throws if a result was wrong.
  virtual void verify(Comparison& comparison) = 0;
};

struct Scenario {
  std::string name;
  std::vector<std::string> operations;
  std::function<std::unique_ptr<Fixture>()> make_fixture;
  bool single_round = false;
};

inline double compute_bits_per_key(std::uint64_t size_bytes, std::uint64_t key_count) {
  return static_cast<double>(8 * size_bytes) / static_cast<double>(key_count);
}

template <class Operation>
double measure_seconds(const Operation& operation) {
  const auto start = std::chrono::steady_clock::now();
  operation();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Nanoseconds per key of `operation`, which processes `key_count` keys after an untimed `prepare`.
// Both repeat until `min_seconds` have passed.
template <class Prepare, class Operation>
double measure_ns_per_key(double min_seconds, std::size_t key_count, const Prepare& prepare,
                          const Operation& operation) {
  double untimed_seconds = 0;
  double timed_seconds = 0;
  double total_key_count = 0;
  do {
    untimed_seconds += measure_seconds(prepare);
    timed_seconds += measure_seconds(operation);
    total_key_count += static_cast<double>(key_count);
  } while (untimed_seconds + timed_seconds < min_seconds);
  return timed_seconds * 1e9 / total_key_count;
}

template <class Operation>
double measure_ns_per_key(double min_seconds, std::size_t key_count, const Operation& operation) {
  const auto no_op = [] {};
  return measure_ns_per_key(min_seconds, key_count, no_op, operation);
}

}  // namespace linebloom::bench
