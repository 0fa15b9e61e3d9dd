// The fixed-size filter as a large job uses it: inserts arrive in batches and go through a bulk
// inserter, and queries reuse a workspace.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "bench/filter_adapter.h"
#include "linebloom/linebloom.h"

namespace linebloom::bench {

inline constexpr std::size_t kInserterBatchSize = 65'536;

class BufferedAdapter final : public FilterAdapter {
 public:
  BufferedAdapter(const Options& options, unsigned threads) : filter_(options), threads_(threads) {}

  std::uint64_t size_bytes() const override { return filter_.info().size_bytes(); }
  std::uint64_t get_insert_scratch_bytes() const override { return max_inserter_bytes_; }
  std::uint64_t get_query_scratch_bytes() const override { return workspace_.size_bytes(); }
  void clear() override { filter_.clear(); }

  std::size_t count_insert_passes(std::size_t key_count) const override {
    return std::max<std::size_t>(filter_.info().capacity / key_count, 1);
  }

  // Each call creates and destroys an inserter, so its page faults are timed.
  void insert(const Batch& batch, CallMode /*call_mode*/) override {
    auto inserter = filter_.create_bulk_inserter({.threads = threads_});
    for (std::size_t pass = count_insert_passes(batch.size()); pass > 0; --pass) {
      for (std::size_t first = 0; first < batch.size(); first += kInserterBatchSize)
        inserter.insert_many(batch.slice(first, kInserterBatchSize).ints);
    }
    max_inserter_bytes_ = std::max<std::uint64_t>(max_inserter_bytes_, inserter.size_bytes());
    inserter.flush();
  }

  void query(const Batch& batch, std::uint8_t* out, CallMode /*call_mode*/) override {
    filter_.may_contain_many(batch.ints, std::span(out, batch.size()),
                             {.threads = threads_, .workspace = &workspace_});
  }

 private:
  IntFilter filter_;
  unsigned threads_;
  Workspace workspace_;
  std::uint64_t max_inserter_bytes_ = 0;
};

}  // namespace linebloom::bench
