// Families of structured 64-bit keys.
#pragma once

#include <cmath>

#include "key_family.h"

namespace linebloom::test {

using IntegerFamily = KeyFamily<std::uint64_t>;
using IntegerFamilies = std::vector<IntegerFamily>;

inline std::uint64_t reverse_bits(std::uint64_t value) {
  value = (value & 0x5555555555555555) << 1 | (value >> 1 & 0x5555555555555555);
  value = (value & 0x3333333333333333) << 2 | (value >> 2 & 0x3333333333333333);
  value = (value & 0x0F0F0F0F0F0F0F0F) << 4 | (value >> 4 & 0x0F0F0F0F0F0F0F0F);
  return __builtin_bswap64(value);
}

inline void add_both_byte_orders(IntegerFamilies& families, const IntegerFamily& family) {
  families.push_back(family);
  families.push_back({family.name + "/byte_swapped", family.key_count,
                      [family](std::uint64_t i) { return __builtin_bswap64(family.make_key(i)); }});
}

inline IntegerFamily make_stride_family(std::uint64_t stride) {
  return {join_name("stride", stride), count_tuples(2, 64 - std::countr_zero(stride)),
          [stride](std::uint64_t i) { return i * stride; }};
}

// A millisecond timestamp above a 10-bit worker ID and a 12-bit sequence number.
inline IntegerFamily make_snowflake_family(std::uint64_t worker_count, std::uint64_t ids_per_ms) {
  return {join_name("snowflake", worker_count, ids_per_ms), kMaxKeyCount, [=](std::uint64_t i) {
            const std::uint64_t time_ms = 400'000'000'000 + i / ids_per_ms / worker_count;
            return time_ms << 22 | (i / ids_per_ms % worker_count) << 12 | i % ids_per_ms;
          }};
}

inline void add_counters(IntegerFamilies& families) {
  families.push_back({"random", kMaxKeyCount, [](std::uint64_t i) { return scramble_bits(i); }});
  families.push_back({"negative", kMaxKeyCount, [](std::uint64_t i) { return -i; }});
  families.push_back({"alternating_sign", kMaxKeyCount,
                      [](std::uint64_t i) { return i % 2 == 0 ? i / 2 : ~(i / 2); }});
  families.push_back({"gray_code", kMaxKeyCount, [](std::uint64_t i) { return i ^ i >> 1; }});
  families.push_back({"squares", count_tuples(2, 32), [](std::uint64_t i) { return i * i; }});
  // The largest shifts leave only the high bits of the key nonzero.
  for (unsigned shift = 0; shift <= 49; ++shift) {
    families.push_back({join_name("shifted", shift), count_tuples(2, 64 - shift),
                        [shift](std::uint64_t i) { return i << shift; }});
  }
  for (const unsigned shift : {8, 16, 24, 32, 40, 44}) {
    families.push_back({join_name("shifted_complement", shift), count_tuples(2, 64 - shift),
                        [shift](std::uint64_t i) { return ~(i << shift); }});
  }
  for (const int rotation : {50, 53, 56, 59, 62}) {
    families.push_back({join_name("rotated", rotation), kMaxKeyCount,
                        [rotation](std::uint64_t i) { return std::rotl(i, rotation); }});
  }
  for (const unsigned width : {24, 32, 40, 48, 56, 64}) {
    families.push_back({join_name("bit_reversed", width), count_tuples(2, width),
                        [width](std::uint64_t i) { return reverse_bits(i) >> (64 - width); }});
    families.push_back({join_name("byte_swapped", width), count_tuples(2, width),
                        [width](std::uint64_t i) { return __builtin_bswap64(i) >> (64 - width); }});
  }
  // Two copies of the counter can cancel in a mixer that XORs shifted values.
  for (const unsigned shift : {16, 24, 29, 31, 32, 33, 40}) {
    families.push_back({join_name("xor_shifted_copy", shift), kMaxKeyCount,
                        [shift](std::uint64_t i) { return i ^ i << shift; }});
  }
  families.push_back({"complement_in_high_half", count_tuples(2, 32),
                      [](std::uint64_t i) { return ~i << 32 | i; }});
}

inline void add_strides(IntegerFamilies& families) {
  for (const std::uint64_t stride : {3ULL,
                                     5ULL,
                                     7ULL,
                                     10ULL,
                                     24ULL,
                                     100ULL,
                                     1000ULL,
                                     10'000ULL,
                                     86'400ULL,
                                     1'000'000ULL,
                                     1'000'000'000ULL,
                                     1'000'000'007ULL,
                                     1'000'000'000'000ULL,
                                     0x01010101ULL,
                                     0x9E3779B9ULL,
                                     0x9E3779B900000000ULL,
                                     0x0001000100010001ULL,
                                     0x0101010101010101ULL,
                                     0x5555555555555555ULL,
                                     0x9E3779B97F4A7C15ULL}) {
    families.push_back(make_stride_family(stride));
  }
  for (const unsigned exponent : {8, 12, 16, 20, 24, 28, 31, 32, 33, 36, 40, 48, 56, 63}) {
    families.push_back(make_stride_family((std::uint64_t{1} << exponent) - 1));
    families.push_back(make_stride_family((std::uint64_t{1} << exponent) + 1));
  }
}

inline void add_packed_tuples(IntegerFamilies& families) {
  // Pairs of small integers, with the second field at every bit offset.
  for (unsigned split = 1; split < 64; ++split) {
    const unsigned low_bits = std::min(split, std::max(split, 52U) - 44);
    add_both_byte_orders(
        families,
        {join_name("pair", split), count_tuples(2, low_bits + 64 - split),
         [=](std::uint64_t i) { return (i >> low_bits) << split | (i & ((1U << low_bits) - 1)); }});
  }
  struct Layout {
    unsigned field_bits;
    unsigned radix;
  };
  for (const Layout layout : {Layout{2, 2},
                              {3, 2},
                              {3, 3},
                              {4, 3},
                              {4, 4},
                              {4, 10},
                              {5, 4},
                              {6, 5},
                              {7, 5},
                              {8, 6},
                              {8, 10},
                              {8, 16},
                              {10, 12},
                              {12, 20},
                              {16, 32},
                              {16, 100},
                              {21, 128},
                              {32, 1000}}) {
    const unsigned field_count = 64 / layout.field_bits;
    add_both_byte_orders(families, {join_name("tuple", layout.field_bits, layout.radix),
                                    count_tuples(layout.radix, field_count), [=](std::uint64_t i) {
                                      std::uint64_t key = 0;
                                      for (unsigned shift = 0; i != 0; i /= layout.radix) {
                                        key |= i % layout.radix << shift;
                                        shift += layout.field_bits;
                                      }
                                      return key;
                                    }});
  }
  for (const unsigned shift : {0, 12, 24}) {
    add_both_byte_orders(families, {join_name("nibble_permutation", shift), kPermutationCount,
                                    [=](std::uint64_t i) { return make_permutation(i) << shift; }});
  }
}

inline void add_sparse_integers(IntegerFamilies& families) {
  for (const unsigned set_bit_count : {3, 4, 5, 6, 8}) {
    const Combinations bits(64, set_bit_count);
    const auto make_key = [bits](std::uint64_t i) {
      std::uint64_t key = 0;
      bits.for_each_element(i, [&](unsigned bit) { key |= std::uint64_t{1} << bit; });
      return key;
    };
    const IntegerFamily family{join_name("sparse", set_bit_count), bits.get_count(), make_key};
    families.push_back(family);
    families.push_back(shuffle_family(family));
    families.push_back({family.name + "/complement", family.key_count,
                        [make_key](std::uint64_t i) { return ~make_key(i); }});
    families.push_back({family.name + "/bit_reversed", family.key_count,
                        [make_key](std::uint64_t i) { return reverse_bits(make_key(i)); }});
  }
}

inline void add_floating_point_patterns(IntegerFamilies& families) {
  const auto add_doubles = [&](const std::string& name, const auto& compute_value) {
    families.push_back({"double/" + name, count_tuples(2, 32), [=](std::uint64_t i) {
                          return std::bit_cast<std::uint64_t>(
                              compute_value(static_cast<double>(i)));
                        }});
  };
  add_doubles("integers", [](double x) { return x; });
  add_doubles("negative_halves", [](double x) { return -x / 2; });
  add_doubles("tenths", [](double x) { return x / 10; });
  add_doubles("cents", [](double x) { return x / 100; });
  add_doubles("thousands", [](double x) { return x * 1000; });
  add_doubles("unit_interval", [](double x) { return 1 + x * 0x1p-20; });
  add_doubles("reciprocals", [](double x) { return 1 / (x + 1); });
  add_doubles("square_roots", [](double x) { return std::sqrt(x); });
  add_doubles("epoch_seconds", [](double x) { return 1.7e9 + x; });
  add_doubles("epoch_milliseconds", [](double x) { return 1.7e9 + x / 1000; });
  const auto get_float_bits = [](std::uint64_t i) -> std::uint64_t {
    return std::bit_cast<std::uint32_t>(static_cast<float>(i));
  };
  families.push_back({"float/integers", count_tuples(2, 24), get_float_bits});
  families.push_back({"float/grid_points", count_tuples(2, 32), [=](std::uint64_t i) {
                        return get_float_bits(i / 256) << 32 | get_float_bits(i % 256);
                      }});
}

inline void add_timestamps_and_ids(IntegerFamilies& families) {
  for (const std::uint64_t ticks_per_second : {1, 1000, 1'000'000, 10'000'000, 1'000'000'000}) {
    for (const std::uint64_t interval_seconds : {1, 60, 3600}) {
      families.push_back({join_name("timestamp", ticks_per_second, interval_seconds),
                          count_tuples(2, 32), [=](std::uint64_t i) {
                            return (1'700'000'000 + i * interval_seconds) * ticks_per_second;
                          }});
    }
  }
  families.push_back({"timestamp/decimal_digits", count_tuples(2, 32), [](std::uint64_t i) {
                        const std::uint64_t time = i / 3600 % 24 * 10'000 + i / 60 % 60 * 100;
                        return (20'240'101 + i / 86'400) * 1'000'000 + time + i % 60;
                      }});
  for (const std::uint64_t worker_count : {1, 4, 32, 1024}) {
    for (const std::uint64_t ids_per_ms : {1, 3, 64, 4096}) {
      families.push_back(make_snowflake_family(worker_count, ids_per_ms));
    }
  }
  for (const std::uint64_t port_count : {2, 16, 1000}) {
    families.push_back(
        {join_name("ipv4_and_port", port_count), count_tuples(2, 30), [=](std::uint64_t i) {
           return (0x0A000000 + i / port_count) << 16 | (8000 + i % port_count);
         }});
  }
}

inline IntegerFamilies make_integer_families() {
  IntegerFamilies families;
  add_counters(families);
  add_strides(families);
  add_packed_tuples(families);
  add_sparse_integers(families);
  add_floating_point_patterns(families);
  add_timestamps_and_ids(families);
  return families;
}

}  // namespace linebloom::test
