// Reads the keys that Java's KeyEncoder writes.
#pragma once

#include <cstddef>
#include <span>

#include "linebloom/key_hasher.h"

namespace linebloom::java {

// Hashes out.size() keys of the hasher's kind. Throws std::logic_error if `bytes` is too short.
void hash_encoded_keys(const KeyHasher& hasher, std::span<const std::byte> bytes,
                       std::span<Hash> out);

}  // namespace linebloom::java
