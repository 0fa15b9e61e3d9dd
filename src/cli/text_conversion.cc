#include "text_conversion.h"

#include <array>
#include <cmath>

namespace linebloom::cli {
namespace {

template <class... Format>
std::string format_double(double value, Format... format) {
  std::array<char, 32> buffer{};
  return {buffer.data(), std::to_chars(buffer.begin(), buffer.end(), value, format...).ptr};
}

// Scales by rewriting the exponent, because 1.1 * 1e3 is not 1100 in floating point.
std::optional<double> parse_scaled(std::string_view digits, int exponent) {
  return parse_number<double>(std::string(digits) + "e" + std::to_string(exponent));
}

int get_suffix_exponent(char suffix) {
  switch (suffix) {
    case 'k':
    case 'K':
      return 3;
    case 'm':
    case 'M':
      return 6;
    case 'g':
    case 'G':
    case 'b':
    case 'B':
      return 9;
    default:
      return 0;
  }
}

}  // namespace

std::optional<std::uint64_t> parse_count(std::string_view text) {
  if (text.empty()) return std::nullopt;
  if (const auto integer = parse_number<std::uint64_t>(text); integer > 0U) return integer;
  const int exponent = get_suffix_exponent(text.back());
  const auto value = exponent == 0 ? parse_number<double>(text)
                                   : parse_scaled(text.substr(0, text.size() - 1), exponent);
  const bool is_integer = value && *value >= 1 && *value < 0x1p64 && *value == std::floor(*value);
  // The dot in "100.000" is more likely a thousands separator than a decimal point.
  const bool has_separator = text.find_first_not_of("0123456789.") == std::string_view::npos;
  if (!is_integer || has_separator) return std::nullopt;
  return static_cast<std::uint64_t>(*value);
}

std::optional<double> parse_rate(std::string_view text) {
  if (text.ends_with('%')) return parse_scaled(text.substr(0, text.size() - 1), -2);
  return parse_number<double>(text);
}

std::string format_exact(double value) { return format_double(value, std::chars_format::general); }

std::string format_rounded(double value) {
  return format_double(value, std::chars_format::general, 4);
}

std::string format_bytes(std::uint64_t bytes) {
  auto scaled_size = static_cast<double>(bytes);
  for (const char* unit : {" B", " kB", " MB"}) {
    if (scaled_size < 1000) return format_rounded(scaled_size) + unit;
    scaled_size /= 1000;
  }
  return format_rounded(scaled_size) + " GB";
}

std::string format_key_kind(KeyKind kind) {
  if (kind == KeyKind::kInt) return "int";
  if (kind == KeyKind::kString) return "text";
  if (get_field_count(kind) == 1) return get_name(kind);
  std::string text;
  for (std::size_t i = 0; i < get_field_count(kind); ++i) {
    text.append(i == 0 ? "" : ",").append(format_key_kind(get_field_kind(kind, i)));
  }
  return text;
}

std::optional<KeyKind> parse_key_kind_option(std::string_view text) {
  if (const std::size_t comma = text.find(','); comma != std::string_view::npos) {
    const std::optional<KeyKind> first = parse_key_kind_option(text.substr(0, comma));
    const std::optional<KeyKind> rest = parse_key_kind_option(text.substr(comma + 1));
    return first && rest ? std::optional(make_tuple_kind(std::array{*first, *rest})) : std::nullopt;
  }
  for (auto kind = KeyKind::kInt; is_valid_kind(kind);
       kind = static_cast<KeyKind>(static_cast<std::uint64_t>(kind) + 1)) {
    if (text == format_key_kind(kind)) return kind;
  }
  return std::nullopt;
}

std::string quote_text(std::string_view line) {
  constexpr std::size_t kMaxQuotedBytes = 40;
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  std::string quoted = "\"";
  for (const char character : line.substr(0, kMaxQuotedBytes)) {
    const auto byte = static_cast<unsigned char>(character);
    if (byte >= ' ' && byte <= '~') {
      quoted += character;
    } else {
      quoted += {'\\', 'x', kHexDigits[byte / 16], kHexDigits[byte % 16]};
    }
  }
  return quoted + (line.size() > kMaxQuotedBytes ? "\"..." : "\"");
}

}  // namespace linebloom::cli
