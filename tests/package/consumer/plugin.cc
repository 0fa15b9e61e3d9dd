// A shared object that links linebloom. It uses the kernels and OpenMP, so it needs both linked.
#include <linebloom/linebloom.h>

#include <cstdint>
#include <numeric>
#include <vector>

bool verify_filter_in_plugin() {
  std::vector<std::uint64_t> keys(1'000'000);
  std::iota(keys.begin(), keys.end(), 0);
  linebloom::IntFilter filter({.capacity = keys.size(), .fpr = 0.01});
  filter.insert_many(keys, {.threads = 2});
  return filter.may_contain_many(keys, {}, {.threads = 2}) == keys.size();
}
