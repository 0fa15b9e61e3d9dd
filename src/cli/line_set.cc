#include "line_set.h"

#include <algorithm>
#include <new>

namespace linebloom::cli {
namespace {

constexpr std::size_t kInitialSlotCount = std::size_t{1} << 14;
constexpr unsigned kOffsetBits = 22;
constexpr unsigned kAddressBits = 40;
constexpr std::uint64_t kAddressMask = (std::uint64_t{1} << kAddressBits) - 1;
constexpr std::size_t kChunkBytes = std::size_t{1} << kOffsetBits;
constexpr std::size_t kMaxChunkCount = std::size_t{1} << (kAddressBits - kOffsetBits);
constexpr std::size_t kMaxVarintBytes = 4;
constexpr std::size_t kRehashBatchSize = 1024;
// In lines. A slot is prefetched at twice this distance, and the record it refers to at this one.
constexpr std::size_t kPrefetchDistance = 12;

// Never 0, which distinguishes an occupied slot from an empty one.
constexpr std::uint64_t compute_tag(Hash hash) noexcept { return (hash.value | 1) << kAddressBits; }

std::string_view decode_record(const char* record) noexcept {
  std::size_t length = 0;
  for (unsigned shift = 0;; shift += 7) {
    const auto byte = static_cast<unsigned char>(*record++);
    length |= std::size_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return {record, length};
  }
}

// Returns the end of the record.
char* encode_record(std::string_view line, char* record) noexcept {
  std::size_t length = line.size();
  for (; length >= 0x80; length >>= 7) *record++ = static_cast<char>(length | 0x80);
  *record++ = static_cast<char>(length);
  return std::copy(line.begin(), line.end(), record);
}

}  // namespace

LineSet::LineSet(const KeyHasher& key_hasher) : hasher_(key_hasher), slots_(kInitialSlotCount) {}

inline std::size_t LineSet::get_home_index(Hash hash) const noexcept {
  // Fibonacci hashing, then a multiply-high reduction to the slot count.
  const std::uint64_t mixed = hash.value * 0x9E3779B97F4A7C15;
  return static_cast<std::size_t>(static_cast<__uint128_t>(mixed) * slots_.size() >> 64);
}

inline const char* LineSet::get_record(Slot slot) const noexcept {
  return &chunks_[(slot & kAddressMask) >> kOffsetBits].bytes[slot % kChunkBytes];
}

inline bool LineSet::insert(std::string_view line, Hash hash) {
  const std::uint64_t tag = compute_tag(hash);
  std::size_t index = get_home_index(hash);
  for (; slots_[index] != 0; index = get_next_index(index)) {
    const Slot slot = slots_[index];
    if ((slot & ~kAddressMask) == tag && decode_record(get_record(slot)) == line) return false;
  }
  slots_[index] = tag | append_record(line);
  if (++line_count_ > slots_.size() / 4 * 3) rehash(2 * slots_.size());
  return true;
}

void LineSet::insert_many(std::span<const std::string_view> lines, std::span<const Hash> hashes,
                          std::span<const std::uint64_t> indices, std::span<std::uint8_t> is_new) {
  const auto get_home_slot = [&](std::size_t i) {
    return &slots_[get_home_index(hashes[indices[i]])];
  };
  for (std::size_t i = 0; i < indices.size(); ++i) {
    // An empty slot decodes to the first record, which saves a branch on the slot.
    if (i + 2 * kPrefetchDistance < indices.size() && line_count_ > 0) {
      __builtin_prefetch(get_home_slot(i + 2 * kPrefetchDistance));
      __builtin_prefetch(get_record(*get_home_slot(i + kPrefetchDistance)));
    }
    const std::uint64_t index = indices[i];
    is_new[index] = insert(lines[index], hashes[index]) ? 1 : 0;
  }
}

// Returns the record's address: its chunk index and offset. A record larger than kChunkBytes gets
// a chunk of its own.
std::uint64_t LineSet::append_record(std::string_view line) {
  const std::size_t max_record_bytes = kMaxVarintBytes + line.size();
  if (chunks_.empty() || chunks_.back().used_bytes + max_record_bytes > kChunkBytes) {
    if (chunks_.size() == kMaxChunkCount) throw std::bad_alloc();
    chunks_.push_back({PageArray<char>(std::max(max_record_bytes, kChunkBytes))});
  }
  Chunk& chunk = chunks_.back();
  const std::size_t offset = chunk.used_bytes;
  chunk.used_bytes = encode_record(line, &chunk.bytes[offset]) - chunk.bytes.data();
  arena_bytes_ += chunk.used_bytes - offset;
  return (chunks_.size() - 1) << kOffsetBits | offset;
}

void LineSet::for_each_batch(const BatchVisitor& visit) {
  std::vector<std::string_view> lines;
  std::vector<std::uint64_t> addresses;
  for (std::size_t chunk_index = 0; chunk_index < chunks_.size(); ++chunk_index) {
    const Chunk& chunk = chunks_[chunk_index];
    for (std::size_t offset = 0; offset < chunk.used_bytes;) {
      lines.clear();
      addresses.clear();
      while (offset < chunk.used_bytes && lines.size() < kRehashBatchSize) {
        addresses.push_back(chunk_index << kOffsetBits | offset);
        const std::string_view line = lines.emplace_back(decode_record(&chunk.bytes[offset]));
        offset = line.data() + line.size() - chunk.bytes.data();
      }
      visit(hasher_.hash_keys(lines), addresses);
    }
  }
}

// Rebuilding from the arena lets the old table be freed first, so both never occupy memory.
void LineSet::rehash(std::size_t slot_count) {
  slots_ = {};
  slots_ = PageArray<Slot>(slot_count);
  for_each_batch([&](std::span<const Hash> hashes, std::span<const std::uint64_t> addresses) {
    for (std::size_t i = 0; i < hashes.size(); ++i) {
      if (i + kPrefetchDistance < hashes.size()) {
        __builtin_prefetch(&slots_[get_home_index(hashes[i + kPrefetchDistance])]);
      }
      std::size_t index = get_home_index(hashes[i]);
      while (slots_[index] != 0) index = get_next_index(index);
      slots_[index] = compute_tag(hashes[i]) | addresses[i];
    }
  });
}

void LineSet::reserve(std::size_t line_count) {
  const std::size_t slot_count = line_count + line_count / 2;
  if (slot_count > slots_.size()) rehash(slot_count);
}

std::vector<Hash> LineSet::compute_hashes() {
  std::vector<Hash> all_hashes;
  all_hashes.reserve(line_count_);
  for_each_batch([&](std::span<const Hash> hashes, std::span<const std::uint64_t> /*addresses*/) {
    all_hashes.insert(all_hashes.end(), hashes.begin(), hashes.end());
  });
  return all_hashes;
}

}  // namespace linebloom::cli
