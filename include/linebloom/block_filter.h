// The fixed-size filter, on hashes: each key sets k bits in one 512-bit block. Use it through
// IntFilter or StringFilter unless the key kind is only known at run time.
//
// Threads: as AnyFilter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "linebloom/any_filter.h"
#include "linebloom/detail/inline_probe.h"

namespace linebloom {

class LINEBLOOM_API BlockFilter : public AnyFilter {
 public:
  using Options = linebloom::Options;
  static constexpr FilterType kType = FilterType::kFixed;

  BlockFilter(KeyKind kind, const Options& options,
              std::pmr::memory_resource* memory_resource = nullptr);
  // In the caller's `buffer`, which must be 64-byte aligned, hold shape_for(kind,
  // options).size_bytes() and outlive the filter. Those bytes are zeroed.
  BlockFilter(KeyKind kind, const Options& options, std::span<std::byte> buffer);
  explicit BlockFilter(detail::FilterContents&& contents);

  void insert(Hash hash) noexcept override { part_.blocks.insert(hash.value); }
  bool may_contain(Hash hash) const noexcept override {
    flush_inserters();
    return part_.blocks.may_contain(hash.value);
  }
  bool insert_if_absent(Hash hash) noexcept override {
    flush_inserters();
    return part_.blocks.insert_if_absent(hash.value);
  }
  void clear() noexcept override;
  [[gnu::always_inline]] void prefetch(Hash hash) const noexcept {
    part_.blocks.view().prefetch(hash.value);
  }

  // The blocks. The same keys and options give the same bytes on every CPU and thread count.
  std::span<const std::byte> bytes() const noexcept {
    flush_inserters();
    return part_.blocks.view().bytes();
  }

  BlockFilter clone() const { return BlockFilter(copy_contents()); }

  // A copy that is `factor` times smaller and holds the same keys; its capacity shrinks to match.
  // `factor` must divide the block count. 0 selects the largest power of two that keeps the rate.
  BlockFilter folded(std::uint64_t factor = 0) const { return BlockFilter(fold_contents(factor)); }

  // ORs whole blocks of a compatible filter, 8-byte aligned, into those from `first_block` on.
  void merge_blocks(std::uint64_t first_block, std::span<const std::byte> blocks);

  // Transfers the blocks to another filter type.
  detail::Part release_part() && noexcept {
    flush_inserters();
    detach_inserters();
    return std::move(part_);
  }

 protected:
  // For Keyed: returns whether the key was present, and with kInsert inserts it, in the caller's
  // own instruction set if possible.
  template <class Target, bool kInsert>
  [[gnu::always_inline]] bool probe_key(Hash hash) const noexcept {
    const detail::BlockView& view = part_.blocks.view();
    if constexpr (Target::kHasInlineProbe) {
      const std::uint32_t mode = probe_mode_.load(std::memory_order_acquire);
      if (mode == 8) [[likely]]
        return detail::probe_inline<Target, 8, kInsert>(view, hash.value);
      if (mode == 16) return detail::probe_inline<Target, 16, kInsert>(view, hash.value);
    }
    return kInsert ? !const_cast<BlockFilter*>(this)->BlockFilter::insert_if_absent(hash)
                   : BlockFilter::may_contain(hash);
  }

  std::span<const detail::Part> get_parts() const noexcept override { return {&part_, 1}; }
  std::size_t insert_batch(const Keys& keys, const Answers* out,
                           const BulkOptions& options) override;

 private:
  detail::Part part_;
};

}  // namespace linebloom
