#include "bench/filter_types.h"

#include <future>

#include "bench/linebloom_adapter.h"
#include "linebloom/concurrent_filter.h"
#include "linebloom/growing_filter.h"
#include "linebloom/window_filter.h"

namespace linebloom::bench {
namespace {

// Each half of a batch is processed by its own thread.
class TwoThreadAdapter : public LinebloomAdapter<ConcurrentFilter> {
 public:
  using LinebloomAdapter::LinebloomAdapter;

  void insert(const Batch& keys, CallMode call_mode) override {
    process_halves(keys, [&](const Batch& half, std::size_t /*first*/) {
      LinebloomAdapter::insert(half, call_mode);
    });
  }
  void query(const Batch& keys, std::uint8_t* out, CallMode call_mode) override {
    process_halves(keys, [&](const Batch& half, std::size_t first) {
      LinebloomAdapter::query(half, out + first, call_mode);
    });
  }

 private:
  template <class Visitor>
  static void process_halves(const Batch& keys, const Visitor& visitor) {
    const std::size_t middle = keys.size() / 2;
    auto other =
        std::async(std::launch::async, [&] { visitor(keys.slice(middle, kAllKeys), middle); });
    visitor(keys.slice(0, middle), 0);
    other.get();
  }
};

// clear() refills one generation with unrelated keys.
class PrefilledWindowAdapter : public LinebloomAdapter<WindowFilter> {
 public:
  explicit PrefilledWindowAdapter(const Options& options)
      : LinebloomAdapter(KeyKind::kInt, {.capacity = options.capacity, .fpr = options.fpr}),
        prefill_keys_(list_.assign_range({}, kAbsentId / 2, options.capacity)) {}

  void clear() override {
    LinebloomAdapter::clear();
    insert(prefill_keys_, CallMode::kBulk);
  }

 private:
  KeyList list_;
  Batch prefill_keys_;
};

template <class Adapter>
std::shared_ptr<Adapter> make_integer_adapter(const Workload& workload,
                                              const CallOptions& call_options = {}) {
  return std::make_shared<Adapter>(KeyKind::kInt, workload.options, call_options);
}

template <class AdapterFactory>
CandidateSet compare_with_fixed(const std::string& name, const Workload& workload,
                                const AdapterFactory& make_adapter) {
  CandidateSet candidate_set{
      {make_bulk_candidate("fixed", Role::kBaseline, KeyKind::kInt, workload.options),
       {name, Role::kSubject, make_adapter()},
       make_loop_candidate("fixed, single calls", Role::kReference,
                           make_integer_adapter<LinebloomAdapter<BlockFilter>>(workload)),
       make_loop_candidate(name + ", single calls", Role::kReference, make_adapter())}};
  return candidate_set;
}

}  // namespace

CandidateSet make_concurrent_bulk_candidates(const Workload& workload) {
  // All rows use one batch size, or a single caller would sort batches twice as large.
  const CallOptions call_options{.batch_size = 65'536};
  return {
      {{"1 caller", Role::kBaseline,
        make_integer_adapter<LinebloomAdapter<ConcurrentFilter>>(workload, call_options),
        kSampleSize},
       {"2 callers", Role::kSubject, make_integer_adapter<TwoThreadAdapter>(workload, call_options),
        kSampleSize},
       {"fixed", Role::kReference,
        make_integer_adapter<LinebloomAdapter<BlockFilter>>(workload, call_options), kSampleSize}}};
}

CandidateSet make_concurrent_single_candidates(const Workload& workload) {
  CandidateSet candidate_set = make_concurrent_bulk_candidates(workload);
  for (Candidate& candidate : candidate_set.candidates) {
    candidate.insert_mode = candidate.query_mode = CallMode::kLoop;
  }
  return candidate_set;
}

CandidateSet make_concurrent_small_batch_candidates(const Workload& workload) {
  const CallOptions call_options{.batch_size = 2048};
  return {
      {make_bulk_candidate("fixed", Role::kBaseline, KeyKind::kInt, workload.options, call_options),
       {"concurrent", Role::kSubject,
        make_integer_adapter<LinebloomAdapter<ConcurrentFilter>>(workload, call_options),
        kSampleSize}}};
}

CandidateSet make_growing_candidates(const Workload& workload) {
  const GrowingOptions options{.capacity = (workload.options.capacity + 9'999) / 10'000,
                               .fpr = workload.options.fpr};
  return compare_with_fixed("growing", workload, [&] {
    return std::make_shared<LinebloomAdapter<GrowingFilter>>(KeyKind::kInt, options);
  });
}

CandidateSet make_window_candidates(const Workload& workload) {
  return compare_with_fixed("window", workload, [&] {
    return std::make_shared<PrefilledWindowAdapter>(workload.options);
  });
}

}  // namespace linebloom::bench
