// The server's callbacks for a filter key: RDB, AOF rewrite, COPY, MEMORY USAGE and DEBUG DIGEST.
//
// RDB encoding: has_filter; if set, item_count and the .lbf file as strings; then the upload's
// total_bytes; if not 0, the received data as one string.
#include <linebloom/open_any.h>

#include <algorithm>

#include "command.h"
#include "filter_value.h"

namespace linebloom::redis {
namespace {

constexpr int kEncodingVersion = 1;

// Presents consecutive RDB strings as a byte stream.
class RdbReader {
 public:
  explicit RdbReader(Io* io) noexcept : io_(io) {}

  std::uint64_t read_unsigned() {
    const std::uint64_t value = api::LoadUnsigned(io_);
    check_io_error();
    return value;
  }

  // The result is valid until the next read.
  std::string_view read_string() {
    std::size_t size = 0;
    buffer_.reset(api::LoadStringBuffer(io_, &size));
    check_io_error();
    return {buffer_.get(), size};
  }

  std::size_t read_bytes(std::span<std::byte> out) {
    if (unread_.empty()) unread_ = read_string();
    const std::size_t count = unread_.copy(reinterpret_cast<char*>(out.data()), out.size());
    unread_.remove_prefix(count);
    return count;
  }

 private:
  void check_io_error() const {
    if (api::IsIOError(io_) != 0) throw std::runtime_error("the RDB value is truncated");
  }

  Io* io_;
  std::unique_ptr<char, void (*)(void*)> buffer_{nullptr, api::Free};
  std::string_view unread_;
};

std::unique_ptr<FilterValue> read_value(Io* io) {
  // Only a client's RESTORE is subject to the limit.
  const bool is_trusted =
      (api::GetContextFlags(nullptr) & (kContextLoading | kContextReplica)) != 0;
  const std::uint64_t limit_bytes = is_trusted ? kUnlimitedBytes : max_filter_bytes;

  RdbReader reader(io);
  auto value = std::make_unique<FilterValue>();
  if (reader.read_unsigned() != 0) {
    value->item_count = std::min(reader.read_unsigned(), kMaxInteger);
    value->filter = call_with_size_limit(limit_bytes, 0, [&] {
      return read_any([&](std::span<std::byte> out) { return reader.read_bytes(out); });
    });
  }
  if (const std::uint64_t total_bytes = reader.read_unsigned(); total_bytes != 0) {
    value->append_chunk({.total_bytes = total_bytes, .data = reader.read_string()}, limit_bytes);
  } else if (value->filter == nullptr) {
    throw std::runtime_error("the RDB value has neither a filter nor an upload");
  }
  return value;
}

void* load_from_rdb(Io* io, int encoding_version) noexcept {
  try {
    if (encoding_version == kEncodingVersion) return read_value(io).release();
    api::LogIOError(io, "warning", "encoding version is %d; this module reads version %d",
                    encoding_version, kEncodingVersion);
  } catch (const std::exception& error) {
    api::LogIOError(io, "warning", "%s", error.what());
  }
  return nullptr;
}

// Calls `visit` on consecutive ranges of the filter's file. Ranges are bounded by kChunkDataBytes.
template <class Visitor>
void for_each_chunk(const FilterValue& value, Visitor visit) {
  if (value.filter == nullptr) return;
  Chunk chunk = {value.filter->serialized_size_bytes(), 0, {}, value.item_count};
  value.filter->write([&](std::span<const std::byte> bytes) {
    for (std::string_view rest = as_text(bytes); !rest.empty();) {
      chunk.data = rest.substr(0, kChunkDataBytes);
      visit(chunk);
      chunk.offset += chunk.data.size();
      rest.remove_prefix(chunk.data.size());
    }
  });
}

// The ABI cannot report a failed save, and terminating is safer than writing a partial snapshot.
void save_to_rdb(Io* io, void* pointer) noexcept {
  const auto& value = *static_cast<const FilterValue*>(pointer);
  api::SaveUnsigned(io, value.filter != nullptr ? 1 : 0);
  if (value.filter != nullptr) api::SaveUnsigned(io, value.item_count);
  for_each_chunk(value, [io](const Chunk& chunk) {
    api::SaveStringBuffer(io, chunk.data.data(), chunk.data.size());
  });
  api::SaveUnsigned(io, value.upload.total_bytes);
  if (value.upload.total_bytes != 0) {
    api::SaveStringBuffer(io, value.upload.data.data(), value.upload.data.size());
  }
}

void rewrite_aof(Io* io, String* key, void* pointer) noexcept {
  const auto& value = *static_cast<const FilterValue*>(pointer);
  const auto emit_chunk = [&](const Chunk& chunk) {
    const std::string encoded = encode_chunk(chunk);
    api::EmitAOF(io, "LB.LOADCHUNK", "slb", key, 1LL, encoded.data(), encoded.size());
  };
  for_each_chunk(value, emit_chunk);
  const std::string_view uploaded = value.upload.data;
  for (std::size_t offset = 0; offset < uploaded.size(); offset += kChunkDataBytes) {
    emit_chunk({value.upload.total_bytes, offset, uploaded.substr(offset, kChunkDataBytes)});
  }
}

void add_to_digest(Digest* digest, void* pointer) noexcept {
  const auto& value = *static_cast<const FilterValue*>(pointer);
  api::DigestAddLongLong(digest, value.item_count);
  for_each_chunk(value, [digest](const Chunk& chunk) {
    api::DigestAddStringBuffer(digest, chunk.data.data(), chunk.data.size());
  });
  api::DigestAddStringBuffer(digest, value.upload.data.data(), value.upload.data.size());
  api::DigestEndSequence(digest);
}

void* copy_value(String* /*source_key*/, String* /*destination_key*/,
                 const void* pointer) noexcept {
  const auto& value = *static_cast<const FilterValue*>(pointer);
  try {
    return new FilterValue{value.filter ? value.filter->clone_any() : nullptr, value.item_count,
                           value.upload};
  } catch (const std::exception&) {
    return nullptr;  // the server replies with an error
  }
}

std::size_t get_memory_usage(const void* pointer) noexcept {
  return static_cast<const FilterValue*>(pointer)->get_memory_usage();
}

}  // namespace

void register_filter_type(Context* context) {
  const TypeMethods methods = {.rdb_load = load_from_rdb,
                               .rdb_save = save_to_rdb,
                               .aof_rewrite = rewrite_aof,
                               .memory_usage = get_memory_usage,
                               .digest = add_to_digest,
                               .free = [](void* value) { delete static_cast<FilterValue*>(value); },
                               .copy = copy_value};
  FilterValue::data_type = api::CreateDataType(context, "lb-filter", kEncodingVersion, &methods);
  if (FilterValue::data_type == nullptr) throw std::runtime_error("cannot register lb-filter");
}

}  // namespace linebloom::redis
