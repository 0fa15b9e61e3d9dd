// Two generations, each for the whole capacity. More and smaller ones would save memory, but a
// renewed key uses capacity in each, so they could not guarantee a number of distinct keys.
#include "linebloom/window_filter.h"

#include <algorithm>
#include <utility>

#include "linebloom/error.h"
#include "src/filters/parts.h"

namespace linebloom {
namespace {

using filters::check_file_invariant;
using filters::decode_time;
using filters::encode_time;
using std::chrono::nanoseconds;

enum StateWord : std::uint8_t {
  kSpan,
  kOlderCount,
  kNewerCount,
  kHasEvictedLiveKeys,
  kNow,
  kNewerFirstInsert,
  kNewerLastInsert,
  kOlderLastInsert,
  kEvictedLastInsert,
  kStateWordCount,
};

}  // namespace

WindowFilter::WindowFilter(KeyKind kind, const Options& options,
                           std::pmr::memory_resource* memory_resource) try
    : AnyFilter(filters::describe_multipart_filter(kType, kind, options), memory_resource) {
  if (options.span.count() < 0) {
    throw_invalid_argument("span must not be negative, got ", options.span.count(), " ns");
  }
  for (int generation = 0; generation < 2; ++generation) {
    parts_.push_back(filters::make_part(info_, options.capacity, options.fpr / 2, memory_resource));
  }
  info_.k = parts_.back().info.k;
  info_.block_count = 2 * parts_.back().info.block_count;
  info_.part_count = 2;
  info_.span = options.span;
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

WindowFilter::WindowFilter(detail::FilterContents&& contents)
    : AnyFilter(contents.info, contents.memory_resource) {
  filters::validate_parts(contents, kStateWordCount);
  check_file_invariant(contents, contents.parts.size() == 2, "a window needs 2 parts, got ",
                       contents.parts.size());
  for (const detail::Part& part : contents.parts) {
    check_file_invariant(contents, part.info.capacity == info_.capacity && part.info.k == info_.k,
                         "its generations differ in capacity or k");
  }
  const std::vector<std::uint64_t>& words = contents.state;
  info_.span = decode_time(words[kSpan]);
  state_ = {.older_count = words[kOlderCount],
            .newer_count = words[kNewerCount],
            .has_evicted_live_keys = words[kHasEvictedLiveKeys] != 0,
            .now = decode_time(words[kNow]),
            .newer_first_insert = decode_time(words[kNewerFirstInsert]),
            .newer_last_insert = decode_time(words[kNewerLastInsert]),
            .older_last_insert = decode_time(words[kOlderLastInsert]),
            .evicted_last_insert = decode_time(words[kEvictedLastInsert])};
  check_file_invariant(contents, span().count() >= 0, "span ", span().count(), " ns is negative");
  const std::uint64_t key_count = std::max(state_.older_count, state_.newer_count);
  check_file_invariant(contents, key_count <= info_.capacity, "a generation's key count ",
                       key_count, " exceeds capacity ", info_.capacity);
  check_file_invariant(contents, words[kHasEvictedLiveKeys] <= (span().count() > 0 ? 1U : 0U),
                       "its burst flag is invalid");
  const auto times = {state_.evicted_last_insert, state_.older_last_insert,
                      state_.newer_first_insert, state_.newer_last_insert, state_.now};
  check_file_invariant(contents, std::ranges::is_sorted(times), "its times are out of order");
  parts_ = std::move(contents.parts);
}

void WindowFilter::advance_to(nanoseconds now) {
  if (span().count() == 0) return AnyFilter::advance_to(now);
  if (now <= state_.now) return;
  if (state_.now == Time::min()) {
    state_.newer_first_insert = state_.newer_last_insert = now;
    state_.older_last_insert = state_.evicted_last_insert = now;
  }
  state_.now = now;

  if (is_expired(state_.evicted_last_insert)) state_.has_evicted_live_keys = false;
  // The older generation's last insert preceded the newer one's first, so this drops no live key.
  if (state_.newer_count > 0 && is_expired(state_.newer_first_insert)) rotate_generations();
  if (is_expired(state_.older_last_insert)) drop_older_generation();
}

std::optional<nanoseconds> WindowFilter::now() const noexcept {
  if (state_.now == Time::min()) return std::nullopt;
  return state_.now;
}

bool WindowFilter::insert_if_absent(Hash hash) noexcept {
  const bool is_in_older = parts_.front().blocks.may_contain(hash.value);
  if (get_remaining_capacity() == 0 && !parts_.back().blocks.may_contain(hash.value))
    rotate_generations();
  const bool is_added = parts_.back().blocks.insert_if_absent(hash.value);
  record_inserts(is_added ? 1 : 0);
  return is_added && !is_in_older;
}

void WindowFilter::clear() noexcept {
  for (detail::Part& part : parts_) part.blocks.clear();
  state_ = {};
}

std::size_t WindowFilter::insert_batch(const Keys& keys, const Answers* out,
                                       const BulkOptions& /*options*/) {
  return filters::insert_in_runs(
      *this, keys, out, [this, out](std::span<const Hash> hashes, std::uint64_t* results) {
        hashes = hashes.first(
            filters::get_run_length(get_parts().last(1), hashes, get_remaining_capacity()));
        if (hashes.empty()) return hashes.size();
        record_inserts(filters::insert_chunk(parts_.back(), hashes, results));
        if (out != nullptr) filters::exclude_members(get_parts().first(1), hashes, results);
        return hashes.size();
      });
}

std::vector<std::uint64_t> WindowFilter::get_state() const {
  return {encode_time(span()),
          state_.older_count,
          state_.newer_count,
          state_.has_evicted_live_keys ? 1U : 0U,
          encode_time(state_.now),
          encode_time(state_.newer_first_insert),
          encode_time(state_.newer_last_insert),
          encode_time(state_.older_last_insert),
          encode_time(state_.evicted_last_insert)};
}

// Unsigned, since two times can differ by more than the largest duration.
bool WindowFilter::is_expired(nanoseconds time) const noexcept {
  return encode_time(state_.now) - encode_time(time) > encode_time(span());
}

void WindowFilter::drop_older_generation() noexcept {
  if (state_.older_count == 0) return;
  if (span().count() > 0 && !is_expired(state_.older_last_insert)) {
    state_.has_evicted_live_keys = true;
    state_.evicted_last_insert = state_.older_last_insert;
  }
  parts_.front().blocks.clear();
  state_.older_count = 0;
}

void WindowFilter::rotate_generations() noexcept {
  drop_older_generation();
  std::swap(parts_.front(), parts_.back());
  state_.older_count = std::exchange(state_.newer_count, 0);
  state_.older_last_insert = state_.newer_first_insert = state_.newer_last_insert;
}

void WindowFilter::record_inserts(std::uint64_t new_count) noexcept {
  if (state_.newer_count == 0) state_.newer_first_insert = state_.now;
  state_.newer_last_insert = state_.now;
  state_.newer_count += new_count;
}

}  // namespace linebloom
