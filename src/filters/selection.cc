// Bulk calls on selected rows: each chunk's valid keys are hashed into a dense batch on the stack.
#include "linebloom/selection.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <exception>
#include <limits>

#include "linebloom/any_filter.h"
#include "src/bulk/chunks.h"
#include "src/platform/throw_error.h"

namespace linebloom {
namespace {

using bulk::kBufferKeys;
using kernels::count_result_words;
using kernels::kTileKeys;
using Rows = std::span<const std::uint32_t>;
using Mask = std::array<std::uint64_t, count_result_words(kBufferKeys)>;

const kernels::Target& get_target() {
  return kernels::get_target(kernels::get_active_target_index());
}

// Returns the number of selected rows.
std::size_t validate_selection(const KeyHasher& hasher, const Keys& keys,
                               const Selection& selection) {
  hasher.require_key_kind(keys);
  if (keys.size() > std::numeric_limits<std::uint32_t>::max())
    throw_invalid_argument("32-bit row indices need fewer than 2^32 keys, got ", keys.size());
  if (!selection.rows) return keys.size();
  const Rows rows = *selection.rows;
  if (!rows.empty() && get_target().find_max_row(rows.data(), rows.size()) >= keys.size()) {
    const auto invalid = std::ranges::find_if(rows, [&](auto row) { return row >= keys.size(); });
    throw_invalid_argument("selection.rows[", invalid - rows.begin(), "] is ", *invalid,
                           "; it must be below the key count, ", keys.size());
  }
  return rows.size();
}

// Bits [first, first + count) of a bitmap, for a count from 1 to 64. Reads only their bytes.
std::uint64_t load_bits(const std::uint8_t* bits, std::size_t first, std::size_t count) {
  bits += first / 8;
  const std::size_t shift = first % 8;
  std::uint64_t word = 0;
  if (count < kTileKeys) {
    for (std::size_t i = 0; i < count; ++i)
      word |= std::uint64_t{Validity{bits, shift}.is_valid(i)} << i;
    return word;
  }
  std::memcpy(&word, bits, sizeof word);
  return shift == 0 ? word : word >> shift | std::uint64_t{bits[sizeof word]} << (64 - shift);
}

// Up to kBufferKeys consecutive entries of a selection. Bit i of a Mask is for entry i.
class Chunk {
 public:
  Chunk(const Selection& selection, std::size_t first, std::size_t selected_count)
      : rows_(selection.rows ? selection.rows->data() + first : nullptr),
        validity_(selection.validity),
        first_(first),
        count_(std::min(kBufferKeys, selected_count - first)) {}

  // The valid keys, or their hashes.
  Keys gather_keys(const KeyHasher& hasher, const Keys& keys) {
    if (rows_ == nullptr && validity_.bits == nullptr) return keys.slice(first_, count_);
    Rows valid_rows(rows_, rows_ == nullptr ? 0 : count_);
    if (validity_.bits != nullptr) {
      load_validity();
      valid_count_ = write_rows(valid_, valid_rows_.data());
      valid_rows = {valid_rows_.data(), valid_count_};
    }
    hasher.hash_keys(keys, valid_rows, hashes_);
    return std::span(hashes_).first(valid_rows.size());
  }

  // `results` has a bit for each valid key. Returns the count of rows written.
  std::size_t write_results(Mask& results, bool lists_hits, std::uint32_t* out) const {
    if (validity_.bits != nullptr && lists_hits)
      return get_target().compress_rows(results.data(), valid_count_, valid_rows_.data(), 0, out);
    if (validity_.bits != nullptr) results = deposit_results(results);
    for (std::size_t first = 0; !lists_hits && first < count_; first += kTileKeys) {
      std::uint64_t& word = results[first / kTileKeys];
      word = kernels::invert_result_mask(word, count_ - first);
    }
    return write_rows(results, out);
  }

