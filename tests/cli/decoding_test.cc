// Several inputs, compression and character encodings.
#include <string>

#include "tool_fixture.h"

namespace linebloom::cli {
namespace {

using ToolDecoding = ToolTest;

TEST_F(ToolDecoding, DecompressesFilesPipesAndConcatenatedStreams) {
  expect_success("seq 300000 > plain; linebloom build plain -o expected");
  for (const std::string compressor : {"gzip -1", "zstd -q", "xz -0"}) {
    SCOPED_TRACE(compressor);
    expect_success("compress() { " + compressor +
                   "; }; (seq 200000 | compress; seq 100000 300000 | compress) > input");
    expect_success("linebloom dedup input | cmp - plain");
    expect_success("cat input | linebloom dedup | linebloom build -o actual; cmp actual expected");
    EXPECT_EQ(expect_success("linebloom query expected input -c"), "400001\n");
  }
}

TEST_F(ToolDecoding, RejectsTruncatedOrCorruptStreamsWithoutWritingAFilter) {
  for (const std::string compressor : {"gzip", "zstd -q", "xz"}) {
    SCOPED_TRACE(compressor);
    expect_success("seq 20000 | " + compressor + " > input");
    std::string bytes = read_file("input");
    write_file("truncated", bytes.substr(0, bytes.size() - 1));
    expect_failure("linebloom build truncated -o f", "truncated is truncated");
    bytes[bytes.size() - 2] ^= 1;
    write_file("corrupt", bytes);
    expect_failure("linebloom build corrupt -o f", "corrupt has invalid");
    EXPECT_FALSE(std::filesystem::exists(get_path("f")));
  }
}

TEST_F(ToolDecoding, ConvertsAnEncodingToUtf8) {
  expect_success("seq -f 'żółć😀%g' 200000 > plain; iconv -f UTF-8 -t UTF-16 plain > utf16");
  expect_success("linebloom dedup utf16 utf16 --encoding UTF-16 | cmp - plain");
  expect_success("gzip -1 < utf16 | linebloom dedup --encoding UTF-16 | cmp - plain");
  expect_failure("head -c 5 utf16 | linebloom dedup --encoding UTF-16", "is truncated");
  expect_failure("linebloom build plain -o f --encoding ASCII", "plain has invalid ASCII text");
  expect_failure("linebloom dedup plain --encoding none", "--encoding must be one of");
}

TEST_F(ToolDecoding, ReadsSeveralInputsInOrder) {
  write_file("first", "a\nb");
  write_file("empty", "");
  expect_success("printf 'b\\nc\\n' | gzip > second");
  EXPECT_EQ(expect_success("echo d | linebloom dedup first empty second -"), "a\nb\nc\nd\n");
  expect_failure("linebloom build first missing -o f", "cannot open missing");
  expect_failure("linebloom build first empty -o empty", "is also the input");
  expect_failure("linebloom dedup first empty >> empty", "empty is also the output");
}

TEST_F(ToolDecoding, PrintsTheSharedHeaderOnce) {
  // The last two files are past the point at which dedup needs a second pass.
  expect_success("(echo id; seq 300000) | head -c -1 > a; (echo id; seq 250000 350000) > b");
  expect_success("(echo id; seq 350000) > expected");
  expect_success("linebloom dedup a b a --format csv --column id | cmp - expected");
  write_file("other", "name\n1\n");
  expect_failure("linebloom build a other -o f --format csv --column id",
                 "line 1 of other is the header");
}

}  // namespace
}  // namespace linebloom::cli
