// The commands that move a filter over the connection in chunks.
#include <map>

#include "command.h"
#include "filter_value.h"

namespace linebloom::redis {
namespace {

using FilterKey = TypedKey<FilterValue>;

// A cursor is snapshot_id * kCursorStride + chunk_index, which stays exact in a double.
constexpr std::uint64_t kCursorStride = std::uint64_t{1} << 24;
constexpr std::uint64_t kEndCursor = 1;  // follows the last chunk; no snapshot has ID 0
constexpr std::size_t kMaxSnapshotCount = 8;
constexpr long long kSnapshotTimeoutMs = 60'000;

// An export reads a copy of the file, so that concurrent writes cannot corrupt it.
struct Snapshot {
  std::string key_name;  // ACLs check only the key, so a cursor is valid only with that key
  const FilterValue* source = nullptr;
  std::uint64_t item_count = 0;
  ServerString file;
  bool was_read = true;  // since the last timer tick
};

// Never destroyed: the server's allocator may be unusable during exit.
auto& snapshots = *new std::map<std::uint64_t, Snapshot>();
std::uint64_t last_snapshot_id = 0;
bool is_timer_active = false;

void schedule_snapshot_expiry(Context* context);

void expire_snapshots(Context* context, void* /*data*/) noexcept {
  is_timer_active = false;
  std::erase_if(snapshots, [](const auto& entry) { return !entry.second.was_read; });
  for (auto& [id, snapshot] : snapshots) snapshot.was_read = false;
  schedule_snapshot_expiry(context);
}

void schedule_snapshot_expiry(Context* context) {
  if (is_timer_active || snapshots.empty()) return;
  api::CreateTimer(context, kSnapshotTimeoutMs, expire_snapshots, nullptr);
  is_timer_active = true;
}

std::uint64_t create_snapshot(Context* context, const FilterKey& key) {
  const FilterValue& value = key.get_value();
  const std::uint64_t size_bytes = value.get_filter().serialized_size_bytes();
  if (size_bytes > kChunkDataBytes) {
    if ((api::GetContextFlags(context) & kContextOutOfMemory) != 0) {
      throw std::length_error("an export needs " + std::to_string(size_bytes) +
                              " bytes for a snapshot, but used memory exceeds maxmemory");
    }
    if (snapshots.size() >= kMaxSnapshotCount) snapshots.erase(snapshots.begin());
  }
  Snapshot snapshot = {std::string(get_text(key.name())), &value, value.item_count, {}};
  snapshot.file.reserve(size_bytes);
  value.filter->write([&](std::span<const std::byte> bytes) { snapshot.file += as_text(bytes); });
  snapshots.emplace(++last_snapshot_id, std::move(snapshot));
  return last_snapshot_id;
}

void reply_with_chunk(Context* context, std::uint64_t next_cursor, std::string_view data) {
  api::ReplyWithArray(context, 2);
  api::ReplyWithLongLong(context, next_cursor);
  api::ReplyWithStringBuffer(context, data.data(), data.size());
}

enum class Framing : std::uint8_t { kRawFile, kEncodedChunks };

template <Framing kFraming>
void handle_export(Context* context, Arguments& arguments) {
  const FilterKey key(context, arguments.take_string("key"), kOpenRead);
  const std::uint64_t cursor = arguments.take_integer("cursor");
  if (cursor == kEndCursor) return reply_with_chunk(context, 0, "");

  const std::uint64_t id = cursor == 0 ? create_snapshot(context, key) : cursor / kCursorStride;
  const std::uint64_t chunk_index = cursor % kCursorStride;
  const std::uint64_t offset = chunk_index * kChunkDataBytes;
  const auto entry = snapshots.find(id);
  if (entry == snapshots.end() || entry->second.source != key.find_value() ||
      entry->second.key_name != get_text(key.name()) || offset >= entry->second.file.size()) {
    throw std::invalid_argument("cursor " + std::to_string(cursor) +
                                " is invalid or has expired; restart from cursor 0");
  }
  Snapshot& snapshot = entry->second;
  snapshot.was_read = true;
  const std::string_view file = snapshot.file;
  const Chunk chunk = {file.size(), offset, file.substr(offset, kChunkDataBytes),
                       snapshot.item_count};
  const bool is_last = offset + chunk.data.size() == file.size();
  const std::uint64_t next_cursor = is_last ? kEndCursor : id * kCursorStride + chunk_index + 1;
  if (kFraming == Framing::kRawFile) {
    reply_with_chunk(context, next_cursor, chunk.data);
  } else {
    reply_with_chunk(context, next_cursor, encode_chunk(chunk));
  }
  if (is_last) snapshots.erase(entry);
  schedule_snapshot_expiry(context);
}

// Returns true if the chunk completed the upload.
bool import_chunk(Context* context, String* key_name, Chunk chunk) {
  FilterKey key(context, key_name, kOpenWrite);
  auto new_value = key.find_value() == nullptr ? std::make_unique<FilterValue>() : nullptr;
  FilterValue& value = new_value ? *new_value : key.get_value();
  const bool is_complete = value.append_chunk(chunk, get_size_limit(context));
  if (new_value) key.set_value(std::move(new_value));

  chunk.item_count = value.item_count;
  const std::string encoded = encode_chunk(chunk);
  api::Replicate(context, "LB.LOADCHUNK", "slb", key_name, 1LL, encoded.data(), encoded.size());
  return is_complete;
}

void handle_loadchunk(Context* context, Arguments& arguments) {
  String* key_name = arguments.take_string("key");
  arguments.take_integer("iterator", 1);  // the chunk's header has its position
  import_chunk(context, key_name, decode_chunk(arguments.take_text("data")));
  reply_with_ok(context);
}

void handle_import(Context* context, Arguments& arguments) {
  String* key_name = arguments.take_string("key");
  Chunk chunk;
  chunk.total_bytes = arguments.take_integer("total_bytes", 1);
  chunk.offset = arguments.take_integer("offset", 0, chunk.total_bytes - 1);
  chunk.data = arguments.take_text("data");
  api::ReplyWithBool(context, import_chunk(context, key_name, chunk));
}

constexpr CommandSpec kDumpCommands[] = {
    {"SCANDUMP", dispatch_command<handle_export<Framing::kEncodedChunks>>, 3, Access::kRead,
     "Returns the next chunk of a dump"},
    {"LOADCHUNK", dispatch_command<handle_loadchunk>, 4, Access::kWrite, "Loads a chunk of a dump"},
};

constexpr CommandSpec kFileCommands[] = {
    {"EXPORT", dispatch_command<handle_export<Framing::kRawFile>>, 3, Access::kRead,
     "Returns the next chunk of an .lbf file"},
    {"IMPORT", dispatch_command<handle_import>, 5, Access::kWrite, "Loads a chunk of an .lbf file"},
};

}  // namespace

std::span<const CommandSpec> get_dump_commands() { return kDumpCommands; }

std::span<const CommandSpec> get_file_commands() { return kFileCommands; }

}  // namespace linebloom::redis
