// Bulk calls on any range of keys, one chunk of hashes at a time.
#include <algorithm>
#include <array>
#include <exception>

#include "linebloom/any_filter.h"
#include "src/bulk/chunks.h"
#include "src/bulk/output.h"
#include "src/platform/throw_error.h"

namespace linebloom {
namespace {

using bulk::kBufferKeys;
using detail::HashStream;
using Form = Answers::Form;
using Hashes = std::span<const Hash>;

// If the range throws, its earlier keys are visited first, as in a loop of single-key calls.
template <class Visit>
void for_each_chunk(const KeyHasher& hasher, HashStream& stream, const Visit& visit) {
  if (stream.kind != detail::kNoKind) hasher.require_key_kind(stream.kind);
  alignas(64) std::array<Hash, kBufferKeys> hashes;
  for (std::size_t count = kBufferKeys; count == kBufferKeys;) {
    try {
      stream.read_hashes(hasher, hashes, count);
    } catch (...) {
      visit(Hashes(hashes).first(count));
      throw;
    }
    if (count > 0) visit(Hashes(hashes).first(count));
  }
}

// After an exception, makes the results from key `first` on false, as for an array of keys.
void clear_remaining_results(const Answers& out, std::size_t key_count, std::size_t first,
                             std::size_t positive_count) {
  auto* const bytes = static_cast<std::uint8_t*>(out.data);
  auto* const indices = static_cast<std::uint64_t*>(out.data);
  if (out.form == Form::kBytes) std::fill(bytes + first, bytes + key_count, 0);
  if (out.form == Form::kBitmap) std::fill(bytes + (first + 7) / 8, bytes + (key_count + 7) / 8, 0);
  if (out.form == Form::kIndices)
    std::fill(indices + positive_count, indices + key_count, key_count);
}

// Calls probe(hashes, bitmap) for each chunk, and returns the count of true results.
template <class Probe>
std::size_t probe_stream(const KeyHasher& hasher, HashStream& stream, const Answers& out,
                         const Probe& probe) {
  if (stream.size) bulk::require_output_size(*stream.size, out);
  const kernels::Target& target = kernels::get_target(kernels::get_active_target_index());
  std::size_t first = 0;
  std::size_t positive_count = 0;
  const auto probe_chunk = [&](Hashes hashes) {
    bulk::require_output_size(first + hashes.size(), out);
    bulk::ResultWords buffer;
    const auto words = std::span(buffer).first(kernels::count_result_words(hashes.size()));
    std::ranges::fill(words, 0);
    std::exception_ptr failure;
    try {
      probe(hashes, Bitmap{{reinterpret_cast<std::uint8_t*>(words.data()), words.size_bytes()}});
    } catch (...) {
      failure = std::current_exception();
    }
    positive_count +=
        out.form == Form::kIndices
            ? bulk::expand_bitmap(
                  words, {static_cast<std::uint64_t*>(out.data) + positive_count, hashes.size()},
                  first)
            : bulk::write_results(target, out, first, buffer, hashes.size());
    first += hashes.size();
    if (failure) std::rethrow_exception(failure);
  };
  try {
    for_each_chunk(hasher, stream, probe_chunk);
  } catch (...) {
    const std::size_t max_key_count = out.form == Form::kBitmap ? 8 * out.size : out.size;
    clear_remaining_results(out, stream.size.value_or(max_key_count), first, positive_count);
    throw;
  }
  return positive_count;
}

}  // namespace

void AnyFilter::insert_stream(HashStream&& stream, const BulkOptions& options) {
  // An inserter's buffer repays its pages only on a large filter and a long range.
  const std::size_t min_key_count = get_preferred_batch_size();
  const bool may_buffer =
      min_key_count != 0 && stream.size.value_or(min_key_count) >= min_key_count;
  std::optional<BulkInserter> inserter;
  for_each_chunk(hasher_, stream, [&](Hashes hashes) {
    if (may_buffer && !inserter && hashes.size() == kBufferKeys)
      inserter = create_bulk_inserter(options);
    inserter ? inserter->insert_many(hashes) : insert_many(hashes, options);
  });
}

std::size_t AnyFilter::query_stream(HashStream&& stream, const Answers& out,
                                    const BulkOptions& options) const {
  return probe_stream(hasher_, stream, out,
                      [&](Hashes hashes, Bitmap bits) { may_contain_many(hashes, bits, options); });
}

std::size_t AnyFilter::insert_stream_if_absent(HashStream&& stream, const Answers& out,
                                               const BulkOptions& options) {
  return probe_stream(hasher_, stream, out, [&](Hashes hashes, Bitmap bits) {
    insert_if_absent_many(hashes, bits, options);
  });
}

void BulkInserter::insert_stream(HashStream&& stream) {
  for_each_chunk(hasher(), stream, [this](Hashes hashes) { insert_many(hashes); });
}

}  // namespace linebloom
