#include "linebloom/detail/block_array.h"

#include <cstring>
#include <utility>

#include "kernels/kernels.h"
#include "src/platform/pages.h"

namespace linebloom::detail {

using kernels::Operation;

BlockArray::BlockArray(const Info& info, std::pmr::memory_resource* memory_resource)
    : BlockArray(info, memory_resource == nullptr
                           ? platform::allocate_prefaulted(info.size_bytes())
                           : platform::allocate_from(memory_resource, info.size_bytes())) {
  if (memory_resource != nullptr) clear();
}

BlockArray::BlockArray(const Info& info, std::shared_ptr<std::uint64_t> memory)
    : memory_(std::move(memory)),
      view_(make_view(info, memory_.get())),
      insert_(kernels::get_probe_kernels(view_, Operation::kInsert).one),
      query_(kernels::get_probe_kernels(view_, Operation::kQuery).one),
      insert_if_absent_(kernels::get_probe_kernels(view_, Operation::kInsertIfAbsent).one) {}

void BlockArray::clear() noexcept { std::memset(view_.words, 0, view_.size_bytes()); }

std::uint64_t BlockArray::release_pages() const noexcept {
  return platform::discard_pages(view_.bytes());
}

BlockView make_view(const Info& info, std::uint64_t* words) {
  return {.words = words,
          .block_count = info.block_count,
          .total_block_count = info.block_count,
          .salt = derive_salt(info.seed, info.format_version),
          .k = static_cast<std::uint8_t>(info.k),
          .format_version = static_cast<std::uint8_t>(info.format_version),
          .target_index = kernels::get_active_target_index()};
}

}  // namespace linebloom::detail
