// The floor row. No single loop is fastest at every size and on every CPU, so a short trial selects
// one for each operation.
#include <array>
#include <cstring>
#include <limits>

#include "bench/baselines.h"
#include "bench/pages.h"

namespace linebloom::bench {
namespace {

constexpr std::size_t kWordsPerLine = kBlockBytes / sizeof(std::uint64_t);
constexpr std::size_t kTrialKeyCount = 1 << 18;
constexpr int kPrefetchToL1 = 3;
constexpr int kPrefetchToL2 = 2;

// The parameters are passed by value, so that the stores cannot alias them.
template <bool kIsInsert, std::size_t kPrefetchDistance, int kLocality = kPrefetchToL1>
void touch_lines(std::uint64_t* words, std::uint64_t line_count,
                 std::span<const std::uint64_t> keys, std::uint8_t* out) {
  // With the 128-bit product of reduce_range(), this loop is five times slower on Zen 3.
  const auto find_line = [=](std::size_t i) {
    return words + ((keys[i] >> 32) * line_count >> 32) * kWordsPerLine;
  };
  const auto touch_line = [=](std::size_t i) {
    if constexpr (kIsInsert) {
      *find_line(i) |= 1;
    } else {
      out[i] = static_cast<std::uint8_t>(*find_line(i));
    }
  };
  const std::size_t main_count = keys.size() - std::min(keys.size(), kPrefetchDistance);
#pragma GCC unroll 8
  for (std::size_t i = 0; i < main_count; ++i) {
    if (kPrefetchDistance != 0) __builtin_prefetch(find_line(i + kPrefetchDistance), 0, kLocality);
    touch_line(i);
  }
  for (std::size_t i = main_count; i < keys.size(); ++i) touch_line(i);
}

using TouchLoop = decltype(&touch_lines<true, 0>);

template <bool kIsInsert>
constexpr std::array<TouchLoop, 6> kTouchLoops{touch_lines<kIsInsert, 0>,
                                               touch_lines<kIsInsert, 32>,
                                               touch_lines<kIsInsert, 64>,
                                               touch_lines<kIsInsert, 128>,
                                               touch_lines<kIsInsert, 64, kPrefetchToL2>,
                                               touch_lines<kIsInsert, 128, kPrefetchToL2>};

class FloorAdapter final : public FilterAdapter {
 public:
  explicit FloorAdapter(Shape shape)
      : shape_(shape), words_(allocate_words(shape.size_bytes(), Paging::kHuge)) {
    FloorAdapter::clear();
    insert_loop_ = find_fastest_loop(kTouchLoops<true>);
    query_loop_ = find_fastest_loop(kTouchLoops<false>);
  }

  std::uint64_t size_bytes() const override { return shape_.size_bytes(); }
  void clear() override { std::memset(words_.get(), 0, shape_.size_bytes()); }

  void insert(const Batch& batch, CallMode /*call_mode*/) override {
    insert_loop_(words_.get(), shape_.block_count, batch.ints, nullptr);
  }
  void query(const Batch& batch, std::uint8_t* out, CallMode /*call_mode*/) override {
    query_loop_(words_.get(), shape_.block_count, batch.ints, out);
  }

 private:
  TouchLoop find_fastest_loop(std::span<const TouchLoop> loops) const {
    constexpr std::size_t kRepetitionCount = 5;
    KeyList key_list;
    std::vector<std::uint8_t> results(kTrialKeyCount);
    TouchLoop fastest_loop = loops.front();
    double min_seconds = std::numeric_limits<double>::infinity();
    for (std::size_t trial = 0; trial < kRepetitionCount * loops.size(); ++trial) {
      // New keys for each trial, or the previous one would have cached their lines.
      const Batch keys = key_list.assign_range({}, trial * kTrialKeyCount, kTrialKeyCount);
      const TouchLoop loop = loops[trial % loops.size()];
      const double seconds = measure_seconds(
          [&] { loop(words_.get(), shape_.block_count, keys.ints, results.data()); });
      if (seconds < min_seconds) {
        min_seconds = seconds;
        fastest_loop = loop;
      }
    }
    return fastest_loop;
  }

  Shape shape_;
  Words words_;
  TouchLoop insert_loop_;
  TouchLoop query_loop_;
};

}  // namespace

Candidate make_floor_candidate(const Options& options) {
  return {.name = "floor",
          .role = Role::kReference,
          .filter = std::make_shared<FloorAdapter>(shape_for(KeyKind::kInt, options)),
          .sample_size = kSampleSize,
          .stores_keys = false};
}

}  // namespace linebloom::bench
