// Fuzzes the Redis module's parsers without a server: arguments, encoded chunks and uploads.
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <string>
#include <string_view>

#include "src/bindings/redis/filter_clock.h"
#include "src/bindings/redis/filter_value.h"

namespace linebloom::redis {

struct String {
  std::string_view text;
};

namespace {

constexpr std::uint64_t kLimitBytes = 1 << 20;

void install_mock_server() {
  api::TryAlloc = std::malloc;
  api::Free = std::free;
  api::StringPtrLen = [](const String* string, std::size_t* size) {
    *size = string->text.size();
    return string->text.data();
  };
  install_server_allocator();
}

void require(bool condition) {
  if (!condition) std::abort();
}

// An error message must fit the one line of an error reply.
template <class Function>
void call_allowing_errors(Function function) {
  try {
    function();
  } catch (const std::exception& error) {
    require(std::string_view(error.what()).find_first_of("\r\n") == std::string_view::npos);
  }
}

void fuzz_arguments(std::string_view input) {
  String string = {input};
  String* argument = &string;
  const Strings strings(&argument, 1);
  call_allowing_errors([&] { require(Arguments(strings).take_integer("count", 0, 1000) <= 1000); });
  call_allowing_errors([&] { require(Arguments(strings).take_rate("rate") < 1); });
  call_allowing_errors([&] { parse_integer_item(input); });
  require(!Arguments(strings).take_keyword("ITEMS") || input.size() == 5);
}

void fuzz_encoded_chunk(std::string_view input) {
  call_allowing_errors([&] {
    const Chunk chunk = decode_chunk(input);
    require(encode_chunk(chunk) == input);
    FilterValue().append_chunk(chunk, kLimitBytes);
  });
}

void fuzz_upload(std::string_view file) {
  call_allowing_errors([&] {
    FilterValue value;
    const std::size_t chunk_bytes = file.size() / 3 + 1;
    for (std::size_t offset = 0; offset < file.size(); offset += chunk_bytes) {
      value.append_chunk({file.size(), offset, file.substr(offset, chunk_bytes)}, kLimitBytes);
    }
    if (value.has_span()) advance_clock(value.get_filter(), std::chrono::years(57));
    const Hash hash = hash_item(value.get_filter(), "7");
    value.insert(hash, kLimitBytes);
    require(value.get_filter().may_contain(hash));
  });
}

}  // namespace
}  // namespace linebloom::redis

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  linebloom::redis::install_mock_server();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  linebloom::redis::fuzz_arguments(input);
  linebloom::redis::fuzz_encoded_chunk(input);
  linebloom::redis::fuzz_upload(input);
  return 0;
}
