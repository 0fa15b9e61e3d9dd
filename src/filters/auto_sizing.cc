#include "linebloom/auto_sizing.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "src/bulk/chunks.h"
#include "src/platform/throw_error.h"

namespace linebloom {
namespace {

constexpr std::size_t kMaxSampleCount = 16'384;
// The table is sparse, because an input with many duplicates looks up every key in it.
constexpr std::size_t kSlotsPerSample = 4;
constexpr unsigned kMaxTableBits = 16;
constexpr double kStandardErrors = 5;

// An integer key is its own hash, so it is mixed before sampling. The multipliers are the fractions
// of the square roots of 5, 13 and 17. Zero marks an empty slot.
constexpr std::uint64_t make_sample(Hash hash) noexcept {
  const std::uint64_t mixed = (hash.value ^ (hash.value >> 32)) * 0x3C6EF372FE94F82B;
  return ((mixed ^ (mixed >> 32)) * 0x9B05688C2B3E6C1F) | 1;
}

constexpr std::size_t get_home_slot(std::uint64_t sample) noexcept {
  return sample * 0x1F83D9ABFB41BD6B >> (64 - kMaxTableBits);
}

}  // namespace

void DistinctCounter::add(std::span<const Hash> hashes) {
  reserve_table(hashes.size());
  added_count_ += hashes.size();
  for (const Hash hash : hashes) add_sample(make_sample(hash));
}

void DistinctCounter::add(const Keys& keys, const KeyHasher& hasher) {
  bulk::for_each_chunk(hasher, keys,
                       [this](std::size_t, const std::uint64_t* hashes, std::size_t count) {
                         add({reinterpret_cast<const Hash*>(hashes), count});
                       });
}

std::uint64_t DistinctCounter::get_capacity() const noexcept {
  const int halving_count = std::countl_zero(max_sample_);
  if (halving_count == 0) return std::max<std::uint64_t>(sample_count_, 1);
  const auto samples = static_cast<double>(sample_count_);
  const double estimate =
      std::ldexp(samples + std::ceil(kStandardErrors * std::sqrt(samples)), halving_count);
  const double limit = std::min(static_cast<double>(added_count_), 0x1p63);
  return static_cast<std::uint64_t>(std::max(std::min(estimate, limit), 1.0));
}

std::vector<std::byte> DistinctCounter::to_bytes() const try {
  std::vector<std::uint64_t> words{added_count_, max_sample_};
  std::ranges::remove_copy(table_, std::back_inserter(words), std::uint64_t{0});
  const auto bytes = std::as_bytes(std::span(words));
  return {bytes.begin(), bytes.end()};
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

void DistinctCounter::merge(std::span<const std::byte> bytes) try {
  std::vector<std::uint64_t> words(bytes.size() / sizeof(std::uint64_t));
  if (words.size() < 2 || bytes.size() % sizeof(std::uint64_t) != 0) {
    throw_invalid_argument("a serialized DistinctCounter cannot have ", bytes.size(), " bytes");
  }
  std::memcpy(words.data(), bytes.data(), bytes.size());
  reserve_table(words.size());
  added_count_ += words[0];
  max_sample_ &= words[1];
  rebuild_table(table_.size());
  for (const std::uint64_t sample : std::span(words).subspan(2)) add_sample(sample);
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

// Small inputs get a small table.
void DistinctCounter::reserve_table(std::size_t new_sample_count) {
  const std::size_t sample_count = std::min(sample_count_ + new_sample_count, kMaxSampleCount);
  const std::size_t slot_count = std::bit_ceil(kSlotsPerSample * sample_count);
  if (slot_count > table_.size()) rebuild_table(slot_count);
}

inline void DistinctCounter::add_sample(std::uint64_t sample) {
  if (sample > max_sample_) return;
  store_sample(sample);
  while (sample_count_ > kMaxSampleCount) {
    max_sample_ /= 2;
    rebuild_table(table_.size());
  }
}

inline void DistinctCounter::store_sample(std::uint64_t sample) noexcept {
  const std::size_t mask = table_.size() - 1;
  for (std::size_t slot = get_home_slot(sample) & mask; table_[slot] != sample;
       slot = (slot + 1) & mask) {
    if (table_[slot] == 0) {
      table_[slot] = sample;
      ++sample_count_;
      return;
    }
  }
}

// Keeps the samples up to max_sample_.
void DistinctCounter::rebuild_table(std::size_t slot_count) try {
  std::vector<std::uint64_t> samples(sample_count_ + 1);
  std::size_t count = 0;
  for (const std::uint64_t slot : table_) {
    samples[count] = slot;
    count += slot - 1 < max_sample_ ? 1 : 0;  // an empty slot wraps around, out of the range
  }
  table_.assign(slot_count, 0);
  sample_count_ = 0;
  for (const std::uint64_t sample : std::span(samples).first(count)) store_sample(sample);
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

std::unique_ptr<AnyFilter> build_fitted_filter(
    std::uint64_t capacity, const std::function<std::unique_ptr<AnyFilter>(std::uint64_t)>& build) {
  for (;; capacity += capacity / 8 + 1) {
    std::unique_ptr<AnyFilter> filter = build(capacity);
    if (!filter->stats().overfull) return filter;
  }
}

}  // namespace linebloom
