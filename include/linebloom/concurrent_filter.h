// A fixed-size filter that any threads may use at once. Its bytes and files are a BlockFilter's.
//
// Threads: every member is safe alongside every other, except moving and destroying. Queries take
// no lock. Once an insert returns, every thread finds the key. No key is reported new twice.
// Saving copies the filter first, and so needs twice its memory.
#pragma once

#include <cstddef>
#include <memory>

#include "linebloom/block_filter.h"
#include "linebloom/keyed.h"

namespace linebloom {

class LINEBLOOM_API ConcurrentFilter : public AnyFilter {
 public:
  using Options = linebloom::Options;
  static constexpr FilterType kType = FilterType::kFixed;

  ConcurrentFilter(KeyKind kind, const Options& options,
                   std::pmr::memory_resource* memory_resource = nullptr);
  ConcurrentFilter(KeyKind kind, const Options& options, std::span<std::byte> buffer)
      : ConcurrentFilter(BlockFilter(kind, options, buffer)) {}
  explicit ConcurrentFilter(BlockFilter&& filter);

  bool is_thread_safe() const noexcept override { return true; }

  void insert(Hash hash) noexcept override { ConcurrentFilter::insert_if_absent(hash); }
  bool may_contain(Hash hash) const noexcept override {
    flush_inserters();
    return part_.blocks.may_contain(hash.value);
  }
  bool insert_if_absent(Hash hash) noexcept override;
  void clear() noexcept override;

  // A copy with every key whose insert returned before the call, and perhaps some later ones.
  BlockFilter snapshot() const { return BlockFilter(copy_contents()); }
  ConcurrentFilter clone() const { return ConcurrentFilter(snapshot()); }

 protected:
  std::span<const detail::Part> get_parts() const noexcept override { return {&part_, 1}; }
  std::shared_ptr<blocks::StripeLocks> get_write_locks() const override { return locks_; }
  void visit_ranges(const detail::Part& part, const RangeVisitor& visit) const override;
  std::size_t insert_batch(const Keys& keys, const Answers* out,
                           const BulkOptions& options) override;

 private:
  detail::Part part_;
  std::shared_ptr<blocks::StripeLocks> locks_;
};

// Converts a BlockFilter to a ConcurrentFilter without copying. Returns any other filter unchanged.
LINEBLOOM_API std::unique_ptr<AnyFilter> make_concurrent(std::unique_ptr<AnyFilter> filter);

using ConcurrentIntFilter = Keyed<KeyKind::kInt, ConcurrentFilter>;
using ConcurrentStringFilter = Keyed<KeyKind::kString, ConcurrentFilter>;

}  // namespace linebloom
