#include "binary_input.h"

#include <algorithm>
#include <array>

namespace linebloom::cli {

bool has_binary_signature(std::string_view line) noexcept {
  constexpr std::array<std::string_view, 7> kSignatures = {
      "\xFF\xFE",          // UTF-16LE
      "\xFE\xFF",          // UTF-16BE
      "\x04\x22\x4D\x18",  // LZ4
      "PK\x03\x04",        // zip
      kGzipSignature,     kZstdSignature, kXzSignature,
  };
  // The byte after "BZh" is bzip2's block size.
  if (line.starts_with("BZh") && line.size() > 4 && line.substr(4).starts_with("1AY&SY"))
    return true;
  return std::any_of(kSignatures.begin(), kSignatures.end(),
                     [&](std::string_view signature) { return line.starts_with(signature); });
}

bool has_short_nul_run(std::string_view line) noexcept {
  constexpr std::size_t kMaxShortRunBytes = 3;
  for (std::size_t start = line.find('\0'); start != std::string_view::npos;) {
    const std::size_t end = std::min(line.find_first_not_of('\0', start), line.size());
    if (end - start <= kMaxShortRunBytes) return true;
    start = line.find('\0', end);
  }
  return false;
}

}  // namespace linebloom::cli
