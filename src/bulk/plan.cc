#include "src/bulk/plan.h"

#include <algorithm>
#include <bit>

#include "src/platform/cpu.h"

namespace linebloom::bulk {
namespace {

using kernels::Operation;

constexpr std::size_t kMiB = std::size_t{1} << 20;
constexpr std::size_t kMaxDefaultScratchBytes = 1024 * kMiB;

// Bins should fit the L2 cache, but the line that each one is filling must stay cached too.
// Restoring the order of results reads a second line for each bin, and so favors fewer bins.
constexpr std::size_t kInsertBinBytes = kMiB / 8;
constexpr std::size_t kQueryBinBytes = kMiB / 4;
constexpr std::size_t kMaxBins = 1024;

// A TLB holds about 2,048 huge pages. Beyond them, sorting saves a page walk for each key, however
// few keys a block gets.
constexpr std::uint64_t kTlbReachBytes = 4096 * kMiB;
constexpr std::size_t kMinSparseRoundKeys = std::size_t{1} << 24;

// Longer rounds save too little to repay their pages.
constexpr std::size_t kMaxBufferedKeysPerBlock = 8;

constexpr std::size_t kMinPartitionedKeys = 16384;
// From this batch size, sorting costs less than taking a lock for each key.
constexpr std::size_t kMinPartitionedKeysWithLocks = 4096;

// Longer slices fault in more pages; shorter ones synchronize the threads more often.
constexpr std::size_t kMinWriterSliceKeys = std::size_t{1} << 14;
constexpr std::size_t kMaxWriterSliceKeys = std::size_t{1} << 19;
// This many bulk writers can work on a concurrent filter at once.
constexpr std::size_t kLockedBins = 32;

// Selecting costs every thread about a tenth of a direct insert for each key of the batch.
constexpr unsigned kMaxSelectingThreads = 4;
constexpr std::size_t kMinSelectingBytes = 16 * kMiB;

// Slot indices have 32 bits.
constexpr std::size_t kMaxSliceKeys = std::size_t{1} << 31;

constexpr std::size_t ceil_div(std::size_t a, std::size_t b) { return (a + b - 1) / b; }

Plan choose_bins(const PlanInput& input, std::size_t requested_bin_count) {
  const std::size_t max_bins =
      std::max(requested_bin_count, kProbeTasksPerThread * input.thread_count);
  Plan plan{.path = Path::kPartitioned, .thread_count = input.thread_count};
  plan.has_results = input.operation != Operation::kInsert;
  plan.bin_shift = std::bit_width((input.block_count - 1) / max_bins);
  plan.bin_count = ((input.block_count - 1) >> plan.bin_shift) + 1;
  return plan;
}

// Splits the batch into equal rounds, at least `round_count` of them, that fit in `max_bytes`.
bool choose_slices(std::size_t key_count, std::size_t round_count, std::size_t max_bytes,
                   Plan& plan) {
  for (;; round_count += round_count / 16 + 1) {
    plan.slice_keys = 64 * ceil_div(key_count, round_count * plan.thread_count * 64);
    // With too few keys in a bin, the kernel's pipeline never fills.
    if (plan.slice_keys <= std::max<std::size_t>(32 * plan.bin_count, 64)) return false;
    // The pipeline drains after each page, but each bin leaves a page partly empty.
    const std::size_t bin_keys = plan.slice_keys / plan.bin_count;
    plan.page_shift = std::clamp(static_cast<unsigned>(std::bit_width(bin_keys / 8)), 6U, 12U);
    if (plan.slice_keys <= kMaxSliceKeys && plan.get_scratch_bytes() <= max_bytes) return true;
  }
}

std::size_t get_default_scratch_bytes(const PlanInput& input) {
  return std::min<std::size_t>(input.size_bytes(), kMaxDefaultScratchBytes);
}

bool pays_for_pages(const PlanInput& input) { return !input.has_workspace && !input.scratch_bytes; }

// Each round reads the whole filter once, so it needs several keys for each block. Restoring the
// order of the results costs more, and needs more keys.
std::optional<Plan> plan_for_locality(const PlanInput& input, std::size_t min_round_count,
                                      std::size_t max_bytes) {
  const bool is_insert = input.operation == Operation::kInsert;
  const std::size_t min_round_keys = input.size_bytes() >= kTlbReachBytes
                                         ? kMinSparseRoundKeys
                                         : (is_insert ? 3 : 6) * input.block_count / 2;
  if (input.size_bytes() < kMinUncachedBytes || input.key_count < min_round_count * min_round_keys)
    return std::nullopt;
  const std::size_t bin_bytes = is_insert ? kInsertBinBytes : kQueryBinBytes;
  Plan plan = choose_bins(input, std::min<std::size_t>(input.size_bytes() / bin_bytes, kMaxBins));
  plan.is_for_locality = true;
  if (!choose_slices(input.key_count, min_round_count, max_bytes, plan) ||
      plan.slice_keys * plan.thread_count < min_round_keys) {
    return std::nullopt;
  }
  return plan;
}

// Here bins only separate the writers, so a few bins and short rounds suffice.
std::optional<Plan> plan_for_writers(const PlanInput& input, std::size_t min_round_count,
                                     std::size_t max_bytes) {
  // On integers, two threads repay sorting only beyond the cache, and not if its pages are new.
  const bool has_slow_keys =
      input.has_string_keys || (input.size_bytes() >= kMinUncachedBytes && !pays_for_pages(input));
  if (!input.has_contended_locks && input.thread_count < (has_slow_keys ? 2 : 4))
    return std::nullopt;
  Plan plan = choose_bins(input, input.has_contended_locks ? kLockedBins : 0);
  const std::size_t thread_keys = ceil_div(input.key_count, plan.thread_count);
  const std::size_t slice_keys = std::max(
      std::clamp(ceil_div(thread_keys, min_round_count), kMinWriterSliceKeys, kMaxWriterSliceKeys),
      512 * plan.bin_count);
  const std::size_t round_count = ceil_div(thread_keys, slice_keys);
  if (!choose_slices(input.key_count, round_count, max_bytes, plan)) return std::nullopt;
  return plan;
}

bool should_select(const PlanInput& input) {
  return input.can_select && input.operation == Operation::kInsert && !input.has_string_keys &&
         input.thread_count > 1 && input.thread_count <= kMaxSelectingThreads &&
         input.size_bytes() >= kMinSelectingBytes;
}

}  // namespace

// Bins fill at the same rate. If all began at the start of a page, the lines that hold their hashes
// and their results would compete for a few cache sets. So they are staggered by whole words of
// results, which wastes less than half a page per bin.
std::size_t Plan::get_first_slot(std::size_t bin) const noexcept {
  return (bin << page_shift) + bin * kernels::kTileKeys % (std::size_t{1} << page_shift);
}

Plan::Layout Plan::get_layout() const noexcept {
  const auto count_words = [](std::size_t bytes) { return 8 * ceil_div(bytes, 64); };
  const std::size_t page_count = bin_count + ceil_div(bin_count, 2) + (slice_keys >> page_shift);
  const std::size_t slot_count = page_count << page_shift;
  Layout layout{};
  layout.next_page = slot_count;
  layout.cursors = layout.next_page + count_words(4 * page_count);
  layout.slots_by_key = layout.cursors + count_words(4 * (bin_count + 1));
  layout.results_by_slot = layout.slots_by_key + (has_results ? count_words(4 * slice_keys) : 0);
  layout.end = layout.results_by_slot + (has_results ? count_words(slot_count / 8) : 0);
  return layout;
}

Plan choose_plan(const PlanInput& input) noexcept {
  if (input.key_count <
      (input.has_contended_locks ? kMinPartitionedKeysWithLocks : kMinPartitionedKeys))
    return {};
  const std::size_t max_bytes = input.scratch_bytes.value_or(get_default_scratch_bytes(input));
  // In a virtual machine, faulting in a byte can cost as much as sorting saves on one key. So new
  // pages must serve several rounds.
  const std::size_t min_round_count = !pays_for_pages(input)                  ? 1
                                      : input.operation == Operation::kInsert ? 6
                                                                              : 10;
  if (auto plan = plan_for_locality(input, min_round_count, max_bytes)) return *plan;
  if (input.operation == Operation::kQuery) return {.thread_count = input.thread_count};
  if (should_select(input)) return {.path = Path::kSelecting, .thread_count = input.thread_count};
  // A contended batch would take its locks again in each round.
  return plan_for_writers(input, input.has_contended_locks ? 1 : min_round_count, max_bytes)
      .value_or(Plan{});
}

Plan choose_buffer_plan(std::uint64_t block_count, unsigned thread_count,
                        std::optional<std::size_t> scratch_bytes) noexcept {
  PlanInput input{
      .block_count = block_count, .thread_count = thread_count, .scratch_bytes = scratch_bytes};
  const std::size_t max_bytes = scratch_bytes.value_or(get_default_scratch_bytes(input));
  // A stream has no length, so plan many rounds of the largest size. They then shrink in small
  // steps.
  constexpr std::size_t kRoundCount = 64;
  input.key_count = kRoundCount * kMaxBufferedKeysPerBlock * block_count;
  return plan_for_locality(input, kRoundCount, max_bytes).value_or(Plan{});
}

kernels::Prefetch choose_prefetch(std::uint64_t size_bytes) noexcept {
  using kernels::Prefetch;
  // Within half of the L2 cache, prefetching would only add instructions.
  static const std::uint64_t kMaxCachedBytes = platform::get_l2_cache_bytes() / 2;
  // Intel's L2 tracks more outstanding misses than its L1. Zen 5 loses a tenth by stopping at L2.
  static const Prefetch kFromMemory = platform::is_intel_cpu() ? Prefetch::kToL2 : Prefetch::kToL1;
  if (size_bytes <= kMaxCachedBytes) return Prefetch::kNone;
  return size_bytes <= 32 * kMiB ? Prefetch::kToL1 : kFromMemory;
}

}  // namespace linebloom::bulk
