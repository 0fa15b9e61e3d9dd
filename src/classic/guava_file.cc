#include "src/classic/guava_file.h"

#include <endian.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <new>

#include "linebloom/error.h"

namespace linebloom::classic {
namespace {

constexpr std::uint8_t kStrategy = 1;  // Guava's MURMUR128_MITZ_64
constexpr std::size_t kChunkWords = 8192;

using Header = std::array<std::uint8_t, kHeaderBytes>;
constexpr std::size_t kWordCountOffset = 2;

// Fills the buffer, unless the source ends first, and returns the number of bytes read.
std::size_t fill_buffer(const ByteSource& source, std::span<std::byte> buffer) {
  std::size_t filled = 0;
  while (filled < buffer.size()) {
    const std::size_t count = source(buffer.subspan(filled));
    if (count == 0) break;
    filled += count;
  }
  return filled;
}

[[noreturn]] void throw_corrupt_error(const std::string& origin, const std::string& reason) {
  throw Error(ErrorCode::kCorrupt, origin + " is not a whole Guava filter: " + reason);
}

}  // namespace

void resize(std::vector<std::uint64_t>& words, std::size_t word_count) {
  try {
    words.resize(word_count);
  } catch (const std::bad_alloc&) {
    throw Error(ErrorCode::kOutOfMemory, "cannot allocate " +
                                             std::to_string(word_count * sizeof(std::uint64_t)) +
                                             " bytes for a classic filter");
  }
}

Bits read(const ByteSource& source, std::optional<std::uint64_t> size_bytes,
          const std::string& origin) {
  Header header{};
  if (fill_buffer(source, std::as_writable_bytes(std::span(header))) < header.size()) {
    throw_corrupt_error(origin, "it ends inside the 6-byte header");
  }
  if (header[0] != kStrategy) {
    throw_corrupt_error(
        origin, "its first byte, the hash strategy, must be 1, got " + std::to_string(header[0]));
  }
  Bits bits{.k = header[1], .words = {}};
  if (bits.k == 0) throw_corrupt_error(origin, "it sets 0 bits per key");
  std::uint32_t big_endian_count = 0;
  std::memcpy(&big_endian_count, &header[kWordCountOffset], sizeof big_endian_count);
  const std::size_t word_count = be32toh(big_endian_count);
  if (word_count == 0 || word_count > kMaxWordCount) {
    throw_corrupt_error(origin, "its word count must be positive, got " +
                                    std::to_string(static_cast<std::int32_t>(word_count)));
  }

  const std::uint64_t expected_bytes = kHeaderBytes + word_count * sizeof(std::uint64_t);
  const auto throw_size_error = [&](const std::string& actual) {
    throw_corrupt_error(origin, "its header specifies " + std::to_string(expected_bytes) +
                                    " bytes, but it has " + actual);
  };
  if (size_bytes && *size_bytes != expected_bytes) throw_size_error(std::to_string(*size_bytes));
  for (std::size_t read_count = 0; read_count < word_count; read_count = bits.words.size()) {
    resize(bits.words,
           size_bytes ? word_count : std::min(word_count, 2 * read_count + kChunkWords));
    const auto chunk = std::as_writable_bytes(std::span(bits.words).subspan(read_count));
    if (fill_buffer(source, chunk) < chunk.size()) throw_size_error("fewer");
  }
  std::array<std::byte, 1> extra{};
  if (fill_buffer(source, extra) > 0) throw_size_error("more");

  for (std::uint64_t& word : bits.words) word = be64toh(word);
  return bits;
}

void write(unsigned k, std::span<const std::uint64_t> words, const ByteSink& sink) {
  Header header{kStrategy, static_cast<std::uint8_t>(k)};
  const std::uint32_t big_endian_count = htobe32(static_cast<std::uint32_t>(words.size()));
  std::memcpy(&header[kWordCountOffset], &big_endian_count, sizeof big_endian_count);
  sink(std::as_bytes(std::span(header)));

  std::vector<std::uint64_t> chunk;
  for (; !words.empty(); words = words.subspan(chunk.size())) {
    resize(chunk, std::min(words.size(), kChunkWords));
    for (std::size_t i = 0; i < chunk.size(); ++i) chunk[i] = htobe64(words[i]);
    sink(std::as_bytes(std::span(chunk)));
  }
}

}  // namespace linebloom::classic
