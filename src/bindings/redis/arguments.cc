#include "arguments.h"

#include <algorithm>
#include <charconv>
#include <stdexcept>
#include <utility>

namespace linebloom::redis {
namespace {

template <class Number>
bool parse_number(std::string_view text, Number& number) {
  const char* end = text.data() + text.size();
  const std::from_chars_result result = std::from_chars(text.data(), end, number);
  return result.ec == std::errc() && result.ptr == end;
}

char to_upper_ascii(char character) {
  return character >= 'a' && character <= 'z' ? character - 'a' + 'A' : character;
}

}  // namespace

std::vector<std::string_view> get_texts(Strings strings) {
  std::vector<std::string_view> texts(strings.size());
  std::ranges::transform(strings, texts.begin(), get_text);
  return texts;
}

std::string quote_text(std::string_view text) {
  constexpr std::size_t kMaxQuotedBytes = 40;
  std::string prefix(text.substr(0, kMaxQuotedBytes));
  // An error reply is one line of text.
  std::ranges::replace_if(
      prefix, [](unsigned char byte) { return byte < ' ' || byte > '~'; }, '?');
  return '"' + prefix + (text.size() > kMaxQuotedBytes ? "...\"" : "\"");
}

std::uint64_t parse_integer_item(std::string_view text) {
  if (std::uint64_t value = 0; parse_number(text, value)) return value;
  if (std::int64_t value = 0; parse_number(text, value)) return value;
  throw std::invalid_argument("the filter holds integer keys, but the item is " + quote_text(text));
}

String* Arguments::take_string(std::string_view name) {
  require_argument(name);
  return std::exchange(remaining_, remaining_.subspan(1)).front();
}

std::uint64_t Arguments::take_integer(std::string_view name, std::uint64_t min, std::uint64_t max) {
  const std::string_view text = take_text(name);
  std::uint64_t value = 0;
  if (parse_number(text, value) && value >= min && value <= max) return value;
  throw std::invalid_argument(std::string(name) + " must be an integer from " +
                              std::to_string(min) + " to " + std::to_string(max) + ", got " +
                              quote_text(text));
}

double Arguments::take_rate(std::string_view name) {
  const std::string_view text = take_text(name);
  double rate = 0;
  if (parse_number(text, rate) && rate > 0 && rate < 1) return rate;
  throw std::invalid_argument(std::string(name) + " must lie between 0 and 1, got " +
                              quote_text(text));
}

bool Arguments::take_keyword(std::string_view keyword) noexcept {
  if (empty() || !std::ranges::equal(get_text(remaining_.front()), keyword, {}, to_upper_ascii)) {
    return false;
  }
  remaining_ = remaining_.subspan(1);
  return true;
}

Strings Arguments::take_remaining(std::string_view name) {
  require_argument(name);
  return std::exchange(remaining_, {});
}

void Arguments::throw_unknown_option(std::string_view expected_options) const {
  require_argument(expected_options);
  throw std::invalid_argument("expected " + std::string(expected_options) + ", got " +
                              quote_text(get_text(remaining_.front())));
}

void Arguments::require_argument(std::string_view name) const {
  if (empty()) throw std::invalid_argument("missing argument: " + std::string(name));
}

}  // namespace linebloom::redis
