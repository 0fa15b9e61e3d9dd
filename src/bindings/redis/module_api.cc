#include "module_api.h"

namespace linebloom::redis {

const char* resolve_api(Context* context) noexcept {
  // The ABI stores the symbol resolver in the first word of every context.
  using Resolver = int (*)(const char* name, void* function_pointer);
  const Resolver resolve = *reinterpret_cast<Resolver*>(context);

#define LINEBLOOM_RESOLVE(name, ...) resolve("RedisModule_" #name, &api::name);
  LINEBLOOM_REDIS_REQUIRED_FUNCTIONS(LINEBLOOM_RESOLVE)
  LINEBLOOM_REDIS_OPTIONAL_FUNCTIONS(LINEBLOOM_RESOLVE)
#undef LINEBLOOM_RESOLVE

#define LINEBLOOM_REQUIRE(name, ...) \
  if (api::name == nullptr) return "RedisModule_" #name;
  LINEBLOOM_REDIS_REQUIRED_FUNCTIONS(LINEBLOOM_REQUIRE)
#undef LINEBLOOM_REQUIRE
  return nullptr;
}

}  // namespace linebloom::redis
