#include "src/hash/batch_hasher.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "linebloom/key_hasher.h"
#include "src/hash/decimal.h"
#include "src/hash/key_text.h"
#include "src/hash/string_layouts.h"

namespace linebloom::hash {
namespace {

using detail::KeyLayout;
using detail::KeyStorage;

// Intermediate values stay in the L1 cache, and on a small stack.
constexpr std::size_t kStepKeys = 256;

// Calls visit(get_word), where get_word(i) is item i widened to 64 bits.
template <class Visit>
void visit_integers(const KeyStorage& keys, const Visit& visit) {
  const auto visit_as = [&]<class Signed>(Signed /*width*/) {
    const auto visit_items = [&]<class T>(T /*type*/) {
      visit([items = static_cast<const char*>(keys.items)](std::size_t i) {
        T value;
        std::memcpy(&value, items + i * sizeof value, sizeof value);
        return static_cast<std::uint64_t>(value);
      });
    };
    if (keys.layout == KeyLayout::kUnsigned) return visit_items(std::make_unsigned_t<Signed>());
    visit_items(Signed());
  };
  if (keys.width == 1) return visit_as(std::int8_t());
  if (keys.width == 2) return visit_as(std::int16_t());
  if (keys.width == 4) return visit_as(std::int32_t());
  visit_as(std::int64_t());
}

// These layouts need no kernel. Output i is for item get_index(i).
template <class GetIndex>
void hash_numbers(const KeyStorage& keys, const GetIndex& get_index,
                  std::uint64_t* __restrict out) {
  const auto write_all = [&, count = keys.count](const auto& get_hash) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) out[i] = get_hash(get_index(i));
  };
  if (keys.layout == KeyLayout::kDecimals) {
    return write_all([decimals = static_cast<const Decimal*>(keys.items)](std::size_t i) {
      return KeyHasher::hash_decimal(std::as_bytes(std::span(&decimals[i].coefficient, 1)),
                                     decimals[i].scale)
          .value;
    });
  }
  if (keys.layout == KeyLayout::kDecimalColumn) {
    const DecimalHasher hasher(keys.parameter);
    const auto hash_with_width = [&](auto width) {
      write_all([&](std::size_t i) {
        return hasher.hash_coefficient(
            {static_cast<const std::byte*>(keys.items) + i * width, width});
      });
    };
    if (keys.width == 8) return hash_with_width(std::integral_constant<std::size_t, 8>());
    if (keys.width == 16) return hash_with_width(std::integral_constant<std::size_t, 16>());
    return hash_with_width(keys.width);
  }
  visit_integers(keys, [&](const auto& get_word) {
    if (keys.layout != KeyLayout::kTimes) return write_all(get_word);
    write_all([&get_word, unit = std::chrono::nanoseconds(keys.parameter)](std::size_t i) {
      return KeyHasher::hash_time(static_cast<std::int64_t>(get_word(i)), unit).value;
    });
  });
}

bool is_number_layout(KeyLayout layout) {
  return layout != KeyLayout::kWordPairs && !is_string_layout(layout);
}

}  // namespace

void BatchHasher::hash_batch(const KeyStorage& keys, const std::uint32_t* indices,
                             std::uint64_t* out) const noexcept {
  if (keys.layout == KeyLayout::kColumns) return hash_tuples(keys, indices, out);
  if (indices == nullptr) return hash_array(keys, out);
  hash_selected(keys, indices, out);
}

void BatchHasher::hash_array(const KeyStorage& keys, std::uint64_t* out) const noexcept {
  if (is_number_layout(keys.layout)) return hash_numbers(keys, std::identity(), out);
  if (keys.layout == KeyLayout::kWordPairs)
    return target.hash_word_pairs(string_key, keys.items, keys.count, out);
  if (keys.kind != KeyKind::kString) return hash_text(keys, out);
  visit_strings(keys, out, [&]<class Strings>(Strings strings) {
    std::get<kernels::HashMany<Strings>>(string_hashers)(string_key, strings, keys.count, out);
  });
}

// Word pairs are gathered by value, and strings as views.
void BatchHasher::hash_selected(KeyStorage keys, const std::uint32_t* indices,
                                std::uint64_t* out) const noexcept {
  if (is_number_layout(keys.layout))
    return hash_numbers(
        keys, [indices](std::size_t i) { return indices[i]; }, out);
  constexpr std::size_t kGatherKeys = 4 * kStepKeys;
  static_assert(sizeof(std::string_view) == sizeof(ParsedKey));
  alignas(64) std::array<std::byte, kGatherKeys * sizeof(ParsedKey)>
      buffer;  // views would be zeroed
  KeyStorage gathered = keys;
  gathered.items = buffer.data();
  gathered.following_count = 0;
  gathered.width = sizeof(ParsedKey);
  for (std::size_t first = 0; first < keys.count; first += kGatherKeys) {
    gathered.count = std::min(kGatherKeys, keys.count - first);
    const auto gather = [&, count = gathered.count](const auto& get_item) {
      for (std::size_t i = 0; i < count; ++i) {
        const auto item = get_item(indices[first + i]);
        std::memcpy(&buffer[i * sizeof item], &item, sizeof item);
      }
    };
    if (keys.layout == KeyLayout::kWordPairs) {
      gather([items = static_cast<const Uuid*>(keys.items)](std::size_t i) { return items[i]; });
    } else {
      gathered.layout = KeyLayout::kViews;
      visit_string_array(keys, gather);
    }
    hash_array(gathered, out + first);
  }
}

// Keys::from_text() has validated every row that is not null.
void BatchHasher::hash_text(const KeyStorage& keys, std::uint64_t* out) const noexcept {
  visit_string_array(keys, [&](const auto& get_string) {
    std::array<ParsedKey, kStepKeys> values;
    for (std::size_t first = 0; first < keys.count; first += kStepKeys) {
      const std::size_t count = std::min(kStepKeys, keys.count - first);
      for (std::size_t i = 0; i < count; ++i) {
        values[i] = parse_key_text(keys.kind, get_string(first + i)).value_or(ParsedKey{});
        out[first + i] = values[i][0];
      }
      if (has_two_words(keys.kind))
        target.hash_word_pairs(string_key, values.data(), count, out + first);
    }
  });
}

void BatchHasher::hash_tuples(const KeyStorage& keys, const std::uint32_t* indices,
                              std::uint64_t* out) const noexcept {
  const std::span columns(static_cast<const Keys*>(keys.items), get_field_count(keys.kind));
  alignas(64) std::array<std::array<std::uint64_t, kStepKeys>, kMaxFieldCount> buffers;
  std::array<const std::uint64_t*, kMaxFieldCount> fields;
  for (std::size_t first = 0; first < keys.count; first += kStepKeys) {
    const std::size_t count = std::min(kStepKeys, keys.count - first);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const Keys column =
          columns[i].slice(keys.parameter + (indices != nullptr ? 0 : first), columns[i].size());
      fields[i] = indices != nullptr ? nullptr : column.get_precomputed_hashes();
      if (fields[i] != nullptr) continue;
      KeyStorage step = column.storage();
      step.following_count += step.count - std::min(count, step.count);
      step.count = count;
      hash_batch(step, indices != nullptr ? indices + first : nullptr, buffers[i].data());
      fields[i] = buffers[i].data();
    }
    target.hash_word_columns(tuple_key, fields.data(), columns.size(), count, out + first);
  }
}

}  // namespace linebloom::hash
