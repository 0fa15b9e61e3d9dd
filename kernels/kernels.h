// The SIMD kernels, as one table of functions per instruction set. They take pointers and counts;
// none allocates, starts a thread or throws. Every table gives the same bytes.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <tuple>

#include "kernels/string_hash.h"
#include "kernels/strings.h"
#include "linebloom/detail/block_view.h"
#include "linebloom/sizing.h"

namespace linebloom::kernels {

static_assert(std::endian::native == std::endian::little, "linebloom needs a little-endian CPU");

using detail::BlockView;
using detail::kBlockWords;
inline constexpr std::size_t kLineBytes = 64;

// Keys are located a group at a time, and a tile's results fill one word.
inline constexpr std::size_t kGroupKeys = 8;
inline constexpr std::size_t kTileKeys = 64;

constexpr std::size_t count_result_words(std::size_t key_count) {
  return (key_count + kTileKeys - 1) / kTileKeys;
}

// Negates a word of results, with zero padding. `key_count` is at least 1, and may exceed 64.
constexpr std::uint64_t invert_result_mask(std::uint64_t word, std::size_t key_count) {
  return ~word & (~std::uint64_t{0} >> (kTileKeys - std::min(key_count, kTileKeys)));
}

// `block` counts from block 0 of the whole filter, and must lie within the view. Integer
// arithmetic lets the compiler hoist the subtraction out of a loop.
inline std::uint64_t* get_block_address(const BlockView& view, std::uint64_t block) {
  const std::uintptr_t bias =
      reinterpret_cast<std::uintptr_t>(view.words) - view.first_block * kLineBytes;
  return reinterpret_cast<std::uint64_t*>(bias + block * kLineBytes);
}

enum class Operation : std::uint8_t {
  kInsert,          // has no result
  kQuery,           // the result is "may be present"
  kInsertIfAbsent,  // the result is "was new", with the keys applied in order
};

// How far ahead to prefetch an array of hashes. The hardware's own prefetcher falls behind once
// random accesses compete with it.
inline constexpr std::size_t kStreamKeys = 704;

// Memory that a kernel prefetches as it runs. None of it needs to be readable.
struct Lookahead {
  const std::uint64_t* hashes = nullptr;  // as many as the call probes
  const char* next = nullptr;             // blocks for a later call; the kernel advances this
  const char* end = nullptr;
  std::size_t bytes_per_tile = 0;
};

using ProbeOne = bool (*)(const BlockView& view, std::uint64_t hash) noexcept;

// Applies one Operation to `count` hashes. Bit i of `results` is for hash i; padding bits are zero.
using ProbeMany = void (*)(const BlockView& view, const std::uint64_t* hashes, std::size_t count,
                           std::uint64_t* results, Lookahead& lookahead) noexcept;

struct BitStatistics {
  std::uint64_t set_bits = 0;
  double rate_sum = 0;  // over blocks, of the probability that an absent key passes there

  void operator+=(const BitStatistics& other) {
    set_bits += other.set_bits;
    rate_sum += other.rate_sum;
  }
};

// The cache into which a kernel prefetches each key's block.
enum class Prefetch : std::uint8_t { kNone, kToL1, kToL2 };

// The argument that __builtin_prefetch takes for it.
constexpr int get_locality(Prefetch prefetch) { return prefetch == Prefetch::kToL2 ? 2 : 3; }

// The kernels for one k and one Operation.
struct ProbeKernels {
  ProbeOne one;
  std::array<ProbeMany, 3> by_prefetch;

