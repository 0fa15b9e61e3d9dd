#include "src/bulk/insert_buffer.h"

#include <algorithm>
#include <limits>

#include "src/bulk/chunks.h"

namespace linebloom::bulk {

InsertBuffer::InsertBuffer(const detail::BlockView& view, blocks::StripeLocks& locks,
                           const BulkOptions& options)
    : view_(view),
      job_{view_, kernels::Operation::kInsert, &locks},
      options_(options),
      threads_(parallel::choose_threads(options, std::numeric_limits<std::size_t>::max(), 1)),
      plan_(choose_buffer_plan(view.block_count, threads_.count, options.scratch_bytes)),
      slice_sizes_(plan_.thread_count),
      slice_starts_(plan_.thread_count + 1) {}

void InsertBuffer::insert_keys(const KeyHasher& hasher, Keys keys) {
  if (!try_start_buffering(keys.size())) {
    BulkOptions options = options_;
    if (partition_) options.workspace = nullptr;  // the buffer occupies it
    run_job(job_, hasher, keys, {}, options);
    return;
  }
  while (keys.size() > 0) {
    const std::size_t count = buffer_keys(hasher, keys);
    if (count == 0) drain();
    keys = keys.slice(count, keys.size());
  }
}

void InsertBuffer::flush() noexcept {
  drain();
  count_since_flush_ = 0;
}

// A caller that inserts few keys between flushes gains nothing from sorting. So the first keys take
// the direct path, until their cost exceeds that of starting the buffer.
bool InsertBuffer::try_start_buffering(std::size_t key_count) {
  count_since_flush_ += key_count;
  constexpr std::uint64_t kMaxDirectKeys = 1 << 22;
  if (plan_.path != Path::kPartitioned ||
      count_since_flush_ < std::min(view_.block_count / 4, kMaxDirectKeys))
    return false;
  if (partition_) return true;
  Workspace& workspace = options_.workspace != nullptr ? *options_.workspace : own_workspace_;
  std::uint64_t* const scratch = workspace.try_reserve(plan_.get_scratch_bytes());
  if (scratch == nullptr) {
    plan_ = {};
    return false;
  }
  partition_.emplace(job_, plan_, scratch);
  return true;
}

// Buffers a prefix of the keys, and returns its length: 0 if every slice is full.
std::size_t InsertBuffer::buffer_keys(const KeyHasher& hasher, const Keys& keys) {
  const std::size_t share = std::max(keys.size() / plan_.thread_count + 1, kChunkKeys);
  unsigned active_count = 0;
  for (std::size_t i = 0; i < slice_sizes_.size(); ++i) {
    const std::size_t count =
        std::min({share, plan_.slice_keys - slice_sizes_[i], keys.size() - slice_starts_[i]});
    slice_starts_[i + 1] = slice_starts_[i] + count;
    slice_sizes_[i] += count;
    active_count += count > 0 ? 1 : 0;
  }
  parallel::run_tasks({active_count, threads_.executor}, slice_sizes_.size(), [&](std::size_t i) {
    partition_->scatter_keys(i, hasher,
                             keys.slice(slice_starts_[i], slice_starts_[i + 1] - slice_starts_[i]));
  });
  buffered_count_ += slice_starts_.back();
  return slice_starts_.back();
}

void InsertBuffer::drain() noexcept {
  if (is_empty()) return;
  partition_->probe_bins(threads_, buffered_count_);
  partition_->clear_bins();
  std::ranges::fill(slice_sizes_, 0);
  buffered_count_ = 0;
}

}  // namespace linebloom::bulk
