// Parsing of command arguments. Every function throws std::invalid_argument on invalid input.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "module_api.h"

namespace linebloom::redis {

inline constexpr std::uint64_t kMaxInteger = std::numeric_limits<std::int64_t>::max();
// Ten years, which is far from overflowing a nanosecond clock.
inline constexpr std::uint64_t kMaxDurationMs = 10ULL * 365 * 24 * 60 * 60 * 1000;

using Strings = std::span<String*>;

inline std::string_view get_text(const String* string) noexcept {
  std::size_t size = 0;
  const char* data = api::StringPtrLen(string, &size);
  return {data, size};
}

std::vector<std::string_view> get_texts(Strings strings);

// Quotes a prefix of `text` for an error message.
std::string quote_text(std::string_view text);

// A decimal int64 or uint64, as the 64 bits by which the library identifies it.
std::uint64_t parse_integer_item(std::string_view text);

// Consumes a command's arguments from left to right. `name` is for error messages.
class Arguments {
 public:
  explicit Arguments(Strings strings) noexcept : remaining_(strings) {}

  bool empty() const noexcept { return remaining_.empty(); }

  String* take_string(std::string_view name);
  std::string_view take_text(std::string_view name) { return get_text(take_string(name)); }
  std::uint64_t take_integer(std::string_view name, std::uint64_t min = 0,
                             std::uint64_t max = kMaxInteger);
  double take_rate(std::string_view name);
  // Consumes the next argument if it equals the upper-case `keyword`, ignoring case.
  bool take_keyword(std::string_view keyword) noexcept;
  // Consumes all remaining arguments; there must be at least one.
  Strings take_remaining(std::string_view name);

  [[noreturn]] void throw_unknown_option(std::string_view expected_options) const;

 private:
  void require_argument(std::string_view name) const;

  Strings remaining_;
};

}  // namespace linebloom::redis
