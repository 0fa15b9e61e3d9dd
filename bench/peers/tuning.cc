#include "bench/peers/tuning.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <optional>
#include <tuple>

#include "bench/peers/peer.h"

namespace linebloom::bench {
namespace {

// The limit for all filters of a fixture. With the keys and scratch, a run stays under 18 GB.
constexpr std::uint64_t kFilterBudgetBytes = 12'000'000'000;
// Beyond this, a larger filter no longer changes which configuration is fastest.
constexpr std::uint64_t kMaxTrialBits = 1ULL << 30;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

double compute_linebloom_bits_per_key(const Options& options) {
  return compute_bits_per_key(shape_for(KeyKind::kInt, options).size_bytes(), options.capacity);
}

// A configuration's rate near one measured point: it falls as bits per key to the power `slope`.
struct RateCurve {
  double bits_per_key;
  double fpr;
  double slope;

  double estimate_bits_per_key(double target_fpr) const {
    return bits_per_key * std::pow(fpr / target_fpr, 1 / slope);
  }
};

// Measures an L2-sized filter at loads that converge on `fpr`. Empty if that takes more than
// `memory_factor` times linebloom's bits per key.
std::optional<RateCurve> calibrate(const Peer& peer, const Configuration& configuration, double fpr,
                                   double memory_factor) {
  const double max_bits_per_key =
      memory_factor * compute_linebloom_bits_per_key({.capacity = 100'000, .fpr = fpr});
  constexpr std::uint64_t kBits = 1 << 22;
  const double max_probe_count = std::min(1e4 / fpr, peer.blocked ? 6e7 : 1e7);
  const auto& make =
      configuration.make_for_integers ? configuration.make_for_integers : configuration.make;
  KeyList list;
  const auto measure = [&](double bits_per_key) {
    const auto key_count = static_cast<std::size_t>(kBits / bits_per_key);
    const auto filter = make(kBits, key_count);
    filter->clear();
    filter->insert(list.assign_range({}, 0, key_count), CallMode::kBulk);
    const double rate = measure_fpr(*filter, {}, static_cast<std::uint64_t>(max_probe_count));
    return std::max(rate, 1 / max_probe_count);
  };

  // No Bloom filter is smaller than the classic one, so the steps approach the rate from above.
  const double classic_bits = -1.44 * std::log2(fpr);
  RateCurve curve{classic_bits, measure(classic_bits), -0.7 * std::log(fpr)};
  const double tolerance = 0.02 + 1 / std::sqrt(max_probe_count * fpr);
  for (int step = 0; step < 6 && std::abs(std::log(curve.fpr / fpr)) > tolerance; ++step) {
    const double bits_per_key = curve.estimate_bits_per_key(fpr);
    if (bits_per_key > 1.1 * max_bits_per_key) return std::nullopt;
    const double rate = measure(bits_per_key);
    const double change = std::log(curve.fpr / rate);
    // Between close points the slope would be mostly sampling error.
    if (std::abs(change) > 3 * tolerance) {
      curve.slope = std::max(change / std::log(bits_per_key / curve.bits_per_key), 0.1);
    }
    curve.bits_per_key = bits_per_key;
    curve.fpr = rate;
  }
  return curve;
}

struct Timing {
  double seconds = kInfinity;
  std::optional<CallMode> call_mode = {};
};

struct Trial {
  const Configuration* configuration;
  std::uint64_t bits;
  Timing insert = {};
  Timing query = {};
};

class Tuner {
 public:
  Tuner(const Workload& workload, const PeerOptions& peer_options)
      : options_(workload.options), peer_options_(peer_options), kind_(workload.source.kind()) {
    linebloom_fpr_ = expected_fpr(kind_, shape_for(kind_, options_), options_.capacity);
    max_bits_per_key_ = peer_options.memory_factor * compute_linebloom_bits_per_key(options_);
    const std::size_t count = kind_ == KeyKind::kInt ? 1 << 20 : kMinBatchSize;
    keys_ = list_.assign(workload.source, count, [&](std::size_t i) {
      return workload.distinct_key_count == 0
                 ? i
                 : reduce_range(workload.distinct_key_count, splitmix64(i));
    });
    results_.resize(count);
  }

  // Returns the reason if the peer is excluded.
  std::optional<std::string> add_peer(const Peer& peer, std::vector<Candidate>& candidates) {
    if (!peer.blocked && options_.capacity > peer_options_.max_unblocked_keys) {
      return "unblocked, and slow to fill at this size";
    }
    std::vector<Trial> trials = create_trials(peer);
    if (trials.empty()) return "needs too many bits per key for this rate";
    std::erase_if(trials, [&](const Trial& trial) { return trial.bits > peer.max_bits; });
    if (trials.empty()) return "exceeds its maximum size";
    std::uint64_t used_bytes = 0;
    for (const Candidate& candidate : candidates) used_bytes += candidate.filter->size_bytes();
    const auto fits_in_memory = [&](std::uint64_t bits) {
      return used_bytes + bits / 8 <= kFilterBudgetBytes;
    };
    std::erase_if(trials, [&](const Trial& trial) { return !fits_in_memory(trial.bits); });
    if (trials.empty()) return "does not fit in memory with the other filters";

    for (Trial& trial : trials) run_trial(peer, trial);
    const Trial& fastest_insert = *std::ranges::min_element(
        trials, {}, [](const auto& trial) { return trial.insert.seconds; });
    const Trial& fastest_query = *std::ranges::min_element(
        trials, {}, [](const auto& trial) { return trial.query.seconds; });
    // A second filter is built only where its inserts are over 3% faster.
    const bool use_two_filters =
        fastest_insert.insert.seconds < 0.97 * fastest_query.insert.seconds &&
        fits_in_memory(fastest_insert.bits + fastest_query.bits);
    if (use_two_filters) {
      candidates.push_back(make_candidate(peer, fastest_insert));
      candidates.back().query_mode.reset();
    }
    candidates.push_back(make_candidate(peer, fastest_query));
    if (use_two_filters) candidates.back().insert_mode.reset();
    return std::nullopt;
  }

 private:
  std::vector<Trial> create_trials(const Peer& peer) const {
    static std::map<std::tuple<std::string, std::string, double>, std::optional<RateCurve>> curves;
    std::vector<Trial> trials;
    for (const Configuration& configuration : peer.configurations) {
      const auto [curve, is_new] =
          curves.try_emplace({peer.name, configuration.name, options_.fpr});
      if (is_new) {
        curve->second = calibrate(peer, configuration, options_.fpr, peer_options_.memory_factor);
      }
      if (!curve->second) continue;
      const double bits_per_key = curve->second->estimate_bits_per_key(linebloom_fpr_);
      if (bits_per_key > max_bits_per_key_) continue;
      const auto bits = static_cast<std::uint64_t>(
          std::ceil(bits_per_key * static_cast<double>(options_.capacity)));
      // A size that is 2% short is closer to the target rate than twice that size.
      trials.push_back(
          {&configuration, peer.power_of_two ? std::bit_ceil(bits - bits / 50) : bits});
    }
    return trials;
  }

  void run_trial(const Peer& peer, Trial& trial) {
    const std::uint64_t scale_divisor = (trial.bits + kMaxTrialBits - 1) / kMaxTrialBits;
    const auto filter =
        trial.configuration->make(trial.bits / scale_divisor, options_.capacity / scale_divisor);
    const Batch keys = keys_.slice(0, peer.blocked ? kAllKeys : kMinBatchSize);
    filter->clear();
    trial.insert = find_fastest_mode(peer.insert_modes,
                                     [&](CallMode call_mode) { filter->insert(keys, call_mode); });
    // Queries that stop at the first clear bit must not be timed on an overfull filter.
    if (options_.capacity < keys.size()) {
      filter->clear();
      filter->insert(keys.slice(0, options_.capacity), CallMode::kBulk);
    }
    trial.query = find_fastest_mode(peer.query_modes, [&](CallMode call_mode) {
      filter->query(keys, results_.data(), call_mode);
    });
  }

  template <class Operation>
  Timing find_fastest_mode(const std::vector<CallMode>& call_modes,
                           const Operation& operation) const {
    Timing best;
    for (int repetition = 0; repetition < 3; ++repetition) {
      for (const CallMode call_mode : call_modes) {
        if (peer_options_.single_key_only && call_mode == CallMode::kBulk) continue;
        const double seconds = measure_seconds([&] { operation(call_mode); });
        if (seconds < best.seconds) best = {seconds, call_mode};
      }
    }
    return best;
  }

  Candidate make_candidate(const Peer& peer, const Trial& trial) const {
    return {peer.name,
            peer.role,
            trial.configuration->make(trial.bits, options_.capacity),
            peer.blocked ? kSampleSize : kSlowSampleSize,
            trial.insert.call_mode,
            trial.query.call_mode,
            trial.configuration->name};
  }

  Options options_;
  PeerOptions peer_options_;
  KeyKind kind_;
  double linebloom_fpr_;
  double max_bits_per_key_;
  KeyList list_;
  Batch keys_;
  std::vector<std::uint8_t> results_;
};

}  // namespace

void add_peers(const Workload& workload, const PeerOptions& peer_options,
               CandidateSet& candidate_set) {
  const std::vector<Peer> peers = make_peers(workload.source.kind());
  if (peers.empty()) {
    candidate_set.notes.emplace_back("This build has no peers; ./run bench --peers adds them.");
    return;
  }
  Tuner tuner(workload, peer_options);
  for (const Peer& peer : peers) {
    if (peer.role == Role::kReference && !peer_options.include_references) continue;
    if (const auto reason = tuner.add_peer(peer, candidate_set.candidates)) {
      candidate_set.notes.push_back("Without " + peer.name + ": " + *reason + ".");
    }
  }
}

}  // namespace linebloom::bench
