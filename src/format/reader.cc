#include "src/format/reader.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>

#include "src/format/checksum.h"
#include "src/format/records.h"
#include "src/platform/mapped_file.h"
#include "src/platform/pages.h"
#include "src/platform/throw_error.h"

namespace linebloom::format {
namespace {

using detail::FilterContents;
using Words = std::shared_ptr<std::uint64_t>;

struct Input {
  std::string origin = "the buffer";
  ByteSource source = nullptr;                             // if null, the input is `bytes`
  std::span<const std::byte> bytes = {};                   // the whole input, if it is in memory
  std::optional<std::uint64_t> size_bytes = std::nullopt;  // if known
  bool is_zero_copy = false;                               // the parts point into `bytes`
  std::shared_ptr<void> owner = nullptr;                   // of `bytes`, if the parts must keep it
};

// Reads one filter. Nothing is allocated for the blocks until the header and the table have passed
// their checksums and agree with the input's size.
class Reader {
 public:
  Reader(Input input, const ReadOptions& options) : input_(std::move(input)), options_(options) {}

  FilterContents read_filter() {
    const Header header = read_header();
    FilterContents contents{.origin = input_.origin,
                            .info = {},
                            .state = std::vector<std::uint64_t>(header.state_count),
                            .parts = {},
                            .memory_resource = options_.memory_resource};
    const std::vector<PartRecord> records = read_table(header, contents.state);
    contents.info = make_info(header, header);
    contents.info.type = header.type;
    contents.info.part_count = records.size();
    for (const PartRecord& record : records) contents.info.block_count += record.block_count;
    require_size(position_ + contents.info.size_bytes() + sizeof(Trailer));
    if (options_.key_kind && *options_.key_kind != key_kind_) {
      fail(ErrorCode::kWrongKeyKind, "holds ", get_name(key_kind_), " keys, not ",
           get_name(*options_.key_kind), " keys");
    }
    if (options_.type) require_type(contents, *options_.type);

    contents.parts.reserve(records.size());
    for (const PartRecord& record : records) {
      Info info = make_info(header, record);
      info.block_count = record.block_count;
      Words words =
          input_.is_zero_copy ? borrow_blocks(info.size_bytes()) : copy_blocks(info.size_bytes());
      contents.parts.push_back({info, {info, std::move(words)}});
    }
    read_trailer();
    return contents;
  }

  // For an input whose size was not known in advance.
  void require_end() {
    std::byte extra{};
    if (fill_buffer({&extra, 1}) != 0) fail_as_corrupt("unexpected bytes follow the filter");
  }

 private:
  template <class Record>
  Info make_info(const Header& header, const Record& record) const {
    return {.key_kind = key_kind_,
            .capacity = record.capacity,
            .fpr = record.fpr,
            .seed = record.seed,
            .k = record.k,
            .format_version = header.version};
  }

  Header read_header() {
    Header header{};
    const auto buffer = std::as_writable_bytes(std::span(&header, 1));
    const auto prefix = buffer.first(fill_buffer(buffer));
    if (prefix.empty()) fail(ErrorCode::kCorrupt, "is empty, not a linebloom filter");
    if (std::memcmp(prefix.data(), kMagic.data(), std::min(prefix.size(), kMagic.size())) != 0) {
      fail(ErrorCode::kCorrupt, describe_foreign_file(prefix));
    }
    if (prefix.size() < buffer.size()) fail_as_truncated();

    const bool is_intact = header.checksum == Checksum::compute(get_checksummed_fields(header));
    if (header.version > kFormatVersion) {
      fail(ErrorCode::kNewerFormat, is_intact ? "has" : "is corrupt, or has", " format version ",
           header.version, ", which needs a newer linebloom; this one reads up to version ",
           kFormatVersion);
    }
    if (!is_intact) fail_as_corrupt("its header does not match its checksum");
    require_valid(validate_header(header));
    checksum_.add(buffer);
    return header;
  }

  std::vector<PartRecord> read_table(const Header& header, std::span<std::uint64_t> state) {
    std::vector<std::byte> table(get_table_bytes(header));
    read_exactly(table);
    if (header.table_checksum != Checksum::compute(table)) {
      fail_as_corrupt("its table of parts does not match its checksum");
    }
    checksum_.add(table);

    std::vector<PartRecord> records(header.part_count);
    const auto is_nonzero = [](std::byte value) { return value != std::byte{0}; };
    KeyTypeRecord key_type{};
    std::memcpy(key_type.data(), table.data(), get_key_type_bytes(header));
    const std::optional<KeyKind> key_kind = decode_key_kind(header, key_type);
    if (!key_kind) fail(ErrorCode::kNewerFormat, "has a key kind that needs a newer linebloom");
    key_kind_ = *key_kind;
    auto rest = std::span<const std::byte>(table).subspan(get_key_type_bytes(header));
    for (const auto field :
         {std::as_writable_bytes(std::span(records)), std::as_writable_bytes(state)}) {
      std::ranges::copy(rest.first(field.size()), field.begin());
      rest = rest.subspan(field.size());
    }
    if (std::ranges::any_of(rest, is_nonzero)) {
      require_valid("the padding after its table is not zero");
    }
    for (const PartRecord& record : records) require_valid(validate_part(record, header));
    return records;
  }

