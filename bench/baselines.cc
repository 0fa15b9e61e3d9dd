#include "bench/baselines.h"

#include <cstring>
#include <type_traits>

#include "bench/pages.h"
#include "kernels/scalar_block.h"
#include "linebloom/classic_filter.h"
#include "linebloom/key_hasher.h"

namespace linebloom::bench {
namespace {

template <class Key>
class ClassicAdapter : public FilterAdapter {
 public:
  explicit ClassicAdapter(const ClassicOptions& options) : options_(options), filter_(options) {}

  std::uint64_t size_bytes() const override { return filter_.size_bytes(); }
  void clear() override { filter_ = ClassicFilter<Key>(options_); }

  void insert(const Batch& batch, CallMode /*call_mode*/) override {
    for (const auto& key : batch.keys<Key>()) filter_.insert(key);
  }
  void query(const Batch& batch, std::uint8_t* out, CallMode /*call_mode*/) override {
    query_each(batch.keys<Key>(), out, [&](const auto& key) { return filter_.may_contain(key); });
  }

 private:
  ClassicOptions options_;
  ClassicFilter<Key> filter_;
};

// Owns as many blocks as a linebloom filter of this shape, also on huge pages.
class BlockArrayAdapter : public FilterAdapter {
 public:
  explicit BlockArrayAdapter(Shape shape)
      : shape_(shape), words_(allocate_words(shape.size_bytes(), Paging::kHuge)) {}

  std::uint64_t size_bytes() const override { return shape_.size_bytes(); }
  void clear() override { std::memset(words_.get(), 0, shape_.size_bytes()); }

 protected:
  detail::BlockView blocks() const {
    return detail::make_view({.k = shape_.k, .block_count = shape_.block_count}, words_.get());
  }

 private:
  Shape shape_;
  Words words_;
};

template <unsigned K>
class ScalarAdapter : public BlockArrayAdapter {
 public:
  using BlockArrayAdapter::BlockArrayAdapter;

  void insert(const Batch& batch, CallMode /*call_mode*/) override {
    batch.visit([&](auto keys) {
      const detail::BlockView local = blocks();
      for (const auto& key : keys) apply<kernels::Operation::kInsert>(local, key);
    });
  }
  void query(const Batch& batch, std::uint8_t* out, CallMode /*call_mode*/) override {
    batch.visit([&](auto keys) {
      query_each(keys, out, [this, local = blocks()](const auto& key) {
        return this->template apply<kernels::Operation::kQuery>(local, key);
      });
    });
  }

 private:
  template <kernels::Operation kOperation, class Key>
  bool apply(const detail::BlockView& blocks, const Key& key) const {
    return kernels::ScalarBlock<K, kFormatVersion>::template one<kOperation>(
        blocks, hasher_.hash_key(key).value);
  }

  KeyHasher hasher_{KeyKind::kString};
};

std::shared_ptr<FilterAdapter> make_scalar(Shape shape) {
  switch (shape.k) {
    case 2:
      return std::make_shared<ScalarAdapter<2>>(shape);
    case 4:
      return std::make_shared<ScalarAdapter<4>>(shape);
    case 8:
      return std::make_shared<ScalarAdapter<8>>(shape);
    default:
      return std::make_shared<ScalarAdapter<16>>(shape);
  }
}

std::shared_ptr<FilterAdapter> make_classic(KeyKind kind, const ClassicOptions& options) {
  if (kind == KeyKind::kInt) return std::make_shared<ClassicAdapter<std::int64_t>>(options);
  return std::make_shared<ClassicAdapter<std::string_view>>(options);
}

}  // namespace

Candidate make_classic_candidate(KeyKind kind, const Options& options) {
  return {"classic", Role::kBaseline, make_classic(kind, {options.capacity, options.fpr}),
          kSlowSampleSize};
}

Candidate make_scalar_candidate(KeyKind kind, const Options& options) {
  return {"scalar blocked", Role::kBaseline, make_scalar(shape_for(kind, options)), kSampleSize};
}

}  // namespace linebloom::bench
