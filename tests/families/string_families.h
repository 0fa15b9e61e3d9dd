// Families of structured byte strings.
#pragma once

#include <cstring>

#include "key_family.h"

namespace linebloom::test {

using StringFamily = KeyFamily<std::string>;
using StringFamilies = std::vector<StringFamily>;

// A row has `field_count` copies of `field`. The base-`radix` digits of the index, times `step`,
// are added to the byte at `digit_offset` of successive fields.
struct RowLayout {
  std::string field;
  std::size_t digit_offset = 0;
  unsigned radix = 10;
  unsigned field_count = 0;  // 0 selects the smallest count that gives 2^20 keys
  unsigned step = 1;
  std::size_t prefix_bytes = 0;
  std::size_t suffix_bytes = 0;
};

inline StringFamily make_row_family(const std::string& name, RowLayout layout) {
  if (layout.field_count == 0) {
    while (count_tuples(layout.radix, layout.field_count) < 1 << 20) ++layout.field_count;
  }
  std::string zero_row(layout.prefix_bytes, 'p');
  for (unsigned field = 0; field < layout.field_count; ++field) zero_row += layout.field;
  zero_row.append(layout.suffix_bytes, 's');
  return {name, count_tuples(layout.radix, layout.field_count), [=](std::uint64_t i) {
            std::string key = zero_row;
            std::size_t offset = layout.prefix_bytes + layout.digit_offset;
            for (; i != 0; i /= layout.radix, offset += layout.field.size()) {
              key[offset] = static_cast<char>(key[offset] + i % layout.radix * layout.step);
            }
            return key;
          }};
}

// Fields as printf's "%*d" writes them.
inline RowLayout make_decimal_layout(std::size_t width, unsigned radix, unsigned field_count = 0) {
  return {std::string(width - 1, ' ') + '0', width - 1, radix, field_count};
}

// Random samples of the rows of eight 8-byte fields with values from 0 to 9.
inline StringFamilies make_eight_field_families() {
  return {
      shuffle_family(make_row_family("eight_fields/decimal", make_decimal_layout(8, 10, 8))),
      shuffle_family(make_row_family("eight_fields/path", {"/level-0", 7, 10, 8})),
      shuffle_family(make_row_family("eight_fields/big_endian", {std::string(8, '\0'), 7, 10, 8}))};
}

inline void add_rows(StringFamilies& families) {
  const auto add_row = [&](const std::string& name, const RowLayout& layout) {
    families.push_back(make_row_family(name, layout));
  };
  for (const std::size_t width : {1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 24, 32, 64}) {
    for (const unsigned radix : {2, 4, 10}) {
      const std::string zeros(width, '\0');
      add_row(join_name("row/decimal", width, radix), make_decimal_layout(width, radix));
      add_row(join_name("row/little_endian", width, radix), {zeros, 0, radix});
      if (width > 1) add_row(join_name("row/big_endian", width, radix), {zeros, width - 1, radix});
    }
  }
  for (const std::size_t width : {4, 8, 16}) {
    for (std::size_t offset = 0; offset < width; ++offset) {
      const std::string field(width, '\0');
      add_row(join_name("row/low_bits_of_byte", width, offset), {field, offset, 6});
      add_row(join_name("row/high_bit_of_byte", width, offset), {field, offset, 2, 0, 0x80});
    }
  }
  for (const std::size_t padding :
       {1, 2, 3, 4, 5, 6, 7, 8, 16, 24, 32, 64, 128, 192, 200, 224, 256, 500, 1000, 2000}) {
    RowLayout layout = make_decimal_layout(8, 10);
    layout.prefix_bytes = padding;
    add_row(join_name("row/after_prefix", padding), layout);
    std::swap(layout.prefix_bytes, layout.suffix_bytes);
    if (padding % 8 == 0) add_row(join_name("row/before_suffix", padding), layout);
  }
  for (const StringFamily& family : make_eight_field_families()) families.push_back(family);
}

inline void add_integer_tuples(StringFamilies& families) {
  for (const std::size_t width : {2, 4, 8, 16}) {
    for (const unsigned field_count : {2, 3, 4, 5}) {
      for (const bool is_big_endian : {false, true}) {
        const unsigned value_bits = (20 + field_count - 1) / field_count;
        const auto make_key = [=](std::uint64_t i) {
          std::string key(width * field_count, '\0');
          for (std::size_t offset = 0; i != 0; i >>= value_bits, offset += width) {
            const std::uint64_t value = i & ((1U << value_bits) - 1);
            key[offset + (is_big_endian ? width - 1 : 0)] = static_cast<char>(value);
            key[offset + (is_big_endian ? width - 2 : 1)] = static_cast<char>(value >> 8);
          }
          return key;
        };
        const char* const order = is_big_endian ? "big_endian" : "little_endian";
        families.push_back({join_name("tuple", order, width, field_count),
                            count_tuples(2, value_bits * field_count), make_key});
      }
    }
  }
}

// Flips `flip_count` of `position_count` evenly spaced bits in `length` copies of `fill`.
inline StringFamily make_sparse_family(unsigned length, unsigned char fill, unsigned position_count,
                                       unsigned flip_count) {
  const Combinations positions(position_count, flip_count);
  return {join_name("sparse", length, fill, position_count, flip_count), positions.get_count(),
          [=](std::uint64_t i) {
            std::string key(length, static_cast<char>(fill));
            positions.for_each_element(i, [&](unsigned position) {
              const unsigned bit = (position + 1) * 8 * length / position_count - 1;
              key[bit / 8] = static_cast<char>(key[bit / 8] ^ 1 << bit % 8);
            });
            return key;
          }};
}

inline void add_sparse_strings(StringFamilies& families) {
  for (const unsigned length : {4, 8, 12, 16, 24, 32, 48, 64, 128, 255, 256, 257, 512, 1024}) {
    for (const unsigned char fill : {0x00, 0xFF}) {
      families.push_back(make_sparse_family(length, fill, 24, 12));
      const unsigned flip_count = length < 8 ? 6 : length < 16 ? 4 : length < 48 ? 3 : 2;
      families.push_back(make_sparse_family(length, fill, std::min(8 * length, 1024U), flip_count));
    }
  }
}

inline void add_permutations(StringFamilies& families) {
  for (const std::size_t width : {1, 2, 3, 4, 8, 16, 32, 64, 128}) {
    for (const bool fills_field : {false, true}) {
      if (width == 1 && fills_field) continue;
      const auto make_key = [=](std::uint64_t i) {
        std::string key(kPermutationLength * width, '\0');
        std::uint64_t digits = make_permutation(i);
        for (std::size_t offset = 0; offset < key.size(); offset += width, digits >>= 4) {
          std::memset(&key[offset], static_cast<int>(digits % 16), fills_field ? width : 1);
        }
        return key;
      };
      families.push_back({join_name("permutation", fills_field ? "filled" : "padded", width),
                          kPermutationCount, make_key});
    }
  }
}

inline void add_length_variations(StringFamilies& families) {
  // Groups of keys that differ only in the length of their padding.
  for (const std::uint64_t length_count : {16, 64, 300, 1100}) {
    for (const unsigned char fill : {0x00, 0x20, 0xFF}) {
      const auto make_padding = [=](std::uint64_t i) {
        return std::string(i % length_count, static_cast<char>(fill));
      };
      families.push_back(
          {join_name("trailing_padding", length_count, fill), kMaxKeyCount,
           [=](std::uint64_t i) { return std::to_string(i / length_count) + make_padding(i); }});
      families.push_back(
          {join_name("leading_padding", length_count, fill), kMaxKeyCount,
           [=](std::uint64_t i) { return make_padding(i) + std::to_string(i / length_count); }});
    }
  }
  for (const std::size_t length : {3,  4,  7,   8,   9,   15,  16,  17,  31,  32,  33,   63,
                                   64, 65, 127, 128, 129, 255, 256, 257, 300, 513, 1025, 2000}) {
    families.push_back(make_row_family(join_name("counter_at_end", length),
                                       {std::string(1, '\0'), 0, 256, 3, 1, length - 3}));
  }
  for (const std::size_t copy_count : {2, 4, 8, 16, 64, 100}) {
    families.push_back(
        {join_name("repeated_word", copy_count), count_tuples(2, 32), [=](std::uint64_t i) {
           std::string key(4 * copy_count, '\0');
           for (std::size_t offset = 0; offset < key.size(); offset += 4) {
             std::memcpy(&key[offset], &i, 4);
           }
           return key;
         }});
  }
}

// Replaces each '#' of `pattern` with a base-`radix` digit of the index, the last '#' fastest.
inline StringFamily make_pattern_family(const std::string& name, const std::string& pattern,
                                        unsigned radix) {
  std::vector<std::size_t> offsets;
  for (std::size_t offset = pattern.size(); offset-- > 0;) {
    if (pattern[offset] == '#') offsets.push_back(offset);
  }
  return {"text/" + name, count_tuples(radix, offsets.size()), [=](std::uint64_t i) {
            std::string key = pattern;
            for (const std::size_t offset : offsets) {
              key[offset] = "0123456789abcdefghijklmnopqrstuvwxyz"[i % radix];
              i /= radix;
            }
            return key;
          }};
}

inline void add_text(StringFamilies& families) {
  families.push_back(
      {"text/decimal", kMaxKeyCount, [](std::uint64_t i) { return std::to_string(i); }});
  for (const StringFamily& family : {
           make_pattern_family("base36", "####", 36),
           make_pattern_family("binary", "####################", 2),
           make_pattern_family("uuid_suffix", "123e4567-e89b-42d3-a456-4266########", 16),
           make_pattern_family("uuid_prefix", "########-e89b-11d3-a456-426614174000", 16),
           make_pattern_family("mac_address", "00:1b:44:##:##:##", 16),
           make_pattern_family("ipv6_address", "2001:0db8:000#:000#:000#:000#:000#:000#", 16),
           make_pattern_family("timestamp", "2024-01-0#T1#:0#:0#.###Z", 10),
           make_pattern_family("email", "user#######@example.com", 10),
           make_pattern_family("url", "https://example.com/shop/##/item/###?page=##&sort=up", 10),
           make_pattern_family("csv", "#,#,#,#,#,#,#,#,#,#", 4),
           make_pattern_family("json", R"({"a": #, "b": #, "c": #, "d": #, "e": #, "f": ##})", 10),
       }) {
    families.push_back(family);
    families.push_back(shuffle_family(family));
  }
}

inline StringFamilies make_string_families() {
  StringFamilies families;
  add_rows(families);
  add_integer_tuples(families);
  add_sparse_strings(families);
  add_permutations(families);
  add_length_variations(families);
  add_text(families);
  return families;
}

}  // namespace linebloom::test
