#include "bulk.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "buffer_view.h"
#include "column.h"
#include "lazy_function.h"
#include "linebloom/auto_sizing.h"
#include "linebloom/block_filter.h"
#include "linebloom/error.h"

namespace linebloom::python {
namespace {

// Signals are checked and the filter's lock is released after each slice. A slice is as large as
// the filter prefers, within these limits.
constexpr std::size_t kMinSliceRows = std::size_t{1} << 24;
constexpr std::size_t kMaxSliceRows = std::size_t{1} << 27;
// Converted keys are processed in batches whose scratch buffer fits the cache. Multithreaded calls
// need larger batches.
constexpr std::size_t kBatchRows = std::size_t{1} << 13;
constexpr std::size_t kParallelBatchRows = std::size_t{1} << 17;
// Reacquiring a contended GIL takes 5 ms, so small chunks hold it for up to this many rows.
constexpr std::size_t kMaxRowsWithGil = std::size_t{1} << 18;
// Shorter calls do not create a bulk inserter.
constexpr std::size_t kMinBufferedRows = std::size_t{1} << 16;

constinit LazyFunction numpy_empty("numpy", "empty");
constinit LazyFunction numpy_zeros("numpy", "zeros");

// The result array. It grows when the column's length is unknown in advance.
class ResultMask {
 public:
  ResultMask(std::size_t size_hint, bool zero_initialize)
      : array_((zero_initialize ? numpy_zeros : numpy_empty)(
            size_hint, nb::handle(reinterpret_cast<PyObject*>(&PyBool_Type)))),
        capacity_(size_hint) {}

  std::uint8_t* append(std::size_t count) {
    if (size_ + count > capacity_) resize(std::max(size_ + count, capacity_ + capacity_ / 2));
    size_ += count;
    return static_cast<std::uint8_t*>(BufferView(array_, PyBUF_WRITABLE).view().buf) + size_ -
           count;
  }

  nb::object finalize() {
    if (capacity_ != size_) resize(size_);
    return array_;
  }

 private:
  void resize(std::size_t capacity) {
    array_.attr("resize")(capacity, nb::arg("refcheck") = false);
    capacity_ = capacity;
  }

  nb::object array_;
  std::size_t capacity_;
  std::size_t size_ = 0;
};

// Removes the null rows from a batch of keys. Its buffers are reused between batches.
class NullCompactor {
 public:
  // Returns the hashes of the non-null `keys`, which are the rows of `chunk` starting at `first`.
  std::span<const Hash> compact(const Chunk& chunk, std::size_t first, const Keys& keys,
                                const KeyHasher& hasher) {
    is_valid_.assign(keys.size(), 1);
    chunk.clear_null_flags(first, is_valid_);
    const std::span<const std::uint8_t> is_valid = is_valid_;
    const std::span<Hash> hashes = scratch_.reserve_hashes(keys.size());
    hasher.hash_keys(keys, hashes);
    std::size_t count = 0;
    for (std::size_t row = 0; row < hashes.size(); ++row) {
      hashes[count] = hashes[row];
      count += is_valid[row];
    }
    return hashes.first(count);
  }

  // Moves the first `count` results, for the last compacted batch, to their original rows.
  void scatter_results(std::size_t count, std::span<std::uint8_t> results) const noexcept {
    const std::span<const std::uint8_t> is_valid = is_valid_;
    for (std::size_t row = results.size(); row-- > 0;) {
      count -= is_valid[row];
      results[row] = results[count] & is_valid[row];
    }
  }

 private:
  ScratchBuffers scratch_;
  std::vector<std::uint8_t> is_valid_;
};

// Executes one bulk operation on successive chunks.
class BulkExecutor {
 public:
  BulkExecutor(FilterHandle& handle, Operation operation, const BulkOptions& options)
      : handle_(handle), operation_(operation), options_(options) {
    if (operation == Operation::kInsertIfAbsent) return;
    const auto guard = handle.lock.acquire_if_contended(Access::kRead);
    const std::size_t preferred_rows = handle.filter().get_preferred_batch_size();
    slice_rows_ = std::clamp(preferred_rows, kMinSliceRows, kMaxSliceRows);
    can_buffer_ = preferred_rows != 0;
  }
  BulkExecutor(const BulkExecutor&) = delete;
  BulkExecutor& operator=(const BulkExecutor&) = delete;

