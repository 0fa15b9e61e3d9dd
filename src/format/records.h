// The records that precede a file's blocks, in their on-disk layout. See docs/format.md.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "linebloom/info.h"

namespace linebloom::format {

static_assert(std::endian::native == std::endian::little, "files are mapped without conversion");

inline constexpr std::array<std::uint8_t, 8> kMagic = {0x89, 'L', 'B', 'F', '\r', '\n', 0x1A, '\n'};
inline constexpr std::uint32_t kMaxParts = 4096;
inline constexpr std::uint32_t kMaxStateWords = 65536;

struct Header {
  std::array<std::uint8_t, 8> magic;
  std::uint32_t version;
  FilterType type;
  std::uint8_t key_kind;  // a KeyKind, or kTupleCode
  std::uint16_t k;
  std::uint64_t capacity;
  double fpr;
  std::uint64_t seed;
  std::uint32_t part_count;
  std::uint32_t state_count;
  std::uint64_t table_checksum;
  std::uint64_t checksum;  // of the fields above
};
static_assert(sizeof(Header) == kBlockBytes);

// From format 2, this extends the header. It holds the kinds of a tuple's fields, then zeros.
using KeyTypeRecord = std::array<std::uint8_t, 32>;
inline constexpr std::uint8_t kTupleCode = 7;

constexpr std::size_t get_key_type_bytes(const Header& header) noexcept {
  return header.version == 1 ? 0 : sizeof(KeyTypeRecord);
}

struct PartRecord {
  std::uint64_t capacity;
  double fpr;
  std::uint64_t seed;
  std::uint32_t block_count;
  std::uint32_t k;
};
static_assert(sizeof(PartRecord) == 32);

using Trailer = std::uint64_t;  // the checksum of everything before it

template <class Record>
std::span<const std::byte> get_bytes(const Record& record) noexcept {
  return std::as_bytes(std::span(&record, 1));
}

inline std::span<const std::byte> get_checksummed_fields(const Header& header) noexcept {
  return get_bytes(header).first(offsetof(Header, checksum));
}

// The key type, part records, state words, and zeros up to the next block boundary.
constexpr std::size_t get_table_bytes(const Header& header) noexcept {
  const std::size_t used = get_key_type_bytes(header) + header.part_count * sizeof(PartRecord) +
                           header.state_count * sizeof(std::uint64_t);
  return (used + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
}

// The violated rule of the format, if any. The writer validates too, so that it never saves an
// unreadable file.
std::optional<std::string> validate_header(const Header& header);
std::optional<std::string> validate_part(const PartRecord& part, const Header& header);

// Sets the header's key kind, and returns the record that goes with it.
KeyTypeRecord encode_key_kind(KeyKind kind, Header& header) noexcept;
// Returns nothing if this version does not know the type.
std::optional<KeyKind> decode_key_kind(const Header& header, const KeyTypeRecord& record) noexcept;

// The probable type of a file that starts with these bytes, and not with kMagic.
std::string describe_foreign_file(std::span<const std::byte> start);

}  // namespace linebloom::format
