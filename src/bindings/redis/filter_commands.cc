// The commands that create, update, query and describe a filter.
//
// Writes replicate their effects as LB.* commands, which exist on every server with this module:
// creation with explicit options, the primary's clock, and only the items that were inserted.
#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "command.h"
#include "filter_clock.h"
#include "filter_value.h"

namespace linebloom::redis {
namespace {

using FilterKey = TypedKey<FilterValue>;
using std::chrono::milliseconds;

constexpr std::uint64_t kMaxExpansion = 32'768;

std::string format_rate(double rate) {
  std::array<char, 32> buffer;
  return {buffer.data(), std::to_chars(buffer.begin(), buffer.end(), rate).ptr};
}

// The options that RESERVE and INSERT share.
class ScalingOptions {
 public:
  bool take_option(Arguments& arguments) {
    if (arguments.take_keyword("EXPANSION")) {
      expansion_ = arguments.take_integer("EXPANSION", 0, kMaxExpansion);
    } else if (arguments.take_keyword("SPAN")) {
      span_ = milliseconds(arguments.take_integer("SPAN", 1, kMaxDurationMs));
    } else if (arguments.take_keyword("NONSCALING")) {
      is_nonscaling_ = true;
    } else {
      return false;
    }
    return true;
  }

  void apply_to(FilterSpec& spec) const {
    if (span_.count() != 0 && (is_nonscaling_ || expansion_)) {
      throw std::invalid_argument("SPAN cannot be combined with EXPANSION or NONSCALING");
    }
    spec.span = span_;
    spec.expansion = is_nonscaling_ ? 0 : expansion_.value_or(spec.expansion);
  }

