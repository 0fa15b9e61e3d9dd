// query, info, size and the command line itself.
#include "linebloom/keyed.h"
#include "linebloom/target.h"
#include "linebloom/window_filter.h"
#include "tool_fixture.h"

namespace linebloom::cli {
namespace {

using ToolQuery = ToolTest;
using ToolInfo = ToolTest;
using ToolSize = ToolTest;
using ToolUsage = ToolTest;

TEST_F(ToolQuery, SelectsLinesInOrderWithGrepExitStatuses) {
  expect_success("printf 'a\nb\n' | linebloom build -o f");
  write_file("keys", "b\nx\na\nb\ny\n");
  EXPECT_EQ(expect_success("linebloom query f keys"), "b\na\nb\n");
  EXPECT_EQ(expect_success("linebloom query f keys --absent"), "x\ny\n");
  EXPECT_EQ(expect_success("linebloom query --count f keys"), "3\n");
  EXPECT_EQ(expect_success("linebloom query -vc f - < keys"), "2\n");
  EXPECT_EQ(run_command("echo x | linebloom query f; echo $?").output, "1\n");
  EXPECT_EQ(run_command("echo a | linebloom query f -vc; echo $?").output, "0\n1\n");
  expect_failure("linebloom query missing keys", "missing");
}

TEST_F(ToolQuery, MatchesTheLibrary) {
  WindowStringFilter filter({.capacity = 20000, .fpr = 0.1});
  for (int key = 1; key < 60000; key += 3) filter.insert(std::to_string(key));
  filter.save(get_path("f"));
  std::string present;
  std::string absent;
  for (int key = 1; key <= 60000; ++key) {
    (filter.may_contain(std::to_string(key)) ? present : absent) += std::to_string(key) + "\n";
  }
  EXPECT_TRUE(expect_success("seq 60000 | linebloom query f") == present);
  EXPECT_TRUE(expect_success("seq 60000 | linebloom query f -v") == absent);
}

TEST_F(ToolQuery, IsUnaffectedByOverwritingTheFilterFile) {
  expect_success("printf 'a\nb\n' | linebloom build -o f");
  Process query = start_command("linebloom query f");
  query.send("x\na\n");
  EXPECT_EQ(query.receive(2), "a\n");
  write_file("f", "");
  query.send("b\n");
  EXPECT_EQ(query.receive(2), "b\n");
  EXPECT_EQ(query.finish().exit_status, 0);
}

TEST_F(ToolQuery, RejectsACorruptFilter) {
  expect_success("seq 10000 | linebloom build -o f && head -c 5000 f > short");
  expect_success("dd if=/dev/zero of=f bs=64 seek=50 count=1 conv=notrunc status=none");
  expect_failure("linebloom query f", "checksum");
  expect_failure("linebloom info f", "checksum");
  expect_failure("linebloom add f", "checksum");
  expect_failure("linebloom query short", "is truncated");
}

TEST_F(ToolInfo, PrintsJson) {
  expect_success("linebloom build -o f --capacity 1 --fpr 0.5 --keys int --seed 3");
  const std::string k = std::to_string(IntFilter::load(get_path("f")).info().k);
  EXPECT_EQ(
      expect_success("linebloom info f --json"),
      R"({"type": "fixed", "format_version": 2, "keys": "int", "capacity": 1, "fpr": 0.5, "seed": 3, "k": )" +
          k +
          R"(, "block_count": 1, "size_bytes": 64, "part_count": 1, "fill": 0, )"
          R"("estimated_count": 0, "current_fpr": 0, "overfull": false, "saturated": false})"
          "\n");
}

TEST_F(ToolInfo, EstimatesTheKeyCountAndTheRate) {
  expect_success("seq 100000 | linebloom build -o f");
  EXPECT_NEAR(get_info_number("f", "estimated_count"), 100000, 1000);
  EXPECT_NEAR(get_info_number("f", "current_fpr"), 0.0095, 0.001);
}

TEST_F(ToolInfo, ReportsFiniteStatisticsForASaturatedFilter) {
  IntFilter filter({.capacity = 50});
  for (int key = 0; key < 1'000'000; ++key) filter.insert(key);
  filter.save(get_path("f"));
  EXPECT_EQ(get_info_field("f", "saturated"), "true");
  EXPECT_EQ(get_info_field("f", "overfull"), "true");
  EXPECT_EQ(get_info_field("f", "fill"), "1");
  EXPECT_EQ(get_info_field("f", "current_fpr"), "1");
  EXPECT_GT(get_info_number("f", "estimated_count"), 50);
  expect_failure("seq 1000000 | linebloom build -o g --capacity 50", "more than");
}

TEST_F(ToolInfo, ReportsTheSpanOfATimeBasedWindow) {
  WindowIntFilter({.capacity = 100, .span = std::chrono::milliseconds(1500)}).save(get_path("f"));
  EXPECT_EQ(get_info_field("f", "type"), "window");
  EXPECT_EQ(get_info_field("f", "span_seconds"), "1.5");
}

TEST_F(ToolSize, MatchesTheLibraryForEveryNumberFormat) {
  const Shape shape = shape_for(KeyKind::kString, {.capacity = 1'100'000'000, .fpr = 0.001});
  const std::string report = expect_success("linebloom size --capacity 1100000000 --fpr 0.001");
  EXPECT_NE(report.find(" " + std::to_string(shape.size_bytes()) + " ("), std::string::npos);
  for (const std::string capacity : {"1.1e9", "1100M", "1.1G", "1.1B", "1100000k"}) {
    EXPECT_EQ(expect_success("linebloom size --fpr 0.1% --capacity " + capacity), report);
  }
}

TEST_F(ToolSize, ReportsTheInvalidArgument) {
  for (const std::string capacity :
       {"0", "-5", "1.5", "100.000", "1,000", "ten", "M", "1e30", "nan", "inf", "''"}) {
    expect_failure("linebloom size --capacity " + capacity, "--capacity");
  }
  for (const std::string fpr : {"0", "1", "5", "-0.1", "nan", "0,01", "%"}) {
    expect_failure("linebloom size --capacity 1k --fpr " + fpr, "fpr must");
  }
}

TEST_F(ToolUsage, HasExamplesInEveryHelp) {
  for (const std::string command :
       {"", "build", "add", "query", "dedup", "merge", "intersect", "fold", "info", "size"}) {
    EXPECT_NE(expect_success("linebloom " + command + " --help").find("\nExample"),
              std::string::npos);
  }
}

TEST_F(ToolUsage, PrintsTheVersionAndSimdTarget) {
  EXPECT_EQ(expect_success("LINEBLOOM_TARGET=scalar linebloom --version"),
            "linebloom " + std::string(version()) + " (scalar)\n");
}

TEST_F(ToolUsage, SuggestsHelpAfterAUsageError) {
  expect_failure("linebloom", "linebloom --help");
  expect_failure("linebloom biuld", "biuld");
  expect_failure("linebloom build", "linebloom build --help");
  expect_failure("linebloom dedup --window 5", "--approximate");
  expect_failure("linebloom build -o f --keys float", "text, int, uuid");
}

TEST_F(ToolUsage, AcceptsFilesNamedLikeCommands) {
  expect_success("echo a > info && linebloom build info -o size");
  EXPECT_EQ(expect_success("linebloom query size info"), "a\n");
}

TEST_F(ToolUsage, ShowsProgressOnATerminalOnly) {
  // The input continues until the test has read the progress bar.
  const std::string build = " | linebloom build -o f";
  Process terminal_session = start_command(
      "script -qec 'until test -e seen; do echo a; sleep 0.05; done" + build + "' /dev/null");
  EXPECT_EQ(terminal_session.receive(9), "\rreading ");
  write_file("seen", "");
  EXPECT_NE(terminal_session.wait().output.find("\r\033[Kwrote f: 64 "), std::string::npos);
  expect_success("(echo a; sleep 0.7; echo b)" + build);
}

TEST_F(ToolUsage, LogsProgressAndASummaryOnRequest) {
  Process process = start_command(
      "(until test -e seen; do echo a; sleep 0.05; done) | linebloom dedup --progress 2>&1 "
      ">output");
  EXPECT_EQ(process.receive(8), "reading ");
  write_file("seen", "");
  EXPECT_NE(process.wait().output.find("/s\nprinted 1 of "), std::string::npos);
}

}  // namespace
}  // namespace linebloom::cli
