// Opens a saved filter whose type and key kind are only known at run time. Each function follows
// the rules of its counterpart in keyed.h. A shard is not a whole filter, and throws kIncompatible.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>

#include "linebloom/any_filter.h"

namespace linebloom {

LINEBLOOM_API std::unique_ptr<AnyFilter> load_any(const std::filesystem::path& path,
                                                  const ReadOptions& options = {});
LINEBLOOM_API std::unique_ptr<AnyFilter> any_from_bytes(std::span<const std::byte> bytes,
                                                        const ReadOptions& options = {});
LINEBLOOM_API std::unique_ptr<AnyFilter> read_any(const ByteSource& source,
                                                  const ReadOptions& options = {});

LINEBLOOM_API std::unique_ptr<const AnyFilter> map_any(const std::filesystem::path& path,
                                                       const ReadOptions& options = {});
LINEBLOOM_API std::unique_ptr<const AnyFilter> view_any(std::span<const std::byte> bytes,
                                                        const ReadOptions& options = {});

// True if `prefix` starts with the magic number of a saved filter, valid or not.
LINEBLOOM_API bool has_filter_signature(std::span<const std::byte> prefix) noexcept;

}  // namespace linebloom
