// Boost.Bloom.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <boost/bloom.hpp>
#include <type_traits>

#include "bench/pages.h"
#include "bench/peers/peer.h"

namespace linebloom::bench {
namespace {

namespace bloom = boost::bloom;

// std::allocator, or huge pages. Choosing at run time halves the instantiations.
template <class T>
struct Allocator {
  using value_type = T;

  T* allocate(std::size_t count) const {
    if (paging == Paging::kDefault) return std::allocator<T>().allocate(count);
    return static_cast<T*>(bench::allocate(count * sizeof(T), paging));
  }
  void deallocate(T* memory, std::size_t count) const {
    paging == Paging::kDefault ? std::allocator<T>().deallocate(memory, count)
                               : FreeDeleter()(memory);
  }
  bool operator==(const Allocator&) const = default;

  Paging paging;
};

struct Xxh3 {
  using is_avalanching = std::true_type;
  std::size_t operator()(std::string_view key) const { return XXH3_64bits(key.data(), key.size()); }
};

template <class Key, class Subfilter, class Hasher>
class BoostAdapter : public FilterAdapter {
 public:
  BoostAdapter(std::uint64_t bits, Paging paging)
      : filter_(bits, Allocator<unsigned char>{paging}) {}

  std::uint64_t size_bytes() const override { return filter_.capacity() / 8; }
  void clear() override { filter_.clear(); }

  // Flattening inlines all that a small program would, whatever the size of this file.
  [[gnu::flatten]] void insert(const Batch& batch, CallMode call_mode) override {
    const std::span<const Key> keys = batch.keys<Key>();
    // A local filter keeps its fields in registers across the stores.
    Filter filter = std::move(filter_);
    if (call_mode == CallMode::kBulk) {
      filter.insert(keys.begin(), keys.end());
    } else {
      for (const Key& key : keys) filter.insert(key);
    }
    filter_ = std::move(filter);
  }

  [[gnu::flatten]] void query(const Batch& batch, std::uint8_t* out, CallMode call_mode) override {
    const std::span<const Key> keys = batch.keys<Key>();
    Filter filter = std::move(filter_);
    if (call_mode == CallMode::kBulk) {
      filter.may_contain(keys.begin(), keys.end(),
                         [out](const Key&, bool found) mutable { *out++ = found ? 1 : 0; });
    } else {
      query_each(keys, out, [&](const Key& key) { return filter.may_contain(key); });
    }
    filter_ = std::move(filter);
  }

 private:
  using Filter = bloom::filter<Key, 1, Subfilter, 0, Hasher, Allocator<unsigned char>>;

  Filter filter_;
};

template <class Key, class Subfilter, class Hasher = boost::hash<Key>>
auto make_factory(Paging paging) {
  return [paging](std::uint64_t bits, std::uint64_t /*key_count*/) {
    return std::shared_ptr<FilterAdapter>(new BoostAdapter<Key, Subfilter, Hasher>(bits, paging));
  };
}

struct ConfigurationList {
  template <class Subfilter>
  void add(const std::string& name) {
    const auto integer_factory = make_factory<std::uint64_t, Subfilter>(paging);
    if (kind == KeyKind::kInt) {
      list.push_back({name, integer_factory});
      return;
    }
    list.push_back({name, make_factory<std::string_view, Subfilter>(paging), integer_factory});
    list.push_back(
        {name + "+XXH3", make_factory<std::string_view, Subfilter, Xxh3>(paging), integer_factory});
  }

  KeyKind kind;
  Paging paging;
  std::vector<Configuration> list = {};
};

// Each touches one block per key. Several blocks per key save memory, but cost more cache misses.
std::vector<Configuration> list_configurations(KeyKind kind, Paging paging) {
  ConfigurationList builder{kind, paging};
  builder.add<bloom::block<std::uint64_t, 2>>("block<u64,2>");
  builder.add<bloom::block<std::uint64_t, 3>>("block<u64,3>");
  builder.add<bloom::block<std::uint64_t, 4>>("block<u64,4>");
  builder.add<bloom::multiblock<std::uint32_t, 2>>("multiblock<u32,2>");
  builder.add<bloom::multiblock<std::uint64_t, 4>>("multiblock<u64,4>");
  builder.add<bloom::multiblock<std::uint64_t, 8>>("multiblock<u64,8>");
  builder.add<bloom::fast_multiblock32<8>>("fast_multiblock32<8>");
  builder.add<bloom::fast_multiblock32<16>>("fast_multiblock32<16>");
  builder.add<bloom::fast_multiblock64<8>>("fast_multiblock64<8>");
  builder.add<bloom::fast_multiblock64<16>>("fast_multiblock64<16>");
  return builder.list;
}

}  // namespace

Peer make_boost_peer(KeyKind kind) {
  return {"Boost", list_configurations(kind, Paging::kDefault)};
}

Peer make_boost_huge_page_peer(KeyKind kind) {
  return {.name = "Boost on huge pages",
          .configurations = list_configurations(kind, Paging::kHuge),
          .role = Role::kReference};
}

}  // namespace linebloom::bench
