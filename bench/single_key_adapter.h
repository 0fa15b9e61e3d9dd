// A user's loop over the single-key calls of IntFilter or StringFilter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>

#include "bench/filter_adapter.h"
#include "linebloom/linebloom.h"

namespace linebloom::bench {

// `BuildTag` is a type from the including file's unnamed namespace. It keeps the linker from
// merging instantiations that were compiled with different flags.
template <class BuildTag, class Key, std::size_t kPrefetchDistance>
class SingleKeyAdapter final : public FilterAdapter {
 public:
  explicit SingleKeyAdapter(const Options& options) : filter_(options) {}

  std::uint64_t size_bytes() const override { return filter_.info().size_bytes(); }
  void clear() override { filter_.clear(); }

  // Flattened as the peers' loops are.
  [[gnu::flatten]] void insert(const Batch& batch, CallMode /*call_mode*/) override {
    const std::span<const Key> keys = batch.keys<Key>();
    for (std::size_t i = 0; i < keys.size(); ++i) {
      prefetch_ahead(keys, i);
      filter_.insert(keys[i]);
    }
  }

  [[gnu::flatten]] void query(const Batch& batch, std::uint8_t* __restrict out,
                              CallMode /*call_mode*/) override {
    const std::span<const Key> keys = batch.keys<Key>();
    for (std::size_t i = 0; i < keys.size(); ++i) {
      prefetch_ahead(keys, i);
      out[i] = filter_.may_contain(keys[i]) ? 1 : 0;
    }
  }

 private:
  void prefetch_ahead(std::span<const Key> keys, std::size_t index) const {
    if constexpr (kPrefetchDistance != 0) {
      if (index + kPrefetchDistance < keys.size())
        filter_.prefetch(keys[index + kPrefetchDistance]);
    }
  }

  std::conditional_t<IntKey<Key>, IntFilter, StringFilter> filter_;
};

enum class Prefetching : std::uint8_t { kOff, kOn };

template <class BuildTag>
std::shared_ptr<FilterAdapter> make_single_key_adapter(KeyKind kind, const Options& options,
                                                       Prefetching prefetching) {
  constexpr std::size_t kPrefetchDistance = 32;
  const auto make_adapter = [&]<class Key>(Key /*key*/) -> std::shared_ptr<FilterAdapter> {
    if (prefetching == Prefetching::kOff) {
      return std::make_shared<SingleKeyAdapter<BuildTag, Key, 0>>(options);
    }
    return std::make_shared<SingleKeyAdapter<BuildTag, Key, kPrefetchDistance>>(options);
  };
  return kind == KeyKind::kInt ? make_adapter(std::uint64_t{}) : make_adapter(std::string_view());
}

// The same, compiled with -march=native. It exists only in a build with peers.
std::shared_ptr<FilterAdapter> make_native_single_key_adapter(KeyKind kind, const Options& options,
                                                              Prefetching prefetching);

}  // namespace linebloom::bench
