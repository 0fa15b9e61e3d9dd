#include "command.h"

#include <array>
#include <cstdio>

#include "memory.h"

namespace linebloom::redis {
namespace {

KeySpec make_key_spec(std::uint64_t flags, int first_index, int last_key) {
  return {.flags = flags,
          .begin_search_type = 2,
          .first_index = first_index,
          .find_keys_type = 2,
          .last_key = last_key,
          .key_step = 1};
}

const char* get_command_flags(Access access) {
  if (access == Access::kRead) return "readonly";
  return access == Access::kFinalize ? "write" : "write deny-oom";
}

}  // namespace

void reply_with_error(Context* context, const std::exception& error) noexcept {
  const bool is_wrong_type = dynamic_cast<const WrongTypeError*>(&error) != nullptr;
  const bool is_bad_alloc = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  std::array<char, 512> message;
  std::snprintf(message.data(), message.size(), "%s %s", is_wrong_type ? "WRONGTYPE" : "ERR",
                is_bad_alloc ? "out of memory" : error.what());
  api::ReplyWithError(context, message.data());
}

void reply_with_booleans(Context* context, std::span<const std::uint8_t> values) noexcept {
  api::ReplyWithArray(context, values.size());
  for (const std::uint8_t value : values) api::ReplyWithBool(context, value);
}

bool is_replayed(Context* context) noexcept {
  return (api::GetContextFlags(context) & (kContextReplicated | kContextLoading)) != 0;
}

std::uint64_t get_size_limit(Context* context) noexcept {
  return is_replayed(context) ? kUnlimitedBytes : max_filter_bytes;
}

bool register_command(Context* context, const std::string& prefix, const CommandSpec& spec) {
  const std::string name = prefix + spec.name;
  const bool is_read = spec.access == Access::kRead;
  const bool is_merge = spec.access == Access::kMerge;
  if (api::CreateCommand(context, name.c_str(), spec.callback, get_command_flags(spec.access), 1,
                         is_merge ? -1 : 1, 1) != kStatusOk) {
    return false;
  }

  // Without key specs, ACLs would require write permission for a query.
  constexpr std::uint64_t kReadFlags = kKeyReadOnly | kKeyAccess;
  constexpr std::uint64_t kWriteFlags = kKeyReadWrite | kKeyAccess | kKeyUpdate;
  const std::array<KeySpec, 3> key_specs = {make_key_spec(is_read ? kReadFlags : kWriteFlags, 1, 0),
                                            is_merge ? make_key_spec(kReadFlags, 2, -1) : KeySpec(),
                                            KeySpec()};
  const CommandInfoVersion version;
  const CommandInfo info = {.version = &version,
                            .summary = spec.summary,
                            .arity = spec.arity,
                            .key_specs = key_specs.data()};
  RegisteredCommand* command = api::GetCommand(context, name.c_str());
  if (api::SetCommandInfo(command, &info) != kStatusOk) {
    throw std::runtime_error("the server rejected the key specs of " + name);
  }
  if (api::SetCommandACLCategories != nullptr) {
    api::SetCommandACLCategories(command, is_read ? "read" : "write");
  }
  return true;
}

}  // namespace linebloom::redis
