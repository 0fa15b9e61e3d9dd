// Accumulates keys across calls for the partitioned path.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "src/bulk/partition.h"

namespace linebloom::bulk {

// Not thread-safe. Its writes to the blocks hold `locks`.
class InsertBuffer {
 public:
  InsertBuffer(const detail::BlockView& view, blocks::StripeLocks& locks,
               const BulkOptions& options);
  InsertBuffer(const InsertBuffer&) = delete;
  InsertBuffer& operator=(const InsertBuffer&) = delete;

  void insert_keys(const KeyHasher& hasher, Keys keys);
  void flush() noexcept;

  bool is_empty() const noexcept { return buffered_count_ == 0; }
  std::size_t size_bytes() const noexcept { return partition_ ? plan_.get_scratch_bytes() : 0; }

 private:
  bool try_start_buffering(std::size_t key_count);
  std::size_t buffer_keys(const KeyHasher& hasher, const Keys& keys);
  void drain() noexcept;

  detail::BlockView view_;
  Job job_;
  BulkOptions options_;
  parallel::Threads threads_;
  Plan plan_;
  Workspace own_workspace_;
  std::optional<Partition> partition_;
  std::vector<std::size_t> slice_sizes_;
  std::vector<std::size_t> slice_starts_;  // of each slice's share in the current batch
  std::size_t buffered_count_ = 0;
  std::uint64_t count_since_flush_ = 0;
};

}  // namespace linebloom::bulk
