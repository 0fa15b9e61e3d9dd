// libbloom, a classic filter.
#include <bloom.h>

#include <cmath>
#include <numbers>
#include <stdexcept>

#include "bench/peers/peer.h"

namespace linebloom::bench {
namespace {

class LibbloomAdapter : public FilterAdapter {
 public:
  // libbloom sizes from a key count of 1,000 or more and a rate, so this inverts its formula.
  LibbloomAdapter(std::uint64_t bits, std::uint64_t key_count) {
    const double bits_per_key = static_cast<double>(bits) / static_cast<double>(key_count);
    const double rate = std::exp(-bits_per_key * std::numbers::ln2 * std::numbers::ln2);
    const int entries = std::max(static_cast<int>(key_count), 1000);
    if (bloom_init(&filter_, entries, rate) != 0) throw std::runtime_error("bloom_init failed");
  }
  LibbloomAdapter(const LibbloomAdapter&) = delete;
  LibbloomAdapter& operator=(const LibbloomAdapter&) = delete;
  ~LibbloomAdapter() override { bloom_free(&filter_); }

  std::uint64_t size_bytes() const override { return filter_.bytes; }
  void clear() override { bloom_reset(&filter_); }

  void insert(const Batch& batch, CallMode /*call_mode*/) override {
    batch.visit([&](auto keys) {
      for (const auto& key : keys) apply(bloom_add, key);
    });
  }

  void query(const Batch& batch, std::uint8_t* out, CallMode /*call_mode*/) override {
    batch.visit([&](auto keys) {
      query_each(keys, out, [&](const auto& key) { return apply(bloom_check, key) == 1; });
    });
  }

 private:
  using Function = int(bloom*, const void*, int);

  int apply(Function& function, const std::uint64_t& key) {
    return function(&filter_, &key, sizeof key);
  }
  int apply(Function& function, std::string_view key) {
    return function(&filter_, key.data(), static_cast<int>(key.size()));
  }

  bloom filter_{};
};

}  // namespace

Peer make_libbloom_peer() {
  const auto make = [](std::uint64_t bits, std::uint64_t key_count) {
    return std::make_shared<LibbloomAdapter>(bits, key_count);
  };
  return {.name = "libbloom",
          .configurations = {{"classic", make}},
          .insert_modes = {CallMode::kLoop},
          .query_modes = {CallMode::kLoop},
          .blocked = false,
          .max_bits = std::numeric_limits<int>::max()};
}

}  // namespace linebloom::bench
