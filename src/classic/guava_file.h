// The bytes of Guava's writeTo() and readFrom(). See docs/classic.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "linebloom/io.h"

namespace linebloom::classic {

inline constexpr std::size_t kHeaderBytes = 6;
inline constexpr unsigned kMaxK = 255;
inline constexpr std::size_t kMaxWordCount = 0x7FFFFFFF;

struct Bits {
  unsigned k = 0;
  std::vector<std::uint64_t> words;
};

// Like words.resize(), but throws kOutOfMemory.
void resize(std::vector<std::uint64_t>& words, std::size_t word_count);

// Reads `source` to its end. Memory is allocated only if `size_bytes` matches the header or, if
// the size is unknown, in proportion to the bytes read. Errors call the source `origin`.
Bits read(const ByteSource& source, std::optional<std::uint64_t> size_bytes,
          const std::string& origin);

void write(unsigned k, std::span<const std::uint64_t> words, const ByteSink& sink);

}  // namespace linebloom::classic
