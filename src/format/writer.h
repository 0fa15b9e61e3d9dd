// Serializes a filter of any type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <vector>

#include "linebloom/detail/block_array.h"
#include "linebloom/io.h"

namespace linebloom::format {

// `info` describes the whole filter; its block and part counts are taken from `parts`. `state` is
// not validated. Returns the file's checksum.
std::uint64_t write_filter(const Info& info, std::span<const std::uint64_t> state,
                           std::span<const detail::Part> parts, const ByteSink& sink);

// The byte count of that file, for an `info` with correct block and part counts.
std::uint64_t get_file_size(const Info& info, std::size_t state_count) noexcept;

// A filter's write(), bound to the filter.
using Writer = std::function<void(const ByteSink&)>;

// These run a writer into an atomically replaced file, or into a buffer of `size_bytes`.
void write_to_file(const std::filesystem::path& path, const Writer& write);
std::vector<std::byte> write_to_buffer(std::size_t size_bytes, const Writer& write);

}  // namespace linebloom::format
