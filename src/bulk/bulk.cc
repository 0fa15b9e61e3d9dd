#include "src/bulk/bulk.h"

#include <bit>
#include <mutex>
#include <utility>

#include "src/bulk/chunks.h"
#include "src/bulk/partition.h"
#include "src/bulk/plan.h"

namespace linebloom::bulk {
namespace {

using kernels::Operation;

// An uncontended writer locks the whole filter for this many keys at a time, and so pays for each
// lock once. That bounds another writer's wait to tens of microseconds.
constexpr std::size_t kExclusiveKeys = 4096;

// In cache, a lock per key costs several inserts, so two writers are faster taking turns.
bool is_contended(const Job& job) noexcept {
  return job.locks->get_bulk_writer_count() > (job.view.size_bytes() < kMinUncachedBytes ? 2 : 1);
}

void probe_without_locks(const detail::BlockView& view, Operation operation,
                         const std::uint64_t* hashes, std::size_t count,
                         std::uint64_t* results) noexcept {
  const kernels::ProbeMany kernel =
      kernels::get_probe_kernels(view, operation).get_many(choose_prefetch(view.size_bytes()));
  kernels::Lookahead lookahead{.hashes = hashes + kernels::kStreamKeys};
  kernel(view, hashes, count, results, lookahead);
}

// A bulk query loads the blocks into the cache, and leaves only the absent keys to take a lock.
[[gnu::noinline]] void insert_with_key_locks(const Job& job, const std::uint64_t* hashes,
                                             std::size_t count, std::uint64_t* results) noexcept {
  const detail::BlockView view = job.view;
  const kernels::ProbeOne insert = kernels::get_probe_kernels(view, Operation::kInsertIfAbsent).one;
  probe_without_locks(view, Operation::kQuery, hashes, count, results);
  for (std::size_t first = 0; first < count; first += kernels::kTileKeys, ++results) {
    std::uint64_t absent = kernels::invert_result_mask(*results, count - first);
    *results = 0;
    for (; absent != 0; absent &= absent - 1) {
      const int i = std::countr_zero(absent);
      const std::uint64_t hash = hashes[first + i];
      const std::lock_guard lock(job.locks->get_lock(view.find_block(hash)));
      *results |= std::uint64_t{insert(view, hash)} << i;
    }
  }
}

std::size_t run_direct(const Job& job, parallel::Threads threads, const KeyHasher& hasher,
                       const Keys& keys, const Answers& out) {
  if (job.operation == Operation::kInsert) {
    for_each_chunk(hasher, keys, [&](std::size_t, const std::uint64_t* hashes, std::size_t count) {
      ResultWords unused;
      probe_hashes(job, hashes, count, unused.data());
    });
    return 0;
  }
  return probe_chunks(job.target(), hasher, keys, out, threads,
                      [&](const std::uint64_t* hashes, std::size_t count, std::uint64_t* results) {
                        probe_hashes(job, hashes, count, results);
                      });
}

// Each thread reads every key, and inserts those of its own range of blocks.
void run_selecting(const Job& job, parallel::Threads threads, const KeyHasher& hasher,
                   const Keys& keys) {
  parallel::run_tasks(threads, threads.count, [&](std::size_t index) {
    const std::uint64_t first_block = job.view.block_count * index / threads.count;
    const std::uint64_t end_block = job.view.block_count * (index + 1) / threads.count;
    const detail::BlockView range = job.view.slice(first_block, end_block - first_block);
    std::array<std::uint64_t, 2 * kBufferKeys> selected;
    std::size_t selected_count = 0;
    const auto flush = [&] {
      probe_hashes(job, selected.data(), std::exchange(selected_count, 0), nullptr);
    };
    for_each_chunk(hasher, keys, [&](std::size_t, const std::uint64_t* hashes, std::size_t count) {
      for (std::size_t first = 0; first < count; first += kBufferKeys) {
        selected_count += kernels::get_format_kernels(job.view).select(
            range, hashes + first, std::min(kBufferKeys, count - first), &selected[selected_count]);
        if (selected_count > kBufferKeys) flush();
      }
    });
    flush();
  });
}

}  // namespace

void probe_hashes(const Job& job, const std::uint64_t* hashes, std::size_t count,
                  std::uint64_t* results) noexcept {
  if (job.locks == nullptr)
    return probe_without_locks(job.view, job.operation, hashes, count, results);
  if (count < job.locks->get_stripe_count() || is_contended(job))
    return insert_with_key_locks(job, hashes, count, results);
  for (std::size_t first = 0; first < count; first += kExclusiveKeys) {
    const blocks::StripeLocks::RangeGuard guard(job.locks, 0, job.view.block_count);
    probe_without_locks(job.view, job.operation, hashes + first,
                        std::min(kExclusiveKeys, count - first),
                        results + first / kernels::kTileKeys);
  }
}

std::size_t run_job(const Job& job, const KeyHasher& hasher, const Keys& keys, const Answers& out,
                    const BulkOptions& options) {
  const blocks::StripeLocks::BulkWriterGuard writer(keys.size() >= kernels::kTileKeys ? job.locks
                                                                                      : nullptr);
  // On a short batch, planning would cost as much as the kernel.
  if (keys.size() <= kBufferKeys && keys.get_precomputed_hashes() != nullptr) {
    ResultWords words;
    probe_hashes(job, keys.get_precomputed_hashes(), keys.size(), words.data());
    return job.operation == Operation::kInsert
               ? 0
               : write_results(job.target(), out, 0, words, keys.size());
  }
  const parallel::Threads threads = choose_threads(keys, options);
  PlanInput input{.block_count = job.view.block_count,
                  .key_count = keys.size(),
                  .operation = job.operation,
                  .thread_count = threads.count,
                  .scratch_bytes = options.scratch_bytes,
                  .has_workspace = options.workspace != nullptr,
                  .has_string_keys = !keys.matches_key_kind(KeyKind::kInt),
                  .has_contended_locks = job.locks != nullptr && is_contended(job),
                  .can_select = job.locks == nullptr &&
                                kernels::get_format_kernels(job.view).select != nullptr};
  Plan plan = choose_plan(input);
  if (plan.path == Path::kPartitioned) {
    Workspace temporary;
    Workspace& workspace = options.workspace != nullptr ? *options.workspace : temporary;
    if (std::uint64_t* const scratch = workspace.try_reserve(plan.get_scratch_bytes())) {
      return Partition(job, plan, scratch).run_rounds(threads, hasher, keys, out);
    }
    input.scratch_bytes = 0;
    plan = choose_plan(input);
  }
  if (plan.path == Path::kDirect)
    return run_direct(job, {plan.thread_count, threads.executor}, hasher, keys, out);
  run_selecting(job, threads, hasher, keys);
  return 0;
}

}  // namespace linebloom::bulk
