// Writes and reads saved filters.
#include <algorithm>

#include "linebloom/concurrent_filter.h"
#include "linebloom/open_any.h"
#include "src/bindings/c/handles.h"

using namespace linebloom;
using namespace linebloom::c_api;

namespace {

constexpr std::uint32_t kCopyFlags =
    LINEBLOOM_READ_SHARD | LINEBLOOM_READ_CONCURRENT | LINEBLOOM_READ_UNVERIFIED;
constexpr std::uint32_t kMapFlags = LINEBLOOM_READ_SHARD | LINEBLOOM_READ_UNVERIFIED;
constexpr std::uint32_t kViewFlags = LINEBLOOM_READ_UNVERIFIED;

ReadOptions parse_flags(std::uint32_t flags, std::uint32_t valid_flags,
                        linebloom_allocator* allocator = nullptr) {
  if ((flags & ~valid_flags) != 0) {
    throw_invalid_argument("flags must be within the mask ", valid_flags, " for this call, got ",
                           flags);
  }
  ReadOptions options{.verify = (flags & LINEBLOOM_READ_UNVERIFIED) == 0,
                      .memory_resource = allocator};
  if (flags & LINEBLOOM_READ_CONCURRENT) {
    if (flags & LINEBLOOM_READ_SHARD)
      throw_invalid_argument("LINEBLOOM_READ_CONCURRENT excludes LINEBLOOM_READ_SHARD");
    options.type = FilterType::kFixed;
  }
  return options;
}

linebloom_filter wrap_whole(std::unique_ptr<AnyFilter> filter, std::uint32_t flags) {
  return {flags & LINEBLOOM_READ_CONCURRENT ? make_concurrent(std::move(filter))
                                            : std::move(filter)};
}

std::uint64_t get_serialized_size(const linebloom_filter* filter) {
  if (require_pointer(filter, "filter")->whole) return filter->whole->serialized_size_bytes();
  std::uint64_t size_bytes = 0;
  filter->shard->write([&](std::span<const std::byte> chunk) { size_bytes += chunk.size(); });
  return size_bytes;
}

}  // namespace

linebloom_status linebloom_save(const linebloom_filter* filter, const char* path) {
  return catch_errors([&] {
    visit_filter(filter, [&](const auto& source) { source.save(require_pointer(path, "path")); });
  });
}

linebloom_status linebloom_get_serialized_size(const linebloom_filter* filter,
                                               uint64_t* size_bytes) {
  return store_result(size_bytes, "size_bytes", [&] { return get_serialized_size(filter); });
}

linebloom_status linebloom_serialize(const linebloom_filter* filter, void* buffer,
                                     size_t capacity_bytes) {
  return catch_errors([&] {
    auto remaining = make_span<std::byte>(buffer, capacity_bytes, "buffer");
    const ByteSink sink = [&](std::span<const std::byte> chunk) {
      if (chunk.size() > remaining.size()) {
        throw_invalid_argument(
            "capacity_bytes must be at least the result of linebloom_get_serialized_size(), got ",
            capacity_bytes);
      }
      std::ranges::copy(chunk, remaining.begin());
      remaining = remaining.subspan(chunk.size());
    };
    visit_filter(filter, [&](const auto& source) { source.write(sink); });
  });
}

linebloom_status linebloom_load(const char* path, uint32_t flags, linebloom_allocator* allocator,
                                linebloom_filter** out) {
  return create_handle(out, [&] {
    const ReadOptions options = parse_flags(flags, kCopyFlags, allocator);
    require_pointer(path, "path");
    return flags & LINEBLOOM_READ_SHARD ? wrap_shard(ShardFilter::load(path, options))
                                        : wrap_whole(load_any(path, options), flags);
  });
}

linebloom_status linebloom_deserialize(const void* bytes, size_t size_bytes, uint32_t flags,
                                       linebloom_allocator* allocator, linebloom_filter** out) {
  return create_handle(out, [&] {
    const ReadOptions options = parse_flags(flags, kCopyFlags, allocator);
    const auto input = make_span<const std::byte>(bytes, size_bytes, "bytes");
    return flags & LINEBLOOM_READ_SHARD ? wrap_shard(ShardFilter::from_bytes(input, options))
                                        : wrap_whole(any_from_bytes(input, options), flags);
  });
}

linebloom_status linebloom_map_file(const char* path, uint32_t flags, linebloom_filter** out) {
  return create_handle(out, [&]() -> linebloom_filter {
    const ReadOptions options = parse_flags(flags, kMapFlags);
    require_pointer(path, "path");
    if (flags & LINEBLOOM_READ_SHARD)
      return {.shard = ShardFilter::map(path, options), .is_read_only = true};
    return {.whole = map_any(path, options), .is_read_only = true};
  });
}

linebloom_status linebloom_view_bytes(const void* bytes, size_t size_bytes, uint32_t flags,
                                      linebloom_filter** out) {
  return create_handle(out, [&]() -> linebloom_filter {
    const auto input = make_span<const std::byte>(bytes, size_bytes, "bytes");
    return {.whole = view_any(input, parse_flags(flags, kViewFlags)), .is_read_only = true};
  });
}
