// A Spark worker runs one task at a time, so shard methods hold the GIL and need no lock.
#include "shard.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <memory>
#include <tuple>
#include <vector>

#include "buffer_view.h"
#include "column.h"
#include "filters.h"
#include "linebloom/auto_sizing.h"
#include "linebloom/shard_filter.h"

namespace linebloom::python {
namespace {

using nb::literals::operator""_a;

using Hashes = nb::ndarray<nb::numpy, const std::uint64_t, nb::ndim<1>, nb::c_contig>;
template <class T>
using Array = nb::ndarray<nb::numpy, T, nb::ndim<1>>;

std::span<const Hash> as_hash_span(const Hashes& hashes) {
  return {reinterpret_cast<const Hash*>(hashes.data()), hashes.size()};
}

// Transfers ownership of `items` to a NumPy array with element type T.
template <class T, class Item>
Array<T> to_array(std::vector<Item> items) {
  static_assert(sizeof(T) == sizeof(Item));
  auto* owned = new std::vector<Item>(std::move(items));
  const nb::capsule owner(
      owned, [](void* vector) noexcept { delete static_cast<std::vector<Item>*>(vector); });
  return Array<T>(owned->data(), {owned->size()}, owner);
}

Array<std::uint64_t> hash_keys(const Sharding& self, nb::handle keys) {
  const auto column = open_column(keys, LazyHasher(self.hasher(), self.whole()));
  std::vector<Hash> hashes;
  ScratchBuffers scratch;
  while (const auto chunk = column->read_chunk()) {
    hashes.resize(hashes.size() + chunk->size());
    self.hasher().hash_keys(chunk->get_keys(0, chunk->size(), self.hasher(), scratch),
                            std::span(hashes).last(chunk->size()));
  }
  return to_array<std::uint64_t>(std::move(hashes));
}

// Includes k and block_count, so that executors never recompute the sizing.
using PickleState = std::tuple<std::string, std::uint64_t, double, std::uint64_t, unsigned,
                               std::uint64_t, unsigned, std::uint32_t>;

PickleState get_pickle_state(const Sharding& self) {
  const Info& info = self.whole();
  return {get_name(info.key_kind), info.capacity,       info.fpr,          info.seed, info.k,
          info.block_count,        info.format_version, self.shard_count()};
}

void set_pickle_state(Sharding& self, const PickleState& state) {
  const auto& [kind_name, capacity, fpr, seed, k, block_count, format_version, shard_count] = state;
  new (&self) Sharding(Info{.key_kind = parse_key_kind(kind_name),
                            .capacity = capacity,
                            .fpr = fpr,
                            .seed = seed,
                            .k = k,
                            .block_count = block_count,
                            .format_version = format_version},
                       shard_count);
}

void bind_sharding(nb::module_& module) {
  nb::class_<Sharding>(module, "_Sharding", "The partitioning of a filter into block ranges.")
      .def(
          "__init__",
          [](Sharding* self, std::string_view key_kind, nb::handle capacity, double fpr,
             nb::handle seed, std::uint64_t shard_count) {
            new (self)
                Sharding(parse_key_kind(key_kind),
                         {parse_unsigned(capacity, "capacity"), fpr, parse_unsigned(seed, "seed")},
                         shard_count);
          },
          "key_kind"_a, "capacity"_a, "fpr"_a, "seed"_a, "shard_count"_a)
      .def("__getstate__", get_pickle_state)
      .def("__setstate__", set_pickle_state)
      .def(
          "__eq__",
          [](const Sharding& a, const Sharding& b) {
            return get_pickle_state(a) == get_pickle_state(b);
          },
          nb::is_operator())
      .def_prop_ro("key_kind", [](const Sharding& self) { return get_name(self.whole().key_kind); })
      .def_prop_ro("capacity", [](const Sharding& self) { return self.whole().capacity; })
      .def_prop_ro("fpr", [](const Sharding& self) { return self.whole().fpr; })
      .def_prop_ro("seed", [](const Sharding& self) { return self.whole().seed; })
      .def_prop_ro("format_version",
                   [](const Sharding& self) { return self.whole().format_version; })
      .def_prop_ro("size_bytes", [](const Sharding& self) { return self.whole().size_bytes(); })
      .def_prop_ro("shard_count", &Sharding::shard_count)
      .def("hash_keys", hash_keys, "keys"_a, "One hash per row; a null row's is arbitrary.")
      .def(
          "get_shard_indices",
          [](const Sharding& self, const Hashes& hashes) {
            std::vector<std::uint32_t> shards(hashes.size());
            self.shards_of(as_hash_span(hashes), shards);
            return to_array<std::uint32_t>(std::move(shards));
          },
          "hashes"_a)
      .def(
          "group_by_shard",
          [](const Sharding& self, const Hashes& hashes) {
            std::vector<Hash> grouped(hashes.size());
            std::vector<std::size_t> offsets = self.group(as_hash_span(hashes), grouped);
            return std::tuple(to_array<std::uint64_t>(std::move(grouped)), std::move(offsets));
          },
          "hashes"_a, "Return the hashes grouped by shard, and each group's offset.");
}

ShardFilter deserialize_shard(nb::handle data) {
  return ShardFilter::from_bytes(BufferView(data, PyBUF_SIMPLE).bytes());
}

template <class T>
nb::bytes to_python_bytes(const T& object) {
  const std::vector<std::byte> bytes = object.to_bytes();
  return nb::bytes(bytes.data(), bytes.size());
}

std::unique_ptr<BlockFilter> create_full_filter(const Sharding& sharding) {
  const Info& info = sharding.whole();
  return std::make_unique<BlockFilter>(info.key_kind,
                                       Options{.capacity = info.capacity,
                                               .fpr = info.fpr,
                                               .seed = info.seed,
                                               .format_version = info.format_version});
}

// `shards` is an iterable of serialized shards.
std::unique_ptr<AnyFilter> merge_shards(const Sharding& sharding, nb::handle shards) {
  std::unique_ptr<BlockFilter> filter = create_full_filter(sharding);
  for (const nb::handle data : shards) deserialize_shard(data).merge_into(*filter);
  return filter;
}

// build(capacity) returns the arguments of merge_shards().
nb::object merge_fitted_shards(std::uint64_t capacity, const nb::callable& build) {
  return wrap_filter(build_fitted_filter(capacity, [&build](std::uint64_t trial_capacity) {
    const nb::object arguments = build(trial_capacity);
    return merge_shards(nb::cast<Sharding>(arguments[0]), nb::object(arguments[1]));
  }));
}

struct FullFilter {
  FullFilter(const Sharding& filter_sharding, unsigned threads)
      : sharding(filter_sharding),
        filter(create_full_filter(sharding)),
        inserter(filter->create_bulk_inserter({.threads = threads})) {}

