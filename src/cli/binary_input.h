// Recognizes compressed, UTF-16 and other binary input, whose "lines" would be meaningless keys.
// A NUL byte alone is not evidence: log rotation and crashes leave runs of them in text files.
#pragma once

#include <string_view>

namespace linebloom::cli {

inline constexpr std::string_view kGzipSignature = "\x1F\x8B\x08";
inline constexpr std::string_view kZstdSignature = "\x28\xB5\x2F\xFD";
inline constexpr std::string_view kXzSignature = "\xFD\x37zXZ";

// Whether `line` starts with the magic number of a compression format or a UTF-16 byte-order mark.
bool has_binary_signature(std::string_view line) noexcept;

// Whether `line` has a run of one to three NUL bytes, as ASCII characters do in UTF-16 and UTF-32.
bool has_short_nul_run(std::string_view line) noexcept;

}  // namespace linebloom::cli
