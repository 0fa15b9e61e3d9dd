#include "bench/engine_fixtures.h"

#include <array>
#include <bit>
#include <ranges>
#include <stdexcept>
#include <utility>

#include "bench/keys.h"
#include "linebloom/linebloom.h"

namespace linebloom::bench {
namespace {

constexpr BulkOptions kOneThread{.threads = 1};
constexpr std::size_t kBatchRows = 2048;

struct Order {
  std::uint64_t id;
  double price;
};

// Clang before 16 cannot instantiate libstdc++'s views.
#if defined(__clang__) && __clang_major__ < 16
constexpr bool kHasStandardViews = false;
std::vector<std::uint64_t> project_ids(const std::vector<Order>& /*orders*/) {
  throw std::runtime_error("the projection rows need GCC, or Clang 16 or later");
}
#else
constexpr bool kHasStandardViews = true;
auto project_ids(const std::vector<Order>& orders) {
  return orders | std::views::transform([](const Order& order) { return order.id; });
}
#endif

// Each operation's keys are `capacity` rows. Queries probe a filter that holds a random half of
// them, and as many other keys.
class EngineFixture : public Fixture {
 public:
  EngineFixture(const Options& options, double round_seconds)
      : options_(options),
        round_seconds_(round_seconds),
        filter_(options),
        results_(options.capacity) {
    std::vector<std::uint64_t> members;
    for (std::size_t row = 0; row < options.capacity; ++row) {
      ids_.push_back(splitmix64(row));
      members.push_back(ids_.back() % 2 == 0 ? ids_.back() : splitmix64(kAbsentId + row));
    }
    filter_.insert_many(members, kOneThread);
  }

  Comparison set_up(const std::string& operation) override {
    is_insert_ = operation.ends_with("insert");
    if (operation.starts_with("selected")) return compare_selections();
    return operation.starts_with("projected") ? compare_projection() : compare_key_kinds();
  }

  void verify(Comparison& /*comparison*/) override {
    std::vector<std::uint32_t> rows(ids_.size());
    if (filter_.may_contain_selected(ids_, {}, Hits{rows}) != filter_.may_contain_many(ids_, {}))
      throw std::runtime_error("the selected and dense calls disagree on the hit count");
  }

 private:
  template <class Call>
  Entry make_entry(std::string name, Role role, std::size_t key_count, Call call) const {
    return {std::move(name), role,
            [=, this] { return measure_ns_per_key(round_seconds_, key_count, call); }};
  }

  // Inserts go to a filter of their own, so that the queries' hit rate stays the same.
  std::shared_ptr<IntFilter> copy_filter() const {
    return std::make_shared<IntFilter>(filter_.clone());
  }

  template <class Range>
  void call_bulk(BlockFilter& filter, Range&& keys) {
    if (is_insert_) return filter.insert_many(keys, kOneThread);
    filter.may_contain_many(keys, results_, kOneThread);
  }

  // In batches, with times per selected key. One random half of the rows serves every batch.
  Comparison compare_selections() {
    selected_rows_.clear();
    validity_.fill(0);
    const std::size_t batch_rows = std::min(kBatchRows, ids_.size());
    const std::size_t batch_count = ids_.size() / batch_rows;
    for (std::uint32_t row = 0; row < batch_rows; ++row) {
      if (row != 0 && splitmix64(kAbsentId - row) % 2 == 0) continue;
      selected_rows_.push_back(row);
      validity_[row / 8] |= 1U << row % 8;
    }
    const auto make_batch_entry = [&](const char* name, Role role, std::size_t selected_count,
                                      auto call) {
      return make_entry(name, role, batch_count * selected_count,
                        [=, this, filter = copy_filter()] {
                          for (std::size_t i = 0; i < batch_count; ++i)
                            call(*filter, std::span(ids_).subspan(i * batch_rows, batch_rows));
                        });
    };
    const auto select = [this](Selection selection) {
      return [this, selection](BlockFilter& filter, const Keys& keys) {
        if (is_insert_) return filter.insert_selected(keys, selection);
        filter.may_contain_selected(keys, selection, Hits{hits_});
      };
    };
    return {{make_batch_entry("dense, to indices", Role::kBaseline, batch_rows, select({})),
             make_batch_entry(
                 "dense, to bytes", Role::kReference, batch_rows,
                 [this](BlockFilter& filter, const Keys& keys) { call_bulk(filter, keys); }),
             make_batch_entry("half selected", Role::kSubject, selected_rows_.size(),
                              select({selected_rows_})),
             make_batch_entry("half null", Role::kSubject, selected_rows_.size(),
                              select({.validity = {validity_.data()}}))}};
  }

  Comparison compare_projection() {
    const auto orders = std::make_shared<std::vector<Order>>();
    for (const std::uint64_t id : ids_) orders->push_back({id, 1});
    const auto filter = copy_filter();
    return {{make_entry("array", Role::kBaseline, ids_.size(),
                        [this, filter] { call_bulk(*filter, ids_); }),
             make_entry("projection", Role::kSubject, ids_.size(),
                        [this, filter, orders] { call_bulk(*filter, project_ids(*orders)); }),
             make_entry("single-key loop", Role::kReference, ids_.size(), [this, filter, orders] {
               if (is_insert_) {
                 for (const Order& order : *orders) filter->insert(order.id);
               } else {
                 std::uint8_t* result = results_.data();
                 for (const Order& order : *orders)
                   *result++ = filter->may_contain(order.id) ? 1 : 0;
               }
             })}};
  }

  Comparison compare_key_kinds() {
    second_ids_.assign(ids_.rbegin(), ids_.rend());
    uuids_.clear();
    for (const std::uint64_t id : ids_) uuids_.push_back(std::bit_cast<Uuid>(std::array{id, ~id}));
    columns_ = {ids_, second_ids_};
    const auto make_kind_entry = [this](const char* name, Role role, const Keys& keys) {
      const auto filter = std::make_shared<BlockFilter>(keys.storage().kind, options_);
      filter->insert_many(keys.slice(0, keys.size() / 2), kOneThread);
      return make_entry(name, role, keys.size(),
                        [this, filter, keys] { call_bulk(*filter, keys); });
    };
    return {{make_kind_entry("integers", Role::kBaseline, ids_),
             make_kind_entry("two columns", Role::kSubject, Keys::from_columns(columns_)),
             make_kind_entry("UUIDs", Role::kSubject,
                             Keys::from_uuids(std::as_bytes(std::span(uuids_)))),
             make_kind_entry("times", Role::kSubject,
                             Keys::from_times(second_ids_, std::chrono::microseconds(1)))}};
  }

  Options options_;
  double round_seconds_;
  bool is_insert_ = false;
  IntFilter filter_;
  std::vector<std::uint8_t> results_;
  std::vector<std::uint64_t> ids_;
  std::vector<std::int64_t> second_ids_;
  std::vector<Uuid> uuids_;
  std::vector<Keys> columns_;
  std::vector<std::uint32_t> selected_rows_;
  std::array<std::uint8_t, kBatchRows / 8> validity_{};
  std::array<std::uint32_t, kBatchRows> hits_{};
};

}  // namespace

Scenario make_engine_scenario(const std::string& name, const Options& options,
                              double round_seconds) {
  std::vector<std::string> operations{"selected_insert", "selected_query", "typed_insert",
                                      "typed_query"};
  if (kHasStandardViews)
    operations.insert(operations.end(), {"projected_insert", "projected_query"});
  return {name, operations,
          [=] { return std::make_unique<EngineFixture>(options, round_seconds); }};
}

}  // namespace linebloom::bench
