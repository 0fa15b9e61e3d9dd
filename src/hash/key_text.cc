#include "src/hash/key_text.h"

#include <bit>
#include <chrono>

#include "src/hash/decimal.h"

namespace linebloom::hash {
namespace {

class Scanner {
 public:
  // Ignores surrounding spaces and tabs.
  explicit Scanner(std::string_view text)
      : rest_(text.substr(0, text.find_last_not_of(" \t") + 1)) {
    while (consume(' ') || consume('\t')) {
    }
  }

  bool is_at_end() const { return rest_.empty(); }
  bool is_at_digit() const { return !rest_.empty() && static_cast<unsigned>(rest_[0] - '0') < 10; }
  std::string_view get_rest() const { return rest_; }

  bool consume(char expected) {
    if (!rest_.starts_with(expected)) return false;
    rest_.remove_prefix(1);
    return true;
  }
  // Returns whether the optional sign was a minus.
  bool consume_sign() { return !consume('+') && consume('-'); }
  unsigned consume_digit() {
    const unsigned digit = rest_[0] - '0';
    rest_.remove_prefix(1);
    return digit;
  }
  // Exactly `count` digits, with a value of at most `max`.
  bool consume_number(int count, unsigned max, unsigned& value) {
    for (value = 0; count > 0 && is_at_digit(); --count) value = 10 * value + consume_digit();
    return count == 0 && value <= max;
  }

