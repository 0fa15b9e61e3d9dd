// The bulk calls, statistics and serialization that all filter types share.
#include "linebloom/any_filter.h"

#include <algorithm>
#include <cstring>

#include "src/blocks/statistics.h"
#include "src/bulk/bulk.h"
#include "src/bulk/output.h"
#include "src/bulk/plan.h"
#include "src/filters/parts.h"
#include "src/format/writer.h"
#include "src/platform/pages.h"

namespace linebloom {

AnyFilter::AnyFilter(const Info& info, std::pmr::memory_resource* memory_resource)
    : info_(info),
      memory_resource_(memory_resource),
      hasher_(info.key_kind, info.seed, info.format_version) {}

AnyFilter::AnyFilter(AnyFilter&& other) noexcept
    : info_(other.info_),
      memory_resource_(other.memory_resource_),
      probe_mode_(other.probe_mode_.exchange(0)),
      hasher_(std::move(other.hasher_)),
      inserter_group_(std::move(other.inserter_group_)) {
  attach_inserters();
}

AnyFilter& AnyFilter::operator=(AnyFilter&& other) noexcept {
  if (this == &other) return *this;
  detach_inserters();
  info_ = other.info_;
  memory_resource_ = other.memory_resource_;
  probe_mode_ = other.probe_mode_.exchange(0);
  hasher_ = std::move(other.hasher_);
  inserter_group_ = std::move(other.inserter_group_);
  attach_inserters();
  return *this;
}

AnyFilter::~AnyFilter() { detach_inserters(); }

void AnyFilter::prefetch(Hash hash) const noexcept {
  for (const detail::Part& part : get_parts()) part.blocks.view().prefetch(hash.value);
}

void AnyFilter::insert_many(const Keys& keys, const BulkOptions& options) {
  hasher_.require_key_kind(keys);
  insert_batch(keys, nullptr, options);
}

std::size_t AnyFilter::may_contain_many(const Keys& keys, const Answers& out,
                                        const BulkOptions& options) const {
  hasher_.require_key_kind(keys);
  return bulk::collect_results(keys.size(), out, [&](const Answers& results) {
    const std::span<const detail::Part> parts = get_flushed_parts();
    if (parts.size() > 1) return filters::query_parts(parts, hasher_, keys, results, options);
    return bulk::run_job({parts[0].blocks.view(), kernels::Operation::kQuery}, hasher_, keys,
                         results, options);
  });
}

std::size_t AnyFilter::insert_if_absent_many(const Keys& keys, const Answers& out,
                                             const BulkOptions& options) {
  hasher_.require_key_kind(keys);
  flush_inserters();
  return bulk::collect_results(keys.size(), out, [&](const Answers& results) {
    return insert_batch(keys, &results, options);
  });
}

std::size_t AnyFilter::get_preferred_batch_size() const noexcept {
  constexpr std::size_t kKeysPerBlock = 8;
  // Enough for several rounds in the default scratch memory.
  constexpr std::size_t kMaxKeys = std::size_t{1} << 28;
  const bool can_partition =
      info_.type == FilterType::kFixed && info_.size_bytes() >= bulk::kMinUncachedBytes;
  return can_partition ? std::min(kKeysPerBlock * info_.block_count, kMaxKeys) : 0;
}

std::vector<Info> AnyFilter::get_part_infos() const try {
  std::vector<Info> infos;
  for (const detail::Part& part : get_parts()) infos.push_back(part.info);
  return infos;
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

// Parts with one seed tend to pass the same keys, so their rates are added, as an upper bound.
Stats AnyFilter::stats() const {
  Stats total;
  for (const detail::Part& part : get_flushed_parts()) {
    kernels::BitStatistics bits;
    visit_ranges(part, [&bits](const detail::BlockView& range) {
      bits += kernels::get_layout_kernels(range).count_bits(range.words, range.block_count);
    });
    const Stats stats = blocks::compute_stats(part.info, bits);
    if (info_.type == FilterType::kFixed) return stats;
    total.fill += stats.fill * static_cast<double>(part.info.block_count);
    total.estimated_count += stats.estimated_count;
    total.current_fpr += stats.current_fpr;
    total.overfull |= stats.overfull;
    total.saturated |= stats.saturated;
  }
  total.fill /= static_cast<double>(info_.block_count);
  total.current_fpr = std::min(total.current_fpr, 1.0);
  total.overfull &= total.current_fpr > info_.fpr;
  return total;
}

void AnyFilter::advance_to(std::chrono::nanoseconds /*now*/) {
  throw_invalid_argument("this ", get_name(info_.type),
                         " filter has no clock; only a filter with a span expires keys by time");
}

detail::FilterContents AnyFilter::copy_contents(std::pmr::memory_resource* memory_resource) const
    try {
  detail::FilterContents contents{"a copy", info_, get_state(), {}, memory_resource};
  for (const detail::Part& part : get_flushed_parts()) {
    detail::BlockArray copy(part.info,
                            platform::allocate_from(memory_resource, part.info.size_bytes()));
    visit_ranges(part, [&copy](const detail::BlockView& range) {
      std::memcpy(copy.view().slice(range.first_block, range.block_count).words, range.words,
                  range.size_bytes());
    });
    contents.parts.push_back({part.info, std::move(copy)});
  }
  return contents;
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

void AnyFilter::write(const ByteSink& sink) const try {
  // Concurrent inserts would change the blocks between the checksum and the sink.
  if (is_thread_safe()) return clone_any()->write(sink);
  format::write_filter(info_, get_state(), get_flushed_parts(), sink);
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

void AnyFilter::save(const std::filesystem::path& path) const try {
  format::write_to_file(path, std::bind_front(&AnyFilter::write, this));
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

std::vector<std::byte> AnyFilter::to_bytes() const try {
  return format::write_to_buffer(serialized_size_bytes(), std::bind_front(&AnyFilter::write, this));
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

std::uint64_t AnyFilter::serialized_size_bytes() const try {
  return format::get_file_size(info_, get_state().size());
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

std::uint64_t AnyFilter::compute_checksum() const try {
  if (is_thread_safe()) return clone_any()->compute_checksum();
  return format::write_filter(info_, get_state(), get_flushed_parts(),
                              [](std::span<const std::byte>) {});
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

std::uint64_t AnyFilter::release_memory() noexcept {
  std::uint64_t resident_bytes = 0;
  for (const detail::Part& part : get_flushed_parts()) {
    const std::uint64_t size_bytes = part.info.size_bytes();
    // A huge page that is released only in part may stay resident.
    resident_bytes += std::max(size_bytes - part.blocks.release_pages(),
                               std::min<std::uint64_t>(size_bytes, platform::kHugePageBytes));
  }
  return resident_bytes;
}

}  // namespace linebloom
