#include "src/filters/parts.h"

#include <bit>
#include <cmath>
#include <limits>

#include "src/bulk/bulk.h"

namespace linebloom::filters {
namespace {

using kernels::count_result_words;
using kernels::kTileKeys;

// Long enough for the kernels' pipelines, and short enough to waste little on a tiny window.
constexpr std::size_t kLookaheadKeys = 512;

void probe_part(const detail::Part& part, kernels::Operation operation,
                std::span<const Hash> hashes, std::uint64_t* results) {
  bulk::probe_hashes({part.blocks.view(), operation},
                     reinterpret_cast<const std::uint64_t*>(hashes.data()), hashes.size(), results);
}

}  // namespace

std::uint64_t estimate_distinct_count(std::uint64_t new_count, double fpr) {
  const double count = std::ceil(static_cast<double>(new_count) / (1 - fpr));
  return count < 0x1p64 ? static_cast<std::uint64_t>(count)
                        : std::numeric_limits<std::uint64_t>::max();
}

detail::Part make_part(const Info& filter, std::uint64_t capacity, double fpr,
                       std::pmr::memory_resource* memory_resource, std::uint64_t max_blocks) {
  const std::uint64_t key_count = estimate_distinct_count(capacity, fpr);
  Shape shape = shape_for(filter.key_kind, {.capacity = key_count, .fpr = fpr});
  // Sizing rounds up slightly.
  if (shape.block_count > max_blocks) {
    shape =
        shape_for(filter.key_kind, {.capacity = key_count, .size_bytes = max_blocks * kBlockBytes});
  }
  const Info info = {.key_kind = filter.key_kind,
                     .capacity = capacity,
                     .fpr = fpr,
                     .seed = filter.seed,
                     .k = shape.k,
                     .block_count = shape.block_count,
                     .format_version = filter.format_version};
  return {info, detail::BlockArray(info, memory_resource)};
}

void validate_parts(const detail::FilterContents& contents, std::size_t state_count) {
  const Info& header = contents.info;
  check_file_invariant(contents, contents.state.size() == state_count, "it has ",
                       contents.state.size(), " state words; expected ", state_count);
  const unsigned newest_k = contents.parts.back().info.k;
  check_file_invariant(contents, header.k == newest_k, "the newest part has k ", newest_k,
                       "; the header has k ", header.k);
  for (std::size_t index = 0; index < contents.parts.size(); ++index) {
    const Info& part = contents.parts[index].info;
    check_file_invariant(contents, part.seed == header.seed, "part ", index, " has seed ",
                         part.seed, "; the header has seed ", header.seed);
    // Each new key sets a bit. This also bounds the later allocations that a small file can cause.
    check_file_invariant(contents, part.capacity <= part.size_bytes() * 8, "part ", index,
                         " has capacity ", part.capacity, ", but only ", part.size_bytes() * 8,
                         " bits");
  }
}

void query_chunk(Parts parts, std::span<const Hash> hashes, std::uint64_t* results) {
  const std::size_t word_count = count_result_words(hashes.size());
  std::fill_n(results, word_count, 0);
  bulk::ResultWords part_results;
  for (const detail::Part& part : parts) {
    probe_part(part, kernels::Operation::kQuery, hashes, part_results.data());
    for (std::size_t word = 0; word < word_count; ++word) results[word] |= part_results[word];
  }
}

std::size_t insert_chunk(detail::Part& part, std::span<const Hash> hashes, std::uint64_t* results) {
  probe_part(part, kernels::Operation::kInsertIfAbsent, hashes, results);
  return kernels::get_target(part.blocks.view().target_index)
      .count_positives(results, hashes.size(), nullptr);
}

void exclude_members(Parts parts, std::span<const Hash> hashes, std::uint64_t* results) {
  bulk::ResultWords members;
  query_chunk(parts, hashes, members.data());
  for (std::size_t word = 0; word < count_result_words(hashes.size()); ++word)
    results[word] &= ~members[word];
}

std::size_t query_parts(Parts parts, const KeyHasher& hasher, const Keys& keys, const Answers& out,
                        const BulkOptions& options) {
  return bulk::probe_chunks(
      kernels::get_target(parts[0].blocks.view().target_index), hasher, keys, out,
      bulk::choose_threads(keys, options),
      [parts](const std::uint64_t* hashes, std::size_t count, std::uint64_t* results) {
        query_chunk(parts, {reinterpret_cast<const Hash*>(hashes), count}, results);
      });
}

std::size_t get_run_length(Parts parts, std::span<const Hash> hashes,
                           std::uint64_t remaining_capacity) {
  if (remaining_capacity >= hashes.size()) return hashes.size();
  if (remaining_capacity >= kLookaheadKeys) return remaining_capacity / kTileKeys * kTileKeys;

  // Present keys need no capacity, so a full part still accepts duplicates at bulk speed.
  hashes = hashes.first(std::min(hashes.size(), kLookaheadKeys));
  bulk::ResultWords members;
  query_chunk(parts, hashes, members.data());
  std::size_t absent_count = 0;
  for (std::size_t first = 0; first < hashes.size(); first += kTileKeys) {
    absent_count +=
        std::min(kTileKeys, hashes.size() - first) - std::popcount(members[first / kTileKeys]);
    if (absent_count > remaining_capacity) return first;
  }
  return hashes.size();
}

}  // namespace linebloom::filters
