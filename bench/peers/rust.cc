// The crates fastbloom and sbbf-rs, through rust/src/lib.rs.
#include <cstring>

#include "bench/pages.h"
#include "bench/peers/peer.h"

#ifndef __GLIBCXX__
#error "rust/src/lib.rs reads std::string_view as libstdc++ lays it out"
#endif

extern "C" {
struct RustBatch {
  const std::uint64_t* ints;
  const std::string_view* strings;
  std::size_t count;
};
struct RustFilter;

RustFilter* fastbloom_new(std::size_t bits, std::uint32_t k);
void fastbloom_free(RustFilter* filter);
void fastbloom_clear(RustFilter* filter);
void fastbloom_insert(RustFilter* filter, RustBatch keys);
void fastbloom_query(const RustFilter* filter, RustBatch keys, std::uint8_t* out);
void sbbf_insert(void* bits, std::size_t size_bytes, RustBatch keys);
void sbbf_query(const void* bits, std::size_t size_bytes, RustBatch keys, std::uint8_t* out);
}

namespace linebloom::bench {
namespace {

RustBatch convert_batch(const Batch& keys) {
  return {keys.ints.data(), keys.strings.data(), keys.size()};
}

class FastbloomAdapter : public FilterAdapter {
 public:
  FastbloomAdapter(std::uint64_t bits, unsigned k)
      : size_bytes_((bits + 63) / 64 * 8), filter_(fastbloom_new(bits, k), fastbloom_free) {}

  std::uint64_t size_bytes() const override { return size_bytes_; }
  void clear() override { fastbloom_clear(filter_.get()); }
  void insert(const Batch& keys, CallMode /*call_mode*/) override {
    fastbloom_insert(filter_.get(), convert_batch(keys));
  }
  void query(const Batch& keys, std::uint8_t* out, CallMode /*call_mode*/) override {
    fastbloom_query(filter_.get(), convert_batch(keys), out);
  }

 private:
  std::uint64_t size_bytes_;
  std::unique_ptr<RustFilter, void (*)(RustFilter*)> filter_;
};

// sbbf-rs works on the caller's memory, in buckets of 256 bits.
class SbbfAdapter : public FilterAdapter {
 public:
  explicit SbbfAdapter(std::uint64_t bits)
      : size_bytes_((bits + 255) / 256 * 32),
        words_(allocate_words(size_bytes_, Paging::kDefault)) {}

  std::uint64_t size_bytes() const override { return size_bytes_; }
  void clear() override { std::memset(words_.get(), 0, size_bytes_); }
  void insert(const Batch& keys, CallMode /*call_mode*/) override {
    sbbf_insert(words_.get(), size_bytes_, convert_batch(keys));
  }
  void query(const Batch& keys, std::uint8_t* out, CallMode /*call_mode*/) override {
    sbbf_query(words_.get(), size_bytes_, convert_batch(keys), out);
  }

 private:
  std::uint64_t size_bytes_;
  Words words_;
};

}  // namespace

Peer make_sbbf_peer() {
  const auto make = [](std::uint64_t bits, std::uint64_t /*key_count*/) {
    return std::make_shared<SbbfAdapter>(bits);
  };
  return {"sbbf-rs", {{"foldhash", make}}, {CallMode::kLoop}, {CallMode::kLoop}};
}

Peer make_fastbloom_peer() {
  Peer peer{"fastbloom", {}, {CallMode::kLoop}, {CallMode::kLoop}};
  peer.blocked = false;
  // Fewer bits per key than the textbook's k are faster, at some cost in memory.
  for (const unsigned k : {2, 3, 5, 8, 14}) {
    const auto make = [k](std::uint64_t bits, std::uint64_t /*key_count*/) {
      return std::make_shared<FastbloomAdapter>(bits, k);
    };
    peer.configurations.push_back({"foldhash, k=" + std::to_string(k), make});
  }
  return peer;
}

}  // namespace linebloom::bench
