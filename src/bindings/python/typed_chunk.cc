#include "typed_chunk.h"

#include <algorithm>
#include <utility>

namespace linebloom::python {
namespace {

// Keys that the library reads in place.
class BorrowedChunk final : public Chunk {
 public:
  explicit BorrowedChunk(const Keys& keys) : Chunk(keys.size()), keys_(keys) {}

  bool is_zero_copy() const noexcept override { return true; }
  Keys get_keys(std::size_t first, std::size_t count, const KeyHasher& /*hasher*/,
                ScratchBuffers& /*scratch*/) const override {
    return keys_.slice(first, count);
  }

 private:
  Keys keys_;
};

std::span<const std::byte> view_bytes(const StridedArray& items) {
  return std::as_bytes(std::span(items.data, items.size * items.width));
}

// Applies hash_value(hasher, value) to integers that were widened to 64 bits.
template <class HashValue>
class MappedIntChunk final : public Chunk {
 public:
  MappedIntChunk(std::unique_ptr<Chunk> integers, HashValue hash_value)
      : Chunk(integers->size()), integers_(std::move(integers)), hash_value_(hash_value) {}

  Keys get_keys(std::size_t first, std::size_t count, const KeyHasher& hasher,
                ScratchBuffers& scratch) const override {
    const std::span<Hash> hashes = scratch.reserve_hashes(count);
    decoder_.hash_keys(integers_->get_keys(first, count, decoder_, scratch_), hashes);
    for (Hash& hash : hashes) hash = hash_value_(hasher, hash.value);
    return hashes;
  }

 private:
  KeyHasher decoder_{KeyKind::kInt};  // the Hash of an integer is its value
  std::unique_ptr<Chunk> integers_;
  HashValue hash_value_;
  mutable ScratchBuffers scratch_;
};

template <class HashValue>
std::unique_ptr<Chunk> map_integers(std::unique_ptr<Chunk> integers, HashValue hash_value) {
  return std::make_unique<MappedIntChunk<HashValue>>(std::move(integers), hash_value);
}

class ParsedChunk final : public Chunk {
 public:
  ParsedChunk(std::unique_ptr<StringChunk> strings, KeyKind kind, bool is_binary)
      : Chunk(strings->size()),
        strings_(std::move(strings)),
        kind_(kind),
        accepts_bytes_(is_binary && kind == KeyKind::kUuid) {}

  Keys get_keys(std::size_t first, std::size_t count, const KeyHasher& hasher,
                ScratchBuffers& scratch) const override {
    is_valid_.assign(count, 1);
    clear_null_flags(first, is_valid_);
    const std::span<Hash> hashes = scratch.reserve_hashes(count);
    for (std::size_t i = 0; i < count; ++i) {
      if (is_valid_[i] == 0) continue;
      const std::string_view value = strings_->get_string(first + i);
      hashes[i] = accepts_bytes_ && value.size() == sizeof(Uuid) ? hasher.hash_key(copy_uuid(value))
                                                                 : hasher.hash_text(kind_, value);
    }
    return hashes;
  }

 private:
  std::unique_ptr<StringChunk> strings_;
  KeyKind kind_;
  bool accepts_bytes_;
  mutable std::vector<std::uint8_t> is_valid_;
};

class TupleChunk final : public Chunk {
 public:
  TupleChunk(std::vector<std::unique_ptr<Chunk>> chunks, const LazyHasher& hasher)
      : Chunk(chunks[0]->size()), hasher_(hasher) {
    for (auto& chunk : chunks) {
      const KeyKind kind = get_field_kind(hasher.get().key_kind(), fields_.size());
      fields_.push_back({std::move(chunk), hasher.create_hasher(kind), {}});
    }
  }

  bool is_zero_copy() const noexcept override {
    return std::ranges::all_of(fields_, [](const Field& f) { return f.chunk->is_zero_copy(); });
  }
  bool has_nulls() const noexcept override {
    return std::ranges::any_of(fields_, [](const Field& f) { return f.chunk->has_nulls(); });
  }
  void clear_null_flags(std::size_t first, std::span<std::uint8_t> flags) const override {
    for (const Field& field : fields_) field.chunk->clear_null_flags(first, flags);
  }

