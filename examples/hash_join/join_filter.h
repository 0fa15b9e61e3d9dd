// A filter of the build side's keys, which discards probe rows before the hash table.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace hash_join {

using Column = std::span<const std::uint64_t>;

inline constexpr std::size_t kBatchRows = 2048;

// Distributes a column's batches among workers.
class BatchQueue {
 public:
  explicit BatchQueue(Column column) : column_(column) {}

  // Calls visit(first_row, keys) until no batch is left.
  template <class Visit>
  void consume_batches(const Visit& visit) {
    for (std::size_t first = 0; (first = next_row_.fetch_add(kBatchRows)) < column_.size();)
      visit(first, column_.subspan(first, std::min(kBatchRows, column_.size() - first)));
  }

 private:
  Column column_;
  std::atomic<std::size_t> next_row_ = 0;
};

// Every worker calls both members.
class JoinFilter {
 public:
  virtual ~JoinFilter() = default;
  virtual void insert_batches(BatchQueue& queue) = 0;
  // Writes the rows that may match, and returns their count.
  virtual std::size_t select_rows(Column keys, std::span<std::uint32_t> rows) const = 0;
};

// Only in the bench's peers build.
std::unique_ptr<JoinFilter> make_boost_filter(std::uint64_t size_bytes);

}  // namespace hash_join
