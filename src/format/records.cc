#include "src/format/records.h"

#include <string_view>

#include "linebloom/sizing.h"

namespace linebloom::format {
namespace {

template <class Record>
std::optional<std::string> validate_settings(const Record& record) {
  if (!is_valid_k(record.k)) {
    return "k must be 2, 4, 8 or 16, not " + std::to_string(record.k);
  }
  if (record.capacity == 0) return "the capacity is 0";
  if (!(record.fpr > 0 && record.fpr <= 1)) return "the fpr does not lie between 0 and 1";
  return std::nullopt;
}

// A strategy number, k, and a positive big-endian word count.
bool is_guava_header(std::span<const std::byte> start) {
  constexpr std::size_t kMinFileBytes = 14;
  constexpr std::byte kZero{0};
  return start.size() >= kMinFileBytes && start[0] <= std::byte{1} && start[1] != kZero &&
         start[2] < std::byte{0x80} && (start[2] | start[3] | start[4] | start[5]) != kZero;
}

}  // namespace

std::optional<std::string> validate_header(const Header& header) {
  if (header.version == 0 || header.version > kFormatVersion)
    return "the format version is " + std::to_string(header.version);
  const FilterType last_type = header.version == 1 ? FilterType::kShard : FilterType::kExpiring;
  if (header.type < FilterType::kFixed || header.type > last_type) {
    return "filter type " + std::to_string(static_cast<unsigned>(header.type)) + " is unknown";
  }
  if (header.key_kind == 0 ||
      (header.version == 1 && KeyKind{header.key_kind} > KeyKind::kString)) {
    return "key kind " + std::to_string(static_cast<unsigned>(header.key_kind)) + " is unknown";
  }
  if (header.part_count == 0 || header.part_count > kMaxParts) {
    return "a filter has 1 to " + std::to_string(kMaxParts) + " parts, not " +
           std::to_string(header.part_count);
  }
  if (header.state_count > kMaxStateWords) {
    return "a filter has at most " + std::to_string(kMaxStateWords) + " state words, not " +
           std::to_string(header.state_count);
  }
  if (header.type == FilterType::kFixed && (header.part_count != 1 || header.state_count != 0)) {
    return "a fixed filter has one part and no state";
  }
  return validate_settings(header);
}

std::optional<std::string> validate_part(const PartRecord& part, const Header& header) {
  if (part.block_count == 0) return "a part has no blocks";
  if (header.type == FilterType::kFixed &&
      (part.capacity != header.capacity || part.fpr != header.fpr || part.seed != header.seed ||
       part.k != header.k)) {
    return "a fixed filter's part disagrees with its header";
  }
  return validate_settings(part);
}

KeyTypeRecord encode_key_kind(KeyKind kind, Header& header) noexcept {
  KeyTypeRecord record{};
  const std::size_t field_count = get_field_count(kind);
  header.key_kind = field_count > 1 ? kTupleCode : static_cast<std::uint8_t>(kind);
  for (std::size_t i = 0; field_count > 1 && i < field_count; ++i)
    record[i] = static_cast<std::uint8_t>(get_field_kind(kind, i));
  return record;
}

std::optional<KeyKind> decode_key_kind(const Header& header, const KeyTypeRecord& record) noexcept {
  std::uint64_t code = header.key_kind == kTupleCode ? 0 : header.key_kind;
  for (std::size_t i = 0; i < kMaxFieldCount; ++i) code |= std::uint64_t{record[i]} << 4 * i;
  // Only the canonical encoding of a known kind is accepted.
  Header expected = header;
  if (!is_valid_kind(KeyKind{code}) || encode_key_kind(KeyKind{code}, expected) != record ||
      expected.key_kind != header.key_kind) {
    return std::nullopt;
  }
  return KeyKind{code};
}

std::string describe_foreign_file(std::span<const std::byte> start) {
  const std::string_view text(reinterpret_cast<const char*>(start.data()), start.size());
  std::string description = "is not a linebloom filter";
  if (text.substr(0, sizeof(kMagic)).find("LBF") != std::string_view::npos) {
    return "is corrupt: its first bytes were changed, as happens when a file is copied as text";
  }
  if (text.starts_with("\x1F\x8B") || text.starts_with("\x28\xB5\x2F\xFD")) {
    return description + "; it looks compressed, so decompress it first";
  }
  if (is_guava_header(start)) {
    return description + "; it looks like a Guava filter, which the classic filter reads";
  }
  return description;
}

}  // namespace linebloom::format
