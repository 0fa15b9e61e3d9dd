// Inserts batches of any size at the speed of one huge batch. For a fixed or concurrent filter
// larger than the cache, it buffers the keys sorted by block; otherwise it inserts them at once.
//
// Flushing is never needed for correctness: any call that reads the filter first flushes its
// inserters. The filter may be moved or destroyed before them.
//
// Threads: each thread needs its own inserter. Any number may create and feed theirs at once, on a
// filter of any type. Other calls meanwhile are allowed only if the filter is_thread_safe().
#pragma once

#include <cstddef>
#include <memory>

#include "linebloom/detail/key_range.h"
#include "linebloom/key_hasher.h"
#include "linebloom/selection.h"

namespace linebloom {

namespace filters {
class InserterState;
}

class LINEBLOOM_API BulkInserter {
 public:
  // Use filter.create_bulk_inserter().
  [[gnu::visibility("hidden")]] explicit BulkInserter(
      std::unique_ptr<filters::InserterState> state) noexcept;
  BulkInserter(BulkInserter&& other) noexcept;
  // Assignment and destruction flush.
  BulkInserter& operator=(BulkInserter&& other) noexcept;
  ~BulkInserter();

  // Throws as the filter's insert_many() does, or kInvalidArgument if the filter was destroyed.
  void insert_many(const Keys& keys);
  template <detail::KeyRange R>
  void insert_many(R&& keys) {
    insert_stream(detail::RangeStream(keys));
  }
  void insert_selected(const Keys& keys, const Selection& selection);
  // Afterwards the filter has the bytes that plain inserts would give.
  void flush() noexcept;

  // The filter's. Throws kInvalidArgument if the filter was destroyed.
  const KeyHasher& hasher() const;

  // Of the buffer, which is allocated once enough keys have arrived to repay it.
  std::size_t size_bytes() const noexcept;

 protected:
  void insert_stream(detail::HashStream&& stream);

 private:
  std::unique_ptr<filters::InserterState> state_;
};

// An inserter whose key kind is checked at compile time.
template <KeyKind kKind>
class BulkInserterOf : public BulkInserter {
 public:
  explicit BulkInserterOf(BulkInserter&& inserter) noexcept : BulkInserter(std::move(inserter)) {}

  void insert_many(const KeysOf<kKind>& keys) { BulkInserter::insert_many(keys); }
  template <detail::KeyRangeOf<kKind> R>
  void insert_many(R&& keys) {
    BulkInserter::insert_many(keys);
  }
  void insert_many(detail::KeyList<kKind> keys) { insert_stream(detail::RangeStream(keys)); }
  template <detail::RangeOfWrongKeyType<kKind> R>
  void insert_many(R&&) = delete;  // wrong key type

  void insert_selected(const KeysOf<kKind>& keys, const Selection& selection) {
    BulkInserter::insert_selected(keys, selection);
  }
};

}  // namespace linebloom
