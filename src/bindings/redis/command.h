// What all commands share: registration, key access, and the conversion of exceptions to replies.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>

#include "arguments.h"
#include "module_api.h"

namespace linebloom::redis {

class WrongTypeError : public std::runtime_error {
 public:
  WrongTypeError()
      : std::runtime_error("Operation against a key holding the wrong kind of value") {}
};

void reply_with_error(Context* context, const std::exception& error) noexcept;
void reply_with_booleans(Context* context, std::span<const std::uint8_t> values) noexcept;
inline void reply_with_ok(Context* context) noexcept { api::ReplyWithSimpleString(context, "OK"); }

// True for a command from the primary or the AOF, whose outcome is already decided.
bool is_replayed(Context* context) noexcept;

// Replayed commands have no limit, so that a replica with a lower limit does not diverge.
std::uint64_t get_size_limit(Context* context) noexcept;

// An open key that is empty or holds a Value. Value::data_type is its registered type.
template <class Value>
class TypedKey {
 public:
  TypedKey(Context* context, String* name, int mode)
      : name_(name), key_(api::OpenKey(context, name, mode), api::CloseKey) {
    if (key_ == nullptr || api::KeyType(key_.get()) == kKeyTypeEmpty) return;
    if (api::ModuleTypeGetType(key_.get()) != Value::data_type) throw WrongTypeError();
    value_ = static_cast<Value*>(api::ModuleTypeGetValue(key_.get()));
  }

  String* name() const noexcept { return name_; }
  // Null if the key does not exist.
  Value* find_value() const noexcept { return value_; }
  Value& get_value() const {
    if (value_ == nullptr) throw std::invalid_argument("not found");
    return *value_;
  }
  void set_value(std::unique_ptr<Value> value) noexcept {
    value_ = value.release();
    api::ModuleTypeSetValue(key_.get(), Value::data_type, value_);
  }

 private:
  String* name_;
  std::unique_ptr<Key, void (*)(Key*)> key_;
  Value* value_ = nullptr;
};

// A handler either replies or throws before it has replied.
template <void (*kHandler)(Context*, Arguments&)>
int dispatch_command(Context* context, String** argv, int argc) noexcept {
  try {
    Arguments arguments(Strings(argv + 1, argc - 1));
    kHandler(context, arguments);
  } catch (const std::exception& error) {
    reply_with_error(context, error);
  }
  return kStatusOk;
}

enum class Access : std::uint8_t {
  kRead,
  kWrite,     // rejected above maxmemory
  kFinalize,  // a write that is allowed above maxmemory
  kMerge,     // writes the first key and reads all others
};

struct CommandSpec {
  const char* name;  // without the prefix
  CommandCallback callback;
  int arity;  // includes the command name; -n means at least n
  Access access;
  const char* summary;
};

// Returns false if the server already has a command with this name.
bool register_command(Context* context, const std::string& prefix, const CommandSpec& spec);

// Registered under both BF. and LB.
std::span<const CommandSpec> get_bloom_commands();
std::span<const CommandSpec> get_dump_commands();
// Registered under LB. only.
std::span<const CommandSpec> get_extension_commands();
std::span<const CommandSpec> get_file_commands();
std::span<const CommandSpec> get_guard_commands();

// Each throws if the server rejects the type.
void register_filter_type(Context* context);
void register_guard_type(Context* context);

}  // namespace linebloom::redis
