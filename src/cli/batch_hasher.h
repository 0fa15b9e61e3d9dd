// Hashes successive batches of keys into one reused buffer.
#pragma once

#include <span>

#include "linebloom/key_hasher.h"
#include "page_array.h"

namespace linebloom::cli {

class BatchHasher {
 public:
  explicit BatchHasher(const KeyHasher& key_hasher) : key_hasher_(key_hasher) {}

  const KeyHasher& get_key_hasher() const noexcept { return key_hasher_; }

  // The result is valid until the next call.
  std::span<const Hash> hash_keys(const Keys& keys) {
    const std::span<Hash> hashes = buffer_.get_scratch(keys.size());
    key_hasher_.hash_keys(keys, hashes);
    return hashes;
  }

 private:
  KeyHasher key_hasher_;
  PageArray<Hash> buffer_;
};

}  // namespace linebloom::cli
