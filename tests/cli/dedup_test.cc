#include <csignal>
#include <random>
#include <unordered_set>

#include "kernels/format1_string_hash.h"
#include "linebloom/window_filter.h"
#include "tool_fixture.h"

namespace linebloom::cli {
namespace {

using ToolDedup = ToolTest;
using ToolApproximate = ToolTest;

// Many more distinct lines than dedup checks in one pass.
constexpr const char* kWriteLargeInput = "seq 1000000 1599999 > keys";

TEST_F(ToolDedup, KeepsFirstOccurrencesInOrder) {
  EXPECT_EQ(expect_success("printf 'b\na\nb\nc\na\n' | linebloom dedup"), "b\na\nc\n");
  EXPECT_EQ(expect_success("linebloom dedup"), "");
}

TEST_F(ToolDedup, IsExactAtEveryDuplicateRatio) {
  for (const unsigned key_range : {100U, 250'000U, 100'000'000U}) {
    std::mt19937 random(key_range);
    std::unordered_set<unsigned> seen;
    std::string lines;
    std::string expected;
    for (int i = 0; i < 500'000; ++i) {
      const unsigned key = random() % key_range;
      const std::string line = std::string(key % 64, 'x') + std::to_string(key);
      lines += line + (i % 7 == 0 ? "\r\n\n" : "\n");
      if (seen.insert(key).second) expected += line + "\n";
    }
    write_file("keys", lines);
    write_file("expected", expected);
    expect_success("linebloom dedup keys | cmp - expected");
    expect_success(
        "mkdir -p spool; cat keys | TMPDIR=spool linebloom dedup | cmp - expected; rmdir spool");
  }
}

TEST_F(ToolDedup, StartsAtTheCurrentFileOffset) {
  expect_success(kWriteLargeInput);
  expect_success("(read header; linebloom dedup) < keys | cmp - <(tail -n +2 keys)");
}

TEST_F(ToolDedup, RemovesByteOrderMarksInBothPasses) {
  expect_success("(seq -f '\uFEFF%.0f' 400000; seq 400000) > keys");
  expect_success("linebloom dedup keys | cmp - <(seq 400000)");
}

TEST_F(ToolDedup, IsExactForLongLinesAcrossARehash) {
  std::string lines;
  for (const std::size_t length : {127, 128, 16'383, 16'384, 1 << 21, (1 << 21) - 1}) {
    lines += std::string(length, 'x') + "\n";
  }
  write_file("long_lines", lines);
  expect_success("(cat long_lines; seq 50000) > expected");
  expect_success("cat expected expected | linebloom dedup | cmp - expected");
}

// dedup blocks on its output pipe, so after this much output it is paused in the second pass.
constexpr std::size_t kSecondPassOutputBytes = 8 * 300'000;

TEST_F(ToolDedup, IgnoresLinesAppendedAfterItsFirstPass) {
  expect_success(kWriteLargeInput);
  const std::string expected = read_file("keys");
  Process dedup = start_command("linebloom dedup keys");
  const std::string output_prefix = dedup.receive(kSecondPassOutputBytes);
  expect_success("seq 1500000 1700000 >> keys");
  const ProcessResult result = dedup.finish();
  EXPECT_EQ(result.exit_status, 0);
  EXPECT_TRUE(output_prefix + result.output == expected);
}

TEST_F(ToolDedup, FailsIfTheInputChangesBetweenPasses) {
  for (const char* change : {"echo 1400000 | dd of=keys bs=8 seek=500000 conv=notrunc status=none",
                             "truncate -s 4000000 keys"}) {
    expect_success(kWriteLargeInput);
    const std::string expected = read_file("keys");
    Process dedup = start_command("linebloom dedup keys");
    const std::string output_prefix = dedup.receive(kSecondPassOutputBytes);
    expect_success(change);
    const ProcessResult result = dedup.finish();
    expect_error(result, "keys changed while it was being read");
    EXPECT_TRUE(expected.starts_with(output_prefix + result.output));
  }
}

TEST_F(ToolApproximate, DropsEveryDuplicateAndFewUniqueLines) {
  expect_success("(seq 1500000; seq 1500000) | linebloom dedup --approximate --fpr 0.01 > out");
  expect_success("LC_ALL=C sort -cnu out");
  EXPECT_GE(std::stoi(expect_success("wc -l < out")), 1'485'000);
}

// Each line's second word cancels the term of its first in format 1's hash.
std::string generate_format1_collisions(std::size_t line_count) {
  const auto invert = [](std::uint64_t odd) {
    std::uint64_t inverse = odd;
    while (inverse * odd != 1) inverse *= 2 - inverse * odd;
    return inverse;
  };
  namespace format1 = kernels::format1;
  std::string lines;
  for (std::uint64_t index = 10'000'000; lines.size() < 17 * line_count; ++index) {
    std::string line = std::to_string(index);
    const auto head = kernels::load_bytes<std::uint64_t>(line.data());
    const std::uint64_t tail =
        __builtin_bswap64(-format1::compute_term(head, 0) * invert(format1::kWordMultipliers[1])) *
        invert(format1::kCarry);
    line.append(reinterpret_cast<const char*>(&tail), sizeof tail);
    if (line.find_first_of({'\0', '\n', '\r'}) == std::string::npos) lines += line + '\n';
  }
  return lines;
}

TEST_F(ToolDedup, DistinguishesLinesThatShareAFormat1Hash) {
  const std::string lines = generate_format1_collisions(100'000);
  const KeyHasher hasher(KeyKind::kString, 0, 1);
  ASSERT_EQ(hasher.hash_key(lines.substr(0, 16)).value,
            hasher.hash_key(lines.substr(17, 16)).value);
  write_file("input", lines);
  expect_success("cat input input | linebloom dedup | cmp - input");
  EXPECT_GE(std::stoi(expect_success("linebloom dedup input --approximate --fpr 1e-6 | wc -l")),
            99'990);
}

TEST_F(ToolApproximate, ExpiresLinesOutsideTheWindow) {
  const std::string dedup = " | linebloom dedup --approximate --window 1k --fpr 1e-5 | grep -c a";
  EXPECT_EQ(expect_success("(echo a; seq 999; echo a)" + dedup), "1\n");
  EXPECT_EQ(expect_success("(echo a; seq 9999; echo a)" + dedup), "2\n");
}

TEST_F(ToolApproximate, ResumesWithTheSettingsOfItsState) {
  const std::string dedup = " | linebloom dedup --approximate --state s";
  for (const std::string options : {" --fpr 1e-4", " --window 1000"}) {
    const std::string with_options = dedup + options;
    expect_success("rm -f s");
    EXPECT_EQ(expect_success("seq 1 2" + with_options), "1\n2\n");
    EXPECT_EQ(expect_success("seq 1 3" + with_options), "3\n");
    EXPECT_EQ(expect_success("seq 1 4" + dedup), "4\n");
    EXPECT_EQ(expect_success("seq 1 5 | linebloom query s -v"), "5\n");
  }
}

TEST_F(ToolApproximate, RejectsAnIncompatibleStateFileWithoutModifyingIt) {
  const std::string dedup = "echo a | linebloom dedup --approximate --state ";
  expect_success(dedup + "all; " + dedup + "last --window 100; seq 100 > text");
  expect_success("linebloom build -o fixed; linebloom build -o int --keys int --grow");
  WindowStringFilter({.capacity = 100, .span = std::chrono::seconds(1)}).save(get_path("timed"));
  const std::string before = expect_success("cksum *");
  expect_failure(dedup + "all --fpr 0.02", "--fpr 0.001");
  expect_failure(dedup + "all --window 100", "without --window");
  expect_failure(dedup + "last --window 200", "--window 100");
  expect_failure(dedup + "fixed", "fixed size");
  expect_failure(dedup + "int", "integer keys");
  expect_failure(dedup + "timed", "time-based window");
  expect_failure(dedup + "text", "not a linebloom");
  EXPECT_EQ(expect_success("cksum *"), before);
}

TEST_F(ToolApproximate, SavesItsStateOnATerminationSignal) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    expect_success("rm -f s");
    Process dedup = start_command("exec linebloom dedup --approximate --state s --save-every 1e6");
    dedup.send("a\nunfinished");
    EXPECT_EQ(dedup.receive(2), "a\n");
    ::kill(dedup.pid(), signal);
    EXPECT_EQ(dedup.wait().exit_status, 128 + signal);
    EXPECT_EQ(expect_success("printf 'a\nunfinished\n' | linebloom query s"), "a\n");
  }
}

TEST_F(ToolApproximate, SavesWhileIdleAndLocksItsStateFile) {
  Process dedup = start_command("exec linebloom dedup --approximate --state s --save-every 0.2");
  for (const std::string line : {"a", "b"}) {
    dedup.send(line + "\n");
    EXPECT_EQ(dedup.receive(2), line + "\n");
    EXPECT_TRUE(
        wait_until([&] { return run_command("linebloom query s <<< " + line).exit_status == 0; }));
  }
  // This line is printed only after the save has completed.
  dedup.send("c\n");
  EXPECT_EQ(dedup.receive(2), "c\n");
  expect_failure("linebloom dedup --approximate --state s", "s is in use");
  ::kill(dedup.pid(), SIGKILL);
  dedup.wait();
  EXPECT_EQ(expect_success("printf 'a\nb\nd\n' | linebloom dedup --approximate --state s"), "d\n");
}

TEST_F(ToolApproximate, NeverRecordsALineThatItCouldNotWrite) {
  const std::string command = "linebloom dedup --approximate --state s --save-every 0";
  expect_failure("echo a | " + command + " > /dev/full", "No space left");
  Process dedup = start_command("exec " + command);
  dedup.send("a\n");
  EXPECT_EQ(dedup.receive(2), "a\n");
  dedup.close_output();
  dedup.send("b\n");
  EXPECT_EQ(dedup.wait().exit_status, 0);
  EXPECT_EQ(expect_success("printf 'a\nb\n' | " + command), "b\n");
}

TEST_F(ToolApproximate, RecordsTheLinesPrintedBeforeInvalidInput) {
  Process dedup = start_command("linebloom dedup --approximate --state s");
  dedup.send("a\n");
  EXPECT_EQ(dedup.receive(2), "a\n");
  dedup.send(std::string_view("\x1F\x8B\x08\0\nb\n", 7));
  expect_error(dedup.finish(), "NUL");
  EXPECT_EQ(expect_success("printf 'a\nb\n' | linebloom query s"), "a\n");
}

}  // namespace
}  // namespace linebloom::cli
