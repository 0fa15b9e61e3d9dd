#include "linebloom/block_filter.h"

#include "src/bulk/bulk.h"
#include "src/platform/throw_error.h"

namespace linebloom {
namespace {

// A forced scalar target also turns the inline probes off.
unsigned get_inline_k(const detail::BlockView& view) {
  const bool is_scalar = view.target_index + 1U == kernels::get_supported_targets().size();
  return view.format_version == 2 && !is_scalar ? view.k : 0;
}

std::shared_ptr<std::uint64_t> borrow_buffer(std::span<std::byte> buffer, std::size_t size_bytes) {
  if (buffer.size() < size_bytes)
    throw_invalid_argument("buffer has ", buffer.size(), " bytes, but the filter needs ",
                           size_bytes);
  if (const auto excess = reinterpret_cast<std::uintptr_t>(buffer.data()) % kBlockBytes;
      excess != 0)
    throw_invalid_argument("buffer must be 64-byte aligned, but its address modulo 64 is ", excess);
  return {std::shared_ptr<void>(), reinterpret_cast<std::uint64_t*>(buffer.data())};
}

}  // namespace

BlockFilter::BlockFilter(KeyKind kind, const Options& options,
                         std::pmr::memory_resource* memory_resource)
    : AnyFilter(describe_filter(kind, options)),
      part_{info_, detail::BlockArray(info_, memory_resource)} {
  probe_mode_ = get_inline_k(part_.blocks.view());
}

BlockFilter::BlockFilter(KeyKind kind, const Options& options, std::span<std::byte> buffer)
    : AnyFilter(describe_filter(kind, options)),
      part_{info_, {info_, borrow_buffer(buffer, info_.size_bytes())}} {
  part_.blocks.clear();
  probe_mode_ = get_inline_k(part_.blocks.view());
}

BlockFilter::BlockFilter(detail::FilterContents&& contents)
    : AnyFilter(contents.info), part_(std::move(contents.parts.front())) {
  probe_mode_ = get_inline_k(part_.blocks.view());
}

void BlockFilter::clear() noexcept {
  flush_inserters();
  part_.blocks.clear();
}

void BlockFilter::merge_blocks(std::uint64_t first_block, std::span<const std::byte> blocks) {
  const std::uint64_t count = blocks.size() / kBlockBytes;
  if (blocks.size() % kBlockBytes != 0 || first_block > info_.block_count ||
      count > info_.block_count - first_block) {
    throw_invalid_argument(blocks.size(), " bytes from block ", first_block,
                           " are not a range of the filter's ", info_.block_count, " blocks");
  }
  const detail::BlockView range = part_.blocks.view().slice(first_block, count);
  kernels::get_target(range.target_index)
      .unite(range.words, reinterpret_cast<const std::uint64_t*>(blocks.data()), count);
}

std::size_t BlockFilter::insert_batch(const Keys& keys, const Answers* out,
                                      const BulkOptions& options) {
  return bulk::run_insert(part_.blocks.view(), nullptr, hasher(), keys, out, options);
}

}  // namespace linebloom
