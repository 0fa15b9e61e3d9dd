// Checks key families for hash collisions and for false positive rates above the model's.
#pragma once

#include <linebloom/linebloom.h>

#include <cstdint>
#include <string>
#include <vector>

#include "tests/families/key_family.h"

namespace linebloom::test {

// Descriptions of the checks that failed.
using Violations = std::vector<std::string>;

struct FilterTarget {
  unsigned k;
  double fpr;
};

struct CheckOptions {
  std::uint32_t format_version;
  std::uint64_t max_key_count;  // per family; half are members and half are probes
  std::vector<std::uint64_t> seeds;
  std::vector<FilterTarget> targets{{2, 0.2}, {4, 0.03}, {8, 5e-3}, {16, 1e-4}, {16, 1e-6}};
  bool stop_at_first_violation = false;
};

BlockFilter make_filter(KeyKind kind, std::uint32_t format_version, Options options);

// For each family and seed, checks that no two keys share a 64-bit hash. Then, for each target,
// with members and probes from disjoint index ranges and from alternating indices, checks the
// filter's false positive rate. Finally checks each target's false positives over all families.
template <class Key>
Violations check_families(const std::vector<KeyFamily<Key>>& families, const CheckOptions& options);

// Checks a filter of `member_count` members, in batches. Every 11th index is a probe.
template <class Key>
Violations check_family_in_batches(const KeyFamily<Key>& family, std::uint32_t format_version,
                                   std::uint64_t member_count, double fpr);

}  // namespace linebloom::test
