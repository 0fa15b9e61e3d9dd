// Parses and formats option values, numbers and keys.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "linebloom/keys.h"

namespace linebloom::cli {

// Returns nothing unless all of `text` is one number in the range of T.
template <class T>
std::optional<T> parse_number(std::string_view text) noexcept {
  T value{};
  const char* end = text.data() + text.size();
  const auto [parsed_end, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || parsed_end != end) return std::nullopt;
  return value;
}

// A positive integer: "2500000", "2.5e6" or "2.5M".
std::optional<std::uint64_t> parse_count(std::string_view text);

// "0.001", "1e-3" or "0.1%". The library checks the range.
std::optional<double> parse_rate(std::string_view text);

// The shortest representation that round-trips.
std::string format_exact(double value);
std::string format_rounded(double value);
std::string format_bytes(std::uint64_t bytes);

// The value of --keys for `kind`, and its inverse.
std::string format_key_kind(KeyKind kind);
std::optional<KeyKind> parse_key_kind_option(std::string_view text);

// Returns a prefix of `line` in quotes, with non-printable and non-ASCII bytes escaped.
std::string quote_text(std::string_view line);

}  // namespace linebloom::cli
