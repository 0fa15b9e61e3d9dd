#include "linebloom/growing_filter.h"

#include <utility>

#include "src/filters/part_chain.h"

namespace linebloom {
namespace {

// kExpansion is present only if it is not 0.
enum StateWord : std::uint8_t { kMaxBytes, kRemainingCapacity, kExpansion, kStateWordCount };

}  // namespace

GrowingFilter::GrowingFilter(KeyKind kind, const Options& options,
                             std::pmr::memory_resource* memory_resource)
    : AnyFilter(filters::describe_multipart_filter(kType, kind, options), memory_resource) {
  info_.max_bytes = options.max_bytes;
  info_.expansion = options.expansion;
  get_chain().start(options.capacity);
}

GrowingFilter::GrowingFilter(detail::FilterContents&& contents)
    : AnyFilter(contents.info, contents.memory_resource) {
  const bool has_expansion = contents.state.size() == kStateWordCount;
  filters::validate_parts(contents, has_expansion ? kStateWordCount : kExpansion);
  if (has_expansion) {
    const std::uint64_t expansion = contents.state[kExpansion];
    filters::check_file_invariant(contents, expansion != 0 && std::in_range<unsigned>(expansion),
                                  "expansion ", expansion, " is not from 1 to 2^32 - 1");
    info_.expansion = expansion;
  }
  info_.max_bytes = contents.state[kMaxBytes];
  remaining_capacity_ = contents.state[kRemainingCapacity];
  filters::check_file_invariant(
      contents, info_.max_bytes == 0 || info_.size_bytes() <= info_.max_bytes, "size_bytes ",
      info_.size_bytes(), " exceeds max_bytes ", info_.max_bytes);
  parts_ = std::move(contents.parts);
  get_chain().validate(contents);
}

bool GrowingFilter::may_contain(Hash hash) const noexcept {
  return filters::may_contain(parts_, hash);
}

bool GrowingFilter::insert_if_absent(Hash hash) { return get_chain().insert_if_absent(hash); }

void GrowingFilter::clear() noexcept {
  parts_.erase(parts_.begin() + 1, parts_.end());
  parts_.front().blocks.clear();
  get_chain().update_info();
  remaining_capacity_ = info_.capacity;
}

std::vector<std::uint64_t> GrowingFilter::get_state() const {
  if (info_.expansion == 0) return {info_.max_bytes, remaining_capacity_};
  return {info_.max_bytes, remaining_capacity_, info_.expansion};
}

std::size_t GrowingFilter::insert_batch(const Keys& keys, const Answers* out,
                                        const BulkOptions& /*options*/) {
  return filters::insert_in_runs(*this, keys, out,
                                 [this](std::span<const Hash> hashes, std::uint64_t* results) {
                                   return get_chain().insert_run(hashes, results);
                                 });
}

filters::PartChain GrowingFilter::get_chain() noexcept {
  return {info_, parts_, 0, remaining_capacity_, info_.fpr, memory_resource_};
}

}  // namespace linebloom