  void require_size(std::uint64_t expected) const {
    const std::uint64_t actual = input_.size_bytes.value_or(expected);
    if (actual == expected) return;
    fail(ErrorCode::kCorrupt, actual < expected ? "is truncated" : "is too long", ": it has ",
         actual, " bytes, but its header describes ", expected);
  }

  Words borrow_blocks(std::size_t size_bytes) {
    const auto blocks = input_.bytes.subspan(position_, size_bytes);
    position_ += size_bytes;
    if (options_.verify) checksum_.add(blocks);
    // Zero-copy filters are only ever exposed as const.
    return {input_.owner, reinterpret_cast<std::uint64_t*>(const_cast<std::byte*>(blocks.data()))};
  }

  // Pages become resident only as data arrives, so an overstated length costs no memory.
  Words copy_blocks(std::size_t size_bytes) {
    Words words = platform::allocate_from(options_.memory_resource, size_bytes);
    std::span rest(reinterpret_cast<std::byte*>(words.get()), size_bytes);
    while (!rest.empty()) {
      const auto chunk = rest.first(std::min(rest.size(), kChunkBytes));
      read_exactly(chunk);
      if (options_.verify) checksum_.add(chunk);
      rest = rest.subspan(chunk.size());
    }
    return words;
  }

  void read_trailer() {
    Trailer trailer = 0;
    read_exactly(std::as_writable_bytes(std::span(&trailer, 1)));
    if (options_.verify && trailer != checksum_.get_value()) {
      fail_as_corrupt("its blocks do not match their checksum");
    }
  }

  // Returns less than the buffer's size only at the end of the input.
  std::size_t fill_buffer(std::span<std::byte> buffer) {
    std::size_t filled = 0;
    while (filled < buffer.size()) {
      const std::size_t count = read_some(buffer.subspan(filled));
      if (count == 0) break;
      filled += count;
      position_ += count;
    }
    return filled;
  }

  std::size_t read_some(std::span<std::byte> buffer) const {
    if (!input_.source) {
      const auto rest = input_.bytes.subspan(position_);
      const std::size_t count = std::min(rest.size(), buffer.size());
      std::ranges::copy(rest.first(count), buffer.begin());
      return count;
    }
    const std::size_t count = input_.source(buffer);
    if (count > buffer.size()) {
      fail(ErrorCode::kInvalidArgument, "reported more bytes than its buffer holds");
    }
    return count;
  }

  void read_exactly(std::span<std::byte> buffer) {
    if (fill_buffer(buffer) < buffer.size()) fail_as_truncated();
  }

  void require_valid(const std::optional<std::string>& violation) const {
    if (violation) fail(ErrorCode::kCorrupt, "is invalid: ", *violation);
  }
  [[noreturn]] void fail_as_truncated() const {
    fail(ErrorCode::kCorrupt, "is truncated at offset ", position_);
  }
  [[noreturn]] void fail_as_corrupt(const char* cause) const {
    fail(ErrorCode::kCorrupt, "is corrupt: ", cause);
  }
  template <class... Parts>
  [[noreturn]] void fail(ErrorCode code, const Parts&... parts) const {
    throw_error(code, input_.origin, " ", parts...);
  }

  Checksum checksum_;
  Input input_;
  ReadOptions options_;
  KeyKind key_kind_{};
  std::uint64_t position_ = 0;
};

}  // namespace

FilterContents load_file(const std::filesystem::path& path, const ReadOptions& options) try {
  const auto file = platform::File::open_to_read(path);
  Reader reader({.origin = file.name(),
                 .source = [&file](std::span<std::byte> buffer) { return file.read(buffer); },
                 .size_bytes = file.size_bytes()},
                options);
  FilterContents contents = reader.read_filter();
  reader.require_end();
  return contents;
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

FilterContents read_buffer(std::span<const std::byte> bytes, const ReadOptions& options) try {
  return Reader({.bytes = bytes, .size_bytes = bytes.size()}, options).read_filter();
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

FilterContents read_stream(const ByteSource& source, const ReadOptions& options) try {
  // By reference, so that a stateful source advances to the next filter.
  return Reader({.origin = "the stream", .source = std::cref(source)}, options).read_filter();
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

FilterContents map_file(const std::filesystem::path& path, const ReadOptions& options) try {
  const auto file = platform::File::open_to_read(path);
  const auto [bytes, owner] = platform::map_file(file);
  return Reader({.origin = file.name(),
                 .bytes = bytes,
                 .size_bytes = bytes.size(),
                 .is_zero_copy = true,
                 .owner = owner},
                options)
      .read_filter();
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

FilterContents view_buffer(std::span<const std::byte> bytes, const ReadOptions& options) try {
  if (reinterpret_cast<std::uintptr_t>(bytes.data()) % alignof(std::uint64_t) != 0) {
    throw_invalid_argument("a view needs an 8-byte aligned buffer; from_bytes takes any buffer");
  }
  return Reader({.bytes = bytes, .size_bytes = bytes.size(), .is_zero_copy = true}, options)
      .read_filter();
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

void require_type(const FilterContents& contents, FilterType type) {
  if (contents.info.type == type) return;
  throw_error(ErrorCode::kIncompatible, contents.origin, " holds a ", get_name(contents.info.type),
              " filter, not a ", get_name(type), " filter");
}

}  // namespace linebloom::format
