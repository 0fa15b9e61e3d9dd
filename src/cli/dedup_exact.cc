// Exact deduplication. Lines pass through an exact set while it is small, which handles short and
// repetitive inputs in one pass. The remaining input is read twice: a filter first finds the lines
// that may be duplicates, and only those candidates are inserted into the set.
#include <algorithm>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <vector>

#include "batch_hasher.h"
#include "commands.h"
#include "hash_spool.h"
#include "key_reader.h"
#include "line_set.h"
#include "linebloom/keyed.h"
#include "replayable_input.h"
#include "standard_output.h"

namespace linebloom::cli {
namespace {

constexpr std::size_t kMaxSinglePassBytes = std::size_t{6} << 20;
constexpr std::size_t kMaxSinglePassLines = std::size_t{1} << 17;
constexpr std::size_t kSpoolMemoryBytes = std::size_t{8} << 20;

// Returns a filter of every hash that occurs more than once. The filters' capacities and rates
// affect only how many unique hashes it also contains.
StringFilter find_duplicate_candidates(HashSpool& hashes) {
  const std::uint64_t distinct_count = hashes.estimate_distinct_count();
  // The 10% margin covers the error in `distinct_count` and the false positives of `seen`.
  const std::uint64_t duplicate_count = hashes.size() - distinct_count + distinct_count / 10 + 1;
  StringFilter seen({.capacity = distinct_count});
  StringFilter candidates({.capacity = std::min(distinct_count, duplicate_count)});
  PageArray<std::uint8_t> result_buffer;
  PageArray<Hash> duplicate_buffer;
  hashes.for_each_batch([&](std::span<const Hash> batch) {
    const std::span<std::uint8_t> is_new = result_buffer.get_scratch(batch.size());
    const std::size_t seen_count = batch.size() - seen.insert_if_absent_many(batch, is_new);
    const std::span<Hash> duplicates = duplicate_buffer.get_scratch(seen_count + 1);
    for (std::size_t i = 0, output_index = 0; i < batch.size(); ++i) {
      duplicates[output_index] = batch[i];
      output_index += 1 - is_new[i];
    }
    candidates.insert_many(duplicates.first(seen_count));
  });
  return candidates;
}

class ExactDeduplicator {
 public:
  explicit ExactDeduplicator(const DedupRequest& request)
      : input_(request.input_paths, request.input_format.encoding),
        reader_(input_, request.input_format) {
    output_.prepare_streaming(input_);
  }

  void run() {
    print_unique_records();
    output_.print_summary(reader_);
  }

 private:
  void print_unique_records() {
    const std::uint64_t initial_offset = input_.file().get_offset();
    while (printed_keys_.size_bytes() < kMaxSinglePassBytes &&
           printed_keys_.size() < kMaxSinglePassLines) {
      if (!reader_.read_batch()) return;
      const std::span<std::uint64_t> all_indices =
          index_buffer_.get_scratch(reader_.get_key_texts().size());
      std::iota(all_indices.begin(), all_indices.end(), 0);
      print_new_records(hasher_.hash_keys(reader_.get_key_texts()), all_indices);
    }

    HashSpool hashes(kSpoolMemoryBytes);
    hashes.append(printed_keys_.compute_hashes());
    ReplayableInput remaining_input(input_, initial_offset, reader_.get_line_reader(),
                                    kSpoolMemoryBytes);
    while (reader_.read_batch()) {
      hashes.append(hasher_.hash_keys(reader_.get_key_texts()));
      remaining_input.append(reader_.get_record_bytes());
    }
    run_second_pass(remaining_input, hashes);
  }

  // `first_pass_hashes` holds the hashes of `printed_keys_`, then those of `remaining_input`.
  void run_second_pass(ReplayableInput& remaining_input, HashSpool& first_pass_hashes) {
    std::uint64_t hash_index = printed_keys_.size();
    const StringFilter candidates = find_duplicate_candidates(first_pass_hashes);
    const Stats stats = candidates.stats();
    const double false_positive_count =
        stats.current_fpr * static_cast<double>(first_pass_hashes.estimate_distinct_count());
    printed_keys_.reserve(printed_keys_.size() + stats.estimated_count +
                          static_cast<std::size_t>(false_positive_count));

    remaining_input.replay(reader_);
    while (reader_.read_batch()) {
      const std::span<const Hash> hashes = hasher_.hash_keys(reader_.get_key_texts());
      // A line that the first pass did not read could be a duplicate without being a candidate.
      const std::span<const Hash> expected =
          first_pass_hashes.read_range(hash_index, hashes.size());
      require_unchanged_input(
          std::equal(expected.begin(), expected.end(), hashes.begin(), hashes.end(),
                     [](Hash left, Hash right) { return left.value == right.value; }));
      hash_index += hashes.size();
      const std::span<std::uint64_t> indices = index_buffer_.get_scratch(hashes.size());
      const std::size_t candidate_count = candidates.may_contain_many(hashes, Indices{indices});
      print_new_records(hashes, indices.first(candidate_count));
    }
    require_unchanged_input(hash_index == first_pass_hashes.size());
  }

  // Keys that are not at `candidate_indices` are known to be unique.
  void print_new_records(std::span<const Hash> hashes,
                         std::span<const std::uint64_t> candidate_indices) {
    const std::span<const std::string_view> keys = reader_.get_key_texts();
    is_new_.assign(keys.size(), 1);
    printed_keys_.insert_many(keys, hashes, candidate_indices, is_new_);
    output_.print_new_records(reader_, is_new_);
  }

  void require_unchanged_input(bool is_unchanged) const {
    if (is_unchanged) return;
    throw std::runtime_error(input_.file().name() +
                             " changed while it was being read, so the output is incomplete; "
                             "run again, or pipe it in so that it is copied");
  }

  StandardOutput output_;
  Input input_;
  KeyReader reader_;
  // The output does not depend on the seed, and no input can be prepared to collide under a random
  // one.
  BatchHasher hasher_{KeyHasher(KeyKind::kString, generate_random_seed())};
  LineSet printed_keys_{hasher_.get_key_hasher()};
  PageArray<std::uint64_t> index_buffer_;
  std::vector<std::uint8_t> is_new_;
};

}  // namespace

void run_exact_dedup(const DedupRequest& request) { ExactDeduplicator(request).run(); }

}  // namespace linebloom::cli
