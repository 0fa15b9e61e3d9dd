// The subset of the Redis 7.0 module ABI that this module uses. Distributions ship no header for
// it. Valkey implements the same ABI.
#pragma once

#include <cstddef>
#include <cstdint>

namespace linebloom::redis {

struct Context;
struct DataType;
struct Digest;
struct Io;
struct Key;
struct RegisteredCommand;
struct String;

inline constexpr int kStatusOk = 0;
inline constexpr int kStatusError = 1;

inline constexpr int kOpenRead = 1 << 0;
inline constexpr int kOpenWrite = 1 << 1;
inline constexpr int kKeyTypeEmpty = 0;

inline constexpr int kContextReplica = 1 << 3;
inline constexpr int kContextOutOfMemory = 1 << 10;
inline constexpr int kContextReplicated = 1 << 12;
inline constexpr int kContextLoading = 1 << 13;
inline constexpr int kContextResp3 = 1 << 22;

inline constexpr int kOptionHandleIoErrors = 1 << 0;
inline constexpr int kOptionHandleAsyncLoad = 1 << 2;
inline constexpr unsigned kConfigMemoryUnits = 1 << 7;

inline constexpr std::uint64_t kKeyReadOnly = 1 << 0;
inline constexpr std::uint64_t kKeyReadWrite = 1 << 1;
inline constexpr std::uint64_t kKeyAccess = 1 << 4;
inline constexpr std::uint64_t kKeyUpdate = 1 << 5;

struct ServerEvent {
  std::uint64_t id;
  std::uint64_t data_version;
};
inline constexpr ServerEvent kRoleChangedEvent = {0, 1};
inline constexpr ServerEvent kSwapDbEvent = {11, 1};

struct TypeMethods {
  std::uint64_t version = 3;
  void* (*rdb_load)(Io*, int encoding_version) = nullptr;
  void (*rdb_save)(Io*, void* value) = nullptr;
  void (*aof_rewrite)(Io*, String* key, void* value) = nullptr;
  std::size_t (*memory_usage)(const void* value) = nullptr;
  void (*digest)(Digest*, void* value) = nullptr;
  void (*free)(void* value) = nullptr;
  void* aux_load = nullptr;
  void* aux_save = nullptr;
  int aux_save_triggers = 0;
  void* free_effort = nullptr;
  void (*unlink)(String* key, const void* value) = nullptr;
  void* (*copy)(String* source_key, String* destination_key, const void* value) = nullptr;
  void* defrag = nullptr;
};

// A range of key arguments. The ABI has two unions here; this declares the members in use.
struct KeySpec {
  const char* notes = nullptr;
  std::uint64_t flags = 0;
  int begin_search_type = 0;  // 2: by index; 0 terminates an array of KeySpec
  alignas(void*) int first_index = 0;
  void* begin_search_padding = nullptr;
  int find_keys_type = 0;  // 2: a range
  int last_key = 0;        // relative to first_index; -1 is the last argument
  int key_step = 0;
  int limit = 0;
};

struct CommandInfoVersion {
  int version = 1;
  std::size_t history_entry_size = 0;
  std::size_t key_spec_size = sizeof(KeySpec);
  std::size_t argument_size = 0;
};

struct CommandInfo {
  const CommandInfoVersion* version = nullptr;
  const char* summary = nullptr;
  const char* complexity = nullptr;
  const char* since = nullptr;
  void* history = nullptr;
  const char* tips = nullptr;
  int arity = 0;
  const KeySpec* key_specs = nullptr;
  void* arguments = nullptr;
};

using CommandCallback = int (*)(Context*, String** argv, int argc);
using EventCallback = void (*)(Context*, ServerEvent, std::uint64_t subevent, void* data);
using TimerCallback = void (*)(Context*, void* data);
using ConfigGetter = long long (*)(const char* name, void* data);
using ConfigSetter = int (*)(const char* name, long long value, void* data, String** error);

// X(name, return type, parameter types...). The server exports each as RedisModule_<name>.
#define LINEBLOOM_REDIS_REQUIRED_FUNCTIONS(X)                                                     \
  X(CloseKey, void, Key*)                                                                         \
  X(CreateCommand, int, Context*, const char*, CommandCallback, const char*, int, int, int)       \
  X(CreateDataType, DataType*, Context*, const char*, int, const TypeMethods*)                    \
  X(CreateTimer, std::uint64_t, Context*, long long, TimerCallback, void*)                        \
  X(DigestAddLongLong, void, Digest*, long long)                                                  \
  X(DigestAddStringBuffer, void, Digest*, const char*, std::size_t)                               \
  X(DigestEndSequence, void, Digest*)                                                             \
  X(EmitAOF, void, Io*, const char*, const char*, ...)                                            \
  X(Free, void, void*)                                                                            \
  X(GetCommand, RegisteredCommand*, Context*, const char*)                                        \
  X(GetContextFlags, int, Context*)                                                               \
  X(GetRandomBytes, void, unsigned char*, std::size_t)                                            \
  X(IsIOError, int, Io*)                                                                          \
  X(IsModuleNameBusy, int, const char*)                                                           \
  X(KeyType, int, Key*)                                                                           \
  X(LoadConfigs, int, Context*)                                                                   \
  X(LoadStringBuffer, char*, Io*, std::size_t*)                                                   \
  X(LoadUnsigned, std::uint64_t, Io*)                                                             \
  X(Log, void, Context*, const char*, const char*, ...)                                           \
  X(LogIOError, void, Io*, const char*, const char*, ...)                                         \
  X(Milliseconds, long long, void)                                                                \
  X(ModuleTypeGetType, DataType*, Key*)                                                           \
  X(ModuleTypeGetValue, void*, Key*)                                                              \
  X(ModuleTypeSetValue, int, Key*, DataType*, void*)                                              \
  X(MonotonicMicroseconds, std::uint64_t, void)                                                   \
  X(OpenKey, Key*, Context*, String*, int)                                                        \
  X(RegisterNumericConfig, int, Context*, const char*, long long, unsigned, long long, long long, \
    ConfigGetter, ConfigSetter, void*, void*)                                                     \
  X(Replicate, int, Context*, const char*, const char*, ...)                                      \
  X(ReplyWithArray, int, Context*, long)                                                          \
  X(ReplyWithBool, int, Context*, int)                                                            \
  X(ReplyWithError, int, Context*, const char*)                                                   \
  X(ReplyWithLongLong, int, Context*, long long)                                                  \
  X(ReplyWithMap, int, Context*, long)                                                            \
  X(ReplyWithNull, int, Context*)                                                                 \
  X(ReplyWithSimpleString, int, Context*, const char*)                                            \
  X(ReplyWithStringBuffer, int, Context*, const char*, std::size_t)                               \
  X(SaveStringBuffer, void, Io*, const char*, std::size_t)                                        \
  X(SaveUnsigned, void, Io*, std::uint64_t)                                                       \
  X(SetCommandInfo, int, RegisteredCommand*, const CommandInfo*)                                  \
  X(SetModuleAttribs, void, Context*, const char*, int, int)                                      \
  X(SetModuleOptions, void, Context*, int)                                                        \
  X(StringPtrLen, const char*, const String*, std::size_t*)                                       \
  X(SubscribeToServerEvent, int, Context*, ServerEvent, EventCallback)                            \
  X(TryAlloc, void*, std::size_t)

// Null on servers that predate them.
#define LINEBLOOM_REDIS_OPTIONAL_FUNCTIONS(X)                      \
  X(SetCommandACLCategories, int, RegisteredCommand*, const char*) \
  X(TryCalloc, void*, std::size_t, std::size_t)

namespace api {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are a declarator and types
#define LINEBLOOM_DECLARE(name, Result, ...) inline Result (*name)(__VA_ARGS__) = nullptr;
LINEBLOOM_REDIS_REQUIRED_FUNCTIONS(LINEBLOOM_DECLARE)
LINEBLOOM_REDIS_OPTIONAL_FUNCTIONS(LINEBLOOM_DECLARE)
#undef LINEBLOOM_DECLARE
}  // namespace api

// Fills the pointers in `api`. Returns the name of a missing required function, or null.
const char* resolve_api(Context* context) noexcept;

}  // namespace linebloom::redis
