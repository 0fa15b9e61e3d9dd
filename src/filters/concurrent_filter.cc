// Writers lock the stripe of blocks that they modify. Readers need no lock, because an insert only
// sets bits: any mix of old and new words contains every earlier key.
//
// A query's vector load can overlap a writer's vector store, which C++ calls a data race. It is
// safe on x86-64 and AArch64: neither tears a byte, both order all accesses to one byte, a writer
// holds the lock from its load to its store, and the kernels are called through pointers, so the
// compiler cannot reuse a load across calls. Under ThreadSanitizer only scalar atomics are used.
#include "linebloom/concurrent_filter.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

#include "src/blocks/stripe_locks.h"
#include "src/bulk/bulk.h"

namespace linebloom {

ConcurrentFilter::ConcurrentFilter(BlockFilter&& filter) try
    : AnyFilter(filter.info()),
      part_(std::move(filter).release_part()),
      locks_(std::make_shared<blocks::StripeLocks>(info_.block_count)) {
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

ConcurrentFilter::ConcurrentFilter(KeyKind kind, const Options& options,
                                   std::pmr::memory_resource* memory_resource)
    : ConcurrentFilter(BlockFilter(kind, options, memory_resource)) {}

bool ConcurrentFilter::insert_if_absent(Hash hash) noexcept {
  blocks::StripeLocks::Lock& stripe = locks_->get_lock(part_.blocks.view().find_block(hash.value));
  // Another core may own the lock's line; prefetch it while the block is loaded.
  __builtin_prefetch(&stripe, 1);
  if (ConcurrentFilter::may_contain(hash)) return false;
  const std::lock_guard lock(stripe);
  return part_.blocks.insert_if_absent(hash.value);
}

void ConcurrentFilter::clear() noexcept {
  flush_inserters();
  visit_ranges(part_, [](const detail::BlockView& range) {
    for (std::uint64_t& word : std::span(range.words, range.block_count * detail::kBlockWords)) {
      std::atomic_ref(word).store(0, std::memory_order_relaxed);
    }
  });
}

void ConcurrentFilter::visit_ranges(const detail::Part& part, const RangeVisitor& visit) const {
  const detail::BlockView& view = part.blocks.view();
  const std::uint64_t stripe_blocks = std::uint64_t{1} << locks_->shift();
  for (std::uint64_t first = 0; first < view.block_count; first += stripe_blocks) {
    const std::lock_guard lock(locks_->get_lock(first));
    visit(view.slice(first, std::min(stripe_blocks, view.block_count - first)));
  }
}

std::size_t ConcurrentFilter::insert_batch(const Keys& keys, const Answers* out,
                                           const BulkOptions& options) {
  return bulk::run_insert(part_.blocks.view(), locks_.get(), hasher(), keys, out, options);
}

std::unique_ptr<AnyFilter> make_concurrent(std::unique_ptr<AnyFilter> filter) try {
  auto* const fixed = dynamic_cast<BlockFilter*>(filter.get());
  if (fixed == nullptr) return filter;
  return std::make_unique<ConcurrentFilter>(std::move(*fixed));
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

}  // namespace linebloom
