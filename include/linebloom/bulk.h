// The output buffers and options of bulk calls.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "linebloom/executor.h"
#include "linebloom/workspace.h"

namespace linebloom {

// Results never depend on these.
struct BulkOptions {
  // The maximum thread count. 0 means the executor's, or else OpenMP's within the CPU quota. Small
  // batches stay on the calling thread; without an executor, so do calls inside a parallel region
  // and calls in a forked child.
  unsigned threads = 0;

  // The limit on scratch memory for sorting a large batch by block, which is faster than random
  // access to a filter larger than the cache. The default is the filter's size or 1 GiB,
  // whichever is less. With 0, or if the allocation fails, blocks are probed directly.
  std::optional<std::size_t> scratch_bytes = std::nullopt;

  // The source of that memory. Without one, a call sorts only if it is long enough to repay its
  // page faults.
  Workspace* workspace = nullptr;

  // The caller's thread pool, in place of linebloom's.
  Executor* executor = nullptr;
};

// One bit per key, lowest bit first, as in Arrow. Needs (keys + 7) / 8 bytes; padding bits become
// 0.
struct Bitmap {
  std::span<std::uint8_t> bits;
};

// The indices of the keys whose result is true, ascending. Needs one element per key; elements past
// the returned count are unspecified. If an insert throws, the indices so far are followed by the
// key count, which is no valid index.
struct Indices {
  std::span<std::uint64_t> positions;
};

// The output of a bulk call: a span or vector of uint8_t (0 or 1 per key), a Bitmap, Indices, or {}
// to only count the true results. It must not overlap the keys.
struct Answers {
  enum class Form : std::uint8_t { kCount, kBytes, kBitmap, kIndices };

  Answers() noexcept = default;
  template <std::convertible_to<std::span<std::uint8_t>> R>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): the concept excludes Answers
  Answers(R&& bytes) noexcept
      : Answers(Form::kBytes, std::span<std::uint8_t>(std::forward<R>(bytes))) {}
  Answers(Bitmap bitmap) noexcept : Answers(Form::kBitmap, bitmap.bits) {}
  Answers(Indices indices) noexcept : Answers(Form::kIndices, indices.positions) {}

  Form form = Form::kCount;
  void* data = nullptr;
  std::size_t size = 0;  // in elements

 private:
  template <class T>
  Answers(Form output_form, std::span<T> out) noexcept
      : form(output_form), data(out.data()), size(out.size()) {}
};

}  // namespace linebloom
