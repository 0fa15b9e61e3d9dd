#include "chunk.h"

#include <bit>
#include <cstring>
#include <stdexcept>

namespace linebloom::redis {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "LBCHUNK1";

struct Header {
  std::uint64_t total_bytes;
  std::uint64_t offset;
  std::uint64_t item_count;
  std::uint64_t parity;
};

std::uint64_t compute_parity(const Header& header) {
  return ~(header.total_bytes ^ std::rotl(header.offset, 21) ^ std::rotl(header.item_count, 42));
}

}  // namespace

std::string encode_chunk(const Chunk& chunk) {
  Header header = {chunk.total_bytes, chunk.offset, chunk.item_count.value_or(0), 0};
  header.parity = compute_parity(header);
  std::string encoded(kMagic);
  encoded.append(as_text(std::as_bytes(std::span(&header, 1)))).append(chunk.data);
  return encoded;
}

Chunk decode_chunk(std::string_view encoded) {
  if (!encoded.starts_with(kMagic) || encoded.size() < kMagic.size() + sizeof(Header)) {
    throw std::invalid_argument(
        "the chunk is not from linebloom's SCANDUMP; RedisBloom's dumps cannot be converted");
  }
  encoded.remove_prefix(kMagic.size());
  Header header{};
  std::memcpy(&header, encoded.data(), sizeof(header));
  if (header.parity != compute_parity(header)) {
    throw std::invalid_argument("the chunk is corrupt: its header does not match its parity word");
  }
  return {header.total_bytes, header.offset, encoded.substr(sizeof(header)), header.item_count};
}

}  // namespace linebloom::redis
