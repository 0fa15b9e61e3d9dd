// The choice of a bulk call's path. docs/architecture.md describes the paths.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "kernels/kernels.h"

namespace linebloom::bulk {

// A filter this large is mostly outside the last-level cache.
inline constexpr std::size_t kMinUncachedBytes = std::size_t{64} << 20;

// From this density, a round reads the blocks sequentially, if the bins are small enough to stay
// cached until they are probed.
inline constexpr std::size_t kMinDenseKeysPerBlock = 1;
inline constexpr std::size_t kMaxDenseBinBytes = std::size_t{2} << 20;
// Threads take whole runs of bins, so each needs several to balance the load.
inline constexpr std::size_t kProbeTasksPerThread = 8;

enum class Path : std::uint8_t { kDirect, kSelecting, kPartitioned };

struct PlanInput {
  std::uint64_t block_count = 0;
  std::size_t key_count = 0;
  kernels::Operation operation = kernels::Operation::kInsert;
  unsigned thread_count = 1;
  std::optional<std::size_t> scratch_bytes = std::nullopt;  // the caller's limit
  bool has_workspace = false;
  bool has_string_keys = false;
  bool has_contended_locks = false;
  bool can_select = false;  // the SIMD target has a select kernel

  std::uint64_t size_bytes() const noexcept { return block_count * kBlockBytes; }
};

struct Plan {
  Path path = Path::kDirect;
  unsigned thread_count = 1;

  // The rest is for the partitioned path, which has one slice per thread in each round.
  std::size_t slice_keys = 0;  // a multiple of 64
  std::size_t bin_count = 0;
  unsigned bin_shift = 0;
  unsigned page_shift = 0;
  bool has_results = false;
  bool is_for_locality = false;  // bins fit the cache, and do not only separate writers

  // One slice's scratch memory, as offsets in words. Its page pool comes first.
  struct Layout {
    std::size_t next_page, cursors, slots_by_key, results_by_slot, end;
  };
  Layout get_layout() const noexcept;
  std::size_t get_first_slot(std::size_t bin) const noexcept;
  std::size_t get_scratch_bytes() const noexcept { return thread_count * get_layout().end * 8; }
};

// A pure function of its input.
Plan choose_plan(const PlanInput& input) noexcept;

// The largest round that a bulk inserter may buffer, or the direct path if buffering gains nothing.
Plan choose_buffer_plan(std::uint64_t block_count, unsigned thread_count,
                        std::optional<std::size_t> scratch_bytes) noexcept;

// The kernel loop for keys that spread over this many bytes of blocks, on this CPU.
kernels::Prefetch choose_prefetch(std::uint64_t size_bytes) noexcept;

}  // namespace linebloom::bulk
