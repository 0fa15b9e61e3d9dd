// Makes the checksums of a modified file valid, so that tests reach the validation that follows.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>

#include "src/format/checksum.h"
#include "src/format/records.h"

namespace linebloom::test {

// Recomputes every checksum that lies within `file`.
inline void recompute_checksums(std::span<std::byte> file) {
  using format::Checksum;
  format::Header header{};
  if (file.size() < sizeof(header) + sizeof(format::Trailer)) return;
  std::memcpy(&header, file.data(), sizeof(header));
  const auto body = file.subspan(sizeof(header));
  const std::size_t table_bytes = format::get_table_bytes(header);
  if (table_bytes <= body.size())
    header.table_checksum = Checksum::compute(body.first(table_bytes));
  header.checksum = Checksum::compute(format::get_checksummed_fields(header));
  std::memcpy(file.data(), &header, sizeof(header));

  const format::Trailer trailer = Checksum::compute(file.first(file.size() - sizeof(trailer)));
  std::memcpy(file.last(sizeof(trailer)).data(), &trailer, sizeof(trailer));
}

}  // namespace linebloom::test
