// Binds a filter type to a key kind, so that passing the other kind does not compile. Everything
// else, threading rules included, comes from the filter type.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "linebloom/block_filter.h"
#include "linebloom/error.h"
#include "linebloom/open_any.h"

namespace linebloom {

template <KeyKind kKind, class Filter>
class Keyed final : public Filter {
  static constexpr bool kIsInsertNoexcept = noexcept(std::declval<Filter&>().insert(Hash{}));
  template <class Target>
  static constexpr bool kCanInline = std::same_as<Filter, BlockFilter>&& Target::kHasInlineProbe;

 public:
  explicit Keyed(const typename Filter::Options& options,
                 std::pmr::memory_resource* memory_resource = nullptr)
      : Filter(kKind, options, memory_resource) {}
  // For fixed and concurrent filters; see BlockFilter.
  Keyed(const typename Filter::Options& options,
        std::span<std::byte> buffer) requires(Filter::kType == FilterType::kFixed)
      : Filter(kKind, options, buffer) {}
  explicit Keyed(Filter&& filter) : Filter(check_key_kind(std::move(filter))) {}

  using Filter::insert;
  using Filter::insert_if_absent;
  using Filter::may_contain;

  template <KeyOrHash<kKind> Key>
  Hash hash_key(const Key& key) const noexcept {
    if constexpr (std::same_as<Key, Hash>) {
      return key;
    } else {
      return Filter::hash_key(key);
    }
  }
  template <KeyOrHash<kKind> Key>
  [[gnu::always_inline]] void prefetch(const Key& key) const noexcept {
    Filter::prefetch(hash_key(key));
  }

  // `Target` is not for callers; see detail/inline_probe.h.
  template <KeyOf<kKind> Key, class Target = detail::CompileTarget>
  void insert(const Key& key) noexcept(kIsInsertNoexcept) {
    if constexpr (kCanInline<Target>) {
      this->template probe_key<Target, true>(hash_key(key));
    } else {
      Filter::insert(hash_key(key));
    }
  }
  template <KeyOf<kKind> Key, class Target = detail::CompileTarget>
  bool may_contain(const Key& key) const noexcept {
    if constexpr (kCanInline<Target>) {
      return this->template probe_key<Target, false>(hash_key(key));
    } else {
      return Filter::may_contain(hash_key(key));
    }
  }
  template <KeyOf<kKind> Key, class Target = detail::CompileTarget>
  bool insert_if_absent(const Key& key) noexcept(kIsInsertNoexcept) {
    if constexpr (kCanInline<Target>) {
      return !this->template probe_key<Target, true>(hash_key(key));
    } else {
      return Filter::insert_if_absent(hash_key(key));
    }
  }

  void insert_many(const KeysOf<kKind>& keys, const BulkOptions& options = {}) {
    Filter::insert_many(keys, options);
  }
  std::size_t may_contain_many(const KeysOf<kKind>& keys, const Answers& out,
                               const BulkOptions& options = {}) const {
    return Filter::may_contain_many(keys, out, options);
  }
  std::size_t insert_if_absent_many(const KeysOf<kKind>& keys, const Answers& out,
                                    const BulkOptions& options = {}) {
    return Filter::insert_if_absent_many(keys, out, options);
  }

  // Any other input range of keys, and braced lists.
  template <detail::KeyRangeOf<kKind> R>
  void insert_many(R&& keys, const BulkOptions& options = {}) {
    Filter::insert_many(keys, options);
  }
  template <detail::KeyRangeOf<kKind> R>
  std::size_t may_contain_many(R&& keys, const Answers& out,
                               const BulkOptions& options = {}) const {
    return Filter::may_contain_many(keys, out, options);
  }
  template <detail::KeyRangeOf<kKind> R>
  std::size_t insert_if_absent_many(R&& keys, const Answers& out, const BulkOptions& options = {}) {
    return Filter::insert_if_absent_many(keys, out, options);
  }
  void insert_many(detail::KeyList<kKind> keys, const BulkOptions& options = {}) {
    this->insert_stream(detail::RangeStream(keys), options);
  }
  std::size_t may_contain_many(detail::KeyList<kKind> keys, const Answers& out,
                               const BulkOptions& options = {}) const {
    return this->query_stream(detail::RangeStream(keys), out, options);
  }
  std::size_t insert_if_absent_many(detail::KeyList<kKind> keys, const Answers& out,
                                    const BulkOptions& options = {}) {
    return this->insert_stream_if_absent(detail::RangeStream(keys), out, options);
  }

