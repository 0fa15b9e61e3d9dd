// The link between a filter and its bulk inserters, which both sides share.
//
// Lock order: the group's mutex, an inserter's mutex, then stripe locks.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "linebloom/any_filter.h"
#include "src/bulk/insert_buffer.h"

namespace linebloom::filters {

class InserterState;

struct InserterGroup {
  void flush_inserters() noexcept;

  // Null once the filter is destroyed. They change only while no other thread uses the filter.
  AnyFilter* filter = nullptr;
  std::atomic<std::uint32_t>* probe_mode = nullptr;

  std::shared_ptr<blocks::StripeLocks> locks;  // null unless the filter is fixed
  std::mutex mutex;                            // guards `inserters`, and any other type of filter
  std::vector<InserterState*> inserters;
};

class InserterState {
 public:
  InserterState(std::shared_ptr<InserterGroup> group, const detail::BlockView& view,
                const BulkOptions& options);
  InserterState(const InserterState&) = delete;
  InserterState& operator=(const InserterState&) = delete;
  ~InserterState();

  const KeyHasher& get_hasher() const;
  void insert_keys(const Keys& keys);
  void flush() noexcept;
  std::size_t size_bytes() noexcept;

 private:
  // Keeps the filter's count of inserters with buffered keys up to date.
  void publish_pending() noexcept;

  const std::shared_ptr<InserterGroup> group_;
  const BulkOptions options_;
  std::mutex mutex_;  // a reader of the filter may flush from any thread
  std::optional<bulk::InsertBuffer> buffer_;
  bool is_pending_ = false;
};

}  // namespace linebloom::filters
