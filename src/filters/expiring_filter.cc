// Two generations, each a chain of parts at half the rate.
#include "linebloom/expiring_filter.h"

#include <algorithm>
#include <utility>

#include "src/filters/part_chain.h"

namespace linebloom {
namespace {

using filters::decode_time;
using filters::encode_time;

enum StateWord : std::uint8_t {
  kSpan,
  kOlderPartCount,
  kRemainingCapacity,
  kNow,
  kRotationTime,
  kStateWordCount
};

constexpr std::uint64_t kMinGenerationCapacity = 4096;

}  // namespace

ExpiringFilter::ExpiringFilter(KeyKind kind, const Options& options,
                               std::pmr::memory_resource* memory_resource)
    : AnyFilter(filters::describe_multipart_filter(kType, kind, options), memory_resource) {
  if (options.span.count() <= 0) {
    throw_invalid_argument("span must be positive, got ", options.span.count(), " ns");
  }
  info_.span = options.span;
  get_chain().start(options.capacity);
}

ExpiringFilter::ExpiringFilter(detail::FilterContents&& contents)
    : AnyFilter(contents.info, contents.memory_resource) {
  using filters::check_file_invariant;
  filters::validate_parts(contents, kStateWordCount);
  info_.span = decode_time(contents.state[kSpan]);
  older_part_count_ = contents.state[kOlderPartCount];
  remaining_capacity_ = contents.state[kRemainingCapacity];
  now_ = decode_time(contents.state[kNow]);
  rotation_time_ = decode_time(contents.state[kRotationTime]);
  check_file_invariant(contents, info_.span.count() > 0, "span ", info_.span.count(),
                       " ns is not positive");
  check_file_invariant(contents, older_part_count_ < contents.parts.size(),
                       "the older generation has ", older_part_count_, " of ",
                       contents.parts.size(), " parts");
  check_file_invariant(contents, rotation_time_ <= now_, "its times are out of order");
  parts_ = std::move(contents.parts);
  get_chain().validate(contents);
}

void ExpiringFilter::advance_to(std::chrono::nanoseconds now) {
  if (now <= now_) return;
  if (now_ == Time::min()) rotation_time_ = now;
  now_ = now;
  if (encode_time(now) - encode_time(rotation_time_) < encode_time(info_.span)) return;

  // Dropping the older generation first lowers the peak memory.
  parts_.erase(parts_.begin(), parts_.begin() + std::exchange(older_part_count_, 0));
  get_chain().update_info();
  const std::uint64_t key_count = info_.capacity - remaining_capacity_;
  const std::size_t part_count = parts_.size();
  // The headroom keeps a steady stream in one part.
  filters::PartChain{info_,         parts_,          part_count, remaining_capacity_,
                     info_.fpr / 2, memory_resource_}
      .start(std::max(kMinGenerationCapacity, key_count + key_count / 4));
  older_part_count_ = part_count;
  rotation_time_ = now;
}

std::optional<std::chrono::nanoseconds> ExpiringFilter::now() const noexcept {
  if (now_ == Time::min()) return std::nullopt;
  return now_;
}

bool ExpiringFilter::may_contain(Hash hash) const noexcept {
  return filters::may_contain(parts_, hash);
}

bool ExpiringFilter::insert_if_absent(Hash hash) {
  return get_chain().insert_if_absent(hash) &&
         !filters::may_contain(get_parts().first(older_part_count_), hash);
}

void ExpiringFilter::clear() noexcept {
  parts_.erase(parts_.begin() + 1, parts_.end());
  parts_.front().blocks.clear();
  older_part_count_ = 0;
  get_chain().update_info();
  remaining_capacity_ = info_.capacity;
  now_ = rotation_time_ = Time::min();
}

std::vector<std::uint64_t> ExpiringFilter::get_state() const {
  return {encode_time(info_.span), older_part_count_, remaining_capacity_, encode_time(now_),
          encode_time(rotation_time_)};
}

std::size_t ExpiringFilter::insert_batch(const Keys& keys, const Answers* out,
                                         const BulkOptions& /*options*/) {
  return filters::insert_in_runs(
      *this, keys, out, [this, out](std::span<const Hash> hashes, std::uint64_t* results) {
        const std::size_t length = get_chain().insert_run(hashes, results);
        if (out != nullptr)
          filters::exclude_members(get_parts().first(older_part_count_), hashes.first(length),
                                   results);
        return length;
      });
}

filters::PartChain ExpiringFilter::get_chain() noexcept {
  return {info_, parts_, older_part_count_, remaining_capacity_, info_.fpr / 2, memory_resource_};
}

}  // namespace linebloom
