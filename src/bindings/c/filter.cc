// Creates, combines and describes filters.
#include <algorithm>

#include "linebloom/concurrent_filter.h"
#include "linebloom/error.h"
#include "linebloom/expiring_filter.h"
#include "linebloom/growing_filter.h"
#include "linebloom/window_filter.h"
#include "src/bindings/c/handles.h"

using namespace linebloom;
using namespace linebloom::c_api;

namespace {

// Returns the key kind.
KeyKind validate_options(const linebloom_options* pointer) {
  const linebloom_options& options = require_struct(pointer, "options");
  if (options.type < LINEBLOOM_TYPE_FIXED || options.type > LINEBLOOM_TYPE_EXPIRING)
    throw_invalid_argument("type must be a LINEBLOOM_TYPE_ constant, got ", options.type);
  using enum FilterType;
  const auto type = static_cast<FilterType>(options.type);
  const auto restrict_field = [&](const char* name, auto value,
                                  std::initializer_list<FilterType> types) {
    if (value != decltype(value){} && std::ranges::count(types, type) == 0)
      throw_invalid_argument(name, " must be 0 for type ", get_name(type), ", got ", +value);
  };
  restrict_field("k", options.k, {kFixed, kShard});
  restrict_field("size_bytes", options.size_bytes, {kFixed, kShard});
  restrict_field("max_bytes", options.max_bytes, {kGrowing});
  restrict_field("expansion", options.expansion, {kGrowing});
  restrict_field("span_ns", options.span_ns, {kWindow, kExpiring});
  restrict_field("shard_count", options.shard_count, {kShard});
  restrict_field("shard_index", options.shard_index, {kShard});
  restrict_field("allocator", options.allocator != nullptr, {kFixed, kGrowing, kWindow, kExpiring});
  restrict_field("concurrent", options.concurrent, {kFixed});
  if (options.format_version != kFormatVersion)
    restrict_field("format_version", options.format_version, {kFixed, kGrowing, kWindow, kShard});
  return validate_key_kind(options.key_kind, "key_kind");
}

template <class Settings>
Settings add_common_options(const linebloom_options& options, Settings settings) {
  settings.capacity = options.capacity;
  // A memory budget decides the rate, so `fpr` may be left 0.
  if (options.size_bytes == 0 || options.fpr != 0) settings.fpr = options.fpr;
  settings.seed = options.seed;
  if constexpr (requires { settings.format_version; }) {
    if (options.format_version != 0) settings.format_version = options.format_version;
  }
  return settings;
}

Options get_fixed_options(const linebloom_options& options) {
  return add_common_options(options, Options{.k = options.k, .size_bytes = options.size_bytes});
}

template <class Filter>
linebloom_filter construct_filter(KeyKind kind, const linebloom_options& options,
                                  const typename Filter::Options& settings) {
  return {std::make_unique<Filter>(kind, add_common_options(options, settings), options.allocator)};
}

linebloom_filter create_filter(KeyKind kind, const linebloom_options& options) {
  const std::chrono::nanoseconds span(options.span_ns);
  switch (options.type) {
    case LINEBLOOM_TYPE_GROWING:
      return construct_filter<GrowingFilter>(
          kind, options, {.max_bytes = options.max_bytes, .expansion = options.expansion});
    case LINEBLOOM_TYPE_WINDOW:
      return construct_filter<WindowFilter>(kind, options, {.span = span});
    case LINEBLOOM_TYPE_EXPIRING:
      return construct_filter<ExpiringFilter>(kind, options, {.span = span});
    case LINEBLOOM_TYPE_SHARD:
      return wrap_shard(
          {Sharding(kind, get_fixed_options(options), options.shard_count), options.shard_index});
    default:
      std::unique_ptr<AnyFilter> filter =
          std::make_unique<BlockFilter>(kind, get_fixed_options(options), options.allocator);
      return {options.concurrent ? make_concurrent(std::move(filter)) : std::move(filter)};
  }
}

linebloom_filter wrap_copy(const AnyFilter& original, std::unique_ptr<AnyFilter> copy) {
  return {original.is_thread_safe() ? make_concurrent(std::move(copy)) : std::move(copy)};
}

linebloom_filter clone_filter(const linebloom_filter* filter, linebloom_allocator* allocator,
                              bool copies_keys) {
  if (const AnyFilter* whole = require_pointer(filter, "filter")->whole.get())
    return wrap_copy(*whole,
                     copies_keys ? whole->clone_any(allocator) : whole->clone_empty_any(allocator));
  if (allocator) throw_invalid_argument("allocator must be null to clone a shard");
  ShardFilter copy(filter->shard->sharding(), filter->shard->index());
  if (copies_keys) copy.merge(*filter->shard);
  return wrap_shard(std::move(copy));
}

template <class Block, class Any>
Block& cast_to_block_filter(Any& filter) {
  if (auto* block_filter = dynamic_cast<Block*>(&filter)) return *block_filter;
  throw Error(ErrorCode::kIncompatible, "a shard merges only with a fixed, non-concurrent filter");
}

void merge_filter(AnyFilter& target, const linebloom_filter& other) {
  if (other.whole) return target.merge(*other.whole);
  other.shard->merge_into(cast_to_block_filter<BlockFilter>(target));
}

void merge_filter(ShardFilter& target, const linebloom_filter& other) {
  if (other.shard) return target.merge(*other.shard);
  target.merge_from(cast_to_block_filter<const BlockFilter>(*other.whole));
}

}  // namespace

