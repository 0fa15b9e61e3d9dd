// Iteration over a batch in cache-sized chunks: keys become hashes, and result words become
// Answers.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "kernels/kernels.h"
#include "linebloom/bulk.h"
#include "linebloom/key_hasher.h"
#include "src/parallel/parallel_for.h"

namespace linebloom::bulk {

// Hashes that must be computed go through a buffer that fits the L1 cache. Precomputed ones need
// none, so their chunks are longer, and the kernels' pipelines drain less often.
inline constexpr std::size_t kBufferKeys = 2048;
inline constexpr std::size_t kChunkKeys = 16384;

// Calls visit(first, hashes, count) for each chunk, in order.
template <class Visit>
void for_each_chunk(const KeyHasher& hasher, const Keys& keys, Visit&& visit) {
  if (const std::uint64_t* hashes = keys.get_precomputed_hashes()) {
    for (std::size_t first = 0; first < keys.size(); first += kChunkKeys) {
      visit(first, hashes + first, std::min(kChunkKeys, keys.size() - first));
    }
    return;
  }
  alignas(64) std::array<Hash, kBufferKeys> buffer;
  for (std::size_t first = 0; first < keys.size(); first += kBufferKeys) {
    const Keys chunk = keys.slice(first, kBufferKeys);
    hasher.hash_keys(chunk, buffer);
    visit(first, &buffer[0].value, chunk.size());
  }
}

using ResultWords = std::array<std::uint64_t, kernels::count_result_words(kChunkKeys)>;

// Stores the results of `count` keys from `first`, a multiple of 8. Returns how many are true.
inline std::size_t write_results(const kernels::Target& target, const Answers& out,
                                 std::size_t first, const ResultWords& words, std::size_t count) {
  auto* const bytes = static_cast<std::uint8_t*>(out.data);
  if (out.form == Answers::Form::kBitmap) {
    std::memcpy(bytes + first / 8, words.data(), (count + 7) / 8);
  }
  return target.count_positives(words.data(), count,
                                out.form == Answers::Form::kBytes ? bytes + first : nullptr);
}

inline parallel::Threads choose_threads(const Keys& keys, const BulkOptions& options) {
  // About 50 microseconds of work each, which is what waking a thread can cost.
  const std::size_t min_keys = keys.matches_key_kind(KeyKind::kInt) ? 4 * kChunkKeys : kChunkKeys;
  return keys.size() < min_keys ? parallel::Threads()
                                : parallel::choose_threads(options, keys.size(), min_keys);
}

// Calls probe(hashes, count, result_words) for each chunk, stores the results and returns how many
// are true. On one thread, chunks come in order; otherwise they may come concurrently.
template <class Probe>
std::size_t probe_chunks(const kernels::Target& target, const KeyHasher& hasher, const Keys& keys,
                         const Answers& out, parallel::Threads threads, Probe&& probe) {
  const auto probe_slice = [&](const Keys& slice, std::size_t start) {
    std::size_t positive_count = 0;
    for_each_chunk(hasher, slice,
                   [&](std::size_t first, const std::uint64_t* hashes, std::size_t count) {
                     ResultWords words;
                     probe(hashes, count, words.data());
                     positive_count += write_results(target, out, start + first, words, count);
                   });
    return positive_count;
  };
  if (threads.count == 1) return probe_slice(keys, 0);

  // Several slices per thread balance the load.
  const std::size_t slice_keys = (keys.size() / kChunkKeys / threads.count / 16 + 1) * kChunkKeys;
  std::atomic<std::size_t> positive_count = 0;
  parallel::run_tasks(threads, (keys.size() + slice_keys - 1) / slice_keys, [&](std::size_t i) {
    positive_count += probe_slice(keys.slice(i * slice_keys, slice_keys), i * slice_keys);
  });
  return positive_count;
}

}  // namespace linebloom::bulk
