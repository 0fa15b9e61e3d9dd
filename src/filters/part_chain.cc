#include "src/filters/part_chain.h"

#include <algorithm>
#include <array>
#include <bit>

namespace linebloom::filters {
namespace {

// Each part takes this fraction of the rate that earlier parts left, so their sum stays under it.
// Low rates cost much memory, hence the slow decay: the tenth part still has 1/27.
constexpr double kRateFraction = 0.125;

// Every part costs each query a probe. So capacity grows fourfold below this size, where memory is
// negligible, and twofold above it.
constexpr std::uint64_t kFastGrowthBytes = std::uint64_t{4} << 20;

// Bounds the stack of a bulk insert, at 10 bytes a key.
constexpr std::size_t kMaxRunKeys = 4096;

// The largest capacity, up to `requested`, of a part with this size and rate.
std::uint64_t fit_capacity(KeyKind kind, std::uint64_t requested, double fpr,
                           std::uint64_t block_count) {
  if (block_count == 0) return 0;
  std::uint64_t max_keys = 0;
  for (auto k = kValidK.rbegin(); k != kValidK.rend(); ++k) {
    max_keys = std::max(max_keys, capacity_for(kind, {block_count, *k}, fpr));
    if (max_keys >= estimate_distinct_count(requested, fpr)) return requested;
  }
  auto capacity = static_cast<std::uint64_t>(static_cast<double>(max_keys) * (1 - fpr));
  while (estimate_distinct_count(capacity, fpr) > max_keys) --capacity;
  return capacity;
}

}  // namespace

std::uint64_t PartChain::get_capacity() const noexcept {
  std::uint64_t capacity = 0;
  for (const detail::Part& part : get_parts()) capacity += part.info.capacity;
  return capacity;
}

void PartChain::start(std::uint64_t capacity) const {
  if (try_add_part(capacity)) return;
  if (info.max_bytes == 0)
    throw_invalid_argument("fpr ", info.fpr, " is too small for a growing filter");
  throw_invalid_argument("max_bytes is too small to hold a key at this fpr, got ", info.max_bytes);
}

bool PartChain::insert_if_absent(Hash hash) const {
  if (may_contain(get_parts(), hash)) return false;
  if (remaining_capacity == 0) grow();
  parts.back().blocks.insert(hash.value);
  --remaining_capacity;
  return true;
}

std::size_t PartChain::insert_run(std::span<const Hash> hashes, std::uint64_t* results) const {
  using kernels::invert_result_mask;
  using kernels::kTileKeys;
  const Parts chain = get_parts();
  hashes = hashes.first(std::min(hashes.size(), kMaxRunKeys));
  hashes = hashes.first(get_run_length(chain, hashes, remaining_capacity));
  if (chain.size() == 1) {
    remaining_capacity -= insert_chunk(parts.back(), hashes, results);
    return hashes.size();
  }

  // Only keys that no full part holds are inserted into the newest.
  query_chunk(chain.first(chain.size() - 1), hashes, results);
  std::array<Hash, kMaxRunKeys> candidates;
  std::array<std::uint16_t, kMaxRunKeys> indices;
  std::size_t count = 0;
  for (std::size_t first = 0; first < hashes.size(); first += kTileKeys) {
    std::uint64_t& word = results[first / kTileKeys];
    word = invert_result_mask(word, hashes.size() - first);
    for (std::uint64_t rest = word; rest != 0; rest &= rest - 1) {
      const std::size_t index = first + std::countr_zero(rest);
      candidates[count] = hashes[index];
      indices[count++] = index;
    }
  }

  bulk::ResultWords added;
  remaining_capacity -= insert_chunk(parts.back(), {candidates.data(), count}, added.data());
  for (std::size_t first = 0; first < count; first += kTileKeys) {
    std::uint64_t present = invert_result_mask(added[first / kTileKeys], count - first);
    for (; present != 0; present &= present - 1) {
      const std::size_t index = indices[first + std::countr_zero(present)];
      results[index / kTileKeys] ^= std::uint64_t{1} << (index % kTileKeys);
    }
  }
  return hashes.size();
}

void PartChain::update_info() const noexcept {
  info.capacity = 0;
  info.block_count = 0;
  for (const detail::Part& part : parts) {
    info.capacity += part.info.capacity;
    info.block_count += part.info.block_count;
  }
  info.k = parts.back().info.k;
  info.part_count = parts.size();
}

void PartChain::validate(const detail::FilterContents& contents) const {
  update_info();
  const std::uint64_t newest_capacity = parts.back().info.capacity;
  check_file_invariant(contents, remaining_capacity <= newest_capacity, "remaining_capacity ",
                       remaining_capacity, " exceeds capacity ", newest_capacity);
  check_file_invariant(contents, info.capacity == contents.info.capacity,
                       "the parts have capacity ", info.capacity, "; the header has capacity ",
                       contents.info.capacity);
}

bool PartChain::try_add_part(std::uint64_t capacity) const try {
  std::uint64_t max_blocks = kMaxBlockCount;
  if (info.max_bytes != 0)
    max_blocks = std::min(max_blocks, info.max_bytes / kBlockBytes - info.block_count);
  double part_fpr = fpr * kRateFraction;
  for (std::size_t i = first_part; i < parts.size(); ++i) part_fpr *= 1 - kRateFraction;
  capacity = fit_capacity(info.key_kind, capacity, part_fpr, max_blocks);
  if (capacity == 0) return false;
  parts.push_back(make_part(info, capacity, part_fpr, memory_resource, max_blocks));
  remaining_capacity = capacity;
  update_info();
  return true;
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

void PartChain::grow() const {
  std::uint64_t size_bytes = 0;
  for (const detail::Part& part : get_parts()) size_bytes += part.info.size_bytes();
  std::uint64_t capacity = get_capacity() * (size_bytes < kFastGrowthBytes ? 3 : 1);
  if (info.expansion != 0) {
    // No part has more capacity than bits, so this bound only prevents overflow.
    constexpr std::uint64_t kMaxPartBits = kMaxBlockCount * kBlockBytes * 8;
    capacity = std::min(parts.back().info.capacity, kMaxPartBits / info.expansion) * info.expansion;
  }
  if (try_add_part(capacity)) return;
  const std::string cause = info.max_bytes == 0 ? "no further part can keep its fpr"
                                                : "another part would exceed max_bytes, " +
                                                      std::to_string(info.max_bytes);
  throw_error(ErrorCode::kFull, "the ", get_name(info.type), " filter is full after ",
              get_capacity(), " keys: ", cause);
}

}  // namespace linebloom::filters