  // Destroying the inserter flushes it, which needs exclusive access like any other insert.
  ~BulkExecutor() {
    if (!inserter_) return;
    const ReadWriteLock::Guard guard(handle_.lock, Access::kWrite);
    const ScopedGilRelease gil_release(Access::kWrite);
    inserter_.reset();
  }

  // `out` has a byte per row, or is null for kInsert.
  void process_chunk(const Chunk& chunk, std::uint8_t* out) {
    const Access access = operation_ == Operation::kQuery ? Access::kRead : Access::kWrite;
    const bool is_zero_copy =
        chunk.is_zero_copy() && (access == Access::kRead || !chunk.has_nulls());
    const std::size_t slice_rows = is_zero_copy ? slice_rows_ : kMinSliceRows;
    const std::size_t converted_rows = options_.threads == 1 ? kBatchRows : kParallelBatchRows;
    const std::size_t batch_rows = is_zero_copy ? slice_rows_ : converted_rows;
    // A workspace repays its page faults only if several slices use it.
    if (operation_ == Operation::kQuery && chunk.size() > slice_rows)
      options_.workspace = &workspace_;
    for (std::size_t first = 0; first < chunk.size();) {
      check_signals();
      const std::size_t end = std::min(chunk.size(), first + slice_rows);
      rows_with_gil_ += end - first;
      const bool keep_gil = chunk.size() <= kObjectChunkRows && rows_with_gil_ < kMaxRowsWithGil;
      std::optional<ReadWriteLock::Guard> guard;
      std::optional<ScopedGilRelease> gil_release;
      if (!keep_gil || !handle_.lock.is_available(access)) guard.emplace(handle_.lock, access);
      if (!keep_gil) {
        gil_release.emplace(access);
        rows_with_gil_ = 0;
      }
      while (first < end) {
        const std::size_t count = std::min(batch_rows, end - first);
        process_batch(chunk, first, count,
                      out == nullptr ? std::span<std::uint8_t>() : std::span(out + first, count));
        first += count;
      }
    }
  }

 private:
  void process_batch(const Chunk& chunk, std::size_t first, std::size_t count,
                     std::span<std::uint8_t> out) {
    const Keys keys = chunk.get_keys(first, count, handle_.hasher(), scratch_);
    if (operation_ == Operation::kQuery) {
      handle_.filter().may_contain_many(keys, out, options_);
      chunk.clear_null_flags(first, out);
    } else if (chunk.has_nulls()) {
      insert_non_null(compactor_.compact(chunk, first, keys, handle_.hasher()), out);
    } else {
      insert(keys, out);
    }
  }

  void insert(const Keys& keys, std::span<std::uint8_t> out) {
    AnyFilter& filter = handle_.mutable_filter();
    if (operation_ == Operation::kInsertIfAbsent) {
      filter.insert_if_absent_many(keys, out, options_);
      return;
    }
    inserted_count_ += keys.size();
    if (!can_buffer_ || inserted_count_ < kMinBufferedRows)
      return filter.insert_many(keys, options_);
    if (!inserter_) inserter_ = filter.create_bulk_inserter(options_);
    inserter_->insert_many(keys);
  }

  void insert_non_null(std::span<const Hash> hashes, std::span<std::uint8_t> out) {
    try {
      insert(hashes, out);
    } catch (const Error&) {
      compactor_.scatter_results(hashes.size(), out);
      throw;
    }
    compactor_.scatter_results(hashes.size(), out);
  }

