#include "kernels/format1_string_hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace linebloom::kernels::format1 {

std::uint64_t hash_long_string(std::string_view key) noexcept {
  return XXH3_64bits(key.data(), key.size());
}

}  // namespace linebloom::kernels::format1
