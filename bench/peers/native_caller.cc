// linebloom's single-key calls, from a caller that is compiled with the peers' flags.
#include "bench/single_key_adapter.h"

namespace linebloom::bench {
namespace {

struct NativeBuild {};

}  // namespace

std::shared_ptr<FilterAdapter> make_native_single_key_adapter(KeyKind kind, const Options& options,
                                                              Prefetching prefetching) {
  return make_single_key_adapter<NativeBuild>(kind, options, prefetching);
}

}  // namespace linebloom::bench
