#include "spool.h"

#include <algorithm>
#include <stdexcept>

namespace linebloom::cli {

void Spool::append(std::span<const std::byte> bytes) {
  const auto free_memory =
      memory_.span().subspan(std::min<std::uint64_t>(size_bytes_, memory_.size()));
  const std::size_t copied_bytes = std::min(free_memory.size(), bytes.size());
  std::copy_n(bytes.begin(), copied_bytes, free_memory.begin());
  if (copied_bytes < bytes.size()) {
    if (!spill_file_) spill_file_ = platform::File::create_temporary();
    spill_file_->write(bytes.subspan(copied_bytes));
  }
  size_bytes_ += bytes.size();
}

std::span<const std::byte> Spool::read_range(std::uint64_t offset,
                                             std::span<std::byte> buffer) const {
  const std::size_t byte_count = std::min<std::uint64_t>(buffer.size(), size_bytes_ - offset);
  if (offset + byte_count <= memory_.size()) return memory_.span().subspan(offset, byte_count);
  return buffer.first(read_at(offset, buffer));
}

std::size_t Spool::read_at(std::uint64_t offset, std::span<std::byte> buffer) const {
  buffer = buffer.first(std::min<std::uint64_t>(buffer.size(), size_bytes_ - offset));
  const auto resident_range =
      memory_.span().subspan(std::min<std::uint64_t>(offset, memory_.size()));
  std::size_t copied_bytes = std::min(resident_range.size(), buffer.size());
  std::copy_n(resident_range.begin(), copied_bytes, buffer.begin());
  while (copied_bytes < buffer.size()) {
    const std::size_t byte_count =
        spill_file_->read_at(offset + copied_bytes - memory_.size(), buffer.subspan(copied_bytes));
    if (byte_count == 0) throw std::runtime_error(spill_file_->name() + " was truncated");
    copied_bytes += byte_count;
  }
  return copied_bytes;
}

}  // namespace linebloom::cli
