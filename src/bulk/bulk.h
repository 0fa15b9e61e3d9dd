// Bulk calls on one range of blocks.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/kernels.h"
#include "linebloom/bulk.h"
#include "linebloom/key_hasher.h"
#include "src/blocks/stripe_locks.h"

namespace linebloom::bulk {

struct Job {
  const detail::BlockView& view;
  kernels::Operation operation;
  blocks::StripeLocks* locks = nullptr;  // to hold while writing, if there may be other writers

  const kernels::Target& target() const noexcept { return kernels::get_target(view.target_index); }
};

// Probes each hash's block directly, on this thread. Bit i of `results` is for hash i.
void probe_hashes(const Job& job, const std::uint64_t* hashes, std::size_t count,
                  std::uint64_t* results) noexcept;

// A whole bulk call, by the path that choose_plan() selects. `out` is not Indices, and kInsert
// ignores it. Returns the count of true results.
std::size_t run_job(const Job& job, const KeyHasher& hasher, const Keys& keys, const Answers& out,
                    const BulkOptions& options);

// run_job() for AnyFilter::insert_batch().
inline std::size_t run_insert(const detail::BlockView& view, blocks::StripeLocks* locks,
                              const KeyHasher& hasher, const Keys& keys, const Answers* out,
                              const BulkOptions& options) {
  using kernels::Operation;
  if (out == nullptr) return run_job({view, Operation::kInsert, locks}, hasher, keys, {}, options);
  return run_job({view, Operation::kInsertIfAbsent, locks}, hasher, keys, *out, options);
}

}  // namespace linebloom::bulk
