// build, add, merge, intersect and fold.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "linebloom/keyed.h"
#include "tool_fixture.h"

namespace linebloom::cli {
namespace {

using ToolBuild = ToolTest;
using ToolAdd = ToolTest;
using ToolMerge = ToolTest;
using ToolIntersect = ToolTest;
using ToolFold = ToolTest;

TEST_F(ToolBuild, ContainsEveryKeyAtTheRequestedRate) {
  for (const std::string kind : {"text", "int"}) {
    expect_success("seq 100000 | linebloom build -o f --fpr 0.02 --keys " + kind);
    EXPECT_EQ(expect_success("seq 100000 | linebloom query f -c"), "100000\n");
    // 4,000 expected, with a standard deviation of about 75.
    const int false_positive_count =
        std::stoi(expect_success("seq 100001 300000 | linebloom query f -c"));
    EXPECT_LT(false_positive_count, 4300);
    EXPECT_GT(false_positive_count, 3000);
    EXPECT_EQ(get_info_field("f", "capacity"), "100000");
  }
}

TEST_F(ToolBuild, MatchesTheLibraryFromAFileOrAPipe) {
  StringFilter expected({.capacity = 3, .fpr = 0.001, .seed = 9});
  for (const char* key : {"ant", "bee", "żuk"}) expected.insert(key);
  expected.save(get_path("expected"));
  write_file("keys", "ant\nbee\nżuk\nant\n");
  expect_success("linebloom build keys -o a --fpr 0.1% --seed 9 && cmp a expected");
  expect_success("cat keys | linebloom build - -o b --fpr 1e-3 --seed 9 && cmp b expected");
  expect_success("linebloom build -o c --fpr 0.001 --seed 9 --capacity 3 < keys && cmp c expected");
}

TEST_F(ToolBuild, StoresTheSeedInTheFile) {
  expect_success("seq 5000 | linebloom build -o f --seed 18446744073709551615");
  EXPECT_EQ(expect_success("seq 5000 | linebloom query f -c"), "5000\n");
  EXPECT_EQ(get_info_field("f", "seed"), "18446744073709551615");
}

TEST_F(ToolBuild, SizesForDistinctKeysNotForLines) {
  expect_success("for i in {1..50}; do seq 1000; done | linebloom build -o f");
  EXPECT_EQ(get_info_field("f", "capacity"), "1000");
  for (const std::string kind : {"text", "int"}) {
    for (const int count : {16385, 40000, 123456}) {
      expect_success("seq 4096 4096 " + std::to_string(4096 * count) + " > keys");
      expect_success("cat keys keys | linebloom build -o f --keys " + kind);
      EXPECT_GE(get_info_number("f", "capacity"), count);
      EXPECT_LE(get_info_number("f", "capacity"), count * 1.11);
    }
  }
}

TEST_F(ToolBuild, IsIndependentOfLineOrder) {
  expect_success("(seq 90000; seq 50000) > keys; linebloom build keys -o a");
  expect_success("tac keys | linebloom build -o b && cmp a b");
}

TEST_F(ToolBuild, IncreasesTheCapacityForASkewedKeySet) {
  const Shape shape = shape_for(KeyKind::kInt, {.capacity = 50, .fpr = 1e-4});
  const std::uint64_t count = capacity_for(KeyKind::kInt, shape, 1e-4);
  const auto is_overfull = [&](std::uint64_t first) {
    IntFilter filter({.capacity = count, .fpr = 1e-4});
    for (std::uint64_t key = first; key < first + count; ++key) filter.insert(key);
    return filter.stats().overfull;
  };
  std::uint64_t first = 0;
  while (!is_overfull(first))
    ASSERT_LT(first += count, 100'000'000) << "no key set overfills the filter";
  expect_success("seq " + std::to_string(first) + " " + std::to_string(first + count - 1) +
                 " > keys");
  expect_success(
      "linebloom build keys -o f --keys int --fpr 1e-4 && linebloom query f keys | cmp - keys");
  EXPECT_EQ(get_info_field("f", "overfull"), "false");
}

TEST_F(ToolBuild, BuildsAnEmptyFilterFromEmptyInput) {
  expect_success("linebloom build -o f");
  EXPECT_EQ(expect_success("seq 100 | linebloom query f -vc"), "100\n");
}

TEST_F(ToolBuild, RejectsKeysBeyondAnExplicitCapacity) {
  expect_success("echo old | linebloom build -o f && cp f before");
  expect_failure("seq 3000 | linebloom build -o f --capacity 1000", "pass a larger --capacity");
  expect_success("cmp f before");
  expect_success("for i in 1 2 3; do seq 1000; done | linebloom build -o f --capacity 1000");
}

TEST_F(ToolBuild, RejectsAnOutputThatIsAlsoTheInput) {
  write_file("keys", "a\n");
  expect_failure("linebloom build keys -o ./keys", "is also the input");
  expect_failure("linebloom build -o keys < keys", "is also the input");
  EXPECT_EQ(read_file("keys"), "a\n");
}

TEST_F(ToolBuild, NeverOverwritesAFileThatIsNotAFilter) {
  expect_success("seq 1000 > keys; echo a > short; ln -s keys link; linebloom build keys -o f");
  const std::string checksums = expect_success("cksum *");
  for (const std::string path : {"keys", "short", "link"}) {
    for (const std::string command :
         {"build -o ", "merge f f -o ", "dedup --approximate --state "}) {
      expect_error(start_command(("linebloom " + command).append(path)).wait(),
                   path + " is not a linebloom filter");
    }
  }
  EXPECT_EQ(expect_success("cksum *"), checksums);
}

TEST_F(ToolBuild, OverwritesAnEmptyFileOrACorruptFilter) {
  expect_success(
      "seq 1000 > keys; linebloom build keys -o f; touch empty; head -c 500 f > truncated");
  expect_success("linebloom build keys -o empty && cmp f empty");
  expect_success("linebloom build keys -o truncated && cmp f truncated");
}

TEST_F(ToolBuild, RejectsInvalidOptionsBeforeReadingInput) {
  expect_error(start_command("linebloom build -o f --fpr 5").wait(), "fpr");
  expect_error(start_command("linebloom build -o f --capacity 1e17").wait(), "capacity");
  expect_error(start_command("linebloom build -o nowhere/f").wait(), "No such file");
  expect_error(start_command("linebloom build -o .").wait(), "regular file");
}

TEST_F(ToolAdd, MatchesASingleBuild) {
  expect_success("seq 1000 | linebloom build -o f --capacity 2k --keys int");
  expect_success("seq 1001 2000 | linebloom add f");
  expect_success("seq 2000 | linebloom build -o whole --keys int && cmp f whole");
}

TEST_F(ToolAdd, RejectsAnOverfullResultWithoutModifyingTheFile) {
  expect_success("seq 1000 | linebloom build -o f && cp f before");
  expect_failure("seq 3000 | linebloom add f", "--grow");
  expect_success("cmp f before");
  expect_success("seq 1000 | linebloom add f");
}

TEST_F(ToolAdd, NeverOverfillsAGrowingFilter) {
  expect_success("seq 100 | linebloom build -o f --grow --capacity 100");
  expect_success("seq 101 100000 | linebloom add f");
  EXPECT_EQ(get_info_field("f", "type"), "growing");
  EXPECT_GT(get_info_number("f", "part_count"), 1);
  EXPECT_EQ(expect_success("seq 100000 | linebloom query f -c"), "100000\n");
  EXPECT_LT(std::stoi(expect_success("seq 100001 200000 | linebloom query f -c")), 1100);
}

TEST_F(ToolAdd, LosesNoKeysWithConcurrentWriters) {
  expect_success("linebloom build -o f --capacity 1M && linebloom build -o empty --capacity 1M");
  expect_success(
      "for i in {1..8}; do (seq ${i}0000 ${i}4999 | linebloom add f;"
      " linebloom merge f empty -o f; seq ${i}5000 ${i}9999 | linebloom add f) & done; wait");
  EXPECT_EQ(expect_success("seq 10000 89999 | linebloom query f -c"), "80000\n");
}

TEST_F(ToolAdd, LoadsAFileReplacedWhileWaitingForTheLock) {
  expect_success("echo old | linebloom build -o f --capacity 100");
  const int lock_descriptor = ::open(get_path("f").c_str(), O_RDONLY | O_CLOEXEC);
  ASSERT_EQ(::flock(lock_descriptor, LOCK_EX), 0);
  Process blocked_add = start_command("exec linebloom add f <<< late");
  ASSERT_TRUE(wait_until_blocked_on_lock(blocked_add));
  expect_success("echo new | linebloom build -o g --capacity 100 && mv g f");
  ::close(lock_descriptor);
  EXPECT_EQ(blocked_add.finish().exit_status, 0);
  EXPECT_EQ(expect_success("printf 'old\nnew\nlate\n' | linebloom query f"), "new\nlate\n");
}

TEST_F(ToolAdd, DoesNotHoldTheLockWhileReadingInput) {
  expect_success("linebloom build -o f --capacity 100");
  Process slow = start_command("linebloom add f");
  // This exceeds the pipe capacity, so send() returns only once the tool is reading.
  slow.send("slow" + std::string(1 << 20, '\n'));
  expect_success("echo quick | linebloom add f");
  EXPECT_EQ(slow.finish().exit_status, 0);
  EXPECT_EQ(expect_success("printf 'slow\nquick\n' | linebloom query f -c"), "2\n");
}

TEST_F(ToolAdd, RejectsAFilterWhoseSeedChangedWhileReadingInput) {
  expect_success("linebloom build -o f --capacity 100");
  Process add = start_command("linebloom add f");
  add.send("key" + std::string(1 << 20, '\n'));
  expect_success("linebloom build -o f --capacity 100 --seed 1 && cp f before");
  expect_error(add.finish(), "another seed");
  expect_success("cmp f before");
}

TEST_F(ToolAdd, RejectsAFileThatIsNotAFilter) {
  expect_success("seq 100 > keys");
  expect_failure("linebloom add missing keys", "missing");
  expect_failure("linebloom add keys keys", "not a linebloom");
  EXPECT_EQ(expect_success("ls -A; wc -l < keys"), "keys\n100\n");
}

TEST_F(ToolMerge, MatchesASingleBuildEvenIfTheOutputIsAnInput) {
  expect_success(
      "for i in 1 2 3; do seq ${i}000 ${i}999 | linebloom build -o $i --capacity 3000; done");
  expect_success("seq 1000 3999 | linebloom build -o whole");
  expect_success("linebloom merge 1 2 3 -o all && cmp all whole");
  expect_success("linebloom merge 1 2 3 -o 2 && cmp 2 whole");
}

TEST_F(ToolMerge, ReportsTheMismatchWithoutModifyingTheOutput) {
  expect_success("seq 100 | linebloom build -o a --capacity 1000 && cp a before");
  for (const auto& [options, cause] : {std::pair{"--capacity 1000 --seed 1", "in seed (0 and 1)"},
                                       {"--capacity 9000", "in size"},
                                       {"--capacity 1000 --keys int", "in key kind"},
                                       {"--capacity 1000 --grow", "b is a growing filter"}}) {
    expect_success(std::string("seq 100 | linebloom build -o b ") + options);
    expect_failure("linebloom merge a b -o a", cause);
    expect_success("cmp a before");
  }
}

TEST_F(ToolMerge, RejectsAnOverfullResult) {
  expect_success("for i in 1 2; do seq ${i}000 ${i}999 | linebloom build -o $i; done");
  expect_failure("linebloom merge 1 2 -o both", "--capacity that holds the keys of all");
  EXPECT_EQ(expect_success("ls -A"), "1\n2\n");
}

TEST_F(ToolIntersect, ContainsTheCommonKeys) {
  const std::string build = " | linebloom build --capacity 10k --fpr 1e-6 -o ";
  expect_success("seq 200" + build + "a; seq 101 300" + build + "b; linebloom intersect a b -o a");
  expect_success("seq 300 | linebloom query a | cmp - <(seq 101 200)");
  expect_failure("seq 9" + build + "c --seed 1; linebloom intersect a c -o a",
                 "cannot intersect a and c");
}

TEST_F(ToolFold, ShrinksAFilterAndKeepsItsKeys) {
  expect_success("seq 1000 | linebloom build -o f --capacity 1M; cp f before");
  const std::string block_count = get_info_field("f", "block_count");
  expect_failure("linebloom fold f -o f --factor " + block_count, "a smaller --factor");
  expect_failure("linebloom fold f -o f --factor 1G", "must divide the block count");
  expect_success("cmp f before && linebloom fold f -o f");
  EXPECT_LT(get_info_number("f", "block_count"), std::stod(block_count));
  EXPECT_EQ(get_info_field("f", "overfull"), "false");
  EXPECT_EQ(expect_success("seq 1000 | linebloom query f -c"), "1000\n");
}

}  // namespace
}  // namespace linebloom::cli
