// The server's callbacks for a guard key. Every copy of a guard starts unloaded, so the RDB and
// the AOF record only that the key exists.
#include <new>

#include "command.h"
#include "shared_guard.h"

namespace linebloom::redis {
namespace {

constexpr int kEncodingVersion = 1;

// Invalid, so that the write timeout counts from the first write command and not from the load.
void* create_invalid_guard() noexcept {
  auto* guard = new (std::nothrow) SharedGuard();
  if (guard != nullptr) guard->invalidate();
  return guard;
}

// RENAME and MOVE unlink the value, which then misses the writes sent to its previous key.
void invalidate_unlinked_guard(String* /*key*/, const void* value) noexcept {
  static_cast<SharedGuard*>(const_cast<void*>(value))->invalidate();
}

std::size_t get_memory_usage(const void* value) noexcept {
  return static_cast<const SharedGuard*>(value)->get_memory_usage();
}

}  // namespace

void register_guard_type(Context* context) {
  const TypeMethods methods = {
      .rdb_load = [](Io*, int version) -> void* {
        return version == kEncodingVersion ? create_invalid_guard() : nullptr;
      },
      .rdb_save = [](Io*, void*) {},
      .aof_rewrite = [](Io* io, String* key,
                        void*) { api::EmitAOF(io, "LB.GUARD.RESET", "s", key); },
      .memory_usage = get_memory_usage,
      .free = [](void* value) { delete static_cast<SharedGuard*>(value); },
      .unlink = invalidate_unlinked_guard,
      .copy = [](String*, String*, const void*) { return create_invalid_guard(); }};
  SharedGuard::data_type = api::CreateDataType(context, "lb-cguard", kEncodingVersion, &methods);
  if (SharedGuard::data_type == nullptr) throw std::runtime_error("cannot register lb-cguard");

  const EventCallback invalidate_all = [](Context*, ServerEvent, std::uint64_t, void*) {
    SharedGuard::invalidate_all();
  };
  for (const ServerEvent event : {kRoleChangedEvent, kSwapDbEvent}) {
    if (api::SubscribeToServerEvent(context, event, invalidate_all) != kStatusOk) {
      throw std::runtime_error("cannot subscribe to server event " + std::to_string(event.id));
    }
  }
}

}  // namespace linebloom::redis
