#include "bench/stream_fixture.h"

#include <sys/resource.h>

#include <cmath>
#include <stdexcept>

#include "bench/buffered_adapter.h"
#include "bench/filter_fixture.h"
#include "bench/linebloom_adapter.h"
#include "bench/report.h"

namespace linebloom::bench {
namespace {

double get_peak_rss_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return 1024 * static_cast<double>(usage.ru_maxrss);
}

class StreamFixture : public Fixture {
 public:
  StreamFixture(const Options& options, unsigned threads)
      : options_(options),
        bulk_options_{.threads = threads},
        filter_(options),
        batch_size_(std::min<std::uint64_t>(options.capacity, kMaxBatchSize)),
        results_(std::max(batch_size_, kMinBatchSize)) {}

  Comparison set_up(const std::string& /*operation*/) override {
    return {{{"linebloom " + describe_thread_count(bulk_options_.threads), Role::kSubject,
              [this] { return measure_build(); }}}};
  }

  void verify(Comparison& comparison) override {
    const double query_ns = measure_member_queries();
    comparison.entries[0].bits_per_key =
        compute_bits_per_key(filter_.info().size_bytes(), options_.capacity);
    comparison.entries[0].fpr = measure_and_check_fpr();
    comparison.entries[0].scratch_bytes = inserter_bytes_;
    comparison.counters = {{"capacity", static_cast<double>(options_.capacity)},
                           {"query_ns_per_key", query_ns},
                           {"peak_memory_bytes", get_peak_rss_bytes()}};
    comparison.notes = {
        "Inserted " + format_number(1e9 / insert_ns_) + " keys/s in batches of " +
            format_count(kInserterBatchSize) + ", and queried " + format_number(1e9 / query_ns) +
            " keys/s in one batch of " + format_count(batch_size_) + ".",
        "No false negative among " + format_count(batch_size_) +
            " members, spread over the stream.",
        "The filter takes " + format_gigabytes(static_cast<double>(filter_.info().size_bytes())) +
            "; peak memory was " + format_gigabytes(get_peak_rss_bytes()) + "."};
  }

 private:
  static std::string format_gigabytes(double bytes) { return format_number(bytes / 1e9) + " GB"; }

  // Key generation is not timed. The inserter's allocation and page faults are.
  double measure_build() {
    filter_.clear();
    double generation_seconds = 0;
    const double total_seconds = measure_seconds([&] {
      auto inserter = filter_.create_bulk_inserter(bulk_options_);
      for (std::uint64_t first = 0; first < options_.capacity; first += kInserterBatchSize) {
        const std::size_t count =
            std::min<std::uint64_t>(kInserterBatchSize, options_.capacity - first);
        Batch keys;
        generation_seconds += measure_seconds([&] { keys = list_.assign_range({}, first, count); });
        inserter.insert_many(keys.ints);
      }
      inserter_bytes_ = inserter.size_bytes();
      inserter.flush();
    });
    const double seconds = total_seconds - generation_seconds;
    insert_ns_ = 1e9 * seconds / static_cast<double>(options_.capacity);
    return insert_ns_;
  }

  double measure_member_queries() {
    const Batch keys = list_.assign({}, batch_size_, [this](std::size_t i) {
      return reduce_range(options_.capacity, ~0ULL / batch_size_ * (i + 1));
    });
    const double ns = measure_ns_per_key(
        0, keys.size(), [&] { filter_.may_contain_many(keys.ints, results_, bulk_options_); });
    require_all_found("linebloom", {results_.data(), keys.size()});
    return ns;
  }

  double measure_and_check_fpr() {
    const Batch absent = list_.assign_range({}, kAbsentId, results_.size());
    const auto probe_count = static_cast<double>(absent.size());
    const double fpr =
        static_cast<double>(filter_.may_contain_many(absent.ints, {}, bulk_options_)) / probe_count;
    if (fpr > options_.fpr + 4 * std::sqrt(options_.fpr / probe_count)) {
      throw std::runtime_error("the measured rate, " + format_number(fpr) + ", is above " +
                               format_number(options_.fpr));
    }
    return fpr;
  }

  Options options_;
  BulkOptions bulk_options_;
  IntFilter filter_;
  std::size_t batch_size_;
  KeyList list_;
  std::vector<std::uint8_t> results_;
  double insert_ns_ = 0;
  std::uint64_t inserter_bytes_ = 0;
};

}  // namespace

Scenario make_stream_scenario(const std::string& name, const Options& options, unsigned threads) {
  return {
      name, {"insert"}, [=] { return std::make_unique<StreamFixture>(options, threads); }, true};
}

}  // namespace linebloom::bench
