#include "bench/api_fixtures.h"

#include <benchmark/benchmark.h>

#include <cstring>
#include <stdexcept>
#include <utility>

#include "bench/filter_fixture.h"
#include "linebloom/cache_guard.h"
#include "linebloom/linebloom.h"

namespace linebloom::bench {
namespace {

constexpr BulkOptions kOneThread{.threads = 1};

// A full filter of integers, its members, and probes of which half are members.
class ApiFixture : public Fixture {
 public:
  ApiFixture(const Options& options, double round_seconds)
      : options_(options), filter_(options), round_seconds_(round_seconds) {
    members_ = member_list_.assign_range({}, 0, options.capacity).ints;
    const auto get_id = [&](std::size_t i) {
      return splitmix64(i) % 2 == 0 ? reduce_range(options.capacity, splitmix64(i)) : kAbsentId + i;
    };
    probes_ = probe_list_.assign({}, std::max(members_.size(), kMinBatchSize), get_id).ints;
    results_.resize(probes_.size());
    filter_.insert_many(members_, kOneThread);
  }

  void verify(Comparison& /*comparison*/) override {
    filter_.may_contain_many(members_, results_, kOneThread);
    require_all_found("the filter", {results_.data(), members_.size()});
  }

 protected:
  // `steps` is an optional untimed preparation, then a timed call on `key_count` keys.
  template <class... Steps>
  Entry make_entry(std::string name, Role role, std::size_t key_count, Steps... steps) const {
    return {std::move(name), role,
            [=, this] { return measure_ns_per_key(round_seconds_, key_count, steps...); }};
  }

  Options options_;
  IntFilter filter_;
  std::span<const std::uint64_t> members_;
  std::span<const std::uint64_t> probes_;
  std::vector<std::uint8_t> results_;

 private:
  double round_seconds_;
  KeyList member_list_;
  KeyList probe_list_;
};

class OutputFormatsFixture : public ApiFixture {
 public:
  using ApiFixture::ApiFixture;

  Comparison set_up(const std::string& operation) override {
    if (operation == "insert") {
      const auto clear = [this] { filter_.clear(); };
      return {{make_entry("insert_many", Role::kBaseline, members_.size(), clear,
                          [this] { filter_.insert_many(members_, kOneThread); }),
               make_entry("insert_if_absent_many", Role::kSubject, members_.size(), clear, [this] {
                 filter_.insert_if_absent_many(members_, results_, kOneThread);
               })}};
    }
    indices_.resize(probes_.size());
    return {{make_query_entry("bytes", Role::kBaseline, results_),
             make_query_entry("bitmap", Role::kSubject, Bitmap{results_}),
             make_query_entry("indices", Role::kSubject, Indices{indices_}),
             make_query_entry("count only", Role::kSubject, {})}};
  }

 private:
  Entry make_query_entry(const std::string& name, Role role, const Answers& out) {
    return make_entry(name, role, probes_.size(),
                      [this, out] { filter_.may_contain_many(probes_, out, kOneThread); });
  }

  std::vector<std::uint64_t> indices_;
};

class NarrowKeysFixture : public ApiFixture {
 public:
  using ApiFixture::ApiFixture;

  Comparison set_up(const std::string& operation) override {
    const bool is_insert = operation.starts_with("insert");
    if (operation.ends_with("32")) return compare_widths<std::int32_t>(is_insert);
    return operation.ends_with("16") ? compare_widths<std::int16_t>(is_insert)
                                     : compare_widths<std::int8_t>(is_insert);
  }

 private:
  template <class Int>
  Comparison compare_widths(bool is_insert) {
    const std::vector<Int> narrow(probes_.begin(), probes_.end());
    return {{make_bulk_entry("64-bit", Role::kBaseline, is_insert,
                             std::vector<std::int64_t>(narrow.begin(), narrow.end())),
             make_bulk_entry("narrow", Role::kSubject, is_insert, narrow)}};
  }

  template <class Int>
  Entry make_bulk_entry(const std::string& name, Role role, bool is_insert,
                        std::vector<Int> values) {
    const auto keys = std::make_shared<const std::vector<Int>>(std::move(values));
    return make_entry(name, role, keys->size(), [this, is_insert, keys] {
      if (is_insert) {
        filter_.insert_many(*keys, kOneThread);
      } else {
        filter_.may_contain_many(*keys, results_, kOneThread);
      }
    });
  }
};

class WholeFilterFixture : public ApiFixture {
 public:
  using ApiFixture::ApiFixture;

