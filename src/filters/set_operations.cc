// Union, intersection, equality and folding.
#include <algorithm>

#include "kernels/kernels.h"
#include "linebloom/any_filter.h"
#include "src/blocks/compatibility.h"
#include "src/platform/pages.h"
#include "src/platform/throw_error.h"

namespace linebloom {
namespace {

using detail::BlockView;

// The largest power of two by which the filter folds and still keeps its rate for its keys.
std::uint64_t choose_fold_factor(const Info& info, std::uint64_t estimated_count) {
  const std::uint64_t key_count = estimated_count + estimated_count / 100 + 1;  // plus its error
  std::uint64_t factor = 1;
  while (info.block_count % (2 * factor) == 0 &&
         promised_fpr(info.key_kind, {info.block_count / (2 * factor), info.k}, key_count) <=
             info.fpr) {
    factor *= 2;
  }
  return factor;
}

// Reading `source` needs no lock, for the same reason as a query.
auto make_combiner(kernels::Combine kernels::Target::*kernel, const BlockView& source) {
  return [kernel, &source](const BlockView& range) {
    (kernels::get_target(range.target_index).*kernel)(
        range.words, source.slice(range.first_block, range.block_count).words, range.block_count);
  };
}

}  // namespace

bool AnyFilter::is_compatible(const AnyFilter& other) const noexcept {
  return info_.type == FilterType::kFixed && other.info_.type == FilterType::kFixed &&
         blocks::has_same_layout(info_, other.info_);
}

void AnyFilter::require_compatible(const AnyFilter& other) const {
  blocks::require_compatible(info_, other.info_);
}

void AnyFilter::merge(const AnyFilter& other) {
  require_compatible(other);
  visit_ranges(get_flushed_parts()[0],
               make_combiner(&kernels::Target::unite, other.get_flushed_parts()[0].blocks.view()));
}

void AnyFilter::intersect(const AnyFilter& other) {
  require_compatible(other);
  visit_ranges(get_flushed_parts()[0], make_combiner(&kernels::Target::intersect,
                                                     other.get_flushed_parts()[0].blocks.view()));
}

bool AnyFilter::operator==(const AnyFilter& other) const noexcept {
  const auto is_equal = [](const detail::Part& first, const detail::Part& second) {
    const BlockView& view = first.blocks.view();
    return blocks::has_same_layout(first.info, second.info) &&
           kernels::get_target(view.target_index)
               .is_equal(view.words, second.blocks.view().words, view.block_count);
  };
  return info_.type == other.info_.type &&
         std::ranges::equal(get_flushed_parts(), other.get_flushed_parts(), is_equal);
}

detail::FilterContents AnyFilter::fold_contents(std::uint64_t factor) const try {
  if (info_.type != FilterType::kFixed) {
    throw_error(ErrorCode::kIncompatible, "only fixed filters fold, not ", get_name(info_.type),
                " ones");
  }
  if (factor == 0) factor = choose_fold_factor(info_, stats().estimated_count);
  if (factor == 1) return copy_contents();
  if (info_.block_count % factor != 0) {
    throw_invalid_argument("factor must divide the block count, ", info_.block_count, ", got ",
                           factor);
  }
  Info info = info_;
  info.block_count /= factor;
  info.capacity =
      std::max<std::uint64_t>(capacity_for(info.key_kind, {info.block_count, info.k}, info.fpr), 1);
  detail::FilterContents contents{"a copy", info, {}, {}};
  contents.parts.push_back({info, {info, platform::allocate(info.size_bytes())}});
  const BlockView& source = get_flushed_parts()[0].blocks.view();
  kernels::get_target(source.target_index)
      .fold(contents.parts[0].blocks.view().words, info.block_count, source.words, factor);
  return contents;
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

}  // namespace linebloom
