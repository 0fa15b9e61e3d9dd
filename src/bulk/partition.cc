#include "src/bulk/partition.h"

#include <algorithm>
#include <atomic>

#include "src/bulk/chunks.h"

namespace linebloom::bulk {

Partition::Partition(const Job& job, const Plan& plan, std::uint64_t* scratch) noexcept
    : job_(job), plan_(plan), layout_(plan.get_layout()), scratch_(scratch) {
  clear_bins();
}

std::size_t Partition::run_rounds(parallel::Threads threads, const KeyHasher& hasher,
                                  const Keys& keys, const Answers& out) const {
  const std::size_t round_keys = plan_.thread_count * plan_.slice_keys;
  std::atomic<std::size_t> positive_count = 0;
  for (std::size_t start = 0; start < keys.size(); start += round_keys) {
    const auto get_first = [&](std::size_t index) { return start + index * plan_.slice_keys; };
    const auto get_keys = [&](std::size_t index) {
      return keys.slice(get_first(index), plan_.slice_keys);
    };
    parallel::run_tasks(threads, plan_.thread_count,
                        [&](std::size_t i) { scatter_keys(i, hasher, get_keys(i)); });
    probe_bins(threads, std::min(round_keys, keys.size() - start));
    if (plan_.has_results) {
      parallel::run_tasks(threads, plan_.thread_count, [&](std::size_t i) {
        positive_count += gather_results(i, get_first(i), get_keys(i).size(), out);
      });
    }
    clear_bins();
  }
  return positive_count;
}

void Partition::scatter_keys(std::size_t slice_index, const KeyHasher& hasher,
                             const Keys& keys) const {
  Slice slice = get_slice(slice_index);
  for_each_chunk(hasher, keys,
                 [&](std::size_t first, const std::uint64_t* hashes, std::size_t count) {
                   kernels::get_format_kernels(job_.view).scatter(
                       job_.view, hashes, count, slice.bins,
                       plan_.has_results ? slice.slots_by_key + first : nullptr);
                 });
  slice.bins.cursors[plan_.bin_count] = slice.bins.free_page;
}

void Partition::probe_bins(parallel::Threads threads, std::size_t key_count) const {
  // Reading a bin's blocks sequentially, while the previous bin is probed, is cheaper than random
  // access, provided that most of them are used.
  const bool is_dense = plan_.is_for_locality &&
                        (kBlockBytes << plan_.bin_shift) <= kMaxDenseBinBytes &&
                        key_count >= kMinDenseKeysPerBlock * job_.view.block_count;
  const kernels::ProbeMany kernel =
      kernels::get_probe_kernels(job_.view, job_.operation)
          .get_many(is_dense ? kernels::Prefetch::kToL1 : choose_prefetch(job_.view.size_bytes()));
  const std::size_t task_count = threads.count == 1 ? 1 : kProbeTasksPerThread * threads.count;
  parallel::run_tasks(threads, task_count, [&](std::size_t task) {
    const std::size_t end_bin = plan_.bin_count * (task + 1) / task_count;
    for (std::size_t bin = plan_.bin_count * task / task_count; bin < end_bin; ++bin) {
      kernels::Lookahead lookahead;
      if (is_dense && bin + 1 < end_bin) lookahead = make_lookahead(bin + 1, key_count);
      for (std::size_t index = 0; index < plan_.thread_count; ++index)
        probe_chain(kernel, index, bin, lookahead);
    }
  });
}

// The element after the cursors holds the first free page.
void Partition::clear_bins() const {
  for (std::size_t index = 0; index < plan_.thread_count; ++index) {
    std::uint32_t* const cursors = get_slice(index).bins.cursors;
    for (std::size_t bin = 0; bin < plan_.bin_count; ++bin)
      cursors[bin] = static_cast<std::uint32_t>(plan_.get_first_slot(bin));
    cursors[plan_.bin_count] = static_cast<std::uint32_t>(plan_.bin_count);
  }
}

Partition::Slice Partition::get_slice(std::size_t index) const {
  std::uint64_t* const base = scratch_ + index * layout_.end;
  const auto get_array = [&](std::size_t offset) {
    return reinterpret_cast<std::uint32_t*>(base + offset);
  };
  std::uint32_t* const cursors = get_array(layout_.cursors);
  return {{base, get_array(layout_.next_page), cursors, cursors[plan_.bin_count], plan_.page_shift,
           plan_.bin_shift},
          get_array(layout_.slots_by_key),
          base + layout_.results_by_slot};
}

kernels::Lookahead Partition::make_lookahead(std::size_t bin, std::size_t key_count) const {
  const auto get_address = [&](std::uint64_t index) {
    const std::uint64_t block = std::min(index << plan_.bin_shift, job_.view.block_count);
    return reinterpret_cast<const char*>(job_.view.words) + block * kBlockBytes;
  };
  const std::size_t line_count = job_.view.block_count * kernels::kTileKeys / key_count + 1;
  return {.next = get_address(bin),
          .end = get_address(bin + 1),
          .bytes_per_tile = line_count * kBlockBytes};
}

void Partition::probe_chain(kernels::ProbeMany kernel, std::size_t slice_index, std::size_t bin,
                            kernels::Lookahead& lookahead) const {
  const Slice slice = get_slice(slice_index);
  const unsigned shift = plan_.page_shift;
  const std::size_t cursor = slice.bins.cursors[bin];
  for (std::size_t slot = plan_.get_first_slot(bin);;) {
    const std::size_t page = slot >> shift;
    const bool is_last = page == cursor >> shift;
    const std::size_t end = is_last ? cursor : (page + 1) << shift;
    const std::size_t next = is_last ? 0 : std::size_t{slice.bins.next_page[page]} << shift;
    lookahead.hashes = is_last ? get_next_chain(slice_index, bin) : slice.bins.slots + next;

    const blocks::StripeLocks::RangeGuard guard(job_.locks, bin << plan_.bin_shift,
                                                (bin + 1) << plan_.bin_shift);
    kernel(job_.view, slice.bins.slots + slot, end - slot,
           plan_.has_results ? slice.results_by_slot + slot / 64 : nullptr, lookahead);
    if (is_last) return;
    slot = next;
  }
}

// The start of the chain that is probed after this one.
const std::uint64_t* Partition::get_next_chain(std::size_t slice_index, std::size_t bin) const {
  if (slice_index + 1 == plan_.thread_count) return scratch_ + plan_.get_first_slot(bin + 1);
  return scratch_ + (slice_index + 1) * layout_.end + plan_.get_first_slot(bin);
}

std::size_t Partition::gather_results(std::size_t slice_index, std::size_t start,
                                      std::size_t key_count, const Answers& out) const {
  const Slice slice = get_slice(slice_index);
  std::size_t positive_count = 0;
  for (std::size_t first = 0; first < key_count; first += kChunkKeys) {
    const std::size_t count = std::min(kChunkKeys, key_count - first);
    ResultWords words;
    job_.target().gather(slice.results_by_slot, slice.slots_by_key + first, count, words.data());
    positive_count += write_results(job_.target(), out, start + first, words, count);
  }
  return positive_count;
}

}  // namespace linebloom::bulk