 private:
  std::string_view rest_;
};

// From -2^(bits - 1) to 2^bits - 1, as two's complement.
template <class Unsigned>
std::optional<Unsigned> parse_integer(Scanner scanner) {
  const bool is_negative = scanner.consume_sign();
  if (!scanner.is_at_digit()) return std::nullopt;
  Unsigned value = 0;
  while (scanner.is_at_digit()) {
    if (__builtin_mul_overflow(value, 10U, &value) ||
        __builtin_add_overflow(value, scanner.consume_digit(), &value))
      return std::nullopt;
  }
  if (!scanner.is_at_end() || (is_negative && value > Unsigned{1} << (8 * sizeof value - 1)))
    return std::nullopt;
  return is_negative ? -value : value;
}

std::optional<ParsedKey> parse_uuid(Scanner scanner) {
  static constexpr std::array<std::uint8_t, 256> kHexValues = [] {
    std::array<std::uint8_t, 256> values{};
    values.fill(16);
    for (std::uint8_t i = 0; i < 16; ++i)
      values["0123456789abcdef"[i]] = values["0123456789ABCDEF"[i]] = i;
    return values;
  }();
  constexpr std::array<std::uint8_t, 16> kOffsets{0,  2,  4,  6,  9,  11, 14, 16,
                                                  19, 21, 24, 26, 28, 30, 32, 34};
  const std::string_view text = scanner.get_rest();
  if (text.size() != 36 || text[8] != '-' || text[13] != '-' || text[18] != '-' || text[23] != '-')
    return std::nullopt;
  Uuid uuid{};
  unsigned all_digits = 0;
  for (std::size_t i = 0; i < kOffsets.size(); ++i) {
    const unsigned high = kHexValues[static_cast<std::uint8_t>(text[kOffsets[i]])];
    const unsigned low = kHexValues[static_cast<std::uint8_t>(text[kOffsets[i] + 1])];
    all_digits |= high | low;
    uuid.bytes[i] = static_cast<std::uint8_t>(high << 4 | low);
  }
  return all_digits < 16 ? std::optional(std::bit_cast<ParsedKey>(uuid)) : std::nullopt;
}

// In seconds east of UTC, and 0 if there is none.
std::optional<std::int64_t> parse_zone(Scanner& scanner) {
  scanner.consume(' ');
  if (scanner.is_at_end() || scanner.consume('Z') || scanner.consume('z')) return 0;
  const bool is_west = scanner.consume('-');
  unsigned hours = 0;
  unsigned minutes = 0;
  unsigned seconds = 0;
  if (!(is_west || scanner.consume('+')) || !scanner.consume_number(2, 23, hours))
    return std::nullopt;
  if ((scanner.consume(':') || scanner.is_at_digit()) && !scanner.consume_number(2, 59, minutes))
    return std::nullopt;
  if (scanner.consume(':') && !scanner.consume_number(2, 59, seconds)) return std::nullopt;
  return std::int64_t{(hours * 60 + minutes) * 60 + seconds} * (is_west ? -1 : 1);
}

// ISO 8601, as nanoseconds since 1970 modulo 2^64.
std::optional<std::uint64_t> parse_time(Scanner scanner) {
  unsigned year = 0, month = 0, day = 0, hours = 0, minutes = 0, seconds = 0, nanoseconds = 0;
  if (!scanner.consume_number(4, 9999, year) || !scanner.consume('-') ||
      !scanner.consume_number(2, 12, month) || !scanner.consume('-') ||
      !scanner.consume_number(2, 31, day)) {
    return std::nullopt;
  }
  const std::chrono::year_month_day date{std::chrono::year(static_cast<int>(year)),
                                         std::chrono::month(month), std::chrono::day(day)};
  std::optional<std::int64_t> zone = 0;
  if (scanner.consume('T') || scanner.consume('t') || scanner.consume(' ')) {
    if (!scanner.consume_number(2, 23, hours) || !scanner.consume(':') ||
        !scanner.consume_number(2, 59, minutes) ||
        (scanner.consume(':') && !scanner.consume_number(2, 59, seconds))) {
      return std::nullopt;
    }
    if (scanner.consume('.')) {
      if (!scanner.is_at_digit()) return std::nullopt;
      for (int i = 0; i < 9; ++i)
        nanoseconds = 10 * nanoseconds + (scanner.is_at_digit() ? scanner.consume_digit() : 0);
    }
    zone = parse_zone(scanner);
  }
  if (!date.ok() || !zone || !scanner.is_at_end()) return std::nullopt;
  const std::int64_t days = std::chrono::sys_days(date).time_since_epoch().count();
  const std::int64_t total_seconds = ((days * 24 + hours) * 60 + minutes) * 60 + seconds - *zone;
  return static_cast<std::uint64_t>(total_seconds) * 1'000'000'000 + nanoseconds;
}

std::optional<std::uint64_t> parse_decimal(Scanner scanner) {
  const bool is_negative = scanner.consume_sign();
  std::uint64_t residue = 0;
  const auto consume_digits = [&] {
    std::int64_t count = 0;
    for (; scanner.is_at_digit(); ++count)
      residue = DecimalHasher::append_digit(residue, scanner.consume_digit());
    return count;
  };
  const std::int64_t integer_digits = consume_digits();
  std::int64_t scale = scanner.consume('.') ? consume_digits() : 0;
  if (integer_digits + scale == 0) return std::nullopt;
  if (scanner.consume('e') || scanner.consume('E')) {
    const bool is_exponent_negative = scanner.consume_sign();
    const auto exponent =
        scanner.is_at_digit() ? parse_integer<std::uint32_t>(scanner) : std::nullopt;
    if (!exponent) return std::nullopt;
    scale += is_exponent_negative ? std::int64_t{*exponent} : -std::int64_t{*exponent};
  } else if (!scanner.is_at_end()) {
    return std::nullopt;
  }
  return DecimalHasher(scale).apply_scale(is_negative ? DecimalHasher::kPrime - residue : residue);
}

std::optional<ParsedKey> widen_value(const auto& value) {
  if (!value) return std::nullopt;
  return std::bit_cast<ParsedKey>(UInt128{*value});
}

}  // namespace

std::optional<ParsedKey> parse_key_text(KeyKind kind, std::string_view text) noexcept {
  const Scanner scanner(text);
  switch (kind) {
    case KeyKind::kUuid:
      return parse_uuid(scanner);
    case KeyKind::kTime:
      return widen_value(parse_time(scanner));
    case KeyKind::kDecimal:
      return widen_value(parse_decimal(scanner));
    case KeyKind::kInt128:
      return widen_value(parse_integer<UInt128>(scanner));
    default:
      return widen_value(parse_integer<std::uint64_t>(scanner));
  }
}

std::string describe_invalid_text(KeyKind kind, std::string_view text) {
  constexpr std::size_t kMaxQuotedBytes = 60;
  std::string message = "\"";
  for (const char byte : text.substr(0, kMaxQuotedBytes))
    message += byte >= ' ' && byte <= '~' ? byte : '?';
  message += text.size() > kMaxQuotedBytes ? "...\" is not " : "\" is not ";
  switch (kind) {
    case KeyKind::kUuid:
      return message + "a UUID of 36 characters";
    case KeyKind::kTime:
      return message + "an ISO 8601 date or time, such as 2024-01-31 or 2024-01-31T09:30:00Z";
    case KeyKind::kDecimal:
      return message + "a decimal number, such as -1234.5";
    case KeyKind::kInt128:
      return message + "an integer from -2^127 to 2^128 - 1";
    default:
      return message + "an integer from -2^63 to 2^64 - 1";
  }
}

}  // namespace linebloom::hash
