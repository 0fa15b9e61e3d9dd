#include "src/format/writer.h"

#include <algorithm>
#include <new>
#include <string>

#include "src/format/checksum.h"
#include "src/format/records.h"
#include "src/platform/atomic_file.h"
#include "src/platform/throw_error.h"

namespace linebloom::format {
namespace {

void require_valid(const std::optional<std::string>& violation) {
  if (violation) throw_invalid_argument("cannot save this filter: ", *violation);
}

// The header and the table.
std::vector<std::byte> make_preamble(const Info& info, std::span<const std::uint64_t> state,
                                     std::span<const detail::Part> parts) {
  Header header{.magic = kMagic,
                .version = info.format_version,
                .type = info.type,
                .key_kind = 0,
                .k = static_cast<std::uint16_t>(info.k),
                .capacity = info.capacity,
                .fpr = info.fpr,
                .seed = info.seed,
                .part_count = static_cast<std::uint32_t>(parts.size()),
                .state_count = static_cast<std::uint32_t>(state.size()),
                .table_checksum = 0,
                .checksum = 0};
  const KeyTypeRecord key_type = encode_key_kind(info.key_kind, header);
  require_valid(validate_header(header));

  std::vector<std::byte> preamble(sizeof(Header) + get_table_bytes(header));
  const auto table = std::span(preamble).subspan(sizeof(Header));
  auto next =
      std::ranges::copy(get_bytes(key_type).first(get_key_type_bytes(header)), table.begin()).out;
  for (const detail::Part& part : parts) {
    const PartRecord record{part.info.capacity, part.info.fpr, part.info.seed,
                            static_cast<std::uint32_t>(part.info.block_count), part.info.k};
    require_valid(validate_part(record, header));
    next = std::ranges::copy(get_bytes(record), next).out;
  }
  std::ranges::copy(std::as_bytes(state), next);

  header.table_checksum = Checksum::compute(table);
  header.checksum = Checksum::compute(get_checksummed_fields(header));
  std::ranges::copy(get_bytes(header), preamble.begin());
  return preamble;
}

}  // namespace

std::uint64_t write_filter(const Info& info, std::span<const std::uint64_t> state,
                           std::span<const detail::Part> parts, const ByteSink& sink) try {
  Checksum checksum;
  std::size_t written = 0;
  const auto emit = [&](std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
      // Ending on a chunk boundary lets the kernel fill whole pages.
      const auto chunk = bytes.first(std::min(bytes.size(), kChunkBytes - written % kChunkBytes));
      checksum.add(chunk);
      sink(chunk);
      written += chunk.size();
      bytes = bytes.subspan(chunk.size());
    }
  };
  emit(make_preamble(info, state, parts));
  for (const detail::Part& part : parts) emit(part.blocks.view().bytes());
  const Trailer trailer = checksum.get_value();
  sink(get_bytes(trailer));
  return trailer;
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

std::uint64_t get_file_size(const Info& info, std::size_t state_count) noexcept {
  Header header{};
  header.version = info.format_version;
  header.part_count = info.part_count;
  header.state_count = state_count;
  return sizeof(Header) + get_table_bytes(header) + info.size_bytes() + sizeof(Trailer);
}

void write_to_file(const std::filesystem::path& path, const Writer& write) try {
  platform::AtomicFile file(path);
  write([&file](std::span<const std::byte> chunk) { file.write(chunk); });
  file.commit();
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

std::vector<std::byte> write_to_buffer(std::size_t size_bytes, const Writer& write) {
  std::vector<std::byte> bytes;
  try {
    bytes.reserve(size_bytes);
  } catch (const std::bad_alloc&) {
    throw_error(ErrorCode::kOutOfMemory, "cannot allocate ", size_bytes,
                " bytes for a copy of the filter");
  }
  write([&bytes](std::span<const std::byte> chunk) {
    bytes.insert(bytes.end(), chunk.begin(), chunk.end());
  });
  return bytes;
}

}  // namespace linebloom::format
