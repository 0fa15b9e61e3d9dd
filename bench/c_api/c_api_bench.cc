// Times the C API's bulk calls against C++'s on one thread, in interleaved rounds.
#include <linebloom/block_filter.h>
#include <linebloom/c_api.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <numeric>
#include <stdexcept>

namespace {

constexpr std::size_t kKeyCount = 1 << 20;
constexpr std::size_t kRoundCount = 101;

void check_status(linebloom_status status) {
  if (status != LINEBLOOM_OK) throw std::runtime_error(linebloom_get_error_message());
}

// Each call takes the index of its batch's first key.
void compare_calls(const char* name, std::size_t batch_size,
                   const std::array<std::function<void(std::size_t)>, 2>& calls) {
  std::array<std::vector<double>, 2> ns_per_key;
  for (std::size_t round = 0; round < kRoundCount; ++round) {
    for (const std::size_t side : {round % 2, 1 - round % 2}) {
      const auto start = std::chrono::steady_clock::now();
      for (std::size_t first = 0; first < kKeyCount; first += batch_size) calls[side](first);
      const std::chrono::duration<double, std::nano> time =
          std::chrono::steady_clock::now() - start;
      ns_per_key[side].push_back(time.count() / kKeyCount);
    }
  }
  for (auto& times : ns_per_key) std::ranges::sort(times);
  const double cpp_median = ns_per_key[0][kRoundCount / 2];
  const double c_median = ns_per_key[1][kRoundCount / 2];
  std::printf("%-6s batch %7zu: C++ %.3f, C %.3f ns per key, ratio %.3f\n", name, batch_size,
              cpp_median, c_median, c_median / cpp_median);
}

}  // namespace

int main() {
  std::vector<std::uint64_t> keys(kKeyCount);
  std::iota(keys.begin(), keys.end(), 0);
  std::vector<std::uint8_t> answers(kKeyCount);
  linebloom::BlockFilter cpp_filter(linebloom::KeyKind::kInt, {.capacity = kKeyCount});
  const linebloom_options options{.struct_size = sizeof options,
                                  .type = LINEBLOOM_TYPE_FIXED,
                                  .key_kind = LINEBLOOM_KIND_INT,
                                  .capacity = kKeyCount,
                                  .fpr = 0.01};
  linebloom_filter* c_filter = nullptr;
  check_status(linebloom_create_filter(&options, &c_filter));
  const linebloom_bulk_options one_thread{.struct_size = sizeof one_thread, .thread_count = 1};
  const linebloom_results results{LINEBLOOM_RESULTS_BYTES, answers.data(), answers.size()};

  for (const std::size_t size : {std::size_t{256}, std::size_t{2048}, kKeyCount}) {
    linebloom_column column{.layout = LINEBLOOM_COLUMN_UNSIGNED, .width = 8};
    const linebloom_batch batch{sizeof batch, &column, 1, size};
    const auto insert_cpp = [&](std::size_t first) {
      cpp_filter.insert_many(std::span(&keys[first], size), {.threads = 1});
    };
    const auto insert_c = [&](std::size_t first) {
      column.values = &keys[first];
      check_status(linebloom_insert_many(c_filter, &batch, &one_thread));
    };
    const auto query_cpp = [&](std::size_t first) {
      cpp_filter.may_contain_many(std::span(&keys[first], size), answers, {.threads = 1});
    };
    const auto query_c = [&](std::size_t first) {
      column.values = &keys[first];
      std::size_t hit_count = 0;
      check_status(linebloom_may_contain_many(c_filter, &batch, &results, &one_thread, &hit_count));
    };
    compare_calls("insert", size, {insert_cpp, insert_c});
    compare_calls("query", size, {query_cpp, query_c});
  }
  linebloom_destroy_filter(c_filter);
}
