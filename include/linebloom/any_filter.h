// The interface of every filter type, with the key kind checked at run time. Front ends and
// programs that open files of unknown type use it; most C++ code uses IntFilter and similar types.
//
// Threads: any number may call const members at once. A call that modifies a filter needs exclusive
// access, unless is_thread_safe(). A moved-from filter can only be assigned to or destroyed.
//
// Memory: blocks come from the `memory_resource` given to a constructor, a clone or a load. It must
// outlive the filter. Null means linebloom's allocator, which uses huge pages.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <memory_resource>
#include <optional>
#include <span>
#include <vector>

#include "linebloom/bulk.h"
#include "linebloom/bulk_inserter.h"
#include "linebloom/detail/block_array.h"
#include "linebloom/detail/key_range.h"
#include "linebloom/info.h"
#include "linebloom/io.h"
#include "linebloom/key_hasher.h"
#include "linebloom/selection.h"
#include "linebloom/sizing.h"

namespace linebloom {

namespace blocks {
class StripeLocks;
}
namespace filters {
struct InserterGroup;
}
namespace detail {
// A filter's probe mode is the k of its inline probes, or 0, plus this for each inserter that has
// buffered keys. So a single-key call checks both with one comparison.
inline constexpr std::uint32_t kPendingInserter = 256;
}  // namespace detail

class LINEBLOOM_API AnyFilter {
 public:
  AnyFilter(const AnyFilter&) = delete;
  AnyFilter& operator=(const AnyFilter&) = delete;
  virtual ~AnyFilter();

  Info info() const noexcept { return info_; }
  // Each part described as a fixed filter, oldest first.
  std::vector<Info> get_part_infos() const;
  Stats stats() const;
  virtual bool is_thread_safe() const noexcept { return false; }

  // The hash functions of this filter.
  const KeyHasher& hasher() const noexcept { return hasher_; }
  template <AnyKey Key>
  Hash hash_key(const Key& key) const noexcept {
    return hasher_.hash_key(key);
  }
  // Throws kWrongKeyKind unless the filter holds this kind.
  void require_key_kind(KeyKind kind) const { hasher_.require_key_kind(kind); }

  virtual void insert(Hash hash) = 0;
  // False means that the key was certainly never inserted.
  virtual bool may_contain(Hash hash) const noexcept = 0;
  // Inserts the key and returns whether it was new. A false positive returns false for a new key.
  virtual bool insert_if_absent(Hash hash) = 0;
  virtual void clear() noexcept = 0;
  // Starts loading the key's block, for a single-key call some tens of keys later.
  void prefetch(Hash hash) const noexcept;

  // Each equals a loop over its single-key call, and returns the count of true results.
  void insert_many(const Keys& keys, const BulkOptions& options = {});
  std::size_t may_contain_many(const Keys& keys, const Answers& out,
                               const BulkOptions& options = {}) const;
  std::size_t insert_if_absent_many(const Keys& keys, const Answers& out,
                                    const BulkOptions& options = {});
  // The same for any other input range of keys, which is read once, on the calling thread. If it
  // throws, its earlier keys are processed first. An unsized range that outgrows `out` throws then.
  template <detail::KeyRange R>
  void insert_many(R&& keys, const BulkOptions& options = {}) {
    insert_stream(detail::RangeStream(keys), options);
  }
  template <detail::KeyRange R>
  std::size_t may_contain_many(R&& keys, const Answers& out,
                               const BulkOptions& options = {}) const {
    return query_stream(detail::RangeStream(keys), out, options);
  }
  template <detail::KeyRange R>
  std::size_t insert_if_absent_many(R&& keys, const Answers& out, const BulkOptions& options = {}) {
    return insert_stream_if_absent(detail::RangeStream(keys), out, options);
  }
  // The same on the selected rows, on the calling thread, without allocating. They return the count
  // of rows written. A row that is out of range throws kInvalidArgument before any insert. If a
  // filter cannot grow, keys.size() fills the elements after the rows, as for Indices.
  void insert_selected(const Keys& keys, const Selection& selection);
  std::size_t may_contain_selected(const Keys& keys, const Selection& selection,
                                   const RowOutput& out) const;
  std::size_t insert_if_absent_selected(const Keys& keys, const Selection& selection,
                                        const RowOutput& out);
  // For building a large filter from many batches. The options apply to the inserter's lifetime,
  // and `scratch_bytes` limits its buffer.
  BulkInserter create_bulk_inserter(const BulkOptions& options = {});
  // The number of keys worth accumulating for one bulk call with a Workspace; 0 if any batch size
  // is as fast.
  std::size_t get_preferred_batch_size() const noexcept;

