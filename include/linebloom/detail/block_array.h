// The memory of a range of blocks. Every filter type and the file format build on it.
#pragma once

#include <cstdint>
#include <memory>
#include <memory_resource>
#include <string>
#include <vector>

#include "linebloom/detail/block_view.h"
#include "linebloom/info.h"

namespace linebloom::detail {

class BlockArray {
 public:
  using KeyKernel = bool (*)(const BlockView& view, std::uint64_t hash) noexcept;

  // `info` gives the block count, k, seed and format version. The first form allocates zeros; the
  // second keeps `memory` alive, which the parts of one mapped file share.
  explicit BlockArray(const Info& info, std::pmr::memory_resource* memory_resource = nullptr);
  BlockArray(const Info& info, std::shared_ptr<std::uint64_t> memory);
  BlockArray(BlockArray&&) noexcept = default;
  BlockArray& operator=(BlockArray&&) noexcept = default;

  // Makes these blocks a range of a larger filter. Only hashes within the range may be probed.
  void set_range(std::uint64_t first_block, std::uint64_t total_block_count) noexcept {
    view_.first_block = first_block;
    view_.total_block_count = total_block_count;
  }

  const BlockView& view() const noexcept { return view_; }

  void insert(std::uint64_t hash) noexcept { insert_(view_, hash); }
  bool may_contain(std::uint64_t hash) const noexcept { return query_(view_, hash); }
  bool insert_if_absent(std::uint64_t hash) noexcept { return insert_if_absent_(view_, hash); }

  void clear() noexcept;
  // Returns whole pages to the system, after which they read as zeros, and gives their size.
  std::uint64_t release_pages() const noexcept;

 private:
  std::shared_ptr<std::uint64_t> memory_;
  BlockView view_;
  KeyKernel insert_;
  KeyKernel query_;
  KeyKernel insert_if_absent_;
};

// One block array of a filter. `info` describes it as a fixed filter.
struct Part {
  Info info;
  BlockArray blocks;
};

// Everything that defines a filter of any type.
struct FilterContents {
  std::string origin;  // the name for error messages
  Info info;
  std::vector<std::uint64_t> state;  // its meaning depends on the type
  std::vector<Part> parts;
  std::pmr::memory_resource* memory_resource = nullptr;  // for new parts
};

}  // namespace linebloom::detail
