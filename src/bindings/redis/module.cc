// The module's entry point.
#include <climits>

#include "command.h"
#include "memory.h"

namespace linebloom::redis {
namespace {

constexpr const char* kModuleName = "linebloom";
constexpr int kModuleVersion = 1;
constexpr int kApiVersion = 1;
constexpr long long kMinFilterBytesLimit = 1024;

void register_configuration(Context* context) {
  const ConfigGetter get_limit = [](const char*, void*) { return max_filter_bytes; };
  const ConfigSetter set_limit = [](const char*, long long value, void*, String**) {
    max_filter_bytes = value;
    return kStatusOk;
  };
  if (api::RegisterNumericConfig(context, "max-filter-bytes", kDefaultMaxFilterBytes,
                                 kConfigMemoryUnits, kMinFilterBytesLimit, LLONG_MAX, get_limit,
                                 set_limit, nullptr, nullptr) != kStatusOk ||
      api::LoadConfigs(context) != kStatusOk) {
    throw std::runtime_error("linebloom.max-filter-bytes must be at least " +
                             std::to_string(kMinFilterBytesLimit));
  }
}

void register_commands(Context* context, const std::string& prefix,
                       std::span<const CommandSpec> specs) {
  for (const CommandSpec& spec : specs) {
    if (!register_command(context, prefix, spec)) {
      throw std::runtime_error("the server already has the command " + prefix + spec.name);
    }
  }
}

void register_all_commands(Context* context) {
  for (const auto specs : {get_bloom_commands(), get_dump_commands(), get_extension_commands(),
                           get_file_commands(), get_guard_commands()}) {
    register_commands(context, "LB.", specs);
  }
  const std::span<const CommandSpec> bloom_commands = get_bloom_commands();
  if (!register_command(context, "BF.", bloom_commands.front())) {
    api::Log(context, "warning", "another module provides BF.*; use linebloom's commands as LB.*");
    return;
  }
  register_commands(context, "BF.", bloom_commands.subspan(1));
  register_commands(context, "BF.", get_dump_commands());
}

int load_module(Context* context, int argument_count) noexcept {
  if (const char* missing_function = resolve_api(context)) {
    api::Log(context, "warning", "linebloom needs Redis 7.0 or later: the server lacks %s",
             missing_function);
    return kStatusError;
  }
  if (api::IsModuleNameBusy(kModuleName) != 0) return kStatusError;
  api::SetModuleAttribs(context, kModuleName, kModuleVersion, kApiVersion);
  api::SetModuleOptions(context, kOptionHandleIoErrors | kOptionHandleAsyncLoad);
  try {
    if (argument_count != 0) {
      throw std::invalid_argument("the module takes no arguments; set linebloom.max-filter-bytes");
    }
    install_server_allocator();
    register_configuration(context);
    register_filter_type(context);
    register_guard_type(context);
    register_all_commands(context);
  } catch (const std::exception& error) {
    api::Log(context, "warning", "%s", error.what());
    return kStatusError;
  }
  return kStatusOk;
}

}  // namespace
}  // namespace linebloom::redis

extern "C" __attribute__((visibility("default"))) int RedisModule_OnLoad(
    linebloom::redis::Context* context, linebloom::redis::String** /*argv*/, int argc) {
  return linebloom::redis::load_module(context, argc);
}