  // The compiler quotes one of these lines, where it would list every failed constraint.
  template <detail::WrongKeyType<kKind> Key>
  void insert(const Key&) = delete;  // wrong key type
  template <detail::WrongKeyType<kKind> Key>
  bool may_contain(const Key&) const = delete;  // wrong key type
  template <detail::WrongKeyType<kKind> Key>
  bool insert_if_absent(const Key&) = delete;  // wrong key type
  template <detail::RangeOfWrongKeyType<kKind> R>
  void insert_many(R&&, BulkOptions = {}) = delete;  // wrong key type
  template <detail::RangeOfWrongKeyType<kKind> R>
  std::size_t may_contain_many(R&&, Answers, BulkOptions = {}) const = delete;  // wrong key type
  template <detail::RangeOfWrongKeyType<kKind> R>
  std::size_t insert_if_absent_many(R&&, Answers, BulkOptions = {}) = delete;  // wrong key type

  void insert_selected(const KeysOf<kKind>& keys, const Selection& selection) {
    Filter::insert_selected(keys, selection);
  }
  std::size_t may_contain_selected(const KeysOf<kKind>& keys, const Selection& selection,
                                   const RowOutput& out) const {
    return Filter::may_contain_selected(keys, selection, out);
  }
  std::size_t insert_if_absent_selected(const KeysOf<kKind>& keys, const Selection& selection,
                                        const RowOutput& out) {
    return Filter::insert_if_absent_selected(keys, selection, out);
  }

  BulkInserterOf<kKind> create_bulk_inserter(const BulkOptions& options = {}) {
    return BulkInserterOf<kKind>(Filter::create_bulk_inserter(options));
  }

  Keyed clone(std::pmr::memory_resource* memory_resource = nullptr) const {
    return adopt(*Filter::clone_any(memory_resource));
  }
  // An empty filter with the same settings and format version, and so compatible with this one.
  Keyed clone_empty(std::pmr::memory_resource* memory_resource = nullptr) const {
    return adopt(*Filter::clone_empty_any(memory_resource));
  }

  // For the filter types that have them.
  Keyed folded(std::uint64_t factor = 0) const { return Keyed(Filter::folded(factor)); }
  Keyed<kKind, BlockFilter> snapshot() const {
    return Keyed<kKind, BlockFilter>(Filter::snapshot());
  }

  static Keyed load(const std::filesystem::path& path, const ReadOptions& options = {}) {
    return adopt(*load_any(path, constrain(options)));
  }
  static Keyed from_bytes(std::span<const std::byte> bytes, const ReadOptions& options = {}) {
    return adopt(*any_from_bytes(bytes, constrain(options)));
  }
  // Consumes exactly one filter's bytes from `source`.
  static Keyed read(const ByteSource& source, const ReadOptions& options = {}) {
    return adopt(*read_any(source, constrain(options)));
  }

  // Read-only and zero-copy. A mapped file may be replaced by save(), but not modified in place.
  static std::unique_ptr<const Keyed> map(const std::filesystem::path& path,
                                          const ReadOptions& options = {}) {
    return adopt_read_only(*map_any(path, constrain(options)));
  }
  // `bytes` must be 8-byte aligned (64 is faster) and outlive the view.
  static std::unique_ptr<const Keyed> view(std::span<const std::byte> bytes,
                                           const ReadOptions& options = {}) {
    return adopt_read_only(*view_any(bytes, constrain(options)));
  }

 private:
  static Filter&& check_key_kind(Filter&& filter) {
    filter.require_key_kind(kKind);
    return std::move(filter);
  }

  static ReadOptions constrain(const ReadOptions& options) noexcept {
    return {.verify = options.verify,
            .key_kind = kKind,
            .type = Filter::kType,
            .memory_resource = options.memory_resource};
  }

  // Moves from a temporary whose type is Filter::kType.
  static Keyed adopt(AnyFilter& filter) {
    using Stored = std::conditional_t<Filter::kType == FilterType::kFixed, BlockFilter, Filter>;
    return Keyed(Filter(static_cast<Stored&&>(filter)));
  }
  // The temporary itself is not const; only its blocks must not be written.
  static std::unique_ptr<const Keyed> adopt_read_only(const AnyFilter& filter) try {
    return std::make_unique<const Keyed>(adopt(const_cast<AnyFilter&>(filter)));
  } catch (const std::bad_alloc&) {
    detail::throw_out_of_memory();
  }
};

using IntFilter = Keyed<KeyKind::kInt, BlockFilter>;
using StringFilter = Keyed<KeyKind::kString, BlockFilter>;
// For any key type, or the tuple of several: FilterOf<Uuid>, FilterOf<std::int64_t, std::string>.
template <AnyKey... Fields>
using FilterOf = Keyed<kKeyKindOf<Fields...>, BlockFilter>;

}  // namespace linebloom
