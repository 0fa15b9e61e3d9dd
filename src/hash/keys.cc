#include "linebloom/keys.h"

#include <algorithm>

#include "src/hash/key_text.h"
#include "src/hash/string_layouts.h"
#include "src/platform/throw_error.h"

namespace linebloom {
namespace {

// Read as unsigned, a negative offset is too large or out of order.
template <class Offset>
void validate_offsets(const void* items, std::size_t count, std::size_t byte_count) {
  const std::span offsets(static_cast<const Offset*>(items), count);
  Offset is_unsorted = 0;
  for (std::size_t i = 1; i < count; ++i) is_unsorted |= offsets[i] < offsets[i - 1];
  if (is_unsorted != 0) {
    throw_invalid_argument("offsets must not be negative or decrease, but they do at index ",
                           std::ranges::is_sorted_until(offsets) - offsets.begin());
  }
  if (offsets.back() > byte_count) {
    throw_invalid_argument("the last offset is ", offsets.back(), ", past the ", byte_count,
                           " bytes given");
  }
}

Keys wrap_items(std::span<const std::byte> bytes, std::size_t width, KeyKind kind,
                detail::KeyLayout layout) {
  if (width == 0 || bytes.size() % width != 0) {
    throw_invalid_argument("width must be at least 1 and divide the ", bytes.size(),
                           " bytes given, got ", width);
  }
  return Keys({bytes.data(), nullptr, width, bytes.size() / width, 0, kind, layout});
}

}  // namespace

Keys Keys::from_uuids(std::span<const std::byte> bytes) {
  return wrap_items(bytes, sizeof(Uuid), KeyKind::kUuid, Layout::kWordPairs);
}

Keys Keys::from_int128s(std::span<const std::byte> bytes) {
  return wrap_items(bytes, sizeof(Int128), KeyKind::kInt128, Layout::kWordPairs);
}

Keys Keys::from_times(const Keys& counts, std::chrono::nanoseconds unit) {
  detail::KeyStorage storage = counts.storage_;
  if (storage.layout != Layout::kSigned || storage.width < 4)
    throw_invalid_argument("counts must be signed integers of 32 or 64 bits");
  if (unit.count() <= 0) throw_invalid_argument("unit must be positive, got ", unit.count(), " ns");
  storage.parameter = unit.count();
  storage.kind = KeyKind::kTime;
  storage.layout = Layout::kTimes;
  return Keys(storage);
}

Keys Keys::from_decimals(std::span<const std::byte> bytes, std::size_t width, int scale) {
  Keys keys = wrap_items(bytes, width, KeyKind::kDecimal, Layout::kDecimalColumn);
  keys.storage_.parameter = scale;
  return keys;
}

Keys Keys::from_text(KeyKind kind, const Keys& strings, const Validity& validity) {
  if (strings.storage_.kind != KeyKind::kString || !is_valid_kind(kind) ||
      get_field_count(kind) > 1) {
    throw_invalid_argument("from_text needs strings, and a kind that is not a tuple's");
  }
  if (kind == KeyKind::kString) return strings;
  hash::visit_string_array(strings.storage_, [&](const auto& get_string) {
    for (std::size_t i = 0; i < strings.size(); ++i) {
      if (!validity.is_valid(i) || hash::parse_key_text(kind, get_string(i))) continue;
      throw_invalid_argument("row ", i, ": ", hash::describe_invalid_text(kind, get_string(i)));
    }
  });
  Keys keys = strings;
  keys.storage_.kind = kind;
  return keys;
}

Keys Keys::from_columns(std::span<const Keys> columns) {
  if (columns.empty() || columns.size() > kMaxFieldCount)
    detail::throw_field_count_error(columns.size());
  if (columns.size() == 1) return columns[0];
  std::array<KeyKind, kMaxFieldCount> kinds{};
  for (std::size_t i = 0; i < columns.size(); ++i) {
    kinds[i] = columns[i].storage_.kind;
    if (get_field_count(kinds[i]) != 1)
      throw_invalid_argument("column ", i, " holds hashes or tuples; expected one field");
    if (columns[i].size() != columns[0].size()) {
      throw_invalid_argument("column ", i, " has ", columns[i].size(), " rows; column 0 has ",
                             columns[0].size());
    }
  }
  return Keys({columns.data(), nullptr, 0, columns[0].size(), 0,
               make_tuple_kind(std::span(kinds).first(columns.size())), Layout::kColumns});
}

Keys Keys::slice(std::size_t first, std::size_t count) const noexcept {
  first = std::min(first, size());
  Keys keys = *this;
  keys.storage_.items = static_cast<const char*>(storage_.items) + first * storage_.width;
  keys.storage_.count = std::min(count, size() - first);
  keys.storage_.following_count += size() - first - keys.size();
  if (storage_.layout == Layout::kColumns)
    keys.storage_.parameter += static_cast<std::int64_t>(first);
  return keys;
}

Keys Keys::wrap_offsets(const void* offsets, std::size_t width, std::size_t offset_count,
                        std::span<const char> bytes) {
  const auto validate =
      width == 4 ? validate_offsets<std::uint32_t> : validate_offsets<std::uint64_t>;
  if (offset_count > 0) validate(offsets, offset_count, bytes.size());
  return Keys({offsets, bytes.data(), width, std::max<std::size_t>(offset_count, 1) - 1, 0,
               KeyKind::kString, Layout::kOffsets});
}

Keys Keys::wrap_views(std::span<const ArrowView> views,
                      std::span<const char* const> buffers) noexcept {
  // The kernel reads the first buffer's address even for an inline string.
  static constexpr const char* kNoBuffer = nullptr;
  return Keys({views.data(), buffers.empty() ? &kNoBuffer : buffers.data(), sizeof(ArrowView),
               views.size(), 0, KeyKind::kString, Layout::kArrowViews});
}

Keys Keys::wrap_fixed_width(std::span<const char> bytes, std::size_t width) {
  return wrap_items(std::as_bytes(bytes), width, KeyKind::kString, Layout::kFixedWidth);
}

void Keys::require_key_kind(KeyKind kind) const {
  if (!matches_key_kind(kind)) detail::throw_key_kind_error(kind, storage_.kind);
}

}  // namespace linebloom