 private:
  std::optional<unsigned> expansion_;
  milliseconds span_{0};
  bool is_nonscaling_ = false;
};

void create_filter(Context* context, FilterKey& key, const FilterSpec& spec) {
  const std::string rate = format_rate(spec.fpr);
  key.set_value(FilterValue::create(spec, get_size_limit(context)));
  const bool has_span = spec.span.count() != 0;
  api::Replicate(context, "LB.RESERVE", "sclcl", key.name(), rate.c_str(),
                 static_cast<long long>(spec.capacity), has_span ? "SPAN" : "EXPANSION",
                 static_cast<long long>(has_span ? spec.span.count() : spec.expansion));
}

void advance_and_replicate(Context* context, const FilterKey& key, long long unix_time_ms) {
  if (advance_clock(key.get_value().get_filter(), milliseconds(unix_time_ms))) {
    api::Replicate(context, "LB.ADVANCE", "sl", key.name(), unix_time_ms);
  }
}

// Null if no item can be present.
const AnyFilter* find_filter_to_query(const FilterKey& key) {
  if (key.find_value() == nullptr) return nullptr;
  const AnyFilter& filter = key.get_value().get_filter();
  const bool has_expired = key.get_value().has_span() &&
                           have_all_items_expired(filter, milliseconds(api::Milliseconds()));
  return has_expired ? nullptr : &filter;
}

enum class ReplyShape : std::uint8_t { kScalar, kArray };

// An item that does not fit ends the command; its error is the last element of an array reply.
void insert_items(Context* context, FilterKey& key, Strings items, ReplyShape shape) {
  FilterValue& value = key.get_value();
  const std::vector<Hash> hashes = hash_items(value.get_filter(), items);
  std::vector<std::uint8_t> results;
  results.reserve(hashes.size());
  if (value.has_span() && !is_replayed(context))
    advance_and_replicate(context, key, api::Milliseconds());

  const auto finish_command = [&](const std::exception* error) {
    // Other types renew an item that is already present.
    const FilterType type = value.filter->info().type;
    const bool renews = type != FilterType::kFixed && type != FilterType::kGrowing;
    if (renews ? !results.empty() : std::ranges::count(results, 1) != 0) {
      api::Replicate(context, "LB.MADD", "sv", key.name(), items.data(), results.size());
    }
    if (shape == ReplyShape::kArray) api::ReplyWithArray(context, results.size() + (error ? 1 : 0));
    for (const std::uint8_t is_new : results) api::ReplyWithBool(context, is_new);
    if (error != nullptr) reply_with_error(context, *error);
  };
  const std::uint64_t limit_bytes = get_size_limit(context);
  try {
    for (const Hash hash : hashes) results.push_back(value.insert(hash, limit_bytes) ? 1 : 0);
  } catch (const std::exception& error) {
    return finish_command(&error);
  }
  finish_command(nullptr);
}

void handle_reserve(Context* context, Arguments& arguments) {
  FilterKey key(context, arguments.take_string("key"), kOpenWrite);
  FilterSpec spec;
  spec.fpr = arguments.take_rate("error rate");
  spec.capacity = arguments.take_integer("capacity", 1);
  ScalingOptions options;
  while (!arguments.empty()) {
    if (!options.take_option(arguments)) {
      arguments.throw_unknown_option("EXPANSION, NONSCALING or SPAN");
    }
  }
  options.apply_to(spec);
  if (key.find_value() != nullptr) throw std::invalid_argument("item exists");
  create_filter(context, key, spec);
  reply_with_ok(context);
}

template <ReplyShape kShape>
void handle_add(Context* context, Arguments& arguments) {
  FilterKey key(context, arguments.take_string("key"), kOpenWrite);
  if (key.find_value() == nullptr) create_filter(context, key, {});
  insert_items(context, key, arguments.take_remaining("item"), kShape);
}

void handle_insert(Context* context, Arguments& arguments) {
  FilterKey key(context, arguments.take_string("key"), kOpenWrite);
  FilterSpec spec;
  ScalingOptions options;
  bool may_create = true;
  while (!arguments.take_keyword("ITEMS")) {
    if (arguments.take_keyword("CAPACITY")) {
      spec.capacity = arguments.take_integer("CAPACITY", 1);
    } else if (arguments.take_keyword("ERROR")) {
      spec.fpr = arguments.take_rate("ERROR");
    } else if (arguments.take_keyword("NOCREATE")) {
      may_create = false;
    } else if (!options.take_option(arguments)) {
      arguments.throw_unknown_option(
          "CAPACITY, ERROR, EXPANSION, NOCREATE, NONSCALING, SPAN or ITEMS");
    }
  }
  options.apply_to(spec);
  const Strings items = arguments.take_remaining("item");
  if (key.find_value() == nullptr && may_create) create_filter(context, key, spec);
  insert_items(context, key, items, ReplyShape::kArray);
}

void handle_exists(Context* context, Arguments& arguments) {
  const FilterKey key(context, arguments.take_string("key"), kOpenRead);
  const AnyFilter* filter = find_filter_to_query(key);
  api::ReplyWithBool(context, filter != nullptr && filter->may_contain(hash_item(
                                                       *filter, arguments.take_text("item"))));
}

void handle_mexists(Context* context, Arguments& arguments) {
  const FilterKey key(context, arguments.take_string("key"), kOpenRead);
  const Strings items = arguments.take_remaining("item");
  std::vector<std::uint8_t> results(items.size());
  if (const AnyFilter* filter = find_filter_to_query(key)) {
    filter->may_contain_many(hash_items(*filter, items), results, kSingleThreaded);
  }
  reply_with_booleans(context, results);
}

void handle_card(Context* context, Arguments& arguments) {
  const FilterKey key(context, arguments.take_string("key"), kOpenRead);
  api::ReplyWithLongLong(context, key.find_value() ? key.get_value().item_count : 0);
}

void handle_info(Context* context, Arguments& arguments) {
  struct Field {
    const char* keyword;
    const char* label;
    std::optional<std::uint64_t> value;
  };
  const FilterKey key(context, arguments.take_string("key"), kOpenRead);
  const FilterValue& value = key.get_value();
  const Info info = value.get_filter().info();
  const std::array<Field, 5> fields = {{
      {"CAPACITY", "Capacity", info.capacity},
      {"SIZE", "Size", info.size_bytes()},
      {"FILTERS", "Number of filters", info.part_count},
      {"ITEMS", "Number of items inserted", value.item_count},
      {"EXPANSION", "Expansion rate",
       info.expansion != 0 ? std::optional<std::uint64_t>(info.expansion) : std::nullopt},
  }};

  std::span<const Field> selected = fields;
  if (!arguments.empty()) {
    const auto match = std::ranges::find_if(
        selected, [&](const Field& field) { return arguments.take_keyword(field.keyword); });
    if (match == selected.end() || !arguments.empty()) {
      arguments.throw_unknown_option("one of CAPACITY, SIZE, FILTERS, ITEMS and EXPANSION");
    }
    selected = {match, 1};
  }
  // In RESP2, a single field is an array of only its value.
  const bool has_labels =
      selected.size() > 1 || (api::GetContextFlags(context) & kContextResp3) != 0;
  (has_labels ? api::ReplyWithMap : api::ReplyWithArray)(context, selected.size());
  for (const Field& field : selected) {
    if (has_labels) api::ReplyWithSimpleString(context, field.label);
    if (field.value) {
      api::ReplyWithLongLong(context, std::min(*field.value, kMaxInteger));
    } else {
      api::ReplyWithNull(context);
    }
  }
}

void handle_debug(Context* context, Arguments& arguments) {
  const FilterKey key(context, arguments.take_string("key"), kOpenRead);
  const FilterValue& value = key.get_value();
  std::vector<std::string> lines = {"size:" + std::to_string(value.item_count)};
  for (const Info& part : value.get_filter().get_part_infos()) {
    lines.push_back(
        "bytes:" + std::to_string(part.size_bytes()) +
        " bits:" + std::to_string(part.size_bytes() * 8) + " hashes:" + std::to_string(part.k) +
        " capacity:" + std::to_string(part.capacity) + " ratio:" + format_rate(part.fpr));
  }
  api::ReplyWithArray(context, lines.size());
  for (const std::string& line : lines)
    api::ReplyWithStringBuffer(context, line.data(), line.size());
}

void handle_advance(Context* context, Arguments& arguments) {
  const FilterKey key(context, arguments.take_string("key"), kOpenWrite);
  // A client must not expire items early.
  const std::uint64_t max_time_ms =
      is_replayed(context) ? kMaxInteger / 1'000'000 : api::Milliseconds();
  advance_and_replicate(context, key, arguments.take_integer("unix_time_ms", 0, max_time_ms));
  reply_with_ok(context);
}

// The union is built in a copy, so that an error leaves the destination unchanged.
void handle_merge(Context* context, Arguments& arguments) {
  FilterKey destination(context, arguments.take_string("destination"), kOpenWrite);
  const Strings source_names = arguments.take_remaining("source");
  std::vector<const AnyFilter*> sources;
  if (destination.find_value() != nullptr) sources.push_back(&destination.get_value().get_filter());
  for (String* name : source_names) {
    const AnyFilter* source = &FilterKey(context, name, kOpenRead).get_value().get_filter();
    if (std::ranges::find(sources, source) == sources.end()) sources.push_back(source);
  }

  std::unique_ptr<AnyFilter> merged = sources.front()->clone_any();
  for (const AnyFilter* source : std::span(sources).subspan(1)) merged->merge(*source);
  const Stats stats = merged->stats();
  if (stats.overfull && !is_replayed(context)) {
    throw std::length_error("the union has about " + std::to_string(stats.estimated_count) +
                            " items, which exceeds the capacity of " +
                            std::to_string(merged->info().capacity));
  }
  if (destination.find_value() == nullptr) destination.set_value(std::make_unique<FilterValue>());
  destination.get_value().filter = std::move(merged);
  destination.get_value().item_count = std::min(stats.estimated_count, kMaxInteger);
  api::Replicate(context, "LB.MERGE", "sv", destination.name(), source_names.data(),
                 source_names.size());
  reply_with_ok(context);
}

constexpr CommandSpec kBloomCommands[] = {
    {"RESERVE", dispatch_command<handle_reserve>, -4, Access::kWrite, "Creates a filter"},
    {"ADD", dispatch_command<handle_add<ReplyShape::kScalar>>, 3, Access::kWrite, "Adds an item"},
    {"MADD", dispatch_command<handle_add<ReplyShape::kArray>>, -3, Access::kWrite, "Adds items"},
    {"INSERT", dispatch_command<handle_insert>, -4, Access::kWrite, "Adds items, with options"},
    {"EXISTS", dispatch_command<handle_exists>, 3, Access::kRead, "Queries an item"},
    {"MEXISTS", dispatch_command<handle_mexists>, -3, Access::kRead, "Queries items"},
    {"CARD", dispatch_command<handle_card>, 2, Access::kRead, "Counts the items that were new"},
    {"INFO", dispatch_command<handle_info>, -2, Access::kRead, "Describes a filter"},
    {"DEBUG", dispatch_command<handle_debug>, 2, Access::kRead, "Describes a filter's parts"},
};

constexpr CommandSpec kExtensionCommands[] = {
    {"ADVANCE", dispatch_command<handle_advance>, 3, Access::kFinalize, "Sets a filter's clock"},
    {"MERGE", dispatch_command<handle_merge>, -3, Access::kMerge, "Computes a union of filters"},
};

}  // namespace

std::span<const CommandSpec> get_bloom_commands() { return kBloomCommands; }

std::span<const CommandSpec> get_extension_commands() { return kExtensionCommands; }

}  // namespace linebloom::redis
