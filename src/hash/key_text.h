// The text of each kind of key. docs/format.md gives the syntax.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "linebloom/key_types.h"

namespace linebloom::hash {

// For a UUID or a 128-bit integer, its 16 bytes. For other kinds, the first word is the hash.
using ParsedKey = std::array<std::uint64_t, 2>;

// `kind` is neither kString nor a tuple's. Returns nothing if the text is invalid.
std::optional<ParsedKey> parse_key_text(KeyKind kind, std::string_view text) noexcept;

// Says that `text` is invalid, and what is expected.
std::string describe_invalid_text(KeyKind kind, std::string_view text);

constexpr bool has_two_words(KeyKind kind) noexcept {
  return kind == KeyKind::kUuid || kind == KeyKind::kInt128;
}

}  // namespace linebloom::hash
