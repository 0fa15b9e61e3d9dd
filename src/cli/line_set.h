// An exact set of lines: an open-addressing hash table over an arena that holds a copy of each.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "batch_hasher.h"
#include "linebloom/keys.h"
#include "page_array.h"

namespace linebloom::cli {

class LineSet {
 public:
  // The hashes passed to insert_many() must come from `key_hasher`.
  explicit LineSet(const KeyHasher& key_hasher);

  // Inserts the lines at `indices` in order, and sets their `is_new` entries to 0 or 1.
  void insert_many(std::span<const std::string_view> lines, std::span<const Hash> hashes,
                   std::span<const std::uint64_t> indices, std::span<std::uint8_t> is_new);

  // Sizes the table for `line_count` lines in total, at 12 bytes each.
  void reserve(std::size_t line_count);

  std::vector<Hash> compute_hashes();

  std::size_t size() const noexcept { return line_count_; }
  std::size_t size_bytes() const noexcept { return slots_.size() * sizeof(Slot) + arena_bytes_; }

 private:
  // From the high bits to the low: a hash tag, a chunk index, and the offset of a record in that
  // chunk. A record is a varint length followed by the line. An empty slot is 0.
  using Slot = std::uint64_t;

  struct Chunk {
    PageArray<char> bytes;
    std::size_t used_bytes = 0;
  };

  using BatchVisitor =
      std::function<void(std::span<const Hash> hashes, std::span<const std::uint64_t> addresses)>;

  std::size_t get_home_index(Hash hash) const noexcept;
  std::size_t get_next_index(std::size_t index) const noexcept {
    return index + 1 == slots_.size() ? 0 : index + 1;
  }
  const char* get_record(Slot slot) const noexcept;

  bool insert(std::string_view line, Hash hash);
  std::uint64_t append_record(std::string_view line);
  void for_each_batch(const BatchVisitor& visit);
  void rehash(std::size_t slot_count);

  BatchHasher hasher_;
  PageArray<Slot> slots_;
  std::size_t line_count_ = 0;
  std::vector<Chunk> chunks_;
  std::size_t arena_bytes_ = 0;
};

}  // namespace linebloom::cli
