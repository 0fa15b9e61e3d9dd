// The partitioned path. A batch is processed in rounds of three steps: each thread sorts a slice of
// the keys into bins of adjacent blocks; threads take whole bins and probe them, slice by slice;
// each slice's results are restored to key order. So random access stays within the cache, no two
// threads write one block, and a block receives its keys in the batch's order.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/bulk/bulk.h"
#include "src/bulk/plan.h"
#include "src/parallel/parallel_for.h"

namespace linebloom::bulk {

class Partition {
 public:
  // `scratch` has plan.get_scratch_bytes(). The job and the plan must outlive this.
  Partition(const Job& job, const Plan& plan, std::uint64_t* scratch) noexcept;

  // Runs a whole batch, and returns the count of true results.
  std::size_t run_rounds(parallel::Threads threads, const KeyHasher& hasher, const Keys& keys,
                         const Answers& out) const;

  // The steps of a round. A slice takes at most plan.slice_keys keys; with results, in one call.
  void scatter_keys(std::size_t slice_index, const KeyHasher& hasher, const Keys& keys) const;
  void probe_bins(parallel::Threads threads, std::size_t key_count) const;
  void clear_bins() const;

 private:
  // One slice's portion of the scratch memory.
  struct Slice {
    kernels::Bins bins;
    std::uint32_t* slots_by_key;  // only if there are results
    std::uint64_t* results_by_slot;
  };

  Slice get_slice(std::size_t index) const;
  kernels::Lookahead make_lookahead(std::size_t bin, std::size_t key_count) const;
  void probe_chain(kernels::ProbeMany kernel, std::size_t slice_index, std::size_t bin,
                   kernels::Lookahead& lookahead) const;
  const std::uint64_t* get_next_chain(std::size_t slice_index, std::size_t bin) const;
  std::size_t gather_results(std::size_t slice_index, std::size_t start, std::size_t key_count,
                             const Answers& out) const;

  const Job& job_;
  const Plan& plan_;
  Plan::Layout layout_;
  std::uint64_t* scratch_;
};

}  // namespace linebloom::bulk
