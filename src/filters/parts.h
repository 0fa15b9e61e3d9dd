// Operations shared by the filter types that consist of several parts.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <span>

#include "linebloom/any_filter.h"
#include "src/bulk/chunks.h"
#include "src/platform/throw_error.h"

namespace linebloom::filters {

using Parts = std::span<const detail::Part>;

// A part counts the keys that were new to it. False positives go uncounted but still belong to its
// key set, so `new_count` corresponds to up to this many distinct keys.
std::uint64_t estimate_distinct_count(std::uint64_t new_count, double fpr);

// An empty part of `filter` that keeps `fpr` until `capacity` keys were new to it. `max_blocks`
// must be sufficient for that.
detail::Part make_part(const Info& filter, std::uint64_t capacity, double fpr,
                       std::pmr::memory_resource* memory_resource,
                       std::uint64_t max_blocks = kMaxBlockCount);

// Validates the caller's options as given, before they are divided among parts.
template <class Options>
Info describe_multipart_filter(FilterType type, KeyKind kind, const Options& options) {
  shape_for(kind, {.capacity = options.capacity, .fpr = options.fpr});
  Info info{.type = type,
            .key_kind = kind,
            .capacity = options.capacity,
            .fpr = options.fpr,
            .seed = options.seed};
  if constexpr (requires { options.format_version; }) info.format_version = options.format_version;
  return info;
}

// Throws kCorrupt unless `condition` holds.
template <class... Message>
void check_file_invariant(const detail::FilterContents& contents, bool condition,
                          const Message&... message) {
  if (!condition) throw_error(ErrorCode::kCorrupt, contents.origin, " is corrupt: ", message...);
}
// The invariants of every file with several parts.
void validate_parts(const detail::FilterContents& contents, std::size_t state_count);

// Times as state words.
inline std::uint64_t encode_time(std::chrono::nanoseconds time) noexcept {
  return static_cast<std::uint64_t>(time.count());
}
inline std::chrono::nanoseconds decode_time(std::uint64_t word) noexcept {
  return std::chrono::nanoseconds(static_cast<std::int64_t>(word));
}

// Newest first, since that part holds the most keys.
inline bool may_contain(Parts parts, Hash hash) noexcept {
  return std::any_of(parts.rbegin(), parts.rend(), [hash](const detail::Part& part) {
    return part.blocks.may_contain(hash.value);
  });
}

// These take at most a chunk of hashes and write whole result words, with zero padding.
void query_chunk(Parts parts, std::span<const Hash> hashes, std::uint64_t* results);
std::size_t insert_chunk(detail::Part& part, std::span<const Hash> hashes, std::uint64_t* results);
// Clears the result of each hash that `parts` contain.
void exclude_members(Parts parts, std::span<const Hash> hashes, std::uint64_t* results);

std::size_t query_parts(Parts parts, const KeyHasher& hasher, const Keys& keys, const Answers& out,
                        const BulkOptions& options);

// The number of leading hashes that can be inserted at once, if at most `remaining_capacity` of
// them may be absent from `parts`. It is all of them or a multiple of kTileKeys, possibly 0.
std::size_t get_run_length(Parts parts, std::span<const Hash> hashes,
                           std::uint64_t remaining_capacity);

// A bulk insert that equals a loop of filter.insert_if_absent(). insert_run(hashes, results)
// inserts a prefix that cannot fill the newest part and returns its get_run_length(). The few keys
// around a change of part are inserted singly. If a key throws, it and all later keys give false.
template <class InsertRun>
std::size_t insert_in_runs(AnyFilter& filter, const Keys& keys, const Answers* out,
                           const InsertRun& insert_run) {
  std::exception_ptr failure;
  const auto insert_all = [&](std::span<const Hash> hashes, std::uint64_t* results) {
    while (!hashes.empty()) {
      std::size_t length = insert_run(hashes, results);
      if (length == 0) {
        length = std::min(hashes.size(), kernels::kTileKeys);
        for (std::size_t i = 0; i < length; ++i) {
          *results |= std::uint64_t{filter.insert_if_absent(hashes[i])} << i;
        }
      }
      hashes = hashes.subspan(length);
      results += kernels::count_result_words(length);
    }
  };
  const std::size_t new_count = bulk::probe_chunks(
      kernels::get_target(kernels::get_active_target_index()), filter.hasher(), keys,
      out != nullptr ? *out : Answers(), 1,
      [&](const std::uint64_t* hashes, std::size_t count, std::uint64_t* results) noexcept {
        std::fill_n(results, kernels::count_result_words(count), 0);
        if (failure) return;
        try {
          insert_all({reinterpret_cast<const Hash*>(hashes), count}, results);
        } catch (...) {
          failure = std::current_exception();
        }
      });
  if (failure) std::rethrow_exception(failure);
  return new_count;
}

}  // namespace linebloom::filters
