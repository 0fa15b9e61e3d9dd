#include "bench/peers/peer.h"

namespace linebloom::bench {

std::vector<Peer> make_peers([[maybe_unused]] KeyKind kind) {
#ifdef LINEBLOOM_BENCH_PEERS
  return {
      make_boost_peer(kind), make_boost_huge_page_peer(kind), make_acero_peer(),   make_sbbf_peer(),
      make_parquet_peer(),   make_fastbloom_peer(),           make_libbloom_peer()};
#else
  return {};
#endif
}

}  // namespace linebloom::bench
