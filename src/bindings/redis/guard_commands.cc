// The LB.GUARD.* commands.
#include <array>
#include <utility>

#include "command.h"
#include "filter_value.h"
#include "shared_guard.h"

namespace linebloom::redis {
namespace {

using GuardKey = TypedKey<SharedGuard>;
using std::chrono::milliseconds;

// Consumes the key argument. Creates a missing guard, and replaces an invalid one.
SharedGuard& open_guard_for_write(Context* context, Arguments& arguments) {
  const bool replayed = is_replayed(context);
  if (!replayed && (api::GetContextFlags(context) & kContextReplica) != 0) {
    throw std::invalid_argument("a guard accepts writes only on the primary");
  }
  GuardKey key(context, arguments.take_string("key"), kOpenWrite);
  if (key.find_value() == nullptr) {
    key.set_value(std::make_unique<SharedGuard>());
    api::Replicate(context, "LB.GUARD.RESET", "s", key.name());
  }
  SharedGuard& guard = key.get_value();
  if (!guard.is_valid()) guard = SharedGuard();
  if (replayed) guard.invalidate();
  return guard;
}

std::vector<std::string_view> take_ids(Arguments& arguments) {
  return get_texts(arguments.take_remaining("id"));
}

// Consumes the key argument. Null if the key is missing or the guard is invalid.
const SharedGuard* find_valid_guard(Context* context, Arguments& arguments) {
  const SharedGuard* guard =
      GuardKey(context, arguments.take_string("key"), kOpenRead).find_value();
  return guard != nullptr && guard->is_valid() ? guard : nullptr;
}

const AnyFilter* find_filter(Context* context, Arguments& arguments) {
  const SharedGuard* guard = find_valid_guard(context, arguments);
  return guard != nullptr ? guard->find_filter() : nullptr;
}

void handle_exists(Context* context, Arguments& arguments) {
  const AnyFilter* filter = find_filter(context, arguments);
  api::ReplyWithBool(context, filter == nullptr ||
                                  filter->may_contain(filter->hash_key(arguments.take_text("id"))));
}

void handle_mexists(Context* context, Arguments& arguments) {
  const AnyFilter* filter = find_filter(context, arguments);
  const std::vector<std::string_view> ids = take_ids(arguments);
  std::vector<std::uint8_t> results(ids.size(), 1);
  if (filter != nullptr) filter->may_contain_many(ids, results, kSingleThreaded);
  reply_with_booleans(context, results);
}

void handle_add(Context* context, Arguments& arguments) {
  SharedGuard& guard = open_guard_for_write(context, arguments);
  api::ReplyWithLongLong(context, guard.begin_write(take_ids(arguments), get_size_limit(context)));
}

void handle_release(Context* context, Arguments& arguments) {
  SharedGuard& guard = open_guard_for_write(context, arguments);
  const SharedGuard::Token token = arguments.take_integer("token", 1);
  api::ReplyWithBool(context, guard.end_write(token, take_ids(arguments), get_size_limit(context)));
}

RebuildOptions take_rebuild_options(Arguments& arguments) {
  RebuildOptions options;
  while (!arguments.empty()) {
    if (arguments.take_keyword("ERROR")) {
      options.fpr = arguments.take_rate("ERROR");
    } else if (arguments.take_keyword("CAPACITY")) {
      options.min_capacity = arguments.take_integer("CAPACITY", 1);
    } else if (arguments.take_keyword("WRITETIMEOUT")) {
      options.write_timeout =
          milliseconds(arguments.take_integer("WRITETIMEOUT", 0, kMaxDurationMs));
    } else if (arguments.take_keyword("LEASE")) {
      options.lease = milliseconds(arguments.take_integer("LEASE", 1, kMaxDurationMs));
    } else {
      arguments.throw_unknown_option("ERROR, CAPACITY, WRITETIMEOUT or LEASE");
    }
  }
  return options;
}

void handle_begin(Context* context, Arguments& arguments) {
  SharedGuard& guard = open_guard_for_write(context, arguments);
  const RebuildOptions options = take_rebuild_options(arguments);
  const milliseconds delay = guard.get_rebuild_delay(options);
  const SharedGuard::Token token =
      delay.count() == 0 ? guard.begin_rebuild(options, get_size_limit(context)) : 0;
  api::ReplyWithArray(context, 2);
  api::ReplyWithLongLong(context, token);
  api::ReplyWithLongLong(context, delay.count());
}

void handle_load(Context* context, Arguments& arguments) {
  SharedGuard& guard = open_guard_for_write(context, arguments);
  const SharedGuard::Token token = arguments.take_integer("token", 1);
  guard.load_ids(token, take_ids(arguments), get_size_limit(context));
  reply_with_ok(context);
}

void handle_commit(Context* context, Arguments& arguments) {
  SharedGuard& guard = open_guard_for_write(context, arguments);
  const SharedGuard::Token token = arguments.take_integer("token", 1);
  guard.commit_rebuild(token, arguments.take_integer("id_count"));
  reply_with_ok(context);
}

void handle_abort(Context* context, Arguments& arguments) {
  SharedGuard& guard = open_guard_for_write(context, arguments);
  api::ReplyWithBool(context, guard.abort_rebuild(arguments.take_integer("token", 1)));
}

void handle_reset(Context* context, Arguments& arguments) {
  open_guard_for_write(context, arguments).unload();
  reply_with_ok(context);
}

void handle_info(Context* context, Arguments& arguments) {
  const SharedGuard empty_guard;
  const SharedGuard* valid_guard = find_valid_guard(context, arguments);
  const SharedGuard& guard = valid_guard != nullptr ? *valid_guard : empty_guard;
  const AnyFilter* filter = guard.find_filter();
  const std::array<std::pair<const char*, std::uint64_t>, 6> fields = {{
      {"ready", filter != nullptr},
      {"rebuilding", guard.is_rebuilding()},
      {"rebuilds", guard.get_rebuild_count()},
      {"pending_writes", guard.get_pending_write_count()},
      {"id_count", guard.get_id_count()},
      {"size_bytes", filter != nullptr ? filter->info().size_bytes() : 0},
  }};
  api::ReplyWithMap(context, fields.size());
  for (const auto& [name, value] : fields) {
    api::ReplyWithSimpleString(context, name);
    api::ReplyWithLongLong(context, value);
  }
}

constexpr CommandSpec kGuardCommands[] = {
    {"GUARD.EXISTS", dispatch_command<handle_exists>, 3, Access::kRead, "Queries an ID"},
    {"GUARD.MEXISTS", dispatch_command<handle_mexists>, -3, Access::kRead, "Queries IDs"},
    {"GUARD.INFO", dispatch_command<handle_info>, 2, Access::kRead, "Describes a guard"},
    {"GUARD.ADD", dispatch_command<handle_add>, -3, Access::kWrite, "Begins a write"},
    {"GUARD.RELEASE", dispatch_command<handle_release>, -4, Access::kFinalize, "Ends a write"},
    {"GUARD.BEGIN", dispatch_command<handle_begin>, -2, Access::kWrite, "Begins a rebuild"},
    {"GUARD.LOAD", dispatch_command<handle_load>, -4, Access::kWrite, "Adds scanned IDs"},
    {"GUARD.COMMIT", dispatch_command<handle_commit>, 4, Access::kFinalize, "Ends a rebuild"},
    {"GUARD.ABORT", dispatch_command<handle_abort>, 3, Access::kFinalize, "Cancels a rebuild"},
    {"GUARD.RESET", dispatch_command<handle_reset>, 2, Access::kFinalize, "Unloads a guard"},
};

}  // namespace

std::span<const CommandSpec> get_guard_commands() { return kGuardCommands; }

}  // namespace linebloom::redis
