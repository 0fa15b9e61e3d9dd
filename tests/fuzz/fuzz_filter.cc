// The file reader either rejects its input or returns a working filter that serializes identically.
// Each input is tested unmodified, and again with its checksums recomputed.
#include <linebloom/error.h>
#include <linebloom/open_any.h>
#include <linebloom/shard_filter.h>
#include <linebloom/window_filter.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>
#include <vector>

#include "tests/format/files.h"
#include "tests/format/recompute_checksums.h"

namespace linebloom::test {
namespace {

constexpr std::array<Hash, 4> kProbes = {{{0}, {1}, {1ULL << 32}, {~0ULL}}};

// Returns nullopt if `open` rejects the content of the input. Other errors propagate.
template <class Open>
auto try_open(Open open) -> std::optional<decltype(open())> {
  try {
    return open();
  } catch (const Error& error) {
    const ErrorCode code = error.code();
    if (code != ErrorCode::kCorrupt && code != ErrorCode::kNewerFormat &&
        code != ErrorCode::kIncompatible) {
      throw;
    }
    return std::nullopt;
  }
}

void insert_probes(AnyFilter& filter) {
  try {
    for (const Hash probe : kProbes) {
      filter.insert(probe);
      if (!filter.may_contain(probe)) std::abort();
    }
    filter.insert_many(kProbes);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kFull && error.code() != ErrorCode::kOutOfMemory) throw;
  }
}

void exercise_filter(const Bytes& bytes) {
  const auto view = try_open([&] { return view_any(bytes); });
  const auto copy = try_open([&] { return any_from_bytes(bytes); });
  if (view.has_value() != copy.has_value()) std::abort();
  if (!copy) return;

  AnyFilter& filter = **copy;
  if (filter.to_bytes() != bytes) std::abort();
  if (filter.may_contain_many(kProbes, {}) != (*view)->may_contain_many(kProbes, {})) std::abort();
  if (const double fill = filter.stats().fill; !(fill >= 0 && fill <= 1)) std::abort();

  if (filter.info().type == FilterType::kWindow) {
    auto& window = static_cast<WindowFilter&>(filter);
    if (window.span().count() != 0) window.advance_to(std::chrono::seconds(1030));
  }
  insert_probes(filter);
  if (filter.info().size_bytes() <= 16 * bytes.size()) any_from_bytes(filter.to_bytes());
}

void exercise_shard(const Bytes& bytes) {
  auto shard = try_open([&] { return ShardFilter::from_bytes(bytes); });
  if (!shard) return;
  if (shard->to_bytes() != bytes) std::abort();
  for (const Hash& probe : kProbes) {
    if (shard->sharding().shard_of(probe) != shard->index()) continue;
    shard->insert_many(std::span(&probe, 1));
    if (shard->may_contain_many(std::span(&probe, 1), {}) != 1) std::abort();
  }
}

}  // namespace
}  // namespace linebloom::test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace linebloom::test;
  const auto input = std::as_bytes(std::span(data, size));
  Bytes bytes(input.begin(), input.end());
  exercise_filter(bytes);
  recompute_checksums(bytes);
  exercise_filter(bytes);
  exercise_shard(bytes);
  return 0;
}