  Keys get_keys(std::size_t first, std::size_t count, const KeyHasher& hasher,
                ScratchBuffers& scratch) const override {
    columns_.clear();
    for (Field& field : fields_) {
      const Keys keys = field.chunk->get_keys(first, count, field.hasher, field.scratch);
      // A tuple's hash depends only on its fields' hashes, and an integer is its own hash.
      const std::uint64_t* hashes = keys.get_precomputed_hashes();
      columns_.push_back(hashes == nullptr ? keys : Keys(std::span(hashes, count)));
    }
    const Keys tuples = Keys::from_columns(columns_);
    if (tuples.matches_key_kind(hasher.key_kind())) return tuples;
    if (!column_hasher_) column_hasher_ = hasher_.create_hasher(tuples.storage().kind);
    const std::span<Hash> hashes = scratch.reserve_hashes(count);
    column_hasher_->hash_keys(tuples, hashes);
    return hashes;
  }

 private:
  struct Field {
    std::unique_ptr<Chunk> chunk;
    KeyHasher hasher;
    ScratchBuffers scratch;
  };

  LazyHasher hasher_;
  mutable std::vector<Field> fields_;
  mutable std::vector<Keys> columns_;
  mutable std::optional<KeyHasher> column_hasher_;
};

}  // namespace

std::unique_ptr<Chunk> make_time_chunk(const StridedArray& counts, std::chrono::nanoseconds unit) {
  std::unique_ptr<Chunk> integers = make_int_chunk(counts, true);
  if (integers->is_zero_copy()) {
    ScratchBuffers unused;
    return std::make_unique<BorrowedChunk>(Keys::from_times(
        integers->get_keys(0, counts.size, KeyHasher(KeyKind::kInt), unused), unit));
  }
  return map_integers(std::move(integers),
                      [unit](const KeyHasher& /*hasher*/, std::uint64_t count) {
                        return KeyHasher::hash_time(static_cast<std::int64_t>(count), unit);
                      });
}

std::unique_ptr<Chunk> make_decimal_chunk(const StridedArray& coefficients, int scale) {
  return std::make_unique<BorrowedChunk>(
      Keys::from_decimals(view_bytes(coefficients), coefficients.width, scale));
}

std::unique_ptr<Chunk> make_word_pair_chunk(const StridedArray& items, KeyKind kind) {
  return std::make_unique<BorrowedChunk>(kind == KeyKind::kUuid
                                             ? Keys::from_uuids(view_bytes(items))
                                             : Keys::from_int128s(view_bytes(items)));
}

std::unique_ptr<Chunk> make_widened_chunk(const StridedArray& items, bool is_signed, KeyKind kind) {
  std::unique_ptr<Chunk> integers = make_int_chunk(items, is_signed);
  if (kind == KeyKind::kInt) return integers;
  return map_integers(
      std::move(integers), [is_signed, kind](const KeyHasher& hasher, std::uint64_t bits) {
        const Int128 value = is_signed ? Int128{static_cast<std::int64_t>(bits)} : Int128{bits};
        return kind == KeyKind::kDecimal ? hasher.hash_key(Decimal{value}) : hasher.hash_key(value);
      });
}

std::unique_ptr<Chunk> make_parsed_chunk(std::unique_ptr<StringChunk> strings, KeyKind kind,
                                         bool is_binary) {
  if (kind == KeyKind::kString) return strings;
  return std::make_unique<ParsedChunk>(std::move(strings), kind, is_binary);
}

std::unique_ptr<Chunk> make_tuple_chunk(std::vector<std::unique_ptr<Chunk>> fields,
                                        const LazyHasher& hasher) {
  if (fields.size() == 1) return std::move(fields[0]);
  return std::make_unique<TupleChunk>(std::move(fields), hasher);
}

}  // namespace linebloom::python
