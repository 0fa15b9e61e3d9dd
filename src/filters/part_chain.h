// A sequence of parts that grows as keys arrive: all of a growing filter, or the newer generation
// of an expiring one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "src/filters/parts.h"

namespace linebloom::filters {

// A temporary reference to the filter's members.
struct PartChain {
  Info& info;                        // of the whole filter
  std::vector<detail::Part>& parts;  // the chain is the suffix from `first_part`
  std::size_t first_part;
  std::uint64_t& remaining_capacity;  // of the newest part
  double fpr;                         // of the chain
  std::pmr::memory_resource* memory_resource;

  Parts get_parts() const noexcept { return Parts(parts).subspan(first_part); }
  std::uint64_t get_capacity() const noexcept;

  // Adds the first part, for `capacity` keys or as many as the limits allow, or throws.
  void start(std::uint64_t capacity) const;
  bool insert_if_absent(Hash hash) const;
  // For insert_in_runs().
  std::size_t insert_run(std::span<const Hash> hashes, std::uint64_t* results) const;
  // Recomputes the capacity, size, k and part count in `info`.
  void update_info() const noexcept;
  // Throws kCorrupt unless the members, as read from `contents`, are consistent.
  void validate(const detail::FilterContents& contents) const;

 private:
  bool try_add_part(std::uint64_t capacity) const;
  void grow() const;
};

}  // namespace linebloom::filters
