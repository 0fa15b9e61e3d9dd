#include "filter_value.h"

#include <linebloom/block_filter.h>
#include <linebloom/expiring_filter.h>
#include <linebloom/growing_filter.h>
#include <linebloom/open_any.h>

#include <algorithm>
#include <stdexcept>
#include <string>

namespace linebloom::redis {
namespace {

std::unique_ptr<AnyFilter> create_filter(const FilterSpec& spec) {
  constexpr KeyKind kKind = KeyKind::kString;
  if (spec.span.count() != 0) {
    return std::make_unique<ExpiringFilter>(
        kKind, ExpiringOptions{.capacity = spec.capacity, .fpr = spec.fpr, .span = spec.span});
  }
  if (spec.expansion == 0) {
    return std::make_unique<BlockFilter>(kKind,
                                         Options{.capacity = spec.capacity, .fpr = spec.fpr});
  }
  return std::make_unique<GrowingFilter>(
      kKind,
      GrowingOptions{.capacity = spec.capacity, .fpr = spec.fpr, .expansion = spec.expansion});
}

void validate_chunk(const Chunk& chunk, const Upload& upload) {
  if (chunk.offset != 0 && chunk.offset != upload.data.size()) {
    throw std::invalid_argument("the chunk has offset " + std::to_string(chunk.offset) +
                                "; expected " + std::to_string(upload.data.size()));
  }
  if (chunk.offset != 0 && chunk.total_bytes != upload.total_bytes) {
    throw std::invalid_argument("the chunk has total_bytes " + std::to_string(chunk.total_bytes) +
                                "; the upload has " + std::to_string(upload.total_bytes));
  }
  const std::uint64_t remaining_bytes = chunk.total_bytes - chunk.offset;
  if (chunk.data.empty() || chunk.data.size() > remaining_bytes) {
    throw std::invalid_argument("the chunk has " + std::to_string(chunk.data.size()) +
                                " bytes; expected 1 to " + std::to_string(remaining_bytes));
  }
}

std::unique_ptr<AnyFilter> parse_file(std::string_view file) {
  std::unique_ptr<AnyFilter> filter = any_from_bytes(std::as_bytes(std::span(file)));
  if (const KeyKind kind = filter->info().key_kind; get_field_count(kind) > 1) {
    throw std::invalid_argument("the filter holds tuple keys (" + get_name(kind) +
                                "), but an item has one field; build it from a single column");
  }
  return filter;
}

}  // namespace

std::unique_ptr<FilterValue> FilterValue::create(const FilterSpec& spec,
                                                 std::uint64_t limit_bytes) {
  auto value = std::make_unique<FilterValue>();
  value->filter = call_with_size_limit(limit_bytes, 0, [&] { return create_filter(spec); });
  return value;
}

AnyFilter& FilterValue::get_filter() const {
  if (filter != nullptr) return *filter;
  throw std::invalid_argument("the filter is incomplete: " + std::to_string(upload.data.size()) +
                              " of " + std::to_string(upload.total_bytes) + " bytes are loaded");
}

std::uint64_t FilterValue::get_memory_usage() const noexcept {
  return sizeof(*this) + upload.data.capacity() + (filter ? filter->info().size_bytes() : 0);
}

bool FilterValue::insert(Hash hash, std::uint64_t limit_bytes) {
  const Info info = get_filter().info();
  if (info.type == FilterType::kFixed && item_count >= info.capacity &&
      !filter->may_contain(hash)) {
    throw std::length_error("non scaling filter is full");
  }
  // A rotation allocates without the limit, because it must have the same result on replicas.
  if (info.type == FilterType::kExpiring) check_size_limit(info.size_bytes(), limit_bytes);
  const bool is_new = call_with_size_limit(limit_bytes, info.size_bytes(),
                                           [&] { return filter->insert_if_absent(hash); });
  item_count += is_new ? 1 : 0;
  return is_new;
}

bool FilterValue::append_chunk(const Chunk& chunk, std::uint64_t limit_bytes) {
  check_size_limit(chunk.total_bytes, limit_bytes);
  validate_chunk(chunk, upload);

  Upload restarted_upload = {chunk.total_bytes, {}};
  Upload& target = chunk.offset == 0 ? restarted_upload : upload;
  // One allocation, so that no later chunk has to copy the earlier ones.
  target.data.reserve(chunk.total_bytes);
  target.data.append(chunk.data);
  if (target.data.size() < chunk.total_bytes) {
    if (chunk.offset == 0) upload = std::move(restarted_upload);
    return false;
  }

  try {
    std::unique_ptr<AnyFilter> parsed_filter = parse_file(target.data);
    item_count = std::min(
        chunk.item_count ? *chunk.item_count : parsed_filter->stats().estimated_count, kMaxInteger);
    filter = std::move(parsed_filter);
  } catch (...) {
    target.data.resize(chunk.offset);
    throw;
  }
  upload.total_bytes = 0;
  ServerString().swap(upload.data);  // assignment would keep the capacity
  return true;
}

Hash hash_item(const AnyFilter& filter, std::string_view item) {
  const KeyKind kind = filter.hasher().key_kind();
  return kind == KeyKind::kInt ? filter.hash_key(parse_integer_item(item))
                               : filter.hasher().hash_text(kind, item);
}

std::vector<Hash> hash_items(const AnyFilter& filter, Strings items) {
  std::vector<Hash> hashes(items.size());
  if (filter.info().key_kind == KeyKind::kString) {
    filter.hasher().hash_keys(get_texts(items), hashes);
  } else {
    std::ranges::transform(items, hashes.begin(),
                           [&](const String* item) { return hash_item(filter, get_text(item)); });
  }
  return hashes;
}

}  // namespace linebloom::redis
