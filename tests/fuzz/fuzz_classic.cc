// The Guava file reader either rejects its input or returns a working filter with the same bytes.
#include <linebloom/classic_filter.h>

#include <algorithm>
#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto bytes = std::as_bytes(std::span(data, size));
  try {
    auto filter = linebloom::ClassicFilter<std::int64_t>::from_bytes(bytes);
    if (!std::ranges::equal(filter.to_bytes(), bytes)) std::abort();
    for (std::int64_t key = -2; key < 2; ++key) {
      filter.insert(key);
      if (!filter.may_contain(key)) std::abort();
    }
  } catch (const linebloom::Error& error) {
    if (error.code() != linebloom::ErrorCode::kCorrupt) throw;
  }
  return 0;
}