void* linebloom_allocator::do_allocate(std::size_t size_bytes, std::size_t alignment) {
  if (void* memory = allocate_function(context, size_bytes, alignment)) return memory;
  throw std::bad_alloc();
}

void linebloom_allocator::do_deallocate(void* memory, std::size_t size_bytes,
                                        std::size_t alignment) {
  deallocate_function(context, memory, size_bytes, alignment);
}

linebloom_status linebloom_create_allocator(linebloom_allocate_function allocate,
                                            linebloom_deallocate_function deallocate, void* context,
                                            linebloom_allocator** out) {
  return create_handle(out, [&] {
    linebloom_allocator allocator;
    allocator.allocate_function = require_pointer(allocate, "allocate");
    allocator.deallocate_function = require_pointer(deallocate, "deallocate");
    allocator.context = context;
    return allocator;
  });
}

void linebloom_destroy_allocator(linebloom_allocator* allocator) { delete allocator; }

linebloom_status linebloom_parse_key_kind(const char* name, linebloom_key_kind* out) {
  return store_result(out, "out", [&] {
    return static_cast<linebloom_key_kind>(parse_key_kind(require_pointer(name, "name")));
  });
}

linebloom_status linebloom_create_filter(const linebloom_options* options, linebloom_filter** out) {
  return create_handle(out, [&] {
    const KeyKind kind = validate_options(options);
    return create_filter(kind, *options);
  });
}

void linebloom_destroy_filter(linebloom_filter* filter) { delete filter; }

linebloom_status linebloom_create_sharding(const linebloom_options* options,
                                           linebloom_sharding** out) {
  return create_handle(out, [&] {
    const KeyKind kind = validate_options(options);
    if (options->type != LINEBLOOM_TYPE_SHARD)
      throw_invalid_argument("type must be LINEBLOOM_TYPE_SHARD, got ", options->type);
    return Sharding(kind, get_fixed_options(*options), options->shard_count);
  });
}

void linebloom_destroy_sharding(linebloom_sharding* sharding) { delete sharding; }

linebloom_status linebloom_clone(const linebloom_filter* filter, linebloom_allocator* allocator,
                                 linebloom_filter** out) {
  return create_handle(out, [&] { return clone_filter(filter, allocator, /*copies_keys=*/true); });
}

linebloom_status linebloom_clone_empty(const linebloom_filter* filter,
                                       linebloom_allocator* allocator, linebloom_filter** out) {
  return create_handle(out, [&] { return clone_filter(filter, allocator, /*copies_keys=*/false); });
}

linebloom_status linebloom_fold(const linebloom_filter* filter, uint64_t factor,
                                linebloom_filter** out) {
  return create_handle(out, [&] {
    const AnyFilter& whole = get_whole(filter);
    return wrap_copy(whole, whole.folded_any(factor));
  });
}

linebloom_status linebloom_merge(linebloom_filter* filter, const linebloom_filter* other) {
  return catch_errors([&] {
    visit_writable_filter(
        filter, [&](auto& target) { merge_filter(target, *require_pointer(other, "other")); });
  });
}

linebloom_status linebloom_intersect(linebloom_filter* filter, const linebloom_filter* other) {
  return catch_errors([&] { get_writable_whole(filter).intersect(get_whole(other, "other")); });
}

linebloom_status linebloom_clear(linebloom_filter* filter) {
  return catch_errors([&] { get_writable_whole(filter).clear(); });
}

linebloom_status linebloom_advance_to(linebloom_filter* filter, int64_t now_ns) {
  return catch_errors(
      [&] { get_writable_whole(filter).advance_to(std::chrono::nanoseconds(now_ns)); });
}

linebloom_status linebloom_get_info(const linebloom_filter* filter, linebloom_info* out) {
  return store_result(out, "out", [&] {
    const ShardFilter* shard = require_pointer(filter, "filter")->shard.get();
    const Info info = shard ? shard->sharding().whole() : filter->whole->info();
    return linebloom_info{.struct_size = require_struct(out, "out").struct_size,
                          .type = static_cast<std::int32_t>(shard ? FilterType::kShard : info.type),
                          .key_kind = static_cast<linebloom_key_kind>(info.key_kind),
                          .capacity = info.capacity,
                          .fpr = info.fpr,
                          .seed = info.seed,
                          .format_version = info.format_version,
                          .k = info.k,
                          .size_bytes = shard ? shard->bytes().size() : info.size_bytes(),
                          .max_bytes = info.max_bytes,
                          .expansion = info.expansion,
                          .span_ns = info.span.count(),
                          .shard_count = shard ? shard->sharding().shard_count() : 0,
                          .shard_index = shard ? shard->index() : 0,
                          .concurrent = !shard && filter->whole->is_thread_safe(),
                          .read_only = filter->is_read_only};
  });
}

linebloom_status linebloom_get_stats(const linebloom_filter* filter, linebloom_stats* out) {
  return store_result(out, "out", [&] {
    const Stats stats = get_whole(filter).stats();
    return linebloom_stats{.struct_size = require_struct(out, "out").struct_size,
                           .estimated_count = stats.estimated_count,
                           .fill = stats.fill,
                           .current_fpr = stats.current_fpr,
                           .overfull = stats.overfull,
                           .saturated = stats.saturated,
                           .holds_whole_span = filter->whole->holds_whole_span()};
  });
}
