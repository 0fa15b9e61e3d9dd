#include "hash_spool.h"

#include "batch_hasher.h"
#include "progress_bar.h"

namespace linebloom::cli {
namespace {

constexpr std::size_t kKeyMemoryBytes = std::size_t{64} << 20;
// Large enough for a bulk call to use multiple threads.
constexpr std::size_t kBatchSize = std::size_t{1} << 19;

}  // namespace

HashSpool HashSpool::read_keys(KeyReader& reader, const KeyHasher& key_hasher) {
  HashSpool spool(kKeyMemoryBytes);
  BatchHasher hasher(key_hasher);
  while (reader.read_batch()) spool.append(hasher.hash_keys(reader.get_keys()));
  return spool;
}

void HashSpool::append(std::span<const Hash> hashes) {
  distinct_counter_.add(hashes);
  spool_.append(std::as_bytes(hashes));
}

std::span<const Hash> HashSpool::read_range(std::uint64_t first_index, std::size_t count) {
  const std::span<const std::byte> bytes = spool_.read_range(
      first_index * sizeof(Hash), std::as_writable_bytes(buffer_.get_scratch(count)));
  return {reinterpret_cast<const Hash*>(bytes.data()), bytes.size() / sizeof(Hash)};
}

void HashSpool::for_each_batch(const std::function<void(std::span<const Hash>)>& visit) {
  ProgressBar progress_bar("inserting", size(), ProgressBar::Unit::kKeys);
  for (std::uint64_t first_index = 0; first_index < size(); first_index += kBatchSize) {
    progress_bar.update(first_index);
    visit(read_range(first_index, kBatchSize));
  }
}

void HashSpool::insert_into(AnyFilter& filter) {
  BulkInserter inserter = filter.create_bulk_inserter();
  for_each_batch([&](std::span<const Hash> hashes) { inserter.insert_many(hashes); });
}

}  // namespace linebloom::cli
