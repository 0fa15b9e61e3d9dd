// A parallel hash join in which one probe row in 20 matches, timed with and without a filter.
// Usage: hash_join [BUILD_ROWS [PROBE_ROWS [THREADS]]]
#include <linebloom/linebloom.h>

#include <array>
#include <bit>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "join_filter.h"
#include "thread_pool.h"

namespace hash_join {
namespace {

class LinebloomFilter final : public JoinFilter {
 public:
  LinebloomFilter(std::uint64_t capacity, ThreadPool& pool)
      : filter_({.capacity = capacity}), pool_(pool) {}

  // One filter for all workers. Each has its own inserter, which flushes when it is destroyed.
  void insert_batches(BatchQueue& queue) override {
    auto inserter = filter_.create_bulk_inserter({.executor = &pool_});
    queue.consume_batches([&](std::size_t, Column keys) { inserter.insert_many(keys); });
  }

  // An engine would also pass its selection vector and the column's validity bitmap.
  std::size_t select_rows(Column keys, std::span<std::uint32_t> rows) const override {
    return filter_.may_contain_selected(keys, {}, linebloom::Hits{rows});
  }

 private:
  linebloom::IntFilter filter_;
  ThreadPool& pool_;
};

// Maps distinct, nonzero keys to their rows, by linear probing. Inserts are thread-safe.
class HashTable {
 public:
  explicit HashTable(std::size_t row_count) : slots_(std::bit_ceil(2 * row_count)) {}

  void prefetch_slot(std::uint64_t key) const { __builtin_prefetch(&slots_[get_first_slot(key)]); }

  void insert_row(std::uint64_t key, std::uint64_t row) {
    for (std::size_t i = get_first_slot(key);; i = (i + 1) & (slots_.size() - 1)) {
      if (std::uint64_t empty = 0; !slots_[i].key.compare_exchange_strong(empty, key)) continue;
      slots_[i].row = row;
      return;
    }
  }

  const std::uint64_t* find_row(std::uint64_t key) const {
    for (std::size_t i = get_first_slot(key); slots_[i].key != 0;
         i = (i + 1) & (slots_.size() - 1)) {
      if (slots_[i].key == key) return &slots_[i].row;
    }
    return nullptr;
  }

 private:
  struct Slot {
    std::atomic<std::uint64_t> key = 0;
    std::uint64_t row = 0;
  };

  std::size_t get_first_slot(std::uint64_t key) const {
    return key * 0x9E3779B97F4A7C15 >> (64 - std::countr_zero(slots_.size()));
  }

  std::vector<Slot> slots_;
};

struct Tables {
  std::vector<std::uint64_t> build_keys;
  std::vector<std::uint64_t> probe_keys;
  std::uint64_t expected_sum = 0;  // of each match's build row, counted from 1
};

// Build keys are odd and distinct. Probe keys without a match are even.
Tables generate_tables(std::size_t build_rows, std::size_t probe_rows) {
  const auto get_build_key = [](std::uint64_t row) { return (2 * row + 1) * 0xBF58476D1CE4E5B9; };
  Tables tables;
  std::mt19937_64 random(1);
  std::uniform_int_distribution<std::uint64_t> pick_row(0, build_rows - 1);
  for (std::size_t row = 0; row < build_rows; ++row)
    tables.build_keys.push_back(get_build_key(row));
  for (std::size_t i = 0; i < probe_rows; ++i) {
    const bool is_match = random() % 20 == 0;
    const std::uint64_t row = pick_row(random);
    tables.probe_keys.push_back(is_match ? get_build_key(row) : 2 * random());
    tables.expected_sum += is_match ? row + 1 : 0;
  }
  return tables;
}

std::uint64_t probe_batch(const HashTable& table, const JoinFilter* filter, Column keys) {
  constexpr std::size_t kPrefetchRows = 16;
  std::array<std::uint32_t, kBatchRows> rows;
  if (filter == nullptr) std::iota(rows.begin(), rows.end(), 0);
  const std::size_t count = filter != nullptr ? filter->select_rows(keys, rows) : keys.size();
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (i + kPrefetchRows < count) table.prefetch_slot(keys[rows[i + kPrefetchRows]]);
    if (const std::uint64_t* row = table.find_row(keys[rows[i]])) sum += *row + 1;
  }
  return sum;
}

// The build time includes allocating the table and the filter.
void time_join(const char* name, const Tables& tables, ThreadPool& pool,
               const std::function<std::unique_ptr<JoinFilter>()>& make_filter) {
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  HashTable table(tables.build_keys.size());
  const std::unique_ptr<JoinFilter> filter = make_filter();
  BatchQueue table_queue(tables.build_keys);
  BatchQueue filter_queue(tables.build_keys);
  pool.run_workers([&] {
    table_queue.consume_batches([&](std::size_t row, Column keys) {
      for (const std::uint64_t key : keys) table.insert_row(key, row++);
    });
    if (filter) filter->insert_batches(filter_queue);
  });

  const auto probe_start = Clock::now();
  BatchQueue probe_queue(tables.probe_keys);
  std::atomic<std::uint64_t> sum = 0;
  pool.run_workers([&] {
    probe_queue.consume_batches(
        [&](std::size_t, Column keys) { sum += probe_batch(table, filter.get(), keys); });
  });
  const std::chrono::duration<double, std::milli> probe_time = Clock::now() - probe_start;
  const std::chrono::duration<double, std::milli> build_time = probe_start - start;
  if (sum != tables.expected_sum)
    throw std::logic_error(std::string(name) + " gave a wrong join result");
  std::printf("%-12s build %8.1f ms  probe %8.1f ms  total %8.1f ms\n", name, build_time.count(),
              probe_time.count(), (build_time + probe_time).count());
}

std::uint32_t parse_count(const std::string& name, const std::string& text) {
  std::uint32_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || *end != '\0' || count == 0)
    throw std::invalid_argument(name + " must be an integer from 1 to 2^32 - 1, got " + text);
  return count;
}

}  // namespace
}  // namespace hash_join

int main(int argc, char** argv) try {
  using namespace hash_join;
  const std::size_t build_rows = argc > 1 ? parse_count("BUILD_ROWS", argv[1]) : 4'000'000;
  const std::size_t probe_rows = argc > 2 ? parse_count("PROBE_ROWS", argv[2]) : 100'000'000;
  ThreadPool pool(argc > 3 ? parse_count("THREADS", argv[3])
                           : std::max(1U, std::thread::hardware_concurrency()));
  const Tables tables = generate_tables(build_rows, probe_rows);
  time_join("no filter", tables, pool, [] { return nullptr; });
  time_join("linebloom", tables, pool,
            [&] { return std::make_unique<LinebloomFilter>(build_rows, pool); });
#ifdef HASH_JOIN_WITH_BOOST
  const auto shape = linebloom::shape_for(linebloom::KeyKind::kInt, {.capacity = build_rows});
  time_join("Boost.Bloom", tables, pool, [&] { return make_boost_filter(shape.size_bytes()); });
#endif
} catch (const std::exception& error) {
  std::fprintf(stderr, "hash_join: %s\n", error.what());
  return 1;
}