  ProbeMany get_many(Prefetch prefetch) const {
    return by_prefetch[static_cast<std::size_t>(prefetch)];
  }
};

// The kernels for one k.
struct LayoutKernels {
  std::array<ProbeKernels, 3> by_operation;
  BitStatistics (*count_bits)(const std::uint64_t* words, std::size_t block_count) noexcept;
};

// Hashes sorted into bins of adjacent blocks. A bin is a chain of pages from one pool, so no
// key distribution can overflow it. Bin b starts on page b.
struct Bins {
  std::uint64_t* slots;      // the pool
  std::uint32_t* next_page;  // per full page, the page that continues it
  std::uint32_t* cursors;    // per bin, its next free slot
  std::uint32_t free_page;
  unsigned page_shift;  // page = slot >> page_shift
  unsigned bin_shift;   // bin = block >> bin_shift
};

template <class Strings>
using HashMany = void (*)(const StringHashKey& key, Strings strings, std::size_t count,
                          std::uint64_t* hashes) noexcept;

template <class... Strings>
using HashersOf = std::tuple<HashMany<Strings>...>;
using Hashers = HashersOf<ScatteredStrings<std::string_view>, ScatteredStrings<std::string>,
                          PackedStrings<std::uint32_t>, PackedStrings<std::uint64_t>, ViewedStrings,
                          FixedWidthStrings>;

using Combine = void (*)(std::uint64_t* into, const std::uint64_t* from,
                         std::size_t block_count) noexcept;

// The kernels that depend on the format version.
struct FormatKernels {
  std::array<LayoutKernels, kValidK.size()> by_k;
  std::uint64_t (*hash_string)(const StringHashKey& key, std::string_view string) noexcept;
  Hashers hashers;

  // Copies the hashes whose blocks lie in the view, and returns their count. `out` needs `count`
  // elements. Null on targets with fewer than four lanes.
  std::size_t (*select)(const BlockView& view, const std::uint64_t* hashes, std::size_t count,
                        std::uint64_t* out) noexcept;
  // Appends each hash to its bin, in order. `slots_by_key`, unless null, receives each one's slot.
  void (*scatter)(const BlockView& view, const std::uint64_t* hashes, std::size_t count, Bins& bins,
                  std::uint32_t* slots_by_key) noexcept;
};

struct Target {
  const char* name;
  std::array<FormatKernels, kFormatVersion> by_version;

  // Format 2's hash of 16-byte strings, and of rows of 2 to kMaxFieldCount columns of words.
  void (*hash_word_pairs)(const StringHashKey& key, const void* pairs, std::size_t count,
                          std::uint64_t* hashes) noexcept;
  void (*hash_word_columns)(const StringHashKey& key, const std::uint64_t* const* columns,
                            std::size_t column_count, std::size_t count,
                            std::uint64_t* hashes) noexcept;

  // The inverse of scatter, for results: bit i of `results` becomes bit slots_by_key[i] of
  // `results_by_slot`.
  void (*gather)(const std::uint64_t* results_by_slot, const std::uint32_t* slots_by_key,
                 std::size_t count, std::uint64_t* results) noexcept;
  // Counts the true results. `bytes`, unless null, receives each result as 0 or 1.
  std::size_t (*count_positives)(const std::uint64_t* results, std::size_t count,
                                 std::uint8_t* bytes) noexcept;

  // For each set bit i of the `count` in `mask`, writes rows[i], or first_row + i if `rows` is
  // null. Returns how many. It may overwrite `count` elements of `out`, which may start at or
  // before `rows`.
  std::size_t (*compress_rows)(const std::uint64_t* mask, std::size_t count,
                               const std::uint32_t* rows, std::uint32_t first_row,
                               std::uint32_t* out) noexcept;
  std::uint32_t (*find_max_row)(const std::uint32_t* rows, std::size_t count) noexcept;

  // Set operations on whole blocks. `fold` ORs each run of `factor` blocks into one.
  Combine unite;
  Combine intersect;
  bool (*is_equal)(const std::uint64_t* a, const std::uint64_t* b,
                   std::size_t block_count) noexcept;
  void (*fold)(std::uint64_t* into, std::size_t block_count, const std::uint64_t* from,
               std::size_t factor) noexcept;
};

// The targets that this build has and this CPU runs, best first. The last one is "scalar".
std::span<const Target* const> get_supported_targets() noexcept;

// The index among those for new filters. Throws if LINEBLOOM_TARGET is invalid.
std::uint8_t get_active_target_index();

inline const Target& get_target(std::size_t index) noexcept {
  static const Target* const* const kTargets = get_supported_targets().data();
  return *kTargets[index];
}
inline const FormatKernels& get_format_kernels(const BlockView& view) noexcept {
  return get_target(view.target_index).by_version[view.format_version - 1];
}
inline const LayoutKernels& get_layout_kernels(const BlockView& view) noexcept {
  return get_format_kernels(view).by_k[std::countr_zero(view.k) - 1];
}
inline const ProbeKernels& get_probe_kernels(const BlockView& view, Operation operation) noexcept {
  return get_layout_kernels(view).by_operation[static_cast<std::size_t>(operation)];
}

}  // namespace linebloom::kernels
