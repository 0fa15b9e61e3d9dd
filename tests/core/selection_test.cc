// Selection vectors and validity bitmaps, compared with a loop of single-key calls.
#include <array>
#include <memory>
#include <numeric>

#include "tests/core/allocation_counter.h"
#include "tests/core/support.h"

namespace linebloom::test {
namespace {

using Rows = std::vector<std::uint32_t>;
using testing::ElementsAre;
constexpr ErrorCode kInvalid = ErrorCode::kInvalidArgument;

std::vector<std::unique_ptr<AnyFilter>> make_every_filter_type(std::uint64_t capacity) {
  std::vector<std::unique_ptr<AnyFilter>> filters;
  filters.push_back(std::make_unique<IntFilter>(Options{capacity}));
  filters.push_back(std::make_unique<ConcurrentIntFilter>(Options{capacity}));
  filters.push_back(std::make_unique<GrowingIntFilter>(GrowingOptions{capacity}));
  filters.push_back(std::make_unique<WindowFilter>(KeyKind::kInt, WindowOptions{capacity}));
  filters.push_back(std::make_unique<ExpiringFilter>(
      KeyKind::kInt, ExpiringOptions{.capacity = capacity, .span = std::chrono::seconds(1)}));
  return filters;
}

// Unsorted, and with duplicates.
Rows make_random_rows(std::size_t count, std::size_t key_count) {
  Rows rows;
  for (const std::uint64_t word : make_random_keys(count, 2)) rows.push_back(word % key_count);
  return rows;
}

Bytes make_random_bitmap(std::size_t bit_count) {
  const Ints words = make_random_keys((bit_count + 7) / 8, 3);
  return {words.begin(), words.end()};
}

// Writes over the selection vector.
void expect_same_as_loop(AnyFilter& filter, const Ints& keys, const Selection& selection,
                         bool lists_hits) {
  Rows rows(keys.size());
  std::iota(rows.begin(), rows.end(), 0);
  if (selection.rows) rows.assign(selection.rows->begin(), selection.rows->end());
  const auto expect_rows = [&](const auto& call_bulk, const auto& call_single) {
    Rows expected;
    for (const std::uint32_t row : rows) {
      if ((selection.validity.is_valid(row) && call_single(hash_of(keys[row]))) == lists_hits)
        expected.push_back(row);
    }
    Rows actual = rows;
    Selection in_place = selection;
    if (selection.rows) in_place.rows = actual;
    actual.resize(call_bulk(in_place, lists_hits ? RowOutput(Hits{actual}) : Misses{actual}));
    EXPECT_EQ(actual, expected);
  };
  filter.clear();
  filter.insert_many(std::span(keys).first(keys.size() / 2));
  const auto reference = filter.clone_any();
  const auto inserted = filter.clone_any();
  expect_rows([&](const Selection& input,
                  RowOutput out) { return filter.may_contain_selected(keys, input, out); },
              [&](Hash hash) { return reference->may_contain(hash); });
  expect_rows([&](const Selection& input,
                  RowOutput out) { return filter.insert_if_absent_selected(keys, input, out); },
              [&](Hash hash) { return reference->insert_if_absent(hash); });
  inserted->insert_selected(keys, selection);
  EXPECT_TRUE(filter == *reference);
  EXPECT_TRUE(*inserted == *reference);
}

TEST(Selection, EqualsASingleKeyLoopOnEveryFilterType) {
  for (const auto& filter : make_every_filter_type(1000)) {
    for (const std::size_t count : {0, 1, 64, 2048, 4171}) {
      const Ints keys = make_keys_with_duplicates(count, 1);
      const Rows rows = make_random_rows(count, count);
      const Bytes bits = make_random_bitmap(count + 13);
      for (const Selection& selection :
           {Selection{}, Selection{rows}, Selection{rows, {bits.data(), 13}},
            Selection{.validity = {bits.data(), 13}}, Selection{.validity = {bits.data(), 8}}}) {
        SCOPED_TRACE(testing::Message()
                     << get_name(filter->info().type) << ", " << count << " keys");
        expect_same_as_loop(*filter, keys, selection, true);
        expect_same_as_loop(*filter, keys, selection, false);
      }
    }
  }
}

TEST(Selection, EmptyVectorSelectsNothing) {
  IntFilter filter({.capacity = 100});
  const Rows rows;
  filter.insert_selected(Ints{1, 2}, {rows});
  EXPECT_EQ(filter.stats().fill, 0);
}

TEST(Selection, NullTextIsAMissEvenIfItsSlotHoldsAMember) {
  FilterOf<Decimal> filter({.capacity = 100});
  const std::vector<std::string_view> text{"1.5", "not a number", "1.50", "2"};
  const std::uint8_t bits = 0b1001;
  const Selection selection{.validity = {&bits}};
  const Keys keys = Keys::from_text(KeyKind::kDecimal, text, selection.validity);
  filter.create_bulk_inserter().insert_selected(keys, selection);
  Rows misses(4);
  misses.resize(filter.may_contain_selected(keys, selection, Misses{misses}));
  EXPECT_THAT(misses, ElementsAre(1, 2));
}

TEST(Selection, SelectsRowsOfColumns) {
  FilterOf<int, std::string> filter({.capacity = 100});
  const std::vector<int> ids{1, 2, 3};
  const std::vector<std::string> names{"a", "b", "c"};
  const std::array<Keys, 2> columns{ids, names};
  const Rows rows{2, 0};
  filter.insert_selected(Keys::from_columns(columns), {rows});
  EXPECT_TRUE(filter.may_contain(std::pair(3, "c")));
  Rows hits(3);
  hits.resize(filter.may_contain_selected(Keys::from_columns(columns), {}, Hits{hits}));
  EXPECT_THAT(hits, ElementsAre(0, 2));
}

TEST(Selection, InvalidArgumentsAreRejectedBeforeAnyInsert) {
  IntFilter filter({.capacity = 100});
  const Ints keys{1, 2, 3};
  Rows rows(5000);
  Rows out(5000);
  for (const std::uint32_t invalid_row : {3U, 1U << 31, ~0U}) {
    rows.back() = invalid_row;
    const auto throws_error =
        ThrowsError(kInvalid, "selection.rows[4999] is " + std::to_string(invalid_row));
    EXPECT_THAT([&] { filter.insert_selected(keys, {rows}); }, throws_error);
    EXPECT_THAT([&] { filter.create_bulk_inserter().insert_selected(keys, {rows}); }, throws_error);
    EXPECT_THAT([&] { filter.insert_if_absent_selected(keys, {rows}, Hits{out}); }, throws_error);
    EXPECT_THAT([&] { filter.may_contain_selected(keys, {rows}, Hits{out}); }, throws_error);
  }
  EXPECT_THAT([&] { filter.insert_if_absent_selected(keys, {}, Hits{std::span(out).first(2)}); },
              ThrowsError(kInvalid, "out has 2 elements, but 3 rows"));
  EXPECT_THAT([&] { filter.AnyFilter::insert_selected(std::vector<std::string>{"a"}, {}); },
              ThrowsError(ErrorCode::kWrongKeyKind));
  EXPECT_EQ(filter.stats().fill, 0);
}

TEST(Selection, FullFilterReportsTheRowsThatItInserted) {
  GrowingIntFilter filter({.capacity = 100, .max_bytes = 8192});
  const Ints keys = make_random_keys(20'000, 1);
  Rows rows(keys.size());
  EXPECT_THAT([&] { filter.insert_if_absent_selected(keys, {}, Hits{rows}); },
              ThrowsError(ErrorCode::kFull));
  std::erase(rows, keys.size());
  EXPECT_EQ(rows.size(), filter.info().capacity);
  for (const std::uint32_t row : rows) EXPECT_TRUE(filter.may_contain(keys[row]));
}

TEST(Selection, BatchOf2048AllocatesNothing) {
  auto filters = make_every_filter_type(10'000);
  StringFilter string_filter({.capacity = 10'000});
  const Ints ints = make_random_keys(2048, 1);
  const std::vector<std::string> strings(2048, std::string(100, 'a'));
  const Rows rows = make_random_rows(2048, 2048);
  const Bytes bits = make_random_bitmap(2051);
  Rows out(2048);
  const auto count_allocations = [&](AnyFilter& filter, const Keys& keys) {
    const std::size_t initial_count = get_allocation_count();
    for (const Selection& selection : {Selection{}, Selection{rows, {bits.data(), 3}}}) {
      filter.insert_if_absent_selected(keys, selection, Hits{out});
      filter.insert_selected(keys, selection);
      filter.may_contain_selected(keys, selection, Misses{out});
    }
    return get_allocation_count() - initial_count;
  };
  ASSERT_GT(get_allocation_count(), 0);
  for (const auto& filter : filters) EXPECT_EQ(count_allocations(*filter, ints), 0);
  EXPECT_EQ(count_allocations(string_filter, strings), 0);
}

}  // namespace
}  // namespace linebloom::test
