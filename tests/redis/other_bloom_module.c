// A mock of another module that owns the BF.* names. Its BF.RESERVE replies 42.
typedef int (*Command)(void* context, void** argv, int argc);

static int (*reply_with_integer)(void*, long long);

static int handle_reserve(void* context, void** argv, int argc) {
  return reply_with_integer(context, 42);
}

int RedisModule_OnLoad(void* context, void** argv, int argc) {
  int (*resolve)(const char*, void*) = *(void**)context;
  void (*set_attributes)(void*, const char*, int, int);
  int (*create_command)(void*, const char*, Command, const char*, int, int, int);
  resolve("RedisModule_SetModuleAttribs", &set_attributes);
  resolve("RedisModule_CreateCommand", &create_command);
  resolve("RedisModule_ReplyWithLongLong", &reply_with_integer);
  set_attributes(context, "other", 1, 1);
  return create_command(context, "BF.RESERVE", handle_reserve, "write", 1, 1, 1);
}
