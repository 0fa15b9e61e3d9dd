// Validation of a bulk call's output, and the Indices form, for every filter type.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/kernels.h"
#include "linebloom/bulk.h"
#include "src/platform/throw_error.h"

namespace linebloom::bulk {

// Writes the index of each set bit to the front of `out`, whose last elements are `words`. A word's
// indices never overwrite the words after it.
inline std::size_t expand_bitmap(std::span<const std::uint64_t> words, std::span<std::uint64_t> out,
                                 std::size_t first_index = 0) noexcept {
  std::size_t count = 0;
  for (std::size_t i = 0; i < words.size(); ++i) {
    for (std::uint64_t word = words[i]; word != 0; word &= word - 1) {
      out[count++] = first_index + 64 * i + std::countr_zero(word);
    }
  }
  return count;
}

// Receives the results as a bitmap in the last words of `out`. An exception carries no count, so
// then out.size(), which is no key's index, fills the elements after the indices.
template <class Batch>
[[gnu::noinline]] std::size_t collect_indices(std::span<std::uint64_t> out, const Batch& batch) {
  if (out.empty()) return 0;
  const std::span<std::uint64_t> words = out.last(kernels::count_result_words(out.size()));
  std::ranges::fill(words, 0);
  try {
    batch(Bitmap{{reinterpret_cast<std::uint8_t*>(words.data()), words.size_bytes()}});
  } catch (...) {
    std::ranges::fill(out.subspan(expand_bitmap(words, out)), out.size());
    throw;
  }
  return expand_bitmap(words, out);
}

inline void require_output_size(std::size_t key_count, const Answers& out) {
  const std::size_t min_size = out.form == Answers::Form::kBitmap ? (key_count + 7) / 8 : key_count;
  if (out.form != Answers::Form::kCount && out.size < min_size) {
    throw_invalid_argument("out has ", out.size, " elements, but ", key_count, " keys need ",
                           min_size);
  }
}

// Returns batch(output), for an output that is large enough and is not Indices.
template <class Batch>
std::size_t collect_results(std::size_t key_count, const Answers& out, const Batch& batch) {
  require_output_size(key_count, out);
  if (out.form != Answers::Form::kIndices) return batch(out);
  return collect_indices({static_cast<std::uint64_t*>(out.data), key_count}, batch);
}

}  // namespace linebloom::bulk
