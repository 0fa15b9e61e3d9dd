// An append-only byte buffer for a later pass. It spills to a temporary file past a memory limit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "page_array.h"
#include "src/platform/file.h"

namespace linebloom::cli {

class Spool {
 public:
  explicit Spool(std::size_t memory_limit_bytes) : memory_(memory_limit_bytes) {}

  std::uint64_t size_bytes() const noexcept { return size_bytes_; }

  void append(std::span<const std::byte> bytes);

  // Copies up to buffer.size() bytes from `offset` into `buffer`, and returns their count.
  std::size_t read_at(std::uint64_t offset, std::span<std::byte> buffer) const;
  // Returns the same bytes, without copying them if they are all in memory.
  std::span<const std::byte> read_range(std::uint64_t offset, std::span<std::byte> buffer) const;

 private:
  PageArray<std::byte> memory_;
  std::optional<platform::File> spill_file_;
  std::uint64_t size_bytes_ = 0;
};

}  // namespace linebloom::cli
