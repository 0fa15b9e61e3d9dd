#include "src/blocks/compatibility.h"

#include "src/platform/throw_error.h"

namespace linebloom::blocks {
namespace {

template <class Value>
void require_equal(const char* name, const Value& first, const Value& second) {
  if (first == second) return;
  throw_error(ErrorCode::kIncompatible, "the filters differ in ", name, " (", first, " and ",
              second, "); make both with the same key kind, capacity, fpr and seed");
}

}  // namespace

bool has_same_layout(const Info& first, const Info& second) noexcept {
  return first.key_kind == second.key_kind && first.format_version == second.format_version &&
         first.seed == second.seed && first.k == second.k &&
         first.block_count == second.block_count;
}

void require_compatible(const Info& first, const Info& second) {
  for (const FilterType type : {first.type, second.type}) {
    if (type == FilterType::kFixed) continue;
    throw_error(ErrorCode::kIncompatible, "only fixed filters merge, not ", get_name(type),
                " ones");
  }
  require_equal("key kind", get_name(first.key_kind), get_name(second.key_kind));
  if (first.format_version != second.format_version) {
    throw_error(ErrorCode::kIncompatible, "the filters differ in format version (",
                first.format_version, " and ", second.format_version,
                "), and so in their hashes; rebuild the older one from its keys, or "
                "make the other as an empty clone of it, or with format version 1");
  }
  require_equal("seed", first.seed, second.seed);
  require_equal("k", first.k, second.k);
  require_equal("size in bytes", first.size_bytes(), second.size_bytes());
}

}  // namespace linebloom::blocks
