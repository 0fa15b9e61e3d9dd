#include "linebloom/classic_filter.h"

#include <murmurhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <string>
#include <utility>

#include "src/classic/guava_file.h"
#include "src/platform/atomic_file.h"
#include "src/platform/file.h"
#include "src/platform/throw_error.h"

namespace linebloom {
namespace {

constexpr unsigned kWordBits = 64;

// The order of operations is Guava's, so that both round alike.
classic::Bits make_empty_bits(const ClassicOptions& options) {
  if (options.capacity == 0) throw_invalid_argument("capacity must be at least 1, got 0");
  if (!(options.fpr > 0 && options.fpr < 1)) {
    throw_invalid_argument("fpr must lie between 0 and 1, got ", options.fpr);
  }
  constexpr double kLn2 = std::numbers::ln2;
  const auto key_count = static_cast<double>(options.capacity);
  const double bit_count = std::trunc(-key_count * std::log(options.fpr) / (kLn2 * kLn2));
  const double word_count = std::max(1.0, std::ceil(bit_count / kWordBits));
  const double k = std::max(1.0, std::round(bit_count / key_count * kLn2));
  if (word_count > classic::kMaxWordCount) {
    throw_invalid_argument("capacity ", options.capacity, " at fpr ", options.fpr,
                           " is too large: a classic filter must be under 16 GiB");
  }
  if (k > classic::kMaxK) {
    throw_invalid_argument("fpr ", options.fpr, " needs ", k,
                           " bits set per key, but a classic filter sets at most ", classic::kMaxK);
  }
  classic::Bits bits{.k = static_cast<unsigned>(k), .words = {}};
  classic::resize(bits.words, static_cast<std::size_t>(word_count));
  return bits;
}

// The positions of one key's bits, by double hashing.
class Positions {
 public:
  Positions(std::string_view key, std::size_t word_count) : bit_count_(word_count * kWordBits) {
    if (key.size() > std::numeric_limits<std::int32_t>::max()) {
      throw_invalid_argument("a classic filter's keys must be under 2 GiB, got ", key.size(),
                             " bytes");
    }
    lmmh_x64_128(key.data(), static_cast<unsigned>(key.size()), 0, hash_.data());
  }

  template <IntKey Key>
  Positions(Key key, std::size_t word_count) noexcept : bit_count_(word_count * kWordBits) {
    static_assert(std::endian::native == std::endian::little);
    lmmh_x64_128(&key, sizeof key, 0, hash_.data());
  }

  std::uint64_t next() noexcept {
    const std::uint64_t position =
        (hash_[0] & std::numeric_limits<std::int64_t>::max()) % bit_count_;
    hash_[0] += hash_[1];
    return position;
  }

 private:
  std::array<std::uint64_t, 2> hash_{};
  std::uint64_t bit_count_;
};

std::uint64_t get_bit_mask(std::uint64_t position) {
  return std::uint64_t{1} << position % kWordBits;
}

}  // namespace

template <ClassicKey Key>
ClassicFilter<Key>::ClassicFilter(const Options& options)
    : ClassicFilter(make_empty_bits(options)) {}

template <ClassicKey Key>
ClassicFilter<Key>::ClassicFilter(classic::Bits&& bits) noexcept
    : k_(bits.k), words_(std::move(bits.words)) {}

template <ClassicKey Key>
bool ClassicFilter<Key>::set_bits(Key key) noexcept(IntKey<Key>) {
  Positions positions(key, words_.size());
  std::uint64_t added = 0;
  for (unsigned i = 0; i < k_; ++i) {
    const std::uint64_t position = positions.next();
    std::uint64_t& word = words_[position / kWordBits];
    added |= ~word & get_bit_mask(position);
    word |= get_bit_mask(position);
  }
  return added != 0;
}

template <ClassicKey Key>
bool ClassicFilter<Key>::has_bits(Key key) const noexcept(IntKey<Key>) {
  Positions positions(key, words_.size());
  for (unsigned i = 0; i < k_; ++i) {
    const std::uint64_t position = positions.next();
    if ((words_[position / kWordBits] & get_bit_mask(position)) == 0) return false;
  }
  return true;
}

template <ClassicKey Key>
ClassicFilter<Key> ClassicFilter<Key>::clone() const {
  classic::Bits copy{.k = k_, .words = {}};
  classic::resize(copy.words, words_.size());
  std::ranges::copy(words_, copy.words.begin());
  return ClassicFilter(std::move(copy));
}

template <ClassicKey Key>
std::vector<std::byte> ClassicFilter<Key>::to_bytes() const try {
  std::vector<std::byte> bytes;
  bytes.reserve(classic::kHeaderBytes + size_bytes());
  classic::write(k_, words_, [&](std::span<const std::byte> chunk) {
    bytes.insert(bytes.end(), chunk.begin(), chunk.end());
  });
  return bytes;
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

template <ClassicKey Key>
void ClassicFilter<Key>::save(const std::filesystem::path& path) const try {
  platform::AtomicFile file(path);
  classic::write(k_, words_, [&](std::span<const std::byte> chunk) { file.write(chunk); });
  file.commit();
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

template <ClassicKey Key>
ClassicFilter<Key> ClassicFilter<Key>::from_bytes(std::span<const std::byte> bytes) try {
  const auto source = [&](std::span<std::byte> buffer) {
    const std::size_t count = std::min(buffer.size(), bytes.size());
    std::copy_n(bytes.begin(), count, buffer.begin());
    bytes = bytes.subspan(count);
    return count;
  };
  return ClassicFilter(classic::read(source, bytes.size(), "the buffer"));
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

template <ClassicKey Key>
ClassicFilter<Key> ClassicFilter<Key>::load(const std::filesystem::path& path) try {
  const auto file = platform::File::open_to_read(path);
  const auto source = [&](std::span<std::byte> buffer) { return file.read(buffer); };
  return ClassicFilter(classic::read(source, file.size_bytes(), file.name()));
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

template class ClassicFilter<std::int32_t>;
template class ClassicFilter<std::int64_t>;
template class ClassicFilter<std::string_view>;

}  // namespace linebloom
