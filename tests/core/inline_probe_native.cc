// Compiled with the flags that enable the inline probes, unlike the rest of its program.
#include "tests/core/inline_probe_native.h"

namespace linebloom::test {

bool has_inline_probe() { return detail::CompileTarget::kHasInlineProbe; }
void insert_inline(IntFilter& filter, std::uint64_t key) { filter.insert(key); }
bool query_inline(const IntFilter& filter, std::uint64_t key) { return filter.may_contain(key); }
bool insert_if_absent_inline(IntFilter& filter, std::uint64_t key) {
  return filter.insert_if_absent(key);
}

}  // namespace linebloom::test
