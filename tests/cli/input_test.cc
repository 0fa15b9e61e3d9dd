// Line splitting and key parsing, for every command that reads keys.
#include "linebloom/keyed.h"
#include "tool_fixture.h"

namespace linebloom::cli {
namespace {

using ToolInput = ToolTest;
using namespace std::string_view_literals;

constexpr std::size_t kMaxLineBytes = std::size_t{16} << 20;
constexpr auto kInputCommands = {"build -o g"sv, "add f"sv, "query f"sv, "dedup"sv,
                                 "dedup --approximate"sv};

TEST_F(ToolInput, NormalizesLineEndingsByteOrderMarksAndEmptyLines) {
  const std::string clean = "1\n22\n333\n";
  write_file("clean", clean);
  expect_success("linebloom build clean -o text && linebloom build clean -o int --keys int");
  for (const char* saved : {"1\r\n22\r\n333\r\n", "\uFEFF1\n22\n333\n", "\n1\n\n\r\n22\n333\n\n",
                            "1\n22\n333", "\uFEFF\r\n1\r\r\n22\n333\r"}) {
    write_file("saved", saved);
    expect_success("linebloom build saved -o f && cmp f text");
    expect_success("linebloom build saved -o f --keys int && cmp f int");
    EXPECT_EQ(expect_success("linebloom query text saved"), clean);
    EXPECT_EQ(expect_success("linebloom dedup saved"), clean);
    EXPECT_EQ(expect_success("linebloom dedup --approximate < saved"), clean);
  }
}

TEST_F(ToolInput, RemovesTheByteOrderMarkOfEachConcatenatedFile) {
  write_file("keys", "\uFEFF1\n\uFEFF2\n\uFEFF\uFEFF3\n");
  for (const std::string kind : {"text", "int"}) {
    expect_success("linebloom build keys -o f --keys " + kind);
    EXPECT_EQ(expect_success("seq 3 | linebloom query f"), "1\n2\n3\n");
  }
}

TEST_F(ToolInput, TreatsNulRunsInALogAsPartOfTheLine) {
  expect_success(
      "(head -c 512 /dev/zero; seq 300000; head -c 4096 /dev/zero; printf 'a\\nb\\0c\\n') > log");
  expect_success("cat log log | linebloom dedup | cmp - log");
  expect_success("linebloom build log -o f && linebloom query f log | cmp - log");
  const std::string dedup = "linebloom dedup --approximate --fpr 1e-9 --state s log";
  expect_success(dedup + " | cmp - log");
  EXPECT_EQ(expect_success(dedup), "");
}

TEST_F(ToolInput, ComparesAllOtherBytesExactly) {
  const std::string lines = "a\nA\na \n a\n \na\rb\n\xFF\xFE\n\xE9\né\na\uFEFF\n";
  write_file("keys", lines);
  EXPECT_EQ(expect_success("linebloom dedup keys"), lines);
  expect_success("echo a | linebloom build -o f");
  EXPECT_EQ(expect_success("linebloom query f keys"), "a\n");
}

TEST_F(ToolInput, JoinsLinesSplitAcrossReads) {
  Process dedup = start_command("linebloom dedup");
  dedup.send("\xEF");
  dedup.send("\xBB\xBFone\r\ntw");
  EXPECT_EQ(dedup.receive(4), "one\n");
  dedup.send("o\r\none\r");
  EXPECT_EQ(dedup.receive(4), "two\n");
  dedup.send("\nthree");
  EXPECT_EQ(dedup.finish().output, "three\n");
}

TEST_F(ToolInput, SplitsLinesOfEveryLength) {
  std::string lines;
  for (std::size_t length = 1; length < 1500; ++length) lines += std::string(length, 'x') + "\n";
  write_file("keys", lines);
  expect_success("linebloom build keys -o f && linebloom query f keys | cmp - keys");
  expect_success("sed 's/$/\r/' keys | linebloom query f | cmp - keys");
  EXPECT_EQ(expect_success("yes x | head -n 500000 | linebloom query f -c"), "500000\n");
}

TEST_F(ToolInput, EnforcesTheMaximumLineLength) {
  const std::string longest(kMaxLineBytes, 'x');
  write_file("keys", "\uFEFF" + longest + "\r\na\n" + longest);
  write_file("expected", longest + "\na\n");
  expect_success("linebloom dedup keys | cmp - expected");
  expect_success("cat keys | linebloom build -o f && linebloom query f expected | cmp - expected");
  write_file("keys", "a\n" + longest + "x\n");
  expect_failure("linebloom query f keys", "line 2 of keys is longer than the limit of 16 MiB");
  expect_failure("tr '\\0' x < /dev/zero | linebloom dedup", "line 1 of standard input is longer");
}

TEST_F(ToolInput, ReportsInputThatIsNotLinesOfText) {
  expect_success("linebloom build -o f --capacity 100");
  write_file("utf16", "\xFF\xFEx\0\n\0"sv);
  write_file("utf16_without_mark", "x\0\n\0"sv);
  write_file("mac", "a\rb\rc\r");
  write_file("mac_with_final_lf", "\na\rb\rc\n");
  expect_success("(seq 100000; seq 9 | gzip) > mixed");
  for (const std::string_view subcommand : kInputCommands) {
    const std::string command = "linebloom " + std::string(subcommand);
    expect_failure(command + " utf16", "UTF-16");
    expect_failure(command + " utf16_without_mark", "UTF-16");
    expect_failure(R"(printf 'PK\3\4\n' | )" + command, "compressed");
    expect_failure(command + " mac", "carriage return");
    expect_failure(command + " mac_with_final_lf", "line 2 of mac_with_final_lf has a carriage");
    expect_failure(command + " mixed", "line 100001 of mixed has a NUL byte");
    expect_failure(command + " missing", "cannot open missing: No such file");
    expect_failure(command + " /", "Is a directory");
  }
  EXPECT_FALSE(std::filesystem::exists(get_path("g")));
}

TEST_F(ToolInput, ReadsIntegersByValue) {
  write_file("keys", "-7\n+5\n007\n 12\t\n  \n18446744073709551614\n-9223372036854775808\n");
  expect_success("linebloom build keys -o f --keys int");
  const IntFilter filter = IntFilter::load(get_path("f"));
  EXPECT_EQ(filter.info().capacity, 6);
  for (const int key : {-7, 5, 7, 12}) EXPECT_TRUE(filter.may_contain(key)) << key;
  EXPECT_TRUE(filter.may_contain(UINT64_MAX - 1));
  EXPECT_TRUE(filter.may_contain(INT64_MIN));
  EXPECT_EQ(expect_success("printf '05\n \n6\n12\n' | linebloom query f"), "05\n12\n");
}

TEST_F(ToolInput, ReportsTheLineNumberOfAnInvalidInteger) {
  expect_success("seq 9 | linebloom build -o ids --keys int --capacity 1M && cp ids before");
  for (const std::string invalid_text : {"bob", "1.0", "1e3", "1,000", "0x10", "+-1", "-", "1 2",
                                         "18446744073709551616", "-9223372036854775809"}) {
    write_file("keys", "1\n\n" + invalid_text + "\n");
    expect_failure("linebloom query ids keys",
                   "ids holds integer keys, but line 3 of keys is \"" + invalid_text);
  }
  expect_failure("(seq 200000; echo $'\\e[2J') | linebloom add ids",
                 R"(line 200001 of standard input is "\x1b[2J")");
  expect_success("cmp ids before");
}

}  // namespace
}  // namespace linebloom::cli
