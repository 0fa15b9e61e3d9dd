// Compiles the kernels once per instruction set, and lists those that this CPU runs.

// Only targets with per-lane shifts and a fixed width beat the scalar code. Naming them also keeps
// the set the same under any -march. HWY_NEON << 1 is HWY_NEON_WITHOUT_AES, from Highway 1.0.4.
#define HWY_DISABLED_TARGETS \
  (~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | HWY_NEON << 1 | HWY_EMU128 | HWY_SCALAR))
#define HWY_COMPILE_ALL_ATTAINABLE
// Assertions would be the only use of Highway's compiled library.
#define HWY_IS_DEBUG_BUILD 0

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>

#include "kernels/format1_string_hash.h"
#include "kernels/kernels.h"
#include "kernels/scalar_block.h"
#include "kernels/string_hash.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/targets.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#undef LINEBLOOM_VECTOR_TARGET
#define LINEBLOOM_VECTOR_TARGET (HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128)
#if LINEBLOOM_VECTOR_TARGET
#include "kernels/layout-inl.h"
#include "kernels/vector_block-inl.h"
#include "kernels/shuffle_query-inl.h"
#include "kernels/string_hash-inl.h"
#include "kernels/string_lanes-inl.h"
#include "kernels/string_tile-inl.h"
#include "kernels/string_batch-inl.h"
#include "kernels/format1_strings-inl.h"
#endif
#include "kernels/bits-inl.h"
#include "kernels/rows-inl.h"
#include "kernels/probe-inl.h"
#include "kernels/partition-inl.h"
#include "kernels/word_hash-inl.h"
#include "kernels/format1_string_hash-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace linebloom::kernels::HWY_NAMESPACE {

#if !LINEBLOOM_VECTOR_TARGET
inline constexpr auto hash_string = hash_string_scalar;
#endif

template <class Strings>
void hash_strings(const StringHashKey& key, Strings strings, std::size_t count,
                  std::uint64_t* hashes) noexcept {
  start_batch(strings);
  std::size_t i = 0;
#if LINEBLOOM_VECTOR_TARGET
  i = hash_string_tiles(key, strings, count, hashes);
#endif
  for (; i < count; ++i) {
    strings.template prefetch<kOwnBytes>(i);
    hashes[i] = hash_string(key, strings[i]);
  }
}

inline std::uint64_t hash_format1_string(const StringHashKey& /*key*/,
                                         std::string_view string) noexcept {
  return kernels::format1::hash_string(string);
}

}  // namespace linebloom::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

namespace linebloom::kernels::HWY_NAMESPACE {

template <unsigned K, unsigned kVersion, Operation kOperation>
constexpr ProbeKernels make_probe_kernels() {
#if LINEBLOOM_VECTOR_TARGET
  using Block = VectorBlock<K, kVersion>;
#else
  using Block = ScalarBlock<K, kVersion>;
#endif
#if HWY_TARGET == HWY_AVX3
  using Tile = std::conditional_t<kOperation == Operation::kQuery, ShuffleQueryTile<K, kVersion>,
                                  MaskTile<Block, kOperation>>;
#else
  using Tile = MaskTile<Block, kOperation>;
#endif
  // Only x86 has a separate loop for kToL2; see choose_prefetch().
  constexpr Prefetch kFromMemory =
      HWY_ARCH_X86 && LINEBLOOM_VECTOR_TARGET ? Prefetch::kToL2 : Prefetch::kToL1;
  return {probe_one<Block, kOperation>,
          {Pipeline<Tile, kOperation, Prefetch::kNone>::run,
           Pipeline<Tile, kOperation, Prefetch::kToL1>::run,
           Pipeline<Tile, kOperation, kFromMemory>::run}};
}

template <unsigned K, unsigned kVersion>
constexpr LayoutKernels make_layout_kernels() {
  return {{make_probe_kernels<K, kVersion, Operation::kInsert>(),
           make_probe_kernels<K, kVersion, Operation::kQuery>(),
           make_probe_kernels<K, kVersion, Operation::kInsertIfAbsent>()},
          count_bits<K>};
}

template <unsigned kVersion, class... Strings>
constexpr FormatKernels make_format_kernels(HashersOf<Strings...> /*layouts*/) {
  return {.by_k = {make_layout_kernels<2, kVersion>(), make_layout_kernels<4, kVersion>(),
                   make_layout_kernels<8, kVersion>(), make_layout_kernels<16, kVersion>()},
          .hash_string = kVersion == 1 ? hash_format1_string : hash_string,
          .hashers = kVersion == 1 ? Hashers{format1::hash_strings<Strings>...}
                                   : Hashers{hash_strings<Strings>...},
          .select = select<kVersion>,
          .scatter = scatter<kVersion>};
}

constexpr Target make_target(const char* name) {
  return {.name = name,
          .by_version = {make_format_kernels<1>(Hashers()), make_format_kernels<2>(Hashers())},
          .hash_word_pairs = hash_word_pairs,
          .hash_word_columns = hash_word_columns,
          .gather = gather,
          .count_positives = count_positives,
          .compress_rows = compress_rows,
          .find_max_row = find_max_row,
          .unite = combine<true>,
          .intersect = combine<false>,
          .is_equal = is_equal,
          .fold = fold};
}

}  // namespace linebloom::kernels::HWY_NAMESPACE

#if HWY_ONCE
namespace linebloom::kernels {
namespace {

struct Candidate {
  bool (*is_supported)();
  Target target;
};

constexpr bool is_always_supported() { return true; }

#if HWY_ARCH_X86
// The compiler's run-time check includes the operating system's support for the registers.
[[maybe_unused]] bool has_avx2() {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
         __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma");
}

[[maybe_unused]] bool has_avx512() {
  return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
         __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512cd");
}
#endif

// ThreadSanitizer cannot tell that a vector load beside a locked writer is safe, so its builds get
// only the scalar target, which uses atomics. Every AArch64 CPU has NEON, and no kernel uses the
// AES instructions that Highway 1.0.3 includes in that target.
// clang-format off
constexpr std::array kCandidates{
#if !HWY_IS_TSAN
#if HWY_TARGETS & HWY_AVX3
    Candidate{has_avx512, N_AVX3::make_target("avx512")},
#endif
#if HWY_TARGETS & HWY_AVX2
    Candidate{has_avx2, N_AVX2::make_target("avx2")},
#endif
#if HWY_TARGETS & (HWY_NEON << 1)
    Candidate{is_always_supported, N_NEON_WITHOUT_AES::make_target("neon")},
#elif HWY_TARGETS & HWY_NEON
    Candidate{is_always_supported, N_NEON::make_target("neon")},
#endif
#endif
    Candidate{is_always_supported, (HWY_CHOOSE_FALLBACK(make_target))("scalar")},
};
// clang-format on

struct SupportedTargets {
  SupportedTargets() {
    for (const Candidate& candidate : kCandidates) {
      if (candidate.is_supported()) targets[count++] = &candidate.target;
    }
  }

  std::array<const Target*, kCandidates.size()> targets{};
  std::size_t count = 0;
};

}  // namespace

std::span<const Target* const> get_supported_targets() noexcept {
  static const SupportedTargets supported;
  return {supported.targets.data(), supported.count};
}

}  // namespace linebloom::kernels
#endif