  FilterHandle& handle_;
  Operation operation_;
  BulkOptions options_;
  std::size_t slice_rows_ = kMinSliceRows;
  std::size_t rows_with_gil_ = 0;
  ScratchBuffers scratch_;
  NullCompactor compactor_;
  Workspace workspace_;
  bool can_buffer_ = false;
  std::size_t inserted_count_ = 0;
  std::optional<BulkInserter> inserter_;
};

using Chunks = std::vector<std::unique_ptr<Chunk>>;

Chunks read_all_chunks(Column& column) {
  Chunks chunks;
  while (auto chunk = column.read_chunk()) {
    chunks.push_back(std::move(chunk));
    check_signals();
  }
  return chunks;
}

std::uint64_t estimate_capacity(const Chunks& chunks, const KeyHasher& hasher) {
  DistinctCounter counter;
  ScratchBuffers scratch;
  NullCompactor compactor;
  std::optional<ScopedGilRelease> gil_release;
  std::size_t slice_row_count = 0;
  for (const auto& chunk : chunks) {
    for (std::size_t first = 0; first < chunk->size(); first += kBatchRows) {
      const std::size_t count = std::min(kBatchRows, chunk->size() - first);
      slice_row_count += count;
      if (slice_row_count > kMinSliceRows) {
        gil_release.reset();
        check_signals();
        slice_row_count = 0;
      }
      if (!gil_release && slice_row_count > kObjectChunkRows) gil_release.emplace();
      const Keys keys = chunk->get_keys(first, count, hasher, scratch);
      counter.add(chunk->has_nulls() ? compactor.compact(*chunk, first, keys, hasher) : keys,
                  hasher);
    }
  }
  return counter.get_capacity();
}

// The operation is not repeatable, so an exception carries the partial results as `answers`.
nb::object insert_if_absent(BulkExecutor& executor, Column& column) {
  // Validate the type of every Python object before modifying the filter.
  const Chunks validated_chunks = column.holds_objects ? read_all_chunks(column) : Chunks();
  ResultMask mask(column.size_hint, true);
  try {
    for (const auto& chunk : validated_chunks) {
      executor.process_chunk(*chunk, mask.append(chunk->size()));
    }
    while (const auto chunk = column.read_chunk()) {
      executor.process_chunk(*chunk, mask.append(chunk->size()));
    }
    // A signal that is still pending would be raised after the return, without the results.
    mask.finalize();
    check_signals();
  } catch (...) {
    set_python_error();
    nb::python_error error;
    error.value().attr("answers") = mask.finalize();
    throw std::move(error);
  }
  return mask.finalize();
}

}  // namespace

BulkOptions parse_bulk_options(nb::handle threads) {
  return {.threads = static_cast<unsigned>(parse_unsigned(threads, "threads", UINT32_MAX))};
}

nb::object run_bulk(FilterHandle& handle, Operation operation, nb::handle keys,
                    const BulkOptions& options) {
  if (operation != Operation::kQuery) handle.require_writable();
  const std::unique_ptr<Column> column = open_column(keys, handle.lazy_hasher());
  BulkExecutor executor(handle, operation, options);
  if (operation == Operation::kInsertIfAbsent) return insert_if_absent(executor, *column);
  if (operation == Operation::kInsert) {
    while (const auto chunk = column->read_chunk()) executor.process_chunk(*chunk, nullptr);
    return nb::none();
  }
  ResultMask mask(column->size_hint, false);
  while (const auto chunk = column->read_chunk()) {
    executor.process_chunk(*chunk, mask.append(chunk->size()));
  }
  return mask.finalize();
}

std::unique_ptr<AnyFilter> build_filter_from_keys(nb::handle keys, std::optional<KeyKind> kind,
                                                  Options options, const BulkOptions& bulk) {
  // Validate the options before consuming an iterator.
  options.capacity = 1;
  shape_for(KeyKind::kInt, options);

  LazyHasher lazy_hasher(options.seed);
  if (kind) lazy_hasher.try_set_key_kind(*kind);
  const std::unique_ptr<Column> column = open_column(keys, lazy_hasher);
  const Chunks chunks = read_all_chunks(*column);
  if (!column->hasher.has_key_kind()) {
    throw_python_error(PyExc_ValueError,
                       "cannot infer the key kind from an untyped column without keys: pass "
                       "key_kind, or create an "
                       "IntFilter or a StringFilter");
  }
  const KeyHasher& hasher = column->hasher.get();
  return build_fitted_filter(estimate_capacity(chunks, hasher), [&](std::uint64_t capacity) {
    options.capacity = capacity;
    FilterHandle handle(
        std::unique_ptr<AnyFilter>(std::make_unique<BlockFilter>(hasher.key_kind(), options)));
    {
      BulkExecutor executor(handle, Operation::kInsert, bulk);
      for (const auto& chunk : chunks) executor.process_chunk(*chunk, nullptr);
    }
    return std::move(handle).release_filter();
  });
}

}  // namespace linebloom::python
