// The objects behind the handles that several files use.
#pragma once

#include <memory>
#include <memory_resource>

#include "linebloom/any_filter.h"
#include "linebloom/shard_filter.h"
#include "src/bindings/c/arguments.h"

// Exactly one pointer is set. Unless is_read_only, its object is not const.
struct linebloom_filter {
  std::unique_ptr<const linebloom::AnyFilter> whole = nullptr;
  std::unique_ptr<const linebloom::ShardFilter> shard = nullptr;
  bool is_read_only = false;
};

struct linebloom_allocator final : std::pmr::memory_resource {
  void* do_allocate(std::size_t size_bytes, std::size_t alignment) override;
  void do_deallocate(void* memory, std::size_t size_bytes, std::size_t alignment) override;
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  linebloom_allocate_function allocate_function = nullptr;
  linebloom_deallocate_function deallocate_function = nullptr;
  void* context = nullptr;
};

struct linebloom_sharding {
  linebloom::Sharding sharding;
};

namespace linebloom::c_api {

inline linebloom_filter wrap_shard(ShardFilter&& shard) {
  return {.shard = std::make_unique<ShardFilter>(std::move(shard))};
}

inline void require_writable(const linebloom_filter* filter) {
  if (require_pointer(filter, "filter")->is_read_only)
    throw_invalid_argument("filter is read-only; load or clone it to modify it");
}

inline const AnyFilter& get_whole(const linebloom_filter* filter, const char* name = "filter") {
  if (!require_pointer(filter, name)->whole)
    throw_invalid_argument(name, " must be a whole filter for this call, got a shard");
  return *filter->whole;
}

inline AnyFilter& get_writable_whole(linebloom_filter* filter) {
  require_writable(filter);
  return const_cast<AnyFilter&>(get_whole(filter));
}

// Each calls `visit` with the AnyFilter or the ShardFilter.
template <class Visit>
auto visit_filter(const linebloom_filter* filter, const Visit& visit) {
  return require_pointer(filter, "filter")->whole ? visit(*filter->whole) : visit(*filter->shard);
}
template <class Visit>
auto visit_writable_filter(linebloom_filter* filter, const Visit& visit) {
  require_writable(filter);
  return visit_filter(filter, [&]<class Filter>(const Filter& target) {
    return visit(const_cast<Filter&>(target));
  });
}

inline KeyKind validate_key_kind(linebloom_key_kind kind, const char* name) {
  if (!is_valid_kind(KeyKind{kind})) {
    throw_invalid_argument(
        name, " must be a LINEBLOOM_KIND_ constant or come from linebloom_parse_key_kind(), got ",
        kind);
  }
  return KeyKind{kind};
}

}  // namespace linebloom::c_api