 private:
  void load_validity() {
    const auto [bits, offset] = validity_;
    for (std::size_t first = 0; first < count_; first += kTileKeys) {
      const std::size_t count = std::min(kTileKeys, count_ - first);
      std::uint64_t word = 0;
      if (rows_ == nullptr) {
        word = load_bits(bits, offset + first_ + first, count);
      } else {
        for (std::size_t i = count; i-- > 0;)
          word = 2 * word + std::uint64_t{Validity{bits, offset}.is_valid(rows_[first + i])};
      }
      valid_[first / kTileKeys] = word;
    }
  }

  // Moves result i to the position of the i-th valid entry.
  Mask deposit_results(const Mask& results) const {
    Mask deposited{};
    std::size_t index = 0;
    for (std::size_t i = 0; i < count_result_words(count_); ++i) {
      for (std::uint64_t rest = valid_[i]; rest != 0; rest &= rest - 1, ++index)
        deposited[i] |= rest & -rest & -(results[index / kTileKeys] >> index % kTileKeys & 1);
    }
    return deposited;
  }

  std::size_t write_rows(const Mask& mask, std::uint32_t* out) const {
    return get_target().compress_rows(mask.data(), count_, rows_, first_, out);
  }

  alignas(64) std::array<Hash, kBufferKeys> hashes_;
  Mask valid_;
  std::array<std::uint32_t, kBufferKeys> valid_rows_;
  const std::uint32_t* rows_;  // null if the entries are the rows from first_ on
  Validity validity_;
  std::size_t first_;
  std::size_t count_;
  std::size_t valid_count_ = 0;
};

template <class Destination>
void insert_rows(Destination& destination, const KeyHasher& hasher, const Keys& keys,
                 const Selection& selection) {
  const std::size_t count = validate_selection(hasher, keys, selection);
  for (std::size_t first = 0; first < count; first += kBufferKeys)
    destination.insert_many(Chunk(selection, first, count).gather_keys(hasher, keys));
}

// Calls probe(keys, bitmap) for each chunk. If it throws, all later results are false.
template <class Probe>
std::size_t probe_rows(const KeyHasher& hasher, const Keys& keys, const Selection& selection,
                       const RowOutput& out, const Probe& probe) {
  const std::size_t count = validate_selection(hasher, keys, selection);
  if (out.rows.size() < count) {
    throw_invalid_argument("out has ", out.rows.size(), " elements, but ", count,
                           " rows are selected");
  }
  std::exception_ptr failure;
  std::size_t written_count = 0;
  for (std::size_t first = 0; first < count; first += kBufferKeys) {
    Chunk chunk(selection, first, count);
    const Keys valid_keys = chunk.gather_keys(hasher, keys);
    Mask results{};
    try {
      if (!failure)
        probe(valid_keys,
              Bitmap{{reinterpret_cast<std::uint8_t*>(results.data()), sizeof results}});
    } catch (...) {
      failure = std::current_exception();
    }
    written_count += chunk.write_results(results, out.lists_hits, out.rows.data() + written_count);
  }
  if (!failure) return written_count;
  std::ranges::fill(out.rows.first(count).subspan(written_count), keys.size());
  std::rethrow_exception(failure);
}

}  // namespace

void AnyFilter::insert_selected(const Keys& keys, const Selection& selection) {
  insert_rows(*this, hasher_, keys, selection);
}

std::size_t AnyFilter::may_contain_selected(const Keys& keys, const Selection& selection,
                                            const RowOutput& out) const {
  return probe_rows(hasher_, keys, selection, out,
                    [this](const Keys& chunk, Bitmap bits) { may_contain_many(chunk, bits); });
}

std::size_t AnyFilter::insert_if_absent_selected(const Keys& keys, const Selection& selection,
                                                 const RowOutput& out) {
  return probe_rows(hasher_, keys, selection, out,
                    [this](const Keys& chunk, Bitmap bits) { insert_if_absent_many(chunk, bits); });
}

void BulkInserter::insert_selected(const Keys& keys, const Selection& selection) {
  insert_rows(*this, hasher(), keys, selection);
}

}  // namespace linebloom