  // Fixed and concurrent filters are compatible if their key kind, format version, seed, k and
  // block count agree. Other types never are. require_compatible() throws kIncompatible.
  bool is_compatible(const AnyFilter& other) const noexcept;
  void require_compatible(const AnyFilter& other) const;
  // Union and intersection of compatible filters. A union equals one filter given both key sets.
  // An intersection holds every common key, at a rate no worse than either filter's.
  void merge(const AnyFilter& other);
  void intersect(const AnyFilter& other);
  // True if the type, hash functions, shape and bits are all equal.
  bool operator==(const AnyFilter& other) const noexcept;

  // Writable copies. That of a concurrent filter is a BlockFilter; see make_concurrent(). As with
  // std::pmr containers, a copy does not inherit the memory resource.
  std::unique_ptr<AnyFilter> clone_any(std::pmr::memory_resource* memory_resource = nullptr) const;
  std::unique_ptr<AnyFilter> clone_empty_any(
      std::pmr::memory_resource* memory_resource = nullptr) const;
  // As BlockFilter::folded(). Throws kIncompatible unless the type is kFixed.
  std::unique_ptr<AnyFilter> folded_any(std::uint64_t factor = 0) const;

  // The clock of a filter whose info().span is not zero; see WindowFilter. On any other filter,
  // advance_to() throws kInvalidArgument.
  virtual void advance_to(std::chrono::nanoseconds now);
  virtual std::optional<std::chrono::nanoseconds> now() const noexcept { return std::nullopt; }
  virtual bool holds_whole_span() const noexcept { return true; }

  // Replaces `path` atomically and durably.
  void save(const std::filesystem::path& path) const;
  // The bytes of that file, whole or in chunks; their count; and their checksum.
  std::vector<std::byte> to_bytes() const;
  void write(const ByteSink& sink) const;
  std::uint64_t serialized_size_bytes() const;
  std::uint64_t compute_checksum() const;

  // For a garbage-collected owner that cannot destroy the filter yet: returns its pages to the
  // system, and gives an estimate of the bytes still resident. Concurrent calls stay memory-safe,
  // but the keys are lost.
  std::uint64_t release_memory() noexcept;

 protected:
  using RangeVisitor = std::function<void(const detail::BlockView&)>;

  explicit AnyFilter(const Info& info, std::pmr::memory_resource* memory_resource = nullptr);
  AnyFilter(AnyFilter&& other) noexcept;
  AnyFilter& operator=(AnyFilter&& other) noexcept;

  // Must precede every read of the blocks.
  void flush_inserters() const noexcept {
    if (probe_mode_.load(std::memory_order_acquire) >= detail::kPendingInserter) [[unlikely]] {
      flush_pending_inserters();
    }
  }
  // Later calls on the filter's inserters throw.
  void detach_inserters() noexcept;
  // The locks that all writers of a fixed filter share; new ones if it has none.
  virtual std::shared_ptr<blocks::StripeLocks> get_write_locks() const;

  virtual std::span<const detail::Part> get_parts() const noexcept = 0;
  // The state words of the file.
  virtual std::vector<std::uint64_t> get_state() const { return {}; }
  // Calls `visit` on consecutive ranges that cover the part, excluding other writers from each.
  virtual void visit_ranges(const detail::Part& part, const RangeVisitor& visit) const {
    visit(part.blocks.view());
  }

  // Receives keys of the right kind, and an `out` that is large enough and never Indices. It is
  // null for a plain insert, whose return value is ignored.
  virtual std::size_t insert_batch(const Keys& keys, const Answers* out,
                                   const BulkOptions& options) = 0;

  void insert_stream(detail::HashStream&& stream, const BulkOptions& options);
  std::size_t query_stream(detail::HashStream&& stream, const Answers& out,
                           const BulkOptions& options) const;
  std::size_t insert_stream_if_absent(detail::HashStream&& stream, const Answers& out,
                                      const BulkOptions& options);

  detail::FilterContents copy_contents(std::pmr::memory_resource* memory_resource = nullptr) const;
  detail::FilterContents fold_contents(std::uint64_t factor) const;

  Info info_;
  std::pmr::memory_resource* memory_resource_;  // for new parts
  std::atomic<std::uint32_t> probe_mode_ = 0;

 private:
  std::span<const detail::Part> get_flushed_parts() const noexcept {
    flush_inserters();
    return get_parts();
  }
  void flush_pending_inserters() const noexcept;
  void attach_inserters() noexcept;

  KeyHasher hasher_;
  std::shared_ptr<filters::InserterGroup> inserter_group_;
};

}  // namespace linebloom
