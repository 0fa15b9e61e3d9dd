// A range of an .lbf file, and its encoding for SCANDUMP and LOADCHUNK.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace linebloom::redis {

// With its header, an encoded chunk stays under the 16 MiB that clients expect at most.
inline constexpr std::size_t kChunkDataBytes = std::size_t{4} << 20;

struct Chunk {
  std::uint64_t total_bytes = 0;  // of the file
  std::uint64_t offset = 0;
  std::string_view data;
  // The value for BF.CARD, which the file does not store. Always set in an encoded chunk.
  std::optional<std::uint64_t> item_count = std::nullopt;
};

std::string encode_chunk(const Chunk& chunk);

// The result refers to `encoded`. This validates the header; the file's checksum covers the data.
Chunk decode_chunk(std::string_view encoded);

inline std::string_view as_text(std::span<const std::byte> bytes) noexcept {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace linebloom::redis
