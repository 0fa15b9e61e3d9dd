// Constructs filters whose type is only known at run time.
#include <algorithm>
#include <utility>

#include "linebloom/expiring_filter.h"
#include "linebloom/growing_filter.h"
#include "linebloom/open_any.h"
#include "linebloom/window_filter.h"
#include "src/format/reader.h"
#include "src/format/records.h"

namespace linebloom {
namespace {

std::unique_ptr<AnyFilter> make_filter(detail::FilterContents&& contents) try {
  switch (contents.info.type) {
    case FilterType::kGrowing:
      return std::make_unique<GrowingFilter>(std::move(contents));
    case FilterType::kWindow:
      return std::make_unique<WindowFilter>(std::move(contents));
    case FilterType::kExpiring:
      return std::make_unique<ExpiringFilter>(std::move(contents));
    default:
      format::require_type(contents, FilterType::kFixed);
      return std::make_unique<BlockFilter>(std::move(contents));
  }
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

}  // namespace

std::unique_ptr<AnyFilter> load_any(const std::filesystem::path& path, const ReadOptions& options) {
  return make_filter(format::load_file(path, options));
}

std::unique_ptr<AnyFilter> any_from_bytes(std::span<const std::byte> bytes,
                                          const ReadOptions& options) {
  return make_filter(format::read_buffer(bytes, options));
}

std::unique_ptr<AnyFilter> read_any(const ByteSource& source, const ReadOptions& options) {
  return make_filter(format::read_stream(source, options));
}

std::unique_ptr<const AnyFilter> map_any(const std::filesystem::path& path,
                                         const ReadOptions& options) {
  return make_filter(format::map_file(path, options));
}

std::unique_ptr<const AnyFilter> view_any(std::span<const std::byte> bytes,
                                          const ReadOptions& options) {
  return make_filter(format::view_buffer(bytes, options));
}

bool has_filter_signature(std::span<const std::byte> prefix) noexcept {
  const auto magic = format::get_bytes(format::kMagic);
  return std::ranges::equal(prefix.first(std::min(prefix.size(), magic.size())), magic);
}

std::unique_ptr<AnyFilter> AnyFilter::clone_any(std::pmr::memory_resource* memory_resource) const {
  return make_filter(copy_contents(memory_resource));
}

std::unique_ptr<AnyFilter> AnyFilter::folded_any(std::uint64_t factor) const {
  return make_filter(fold_contents(factor));
}

std::unique_ptr<AnyFilter> AnyFilter::clone_empty_any(
    std::pmr::memory_resource* memory_resource) const try {
  const std::uint64_t capacity = get_parts().front().info.capacity;
  const Info& info = info_;
  switch (info.type) {
    case FilterType::kGrowing:
      return std::make_unique<GrowingFilter>(
          info.key_kind,
          GrowingOptions{capacity, info.fpr, info.seed, info.max_bytes, info.format_version,
                         info.expansion},
          memory_resource);
    case FilterType::kWindow:
      return std::make_unique<WindowFilter>(
          info.key_kind,
          WindowOptions{capacity, info.fpr, info.seed, info.span, info.format_version},
          memory_resource);
    case FilterType::kExpiring:
      return std::make_unique<ExpiringFilter>(
          info.key_kind, ExpiringOptions{capacity, info.fpr, info.seed, info.span},
          memory_resource);
    default:
      detail::FilterContents contents{"a copy", info, {}, {}};
      contents.parts.push_back({info, detail::BlockArray(info, memory_resource)});
      return make_filter(std::move(contents));
  }
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

}  // namespace linebloom
