// Other projects' filters, each with its candidate configurations.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "bench/filter_adapter.h"

namespace linebloom::bench {

struct Configuration {
  std::string name;
  // A filter of at least `bits` bits, for about `key_count` keys.
  std::function<std::shared_ptr<FilterAdapter>(std::uint64_t bits, std::uint64_t key_count)> make;
  // The same bits on integer keys, which are cheap to calibrate with. Empty if `make` takes both.
  decltype(make) make_for_integers = nullptr;
};

struct Peer {
  std::string name;
  std::vector<Configuration> configurations;
  std::vector<CallMode> insert_modes = {CallMode::kBulk, CallMode::kLoop};
  std::vector<CallMode> query_modes = {CallMode::kBulk, CallMode::kLoop};
  Role role = Role::kPeer;
  bool blocked = true;  // if not, a key costs several cache lines, and large filters fill slowly
  bool power_of_two = false;
  std::uint64_t max_bits = std::numeric_limits<std::uint64_t>::max();
};

// The peers of this build, the fastest first. There are none without LINEBLOOM_PEERS_DIR.
std::vector<Peer> make_peers(KeyKind kind);

Peer make_boost_peer(KeyKind kind);
Peer make_boost_huge_page_peer(KeyKind kind);
Peer make_acero_peer();
Peer make_parquet_peer();
Peer make_sbbf_peer();
Peer make_fastbloom_peer();
Peer make_libbloom_peer();

}  // namespace linebloom::bench
