// A classic Bloom filter with the same bits and files as Guava's BloomFilter. Use it to exchange
// filters with Java; IntFilter and StringFilter are far faster. Link linebloom::classic.
//
// Threads: any number may call const members at once; a call that changes the filter needs
// exclusive access. A moved-from filter can only be assigned to or destroyed.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "linebloom/error.h"
#include "linebloom/keys.h"

namespace linebloom {

namespace classic {
struct Bits;
}

struct ClassicOptions {
  std::uint64_t capacity = 0;  // Guava's expectedInsertions; at least 1
  double fpr = 0.01;           // Guava's fpp; between 0 and 1
};

// The key types of Guava's integerFunnel(), longFunnel(), and stringFunnel(UTF_8) or
// byteArrayFunnel(). Guava's files don't record which one was used, so the reader must know.
template <class T>
concept ClassicKey = detail::OneOf<T, std::int32_t, std::int64_t, std::string_view>;

// A type that converts to Key losslessly.
template <class T, class Key>
concept FitsClassicKey = (IntKey<Key> && detail::Integer<T> && sizeof(T) <= sizeof(Key)) ||
                         (StringKey<Key> && TextKey<T>);

template <ClassicKey Key>
class LINEBLOOM_API ClassicFilter {
 public:
  using Options = ClassicOptions;

  explicit ClassicFilter(const Options& options);
  ClassicFilter(ClassicFilter&&) noexcept = default;
  ClassicFilter& operator=(ClassicFilter&&) noexcept = default;
  ClassicFilter(const ClassicFilter&) = delete;
  ClassicFilter& operator=(const ClassicFilter&) = delete;
  ~ClassicFilter() = default;

  // Like Java, these take strings of under 2 GiB; a longer one throws.
  template <FitsClassicKey<Key> T>
  void insert(const T& key) noexcept(IntKey<Key>) {
    set_bits(static_cast<Key>(key));
  }
  template <FitsClassicKey<Key> T>
  bool may_contain(const T& key) const noexcept(IntKey<Key>) {
    return has_bits(static_cast<Key>(key));
  }
  // Inserts the key and returns whether it was new, as Guava's put() does.
  template <FitsClassicKey<Key> T>
  bool insert_if_absent(const T& key) noexcept(IntKey<Key>) {
    return set_bits(static_cast<Key>(key));
  }

  unsigned k() const noexcept { return k_; }
  std::uint64_t size_bytes() const noexcept { return words_.size() * sizeof(std::uint64_t); }

  ClassicFilter clone() const;

  // What Guava's writeTo() writes. save() replaces `path` atomically and durably.
  std::vector<std::byte> to_bytes() const;
  void save(const std::filesystem::path& path) const;

  // What Guava's readFrom() reads. Anything but exactly one filter throws kCorrupt.
  static ClassicFilter from_bytes(std::span<const std::byte> bytes);
  static ClassicFilter load(const std::filesystem::path& path);

 private:
  explicit ClassicFilter(classic::Bits&& bits) noexcept;

  bool set_bits(Key key) noexcept(IntKey<Key>);
  bool has_bits(Key key) const noexcept(IntKey<Key>);

  unsigned k_;
  std::vector<std::uint64_t> words_;
};

extern template class ClassicFilter<std::int32_t>;
extern template class ClassicFilter<std::int64_t>;
extern template class ClassicFilter<std::string_view>;

}  // namespace linebloom
