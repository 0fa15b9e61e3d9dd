// The format's one checksum: XXH3-64, unseeded.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace linebloom::format {

// Blocks are copied and hashed in chunks that stay in L2, so they come from memory only once.
inline constexpr std::size_t kChunkBytes = std::size_t{256} << 10;

class Checksum {
 public:
  Checksum() noexcept { XXH3_64bits_reset(&state_); }

  static std::uint64_t compute(std::span<const std::byte> bytes) noexcept {
    return XXH3_64bits(bytes.data(), bytes.size());
  }

  void add(std::span<const std::byte> bytes) noexcept {
    XXH3_64bits_update(&state_, bytes.data(), bytes.size());
  }
  std::uint64_t get_value() const noexcept { return XXH3_64bits_digest(&state_); }

 private:
  XXH3_state_t state_{};
};

}  // namespace linebloom::format
