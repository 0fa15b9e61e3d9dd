// A range of a filter's blocks, with the parameters that map a hash to them. It owns nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "linebloom/detail/layout.h"
#include "linebloom/info.h"

namespace linebloom::detail {

inline constexpr std::size_t kBlockWords = kBlockBytes / sizeof(std::uint64_t);

struct BlockView {
  // The view covers blocks [first_block, first_block + block_count) of total_block_count.
  std::uint64_t* words = nullptr;  // 64-byte aligned for writing; queries need 8
  std::uint64_t first_block = 0;
  std::uint64_t block_count = 0;
  std::uint64_t total_block_count = 0;
  std::uint64_t salt = 0;
  std::uint8_t k = 0;
  std::uint8_t format_version = 0;
  std::uint8_t target_index = 0;  // in supported_simd_targets()

  std::uint64_t size_bytes() const noexcept { return block_count * kBlockBytes; }
  std::span<std::byte> bytes() const noexcept {
    return {reinterpret_cast<std::byte*>(words), size_bytes()};
  }

  // The index of the hash's block within this view: block_count or more if it lies outside.
  template <unsigned kVersion>
  std::uint64_t find_block(std::uint64_t hash) const noexcept {
    return select_block(mix_hash<kVersion>(hash, salt).selector, total_block_count) - first_block;
  }
  std::uint64_t find_block(std::uint64_t hash) const noexcept {
    return format_version == 1 ? find_block<1>(hash) : find_block<2>(hash);
  }

  // GCC deletes calls to functions that only prefetch, so this must be inlined.
  [[gnu::always_inline]] void prefetch(std::uint64_t hash) const noexcept {
    __builtin_prefetch(words + find_block(hash) * kBlockWords);
  }

  // `offset` is relative to this view.
  BlockView slice(std::uint64_t offset, std::uint64_t count) const noexcept {
    BlockView view = *this;
    view.words += offset * kBlockWords;
    view.first_block += offset;
    view.block_count = count;
    return view;
  }
};

// A view of the whole fixed filter that `info` describes, on the active SIMD target.
BlockView make_view(const Info& info, std::uint64_t* words);

}  // namespace linebloom::detail
