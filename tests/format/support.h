// Sample filters, and a fixture parameterized by the method that opens a serialized filter.
#pragma once

#include <gmock/gmock.h>
#include <linebloom/linebloom.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <ostream>
#include <string>
#include <vector>

#include "tests/core/error_matcher.h"
#include "tests/format/files.h"

namespace linebloom::test {

inline std::vector<std::uint64_t> make_sequential_keys(std::size_t count) {
  std::vector<std::uint64_t> keys(count);
  std::iota(keys.begin(), keys.end(), 0);
  return keys;
}

// Contains the keys 0 to count - 1.
inline IntFilter make_sample_filter(std::size_t count, std::uint64_t seed = 0) {
  IntFilter filter({.capacity = count, .seed = seed});
  filter.insert_many(make_sequential_keys(count));
  return filter;
}

// Returns at most `max_read_bytes` per call. `bytes` must outlive the source.
inline ByteSource make_byte_source(std::span<const std::byte> bytes, std::size_t max_read_bytes) {
  return [bytes, max_read_bytes](std::span<std::byte> buffer) mutable {
    const std::size_t count = std::min({max_read_bytes, bytes.size(), buffer.size()});
    std::ranges::copy(bytes.first(count), buffer.begin());
    bytes = bytes.subspan(count);
    return count;
  };
}

enum class OpenMethod : std::uint8_t { kLoad, kMap, kFromBytes, kView, kRead };

inline void PrintTo(OpenMethod method, std::ostream* out) {
  *out << std::array{"load", "map", "from_bytes", "view", "read"}.at(
      static_cast<std::size_t>(method));
}

inline auto get_open_methods() {
  return testing::Values(OpenMethod::kLoad, OpenMethod::kMap, OpenMethod::kFromBytes,
                         OpenMethod::kView, OpenMethod::kRead);
}

class OpenMethodTest : public testing::TestWithParam<OpenMethod> {
 protected:
  // `bytes` must outlive the result.
  template <class Filter = IntFilter>
  std::unique_ptr<const Filter> open(const Bytes& bytes, const ReadOptions& options = {}) const {
    const auto path = directory_ / "ids.lbf";
    switch (GetParam()) {
      case OpenMethod::kLoad:
        write_file(path, bytes);
        return std::make_unique<Filter>(Filter::load(path, options));
      case OpenMethod::kMap:
        write_file(path, bytes);
        return Filter::map(path, options);
      case OpenMethod::kFromBytes:
        return std::make_unique<Filter>(Filter::from_bytes(bytes, options));
      case OpenMethod::kView:
        return Filter::view(bytes, options);
      default:
        return std::make_unique<Filter>(Filter::read(make_byte_source(bytes, 61), options));
    }
  }

 private:
  TemporaryDirectory directory_;
};

}  // namespace linebloom::test
