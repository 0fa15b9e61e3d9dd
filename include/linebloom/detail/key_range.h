// Adapts any input range of keys to the bulk calls, which read it as a stream of hashes.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <ranges>
#include <span>
#include <type_traits>

#include "linebloom/key_hasher.h"

namespace linebloom::detail {

template <class R>
using RangeKey = std::remove_cvref_t<std::ranges::range_reference_t<R>>;

// A range of keys or hashes that a Keys cannot borrow.
template <class R>
concept KeyRange = !std::convertible_to<R, Keys> && std::ranges::input_range<R> &&
                   (AnyKey<RangeKey<R>> || std::same_as<RangeKey<R>, Hash>);
template <class R, KeyKind kKind>
concept KeyRangeOf = KeyRange<R> && KeyOrHash<RangeKey<R>, kKind>;

// For deleted overloads, which give a short diagnostic.
template <class T, KeyKind kKind>
concept WrongKeyType = !KeyOf<T, kKind> && !std::convertible_to<const T&, Hash>;
template <class R, KeyKind kKind>
concept RangeOfWrongKeyType = !std::convertible_to<R, KeysOf<kKind>> && !KeyRangeOf<R, kKind>;

template <class Element>
Hash hash_element(const KeyHasher& hasher, const Element& element) noexcept {
  if constexpr (std::same_as<Element, Hash>) {
    return element;
  } else if constexpr (AnyKey<Element>) {
    return hasher.hash_key(element);
  } else {
    return element.compute_hash(hasher);
  }
}

// An element of a braced list, whose types may differ. It borrows the key.
template <KeyKind kKind>
class ListedKey {
 public:
  template <KeyOrHash<kKind> Key>
  ListedKey(const Key& key) noexcept
      : key_(&key), hash_key_([](const KeyHasher& hasher, const void* address) noexcept {
          return hash_element(hasher, *static_cast<const Key*>(address));
        }) {}

  Hash compute_hash(const KeyHasher& hasher) const noexcept { return hash_key_(hasher, key_); }

 private:
  const void* key_;
  Hash (*hash_key_)(const KeyHasher&, const void*) noexcept;
};
template <KeyKind kKind>
using KeyList = std::initializer_list<ListedKey<kKind>>;

class HashStream {
 public:
  // Fills `out`, or its front at the end of the stream. Sets `count` even if the range throws.
  virtual void read_hashes(const KeyHasher& hasher, std::span<Hash> out, std::size_t& count) = 0;

  KeyKind kind;                     // kNoKind if no check is needed
  std::optional<std::size_t> size;  // if the range is sized

 protected:
  HashStream(KeyKind key_kind, std::optional<std::size_t> key_count) noexcept
      : kind(key_kind), size(key_count) {}
  ~HashStream() = default;
};

// Each key is hashed before the iterator advances, since it may be a temporary or a reused buffer.
template <class R>
class RangeStream final : public HashStream {
 public:
  explicit RangeStream(R& keys)
      : HashStream(kKindOf<RangeKey<R>>, get_size(keys)),
        next_(std::ranges::begin(keys)),
        end_(std::ranges::end(keys)) {}

  void read_hashes(const KeyHasher& hasher, std::span<Hash> out, std::size_t& count) override {
    // A local index and iterator stay in registers; members could alias `out`.
    struct Progress {
      ~Progress() { result = index; }
      std::size_t& result;
      std::size_t index = 0;
    } progress{count};
    std::size_t& i = progress.index;
    if constexpr (std::ranges::random_access_range<R> &&
                  std::sized_sentinel_for<Sentinel, Iterator>) {
      std::size_t remaining = std::min(out.size(), static_cast<std::size_t>(end_ - next_));
      Iterator next = next_;
#pragma GCC unroll 8
      for (; remaining != 0; --remaining, ++i, ++next) out[i] = hash_element(hasher, *next);
      next_ = next;
    } else {
      for (; i < out.size() && next_ != end_; ++next_) {
        out[i] = hash_element(hasher, *next_);
        ++i;
      }
    }
  }

 private:
  using Iterator = std::ranges::iterator_t<R>;
  using Sentinel = std::ranges::sentinel_t<R>;

  static std::optional<std::size_t> get_size(R& keys) {
    if constexpr (std::ranges::sized_range<R>) {
      return static_cast<std::size_t>(std::ranges::size(keys));
    } else {
      return std::nullopt;
    }
  }

  Iterator next_;
  Sentinel end_;
};

}  // namespace linebloom::detail
