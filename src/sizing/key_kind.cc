#include "linebloom/key_kind.h"

#include <algorithm>
#include <array>
#include <vector>

#include "src/platform/throw_error.h"

namespace linebloom {
namespace {

constexpr std::array<std::string_view, 6> kNames{"integer", "string",  "uuid",
                                                 "time",    "decimal", "int128"};

}  // namespace

void detail::throw_field_count_error(std::size_t field_count) {
  throw_invalid_argument("a tuple key must have 1 to ", kMaxFieldCount, " fields, got ",
                         field_count);
}

void detail::throw_key_kind_error(KeyKind expected, KeyKind actual) {
  throw_error(ErrorCode::kWrongKeyKind, "the filter holds ", get_name(expected), " keys, not ",
              get_name(actual), " keys; convert the keys to ", get_name(expected),
              ", or build the filter from ", get_name(actual), " keys");
}

std::string get_name(KeyKind kind) try {
  if (!is_valid_kind(kind)) return "invalid";
  std::string name;
  for (std::size_t i = 0; i < get_field_count(kind); ++i) {
    name.append(i == 0 ? "" : ",")
        .append(kNames[static_cast<std::size_t>(get_field_kind(kind, i)) - 1]);
  }
  return name;
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

KeyKind parse_key_kind(std::string_view name) try {
  std::vector<KeyKind> fields;
  for (std::size_t start = 0; start <= name.size();) {
    const std::string_view field = name.substr(start, name.find(',', start) - start);
    const auto* const match = std::ranges::find(kNames, field);
    if (match == kNames.end()) {
      throw_invalid_argument(
          "a key kind must be integer, string, uuid, time, decimal or int128, or several "
          "joined by commas, got \"",
          name, "\"");
    }
    fields.push_back(static_cast<KeyKind>(match - kNames.begin() + 1));
    start += field.size() + 1;
  }
  return make_tuple_kind(fields);
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

}  // namespace linebloom
