// Boost.Bloom as the join's filter, for comparison.
#include <boost/bloom.hpp>
#include <mutex>

#include "join_filter.h"

namespace hash_join {
namespace {

class BoostFilter final : public JoinFilter {
 public:
  explicit BoostFilter(std::uint64_t size_bytes) : bit_count_(8 * size_bytes) {}

  // Its inserts need exclusive access, so each worker fills a filter, and they are merged.
  void insert_batches(BatchQueue& queue) override {
    Filter partial(bit_count_);
    queue.consume_batches(
        [&](std::size_t, Column keys) { partial.insert(keys.begin(), keys.end()); });
    const std::lock_guard lock(mutex_);
    if (filter_.capacity() == 0) {
      filter_.swap(partial);
    } else {
      filter_ |= partial;
    }
  }

  [[gnu::flatten]] std::size_t select_rows(Column keys,
                                           std::span<std::uint32_t> rows) const override {
    std::size_t count = 0;
    std::uint32_t row = 0;
    filter_.may_contain(keys.begin(), keys.end(), [&](std::uint64_t, bool is_hit) {
      rows[count] = row++;
      count += is_hit ? 1 : 0;
    });
    return count;
  }

 private:
  using Filter = boost::bloom::filter<std::uint64_t, 1, boost::bloom::fast_multiblock32<8>>;

  std::uint64_t bit_count_;
  std::mutex mutex_;
  Filter filter_;
};

}  // namespace

std::unique_ptr<JoinFilter> make_boost_filter(std::uint64_t size_bytes) {
  return std::make_unique<BoostFilter>(size_bytes);
}

}  // namespace hash_join