  Sharding sharding;
  std::unique_ptr<BlockFilter> filter;
  BulkInserter inserter;
};

void bind_full_filter(nb::module_& module) {
  nb::class_<FullFilter>(module, "_FullFilter", "All shards of a filter, in one task's memory.")
      .def(nb::init<const Sharding&, unsigned>(), "sharding"_a, "threads"_a)
      .def(
          "insert_hashes",
          [](FullFilter& self, const Hashes& hashes) {
            self.inserter.insert_many(as_hash_span(hashes));
          },
          "hashes"_a)
      .def(
          "serialize_shard",
          [](FullFilter& self, std::uint64_t index) {
            self.inserter.flush();
            ShardFilter shard(self.sharding, index);
            shard.merge_from(*self.filter);
            return to_python_bytes(shard);
          },
          "index"_a);
}

void bind_distinct_counter(nb::module_& module) {
  nb::class_<DistinctCounter>(module, "_DistinctCounter", "A mergeable distinct count estimator.")
      .def(nb::init<>())
      .def(
          "add_hashes",
          [](DistinctCounter& self, const Hashes& hashes) { self.add(as_hash_span(hashes)); },
          "hashes"_a)
      .def(
          "merge_bytes",
          [](DistinctCounter& self, nb::handle data) {
            self.merge(BufferView(data, PyBUF_SIMPLE).bytes());
          },
          "data"_a)
      .def("get_capacity", &DistinctCounter::get_capacity)
      .def("to_bytes", to_python_bytes<DistinctCounter>);
}

struct WritableShard : ShardFilter {
  using ShardFilter::ShardFilter;

  Workspace workspace;
};

void bind_writable_shard(nb::module_& module) {
  nb::class_<WritableShard>(module, "_Shard", "One range of a filter's blocks.")
      .def(nb::init<const Sharding&, std::uint64_t>(), "sharding"_a, "index"_a)
      .def_prop_ro("index", &ShardFilter::index)
      .def(
          "insert_hashes",
          [](WritableShard& self, const Hashes& hashes, unsigned threads) {
            self.insert_many(as_hash_span(hashes),
                             {.threads = threads, .workspace = &self.workspace});
          },
          "hashes"_a, "threads"_a)
      .def(
          "merge_bytes",
          [](WritableShard& self, nb::handle data) { self.merge(deserialize_shard(data)); },
          "data"_a)
      .def("save", &ShardFilter::save, "path"_a)
      .def("to_bytes", to_python_bytes<WritableShard>);
}

struct MappedShard {
  MappedShard(const std::filesystem::path& path, bool verify)
      : shard(ShardFilter::map(path, {.verify = verify})) {}

  std::unique_ptr<const ShardFilter> shard;
};

void bind_mapped_shard(nb::module_& module) {
  nb::class_<MappedShard>(module, "_MappedShard", "A shard's file, mapped read-only.")
      .def(nb::init<const std::filesystem::path&, bool>(), "path"_a, "verify"_a)
      .def_prop_ro("index", [](const MappedShard& self) { return self.shard->index(); })
      .def_prop_ro("sharding", [](const MappedShard& self) { return self.shard->sharding(); })
      .def(
          "may_contain_hashes",
          [](const MappedShard& self, const Hashes& hashes, unsigned threads) {
            std::vector<std::uint8_t> results(hashes.size());
            self.shard->may_contain_many(as_hash_span(hashes), results, {.threads = threads});
            return to_array<bool>(std::move(results));
          },
          "hashes"_a, "threads"_a);
}

}  // namespace

void bind_shard(nb::module_& module) {
  bind_sharding(module);
  bind_writable_shard(module);
  bind_mapped_shard(module);
  bind_full_filter(module);
  bind_distinct_counter(module);
  module.def(
      "_merge_shards",
      [](const Sharding& sharding, nb::handle shards) {
        return wrap_filter(merge_shards(sharding, shards));
      },
      "sharding"_a, "shards"_a);
  module.def("_merge_fitted_shards", merge_fitted_shards, "capacity"_a, "build"_a);
}

}  // namespace linebloom::python
