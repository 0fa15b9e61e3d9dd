// Hashes a batch of any kind and layout, a column at a time.
#pragma once

#include <cstdint>

#include "kernels/kernels.h"
#include "linebloom/keys.h"

namespace linebloom::hash {

struct BatchHasher {
  // Writes keys.count hashes: of the first keys, or if `indices` is not null, of those at the
  // indices.
  void hash_batch(const detail::KeyStorage& keys, const std::uint32_t* indices,
                  std::uint64_t* out) const noexcept;

  const kernels::Target& target;
  const kernels::Hashers& string_hashers;
  const detail::StringHashKey& string_key;
  const detail::StringHashKey& tuple_key;

 private:
  void hash_array(const detail::KeyStorage& keys, std::uint64_t* out) const noexcept;
  void hash_selected(detail::KeyStorage keys, const std::uint32_t* indices,
                     std::uint64_t* out) const noexcept;
  void hash_text(const detail::KeyStorage& keys, std::uint64_t* out) const noexcept;
  void hash_tuples(const detail::KeyStorage& keys, const std::uint32_t* indices,
                   std::uint64_t* out) const noexcept;
};

}  // namespace linebloom::hash
