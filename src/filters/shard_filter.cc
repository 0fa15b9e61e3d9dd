#include "linebloom/shard_filter.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "src/blocks/compatibility.h"
#include "src/bulk/bulk.h"
#include "src/bulk/chunks.h"
#include "src/bulk/output.h"
#include "src/format/reader.h"
#include "src/format/writer.h"

namespace linebloom {
namespace {

enum StateWord : std::uint8_t { kTotalBlockCount, kShardCount, kIndex, kStateWordCount };

void require_output_size(const Keys& keys, std::size_t size) {
  if (size < keys.size())
    throw_invalid_argument("out has ", size, " elements, but needs ", keys.size());
}

// Calls visit(index, hash) for each key in order.
template <class Visit>
void for_each_hash(const KeyHasher& hasher, const Keys& keys, Visit visit) {
  bulk::for_each_chunk(hasher, keys,
                       [&](std::size_t first, const std::uint64_t* hashes, std::size_t count) {
                         for (std::size_t i = 0; i < count; ++i) visit(first + i, Hash{hashes[i]});
                       });
}

const Info& validate_whole(const Info& whole, std::uint64_t shard_count) {
  if (whole.type != FilterType::kFixed || whole.block_count > kMaxBlockCount ||
      !is_valid_k(whole.k)) {
    throw_invalid_argument("shards need the info() of a fixed filter");
  }
  if (shard_count == 0 || shard_count > whole.block_count) {
    throw_invalid_argument("shard_count must lie between 1 and the filter's block count, ",
                           whole.block_count, ", got ", shard_count);
  }
  return whole;
}

Info describe_shard(const Sharding& sharding, std::uint64_t index) {
  if (index >= sharding.shard_count()) {
    throw_invalid_argument("a shard index must be below ", sharding.shard_count(), ", got ", index);
  }
  Info info = sharding.whole();
  info.block_count = sharding.first_block(index + 1) - sharding.first_block(index);
  return info;
}

detail::Part make_empty_part(const Info& info) { return {info, detail::BlockArray(info)}; }

Sharding read_sharding(const detail::FilterContents& contents) {
  format::require_type(contents, FilterType::kShard);
  const auto& state = contents.state;
  if (state.size() == kStateWordCount && contents.parts.size() == 1 &&
      state[kIndex] < state[kShardCount] && state[kShardCount] <= state[kTotalBlockCount] &&
      state[kTotalBlockCount] <= kMaxBlockCount) {
    Info whole = contents.info;
    whole.type = FilterType::kFixed;
    whole.block_count = state[kTotalBlockCount];
    Sharding sharding(whole, state[kShardCount]);
    const Info& actual = contents.parts.front().info;
    const Info expected = describe_shard(sharding, state[kIndex]);
    if (blocks::has_same_layout(actual, expected) && actual.capacity == expected.capacity &&
        actual.fpr == expected.fpr) {
      return sharding;
    }
  }
  throw_error(ErrorCode::kCorrupt, contents.origin,
              " is invalid: its blocks are not the shard it names");
}

void unite_blocks(const detail::BlockView& view, std::span<const std::byte> source) {
  kernels::get_target(view.target_index)
      .unite(view.words, reinterpret_cast<const std::uint64_t*>(source.data()), view.block_count);
}

}  // namespace

Sharding::Sharding(KeyKind kind, const Options& options, std::uint64_t shard_count)
    : Sharding(describe_filter(kind, options), shard_count) {}

Sharding::Sharding(const Info& whole, std::uint64_t shard_count)
    : whole_(validate_whole(whole, shard_count)),
      hasher_(whole.key_kind, whole.seed, whole.format_version),
      layout_(detail::make_view(whole, nullptr)),
      shard_count_(static_cast<std::uint32_t>(shard_count)) {}

std::uint64_t Sharding::first_block(std::uint32_t shard) const noexcept {
  return (shard * whole_.block_count + shard_count_ - 1) / shard_count_;
}

std::uint32_t Sharding::shard_of(Hash hash) const noexcept {
  return static_cast<std::uint32_t>(layout_.find_block(hash.value) * shard_count_ /
                                    whole_.block_count);
}

void Sharding::shards_of(const Keys& keys, std::span<std::uint32_t> out) const {
  hasher_.require_key_kind(keys);
  require_output_size(keys, out.size());
  for_each_hash(hasher_, keys, [&](std::size_t i, Hash hash) { out[i] = shard_of(hash); });
}

std::vector<std::size_t> Sharding::group(const Keys& keys, std::span<Hash> out) const try {
  require_output_size(keys, out.size());
  std::vector<std::uint32_t> shards(keys.size());
  shards_of(keys, shards);

  std::vector<std::size_t> starts(std::size_t{shard_count_} + 1);
  for (const std::uint32_t shard : shards) ++starts[shard + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  std::vector<std::size_t> next = starts;
  for_each_hash(hasher_, keys, [&](std::size_t i, Hash hash) { out[next[shards[i]]++] = hash; });
  return starts;
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

ShardFilter::ShardFilter(const Sharding& sharding, std::uint64_t index)
    : sharding_(sharding),
      index_(static_cast<std::uint32_t>(index)),
      part_(make_empty_part(describe_shard(sharding, index))) {
  part_.blocks.set_range(sharding_.first_block(index_), sharding_.whole().block_count);
}

ShardFilter::ShardFilter(detail::FilterContents&& contents)
    : sharding_(read_sharding(contents)),
      index_(static_cast<std::uint32_t>(contents.state[kIndex])),
      part_(std::move(contents.parts.front())) {
  part_.blocks.set_range(sharding_.first_block(index_), sharding_.whole().block_count);
}

Keys ShardFilter::hash_and_validate(const Keys& keys, std::vector<Hash>& storage) const try {
  sharding_.hasher().require_key_kind(keys);
  Keys hashes = keys;
  if (keys.get_precomputed_hashes() == nullptr) {
    storage.resize(keys.size());
    sharding_.hasher().hash_keys(keys, storage);
    hashes = storage;
  }
  const std::span values(hashes.get_precomputed_hashes(), hashes.size());
  const auto foreign =
      std::ranges::find_if(values, [view = part_.blocks.view()](std::uint64_t hash) {
        return view.find_block(hash) >= view.block_count;
      });
  if (foreign == values.end()) return hashes;
  throw_invalid_argument("the key at position ", foreign - values.begin(), " belongs to shard ",
                         sharding_.shard_of({*foreign}), ", not to shard ", index_);
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

void ShardFilter::insert_many(const Keys& keys, const BulkOptions& options) {
  std::vector<Hash> storage;
  bulk::run_insert(part_.blocks.view(), nullptr, sharding_.hasher(),
                   hash_and_validate(keys, storage), nullptr, options);
}

std::size_t ShardFilter::may_contain_many(const Keys& keys, const Answers& out,
                                          const BulkOptions& options) const {
  std::vector<Hash> storage;
  const Keys hashes = hash_and_validate(keys, storage);
  return bulk::collect_results(keys.size(), out, [&](const Answers& results) {
    return bulk::run_job({part_.blocks.view(), kernels::Operation::kQuery}, sharding_.hasher(),
                         hashes, results, options);
  });
}

void ShardFilter::merge(const ShardFilter& other) {
  blocks::require_compatible(sharding_.whole(), other.sharding_.whole());
  if (index_ != other.index_ || sharding_.shard_count() != other.sharding_.shard_count()) {
    throw_error(ErrorCode::kIncompatible, "cannot merge shard ", other.index_, " of ",
                other.sharding_.shard_count(), " into shard ", index_, " of ",
                sharding_.shard_count());
  }
  unite_blocks(part_.blocks.view(), other.bytes());
}

void ShardFilter::merge_into(BlockFilter& whole) const {
  blocks::require_compatible(whole.info(), sharding_.whole());
  whole.merge_blocks(part_.blocks.view().first_block, bytes());
}

void ShardFilter::merge_from(const BlockFilter& whole) {
  blocks::require_compatible(whole.info(), sharding_.whole());
  unite_blocks(part_.blocks.view(),
               whole.bytes().subspan(part_.blocks.view().first_block * kBlockBytes));
}

void ShardFilter::write(const ByteSink& sink) const {
  Info info = sharding_.whole();
  const std::array<std::uint64_t, kStateWordCount> state = {info.block_count,
                                                            sharding_.shard_count(), index_};
  info.type = FilterType::kShard;
  format::write_filter(info, state, {&part_, 1}, sink);
}

void ShardFilter::save(const std::filesystem::path& path) const try {
  format::write_to_file(path, std::bind_front(&ShardFilter::write, this));
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

std::vector<std::byte> ShardFilter::to_bytes() const try {
  return format::write_to_buffer(format::get_file_size(part_.info, kStateWordCount),
                                 std::bind_front(&ShardFilter::write, this));
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

ShardFilter ShardFilter::load(const std::filesystem::path& path, const ReadOptions& options) {
  return ShardFilter(format::load_file(path, options));
}

ShardFilter ShardFilter::from_bytes(std::span<const std::byte> bytes, const ReadOptions& options) {
  return ShardFilter(format::read_buffer(bytes, options));
}

std::unique_ptr<const ShardFilter> ShardFilter::map(const std::filesystem::path& path,
                                                    const ReadOptions& options) try {
  return std::make_unique<const ShardFilter>(ShardFilter(format::map_file(path, options)));
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

}  // namespace linebloom
