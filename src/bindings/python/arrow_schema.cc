#include "arrow_schema.h"

#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "column.h"
#include "key.h"

namespace linebloom::python {
namespace {

// Metadata layout: the pair count, then length-prefixed names and values.
std::string_view get_extension_name(const ArrowSchema& schema) {
  const char* cursor = schema.metadata;
  if (cursor == nullptr) return {};
  const auto read_uint32 = [&cursor] {
    std::uint32_t value = 0;
    std::memcpy(&value, std::exchange(cursor, cursor + sizeof value), sizeof value);
    return value;
  };
  const auto read_string = [&] {
    const std::uint32_t size = read_uint32();
    return std::string_view(std::exchange(cursor, cursor + size), size);
  };
  for (std::uint32_t pair_count = read_uint32(); pair_count > 0; --pair_count) {
    const std::string_view name = read_string();
    const std::string_view value = read_string();
    if (name == "ARROW:extension:name") return value;
  }
  return {};
}

std::string describe_format(std::string_view format) {
  if (format == "b") return "booleans";
  if (format.starts_with('t')) return "durations or times of day";
  if (format == "+r") return "run-end encoded values";
  if (format.starts_with('+')) return "nested values";
  return "values of Arrow format '" + std::string(format) + "'";
}

KeyKind get_format_kind(std::string_view format) {
  if (is_int_format(format)) return KeyKind::kInt;
  if (is_int128_format(format)) return KeyKind::kInt128;
  if (get_time_unit(format)) return KeyKind::kTime;
  if (format.starts_with("d:")) return KeyKind::kDecimal;
  if (format.starts_with("w:")) return KeyKind::kString;
  for (const std::string_view string_format : {"u", "U", "vu", "z", "Z", "vz"}) {
    if (format == string_format) return KeyKind::kString;
  }
  if (format == "e" || format == "f" || format == "g") {
    throw_float_key_error("the column holds floats");
  }
  throw_key_type_error("the column holds " + describe_format(format));
}

// Appends the kind of each field, and returns false if one has the null type.
// NOLINTNEXTLINE(misc-no-recursion): Arrow types are recursive
bool append_field_kinds(const ArrowSchema& schema, std::vector<KeyKind>& kinds) {
  // The storage of other extension types, such as periods, may differ from their logical value.
  const std::string_view extension = get_extension_name(schema);
  if (!extension.empty() && extension != "arrow.uuid" && extension != "arrow.json") {
    throw_key_type_error("the column has the extension type " + std::string(extension));
  }
  if (schema.dictionary != nullptr) {
    if (std::string_view(schema.dictionary->format) == "+s") {
      throw_key_type_error("the column is a dictionary of structs");
    }
    return append_field_kinds(*schema.dictionary, kinds);
  }
  const std::string_view format = schema.format;
  if (format == "n") return false;
  if (format != "+s") {
    kinds.push_back(extension == "arrow.uuid" ? KeyKind::kUuid : get_format_kind(format));
    return true;
  }
  bool is_typed = true;
  for (const ArrowSchema* child : std::span(schema.children, schema.n_children)) {
    is_typed &= append_field_kinds(*child, kinds);
  }
  return is_typed;
}

}  // namespace

bool is_int_format(std::string_view format) {
  return format.size() == 1 && kIntFormats.find(format) != std::string_view::npos;
}

bool is_int128_format(std::string_view format) {
  return format == "_pli128" || format == "_plu128";
}

std::optional<std::chrono::nanoseconds> get_time_unit(std::string_view format) {
  using namespace std::chrono_literals;
  if (format == "tdD") return 24h;
  if (format.starts_with("tss:")) return 1s;
  if (format == "tdm" || format.starts_with("tsm:")) return 1ms;
  if (format.starts_with("tsu:")) return 1us;
  if (format.starts_with("tsn:")) return 1ns;
  return std::nullopt;
}

bool resolve_key_kind(const ArrowSchema& schema, LazyHasher& hasher) {
  std::vector<KeyKind> kinds;
  if (!append_field_kinds(schema, kinds)) {
    require_field_count(kinds.size() + 1, hasher);
    return false;
  }
  const KeyKind kind = make_tuple_kind(kinds);
  // A string filter takes a UUID column as 16-byte strings.
  const bool is_string_filter =
      hasher.has_key_kind() && hasher.get().key_kind() == KeyKind::kString;
  if (kind != KeyKind::kUuid || !is_string_filter) require_column_kind(kind, hasher);
  return true;
}

}  // namespace linebloom::python
