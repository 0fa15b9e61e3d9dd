// Parses and validates a saved filter of any type.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

#include "linebloom/detail/block_array.h"
#include "linebloom/io.h"

namespace linebloom::format {

// These copy the blocks. read_stream() consumes exactly one filter's bytes.
detail::FilterContents load_file(const std::filesystem::path& path, const ReadOptions& options);
detail::FilterContents read_buffer(std::span<const std::byte> bytes, const ReadOptions& options);
detail::FilterContents read_stream(const ByteSource& source, const ReadOptions& options);

// These do not, so the blocks must never be written.
detail::FilterContents map_file(const std::filesystem::path& path, const ReadOptions& options);
detail::FilterContents view_buffer(std::span<const std::byte> bytes, const ReadOptions& options);

// Throws kIncompatible, naming the origin and the type that it holds.
void require_type(const detail::FilterContents& contents, FilterType type);

}  // namespace linebloom::format
