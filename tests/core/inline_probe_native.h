// Single-key calls from a translation unit that is built for AVX2 on x86-64.
#pragma once

#include <cstdint>

#include "linebloom/keyed.h"

namespace linebloom::test {

bool has_inline_probe();
void insert_inline(IntFilter& filter, std::uint64_t key);
bool query_inline(const IntFilter& filter, std::uint64_t key);
bool insert_if_absent_inline(IntFilter& filter, std::uint64_t key);

}  // namespace linebloom::test
