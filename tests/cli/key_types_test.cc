// Typed keys, keys of several columns, and format versions.
#include <gmock/gmock.h>

#include <string>

#include "tool_fixture.h"

namespace linebloom::cli {
namespace {

using testing::HasSubstr;
using ToolKeys = ToolTest;

const std::string kFormatDirectory = LINEBLOOM_SOURCE_DIRECTORY "/tests/format";

TEST_F(ToolKeys, TypedColumnsGiveTheBytesOfTheLibrary) {
  expect_success("cp '" + kFormatDirectory + "'/typed_keys/* .");
  int column_number = 0;
  for (const std::string kind : {"uuid", "time", "decimal", "int128"}) {
    SCOPED_TRACE(kind);
    std::string command = "linebloom build keys.csv -o f --capacity 100 --fpr 1e-6 --seed 7";
    command.append(" --format csv --column ").append(std::to_string(++column_number));
    expect_success(command.append(" --keys ").append(kind));
    EXPECT_EQ(read_file("f"), read_file(kind + ".lbf"));
    EXPECT_EQ(get_info_field("f", "keys"), kind);
  }
}

TEST_F(ToolKeys, TuplesMatchByValueAndANullFieldIsANullKey) {
  write_file("build.csv", "day,price\n2024-01-31,1.50\n2024-02-01,\n");
  const std::string columns = " --column day --column price";
  expect_success("linebloom build build.csv -o f --fpr 1e-6 --format csv --keys time,decimal" +
                 columns);
  const std::string match = R"({"price": "15e-1", "day": "2024-01-31T01:00+01:00"})";
  write_file("query", match + "\n" + R"({"price": 2, "day": "2024-01-31"})" + "\n" +
                          R"({"price": null, "day": "2024-02-01"})" + "\n");
  EXPECT_EQ(expect_success("linebloom query f query --format jsonl" + columns), match + "\n");
  expect_failure("linebloom query f query --format jsonl --column day",
                 "f holds keys of type time,decimal; pass one --column for each field, got 1");
  expect_failure("echo 31/01/2024,1 | linebloom add f --format csv --column 1 --column 2",
                 "which is not a valid time");
}

TEST_F(ToolKeys, FieldBoundariesArePartOfAKey) {
  write_file("input", "ab,c,1\na,bc,2\n\"ab\",c,3\n");
  const std::string options = " --format csv --column 1 --column 2";
  EXPECT_EQ(expect_success("linebloom dedup input" + options), "ab,c,1\na,bc,2\n");
  expect_success("head -1 input | linebloom build -o f --fpr 1e-6" + options);
  EXPECT_EQ(get_info_field("f", "keys"), "text,text");
  EXPECT_EQ(expect_success("linebloom query f input -v" + options), "a,bc,2\n");
}

TEST_F(ToolKeys, Format1FilesTakeKeysAndMergeWithAFilterBuiltLikeThem) {
  expect_success("cp '" + kFormatDirectory + "'/golden/{string,growing}.lbf .");
  expect_success("echo new | linebloom build -o like.lbf --like string.lbf");
  expect_success("linebloom merge string.lbf like.lbf -o merged.lbf");
  expect_success("echo current | linebloom build -o current.lbf");
  const ProcessResult result = run_command("linebloom merge string.lbf current.lbf -o f");
  expect_error(result, "format version (1 and 2)");
  EXPECT_THAT(result.error_output, HasSubstr("--like"));

  expect_success("echo new | linebloom add string.lbf");
  EXPECT_EQ(read_file("merged.lbf"), read_file("string.lbf"));
  EXPECT_EQ(get_info_field("merged.lbf", "format_version"), "1");
  EXPECT_EQ(get_info_field("current.lbf", "format_version"), "2");
  EXPECT_EQ(expect_success("echo new | linebloom query merged.lbf"), "new\n");
}

TEST_F(ToolKeys, FixedWidthRowsKeepTheRequestedRate) {
  expect_success(R"(seq -w 1000000 1399999 | sed 's/./       &/g' > rows)");
  const std::string count = expect_success("linebloom dedup rows --approximate --fpr 1e-6 | wc -l");
  EXPECT_GE(std::stoi(count), 400'000 - 5);
}

}  // namespace
}  // namespace linebloom::cli