  Comparison set_up(const std::string& /*operation*/) override {
    const auto make_pass_entry = [this](const std::string& name, auto run_pass,
                                        Role role = Role::kSubject) {
      return make_entry(name, role, members_.size(), run_pass);
    };
    const auto copy = [this] { std::memcpy(copy_.data(), filter_.bytes().data(), copy_.size()); };
    return {{
        make_pass_entry("memcpy", copy, Role::kBaseline),
        make_pass_entry("merge", [this] { filter_.merge(equal_filter_); }),
        make_pass_entry("intersect", [this] { filter_.intersect(equal_filter_); }),
        make_pass_entry("equality", [this] { benchmark::DoNotOptimize(filter_ == equal_filter_); }),
        make_pass_entry("stats", [this] { benchmark::DoNotOptimize(filter_.stats()); }),
        make_pass_entry("clone", [this] { benchmark::DoNotOptimize(filter_.clone()); }),
        make_pass_entry("fold by 2",
                        [this] { benchmark::DoNotOptimize(foldable_filter_.folded(2)); }),
        make_pass_entry("clear", [this] { filter_to_clear_.clear(); }),
    }};
  }

 private:
  IntFilter make_foldable_filter() const {
    const std::uint64_t block_count = (filter_.info().block_count + 1) / 2 * 2;
    IntFilter filter({.capacity = options_.capacity, .size_bytes = block_count * kBlockBytes});
    filter.insert_many(members_, kOneThread);
    return filter;
  }

  IntFilter equal_filter_ = filter_.clone();
  IntFilter filter_to_clear_ = filter_.clone();
  IntFilter foldable_filter_ = make_foldable_filter();
  std::vector<std::byte> copy_ = std::vector<std::byte>(filter_.bytes().size());
};

class GuardFixture : public ApiFixture {
 public:
  using ApiFixture::ApiFixture;

  Comparison set_up(const std::string& operation) override {
    guard_.first_load().get();
    if (operation == "rebuild") {
      return compare_with_fixed(
          members_, [this] { IntFilter(options_).insert_many(members_); },
          [this] { guard_.rebuild().get(); });
    }
    if (operation == "query") {
      return compare_with_fixed(
          probes_, [this] { filter_.may_contain_many(probes_, results_, kOneThread); },
          [this] { guard_.may_exist_many(probes_, results_, kOneThread); });
    }
    if (operation == "query_single") {
      return compare_with_fixed(
          probes_, make_query_loop([this](std::uint64_t id) { return filter_.may_contain(id); }),
          make_query_loop([this](std::uint64_t id) { return guard_.may_exist(id); }));
    }
    // The IDs exist already, so that no rebuild starts in the background.
    const auto ids = members_.first(std::min(members_.size(), kSlowSampleSize));
    return compare_with_fixed(
        ids,
        [this, ids] {
          for (const std::uint64_t id : ids) filter_.insert(id);
        },
        [this, ids] {
          for (const std::uint64_t id : ids) const PendingWrite write = guard_.add(id);
        });
  }

  void verify(Comparison& comparison) override {
    ApiFixture::verify(comparison);
    guard_.may_exist_many(members_, results_, kOneThread);
    require_all_found("the guard", {results_.data(), members_.size()});
    comparison.entries[0].bits_per_key =
        compute_bits_per_key(filter_.info().size_bytes(), members_.size());
    comparison.entries[1].bits_per_key =
        compute_bits_per_key(guard_.stats().size_bytes, members_.size());
  }

 private:
  template <class Query>
  std::function<void()> make_query_loop(Query query) {
    return [this, query] { query_each(probes_, results_.data(), query); };
  }

  Comparison compare_with_fixed(std::span<const std::uint64_t> keys,
                                const std::function<void()>& fixed,
                                const std::function<void()>& guard) const {
    return {{make_entry("fixed", Role::kBaseline, keys.size(), fixed),
             make_entry("guard", Role::kSubject, keys.size(), guard)}};
  }

  IntCacheGuard guard_{{.capacity = options_.capacity, .fpr = options_.fpr},
                       [this](const IntCacheGuard::Loader& loader) { loader.add_many(members_); }};
};

template <class FixtureType>
Scenario make_scenario(const std::string& name, const std::vector<std::string>& operations,
                       const Options& options, double round_seconds) {
  if (options.capacity > kMaxBatchSize) {
    throw std::invalid_argument("the types suite takes at most " + std::to_string(kMaxBatchSize) +
                                " keys, got " + std::to_string(options.capacity));
  }
  return {name, operations, [=] { return std::make_unique<FixtureType>(options, round_seconds); }};
}

}  // namespace

Scenario make_output_formats_scenario(const std::string& name, const Options& options,
                                      double round_seconds) {
  return make_scenario<OutputFormatsFixture>(name, {"insert", "query"}, options, round_seconds);
}

Scenario make_narrow_keys_scenario(const std::string& name, const Options& options,
                                   double round_seconds) {
  return make_scenario<NarrowKeysFixture>(name, {"insert_32", "query_32", "query_16", "query_8"},
                                          options, round_seconds);
}

Scenario make_whole_filter_scenario(const std::string& name, const Options& options,
                                    double round_seconds) {
  return make_scenario<WholeFilterFixture>(name, {"pass"}, options, round_seconds);
}

Scenario make_guard_scenario(const std::string& name, const Options& options,
                             double round_seconds) {
  return make_scenario<GuardFixture>(name, {"query", "query_single", "add_single", "rebuild"},
                                     options, round_seconds);
}

}  // namespace linebloom::bench
