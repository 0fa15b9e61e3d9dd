// Adapters for linebloom's filters, compiled with the default flags as a user's code is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "bench/filter_adapter.h"
#include "linebloom/linebloom.h"

namespace linebloom::bench {

struct CallOptions {
  unsigned threads = 1;
  std::size_t batch_size = kAllKeys;  // per bulk call
  std::optional<std::size_t> scratch_bytes = std::nullopt;
};

inline std::string describe_thread_count(unsigned threads) {
  if (threads == 1) return "on 1 thread";
  return "on " + (threads == 0 ? "all" : std::to_string(threads)) + " threads";
}

template <class Filter>
class LinebloomAdapter : public FilterAdapter {
 public:
  LinebloomAdapter(KeyKind kind, const typename Filter::Options& options,
                   const CallOptions& call_options = {})
      : filter_(kind, options), call_options_(call_options) {}

  std::uint64_t size_bytes() const override { return filter_.info().size_bytes(); }
  void clear() override { filter_.clear(); }

  void insert(const Batch& batch, CallMode call_mode) override {
    batch.visit([&](auto keys) {
      if (call_mode == CallMode::kLoop) {
        for (const auto& key : keys) filter_.insert(filter_.hash_key(key));
        return;
      }
      for_each_batch(keys.size(), [&](std::size_t first, std::size_t count) {
        filter_.insert_many(
            keys.subspan(first, count),
            {.threads = call_options_.threads, .scratch_bytes = call_options_.scratch_bytes});
      });
    });
  }

  void query(const Batch& batch, std::uint8_t* out, CallMode call_mode) override {
    batch.visit([&](auto keys) {
      if (call_mode == CallMode::kLoop) {
        query_each(keys, out,
                   [&](const auto& key) { return filter_.may_contain(filter_.hash_key(key)); });
        return;
      }
      for_each_batch(keys.size(), [&](std::size_t first, std::size_t count) {
        filter_.may_contain_many(
            keys.subspan(first, count), std::span(out + first, count),
            {.threads = call_options_.threads, .scratch_bytes = call_options_.scratch_bytes});
      });
    });
  }

 private:
  template <class Visitor>
  void for_each_batch(std::size_t key_count, const Visitor& visitor) const {
    const std::size_t step = std::min(call_options_.batch_size, key_count);
    for (std::size_t first = 0; first < key_count; first += step) {
      visitor(first, std::min(step, key_count - first));
    }
  }

  Filter filter_;
  CallOptions call_options_;
};

// The fixed-size filter, called in bulk.
inline Candidate make_bulk_candidate(std::string name, Role role, KeyKind kind,
                                     const Options& options, const CallOptions& call_options = {}) {
  return {std::move(name), role,
          std::make_shared<LinebloomAdapter<BlockFilter>>(kind, options, call_options),
          call_options.batch_size == kAllKeys ? kAllKeys : kSampleSize};
}

// Any filter, called one key at a time.
inline Candidate make_loop_candidate(std::string name, Role role,
                                     std::shared_ptr<FilterAdapter> filter) {
  return {std::move(name), role, std::move(filter), kSampleSize, CallMode::kLoop, CallMode::kLoop};
}

}  // namespace linebloom::bench
