// Keys that are fields of CSV, TSV, JSON Lines and delimited lines.
#include "tool_fixture.h"

namespace linebloom::cli {
namespace {

class ToolRecords : public ToolTest {
 protected:
  // Expects `input` to give the same filter as the list `keys`.
  void expect_keys(const std::string& input, const std::string& options,
                   const std::string& keys) const {
    SCOPED_TRACE(options);
    write_file("input", input);
    write_file("keys", keys);
    expect_success("linebloom build keys -o expected && linebloom build input -o f " + options);
    expect_success("cmp f expected");
  }

  void expect_input_error(const std::string& input, const std::string& options,
                          std::string_view cause) const {
    write_file("input", input);
    expect_failure("linebloom dedup input " + options, cause);
  }
};

TEST_F(ToolRecords, ExtractsCsvFieldsByNameOrNumber) {
  const std::string csv =
      "\uFEFF\"i,d\",name\r\n1,ant\r\n2,\"b,\"\"e\"\"\"\r\n3,\r\n\"4\n\",5\" disk";
  const std::string keys = "ant\nb,\"e\"\n5\" disk\n";
  expect_keys(csv, "--format csv --column name", keys);
  expect_keys(csv, "--format csv --column 2 --header", keys);
  expect_keys(csv, "--format csv --column 2", "name\n" + keys);
  expect_keys("a;\"b;c\"\n", "--format csv --column 2 --delimiter ';'", "b;c\n");
  expect_keys("a\t\"b c\t\n", "--format tsv --column 2", "\"b c\n");
}

TEST_F(ToolRecords, ExtractsFieldsOfHostsFilesAndHashLists) {
  expect_keys("# a comment\n#0.0.0.0 off.example\n0.0.0.0 \t a.example # why\n  ::1 b.example\nx\n",
              "--column 2", "a.example\nb.example\n");
  expect_keys("5BAA:12\n7C4A:3\n", "--column 1 --delimiter :", "5BAA\n7C4A\n");
  expect_keys("title\na\n", "--header", "a\n");
}

TEST_F(ToolRecords, ExtractsNestedAndEscapedJsonFields) {
  const std::string json = R"({"user": {"id": "\u017cuk"}}
{"user": {"id": -7}, "other": [1.5]}
{"user": {"id": null}}
{"user": 3}
{"user.id": 18446744073709551615}
)";
  expect_keys(json, "--format jsonl --column user.id", "żuk\n-7\n18446744073709551615\n");
  expect_keys(json, "--format jsonl --column /user/id", "żuk\n-7\n");
}

TEST_F(ToolRecords, SeveralColumnsAreReadInTheOrderOfTheOptions) {
  expect_success("linebloom build -o f --format csv --column 1 --column 2 --keys text,int <<< a,1");
  write_file("csv", "n,s\n1,\"a\"\n2,a\n1,\n");
  EXPECT_EQ(expect_success("linebloom query f csv --format csv --column s --column 1"),
            "n,s\n1,\"a\"\n");
  const std::string member = R"({"n": 1, "o": {"s": "a"}})";
  write_file("json", R"({"n": 1})" + ("\n" + member + "\n"));
  const std::string query = "linebloom query f json --format jsonl --column o.s";
  EXPECT_EQ(expect_success(query + " --column n"), member + "\n");
  expect_failure(query + " --column m", "has no field \"m\"");
}

TEST_F(ToolRecords, QueryPrintsTheHeaderAndWholeRecordsUnchanged) {
  expect_success("linebloom build -o f --keys int --capacity 100 <<< 7");
  write_file("input", "\uFEFFnote,id\r\n\"a\r\n\r\nb\",007\r\nc,8\r\nd,\r\ne,\"9\"\r\n");
  const std::string options = " f input --format csv --column id";
  EXPECT_EQ(expect_success("linebloom query" + options), "\uFEFFnote,id\r\n\"a\r\n\r\nb\",007\r\n");
  EXPECT_EQ(expect_success("linebloom query -v" + options),
            "\uFEFFnote,id\r\nc,8\r\nd,\r\ne,\"9\"\r\n");
  EXPECT_EQ(expect_success("linebloom query -vc" + options), "3\n");
  expect_success("linebloom add" + options);
  EXPECT_EQ(expect_success("linebloom query -c" + options), "3\n");
}

TEST_F(ToolRecords, DedupKeepsMultilineRecordsAndNullKeys) {
  const std::string unique = "id,note\n1,\"a\n\nb\"\n2,\"c\n\nb\"\n";
  write_file("input", unique + "1,\"a\n\nb\"\n,x\n,x\n");
  for (const std::string command :
       {"linebloom dedup input", "linebloom dedup input --approximate"}) {
    EXPECT_EQ(expect_success(command + " --format csv"), unique + ",x\n");
    EXPECT_EQ(expect_success(command + " --format csv --column id"), unique + ",x\n,x\n");
  }
}

TEST_F(ToolRecords, DedupIsExactInTheSecondPass) {
  std::string input = "note,id\n";
  std::string expected = input;
  for (int row = 0; row < 300'000; ++row) {
    const bool is_null = row % 1000 == 0;
    const std::string id = is_null ? "" : R"("k"")" + std::to_string(row % 200'000) + '"';
    const std::string record = "\"row\n" + std::to_string(row) + "\"," + id + "\n";
    input += record;
    if (is_null || row < 200'000) expected += record;
  }
  write_file("input", input);
  write_file("expected", expected);
  expect_success("linebloom dedup input --format csv --column id | cmp - expected");
  expect_success("cat input | linebloom dedup --format csv --column id | cmp - expected");
}

TEST_F(ToolRecords, TracksQuotesAcrossReads) {
  Process dedup = start_command("linebloom dedup --format csv");
  dedup.send("a\n\"b\"");
  EXPECT_EQ(dedup.receive(2), "a\n");
  dedup.send("\"\na\n\"\na\n");
  EXPECT_EQ(dedup.finish().output, "\"b\"\"\na\n\"\n");
}

TEST_F(ToolRecords, ReportsThePositionOfAnInvalidRecord) {
  const std::string csv = "--format csv --column a";
  expect_input_error("a,b\n\"1\n\",2\n3\n", csv, "line 4 of input has 1 fields; expected 2");
  expect_input_error("a,b\n1,2,3\n", csv, "line 2 of input has 3 fields; expected 2");
  expect_input_error("a,b\n\"1\"x,2\n", csv, "line 2 of input has text after a closing quote");
  expect_input_error("a,b\n\"1\n\",2\n3,\"4\n", csv, "line 4 of input has an unterminated");
  const std::string json = "--format jsonl --column a";
  expect_input_error("{\"a\":1}\n{\"a\":\n", json, "line 2 of input is not valid JSON");
  expect_input_error("{\"a\":1.5}\n", json, "expected a string, an integer or null");
  expect_input_error("{\"a\":18446744073709551616}\n", json, "more than 64 bits; quote it");
}

TEST_F(ToolRecords, ListsTheColumnsWhenOneIsUnknown) {
  expect_input_error("a,b\n", "--format csv --column c",
                     R"(no column "c"; its columns are "a" "b")");
  expect_input_error("a,a\n", "--format csv --column a", "more than one column");
  expect_input_error("a,b\n", "--format csv --column 3", "has 2 fields, but --column is 3");
  expect_input_error("a,b\n", "--column 2", "at most 1 fields per line");
  expect_input_error("{\"a\":1}\n", "--format jsonl --column c", R"(fields are "a")");
}

TEST_F(ToolRecords, SkipsALineOfBlanksBetweenRecords) {
  write_file("table", "a,b\n  \n1,2\n");
  EXPECT_EQ(expect_success("linebloom dedup table --format csv --column a"), "a,b\n1,2\n");
  write_file("json", "{\"a\":1}\n \t\n");
  EXPECT_EQ(expect_success("linebloom dedup json --format jsonl --column a"), "{\"a\":1}\n");
}

TEST_F(ToolRecords, RejectsInvalidOptions) {
  expect_input_error("", "--format xml", "lines, csv, tsv or jsonl");
  expect_input_error("", "--column 0", "start at 1");
  expect_input_error("", "--column 1 --delimiter ab", "one byte");
  expect_input_error("", "--delimiter ,", "requires --column");
  expect_input_error("", "--format jsonl --header", "do not apply");
}

}  // namespace
}  // namespace linebloom::cli
