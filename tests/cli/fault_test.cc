// On I/O errors, resource limits and signals, the tool reports the cause and loses no data.
#include <dlfcn.h>

#include <csignal>
#include <fstream>

#include "tool_fixture.h"

namespace linebloom::cli {
namespace {

class ToolFault : public ToolTest {
 protected:
  ToolFault() {
    expect_success("seq 1000 > keys; linebloom build keys -o f --capacity 1M; cp f before");
  }

  void expect_files_unchanged() const {
    EXPECT_EQ(expect_success("cmp f before && ls -A"), "before\nf\nkeys\n");
  }
};

TEST_F(ToolFault, FullDiskPreservesTheOldFilter) {
  // The size limit fails a write part way through, as a full disk does.
  const std::string limited_tool = "ulimit -f 100; linebloom ";
  expect_failure(limited_tool + "build keys -o f --capacity 2M", "File too large");
  expect_failure(limited_tool + "add f <<< new", "File too large");
  expect_failure(limited_tool + "merge f f -o f", "File too large");
  expect_failure(limited_tool + "dedup --approximate --state s", "File too large");
  expect_files_unchanged();
}

TEST_F(ToolFault, ReportsAFullOrMissingTemporaryDirectory) {
  const std::string dedup = "seq 2000000 | linebloom dedup > /dev/null";
  expect_failure("export TMPDIR=.; ulimit -f 100; " + dedup, "temporary file in . (TMPDIR");
  expect_failure("export TMPDIR=missing; " + dedup, "temporary file in missing (TMPDIR");
  expect_files_unchanged();
}

TEST_F(ToolFault, OutputThatCannotBeWrittenIsAnError) {
  for (const std::string command : {"query f keys", "query f keys -c", "dedup keys", "info f",
                                    "size --capacity 1", "--help", "--version"}) {
    expect_failure("linebloom " + command + " > /dev/full", "standard output: No space left");
    expect_failure("linebloom " + command + " >&-", "standard output");
  }
}

TEST_F(ToolFault, RejectsAnOutputThatIsAlsoTheInput) {
  for (const std::string command : {"query f", "dedup", "dedup --approximate"}) {
    expect_failure("linebloom " + command + " keys >> keys", "keys is also the output");
  }
  expect_success("seq 1000 | cmp - keys");
}

TEST_F(ToolFault, ExitsWithStatusZeroOnABrokenPipe) {
  for (const std::string command : {"query f -v", "dedup", "dedup --approximate"}) {
    EXPECT_EQ(expect_success("seq 5000 inf | linebloom " + command +
                             " | head -n 1; echo ${PIPESTATUS[1]}"),
              "5000\n0\n");
  }
}

TEST_F(ToolFault, RejectsAReadOnlyDirectoryBeforeReadingInput) {
  expect_success("chmod a-w .");
  for (const std::string command :
       {"build -o f", "build -o g", "add f", "merge f f -o f", "dedup --approximate --state s"}) {
    expect_error(start_command("linebloom " + command).wait(), "Permission denied");
  }
  EXPECT_EQ(expect_success("linebloom query f keys -c"), "1000\n");
  expect_files_unchanged();
}

TEST_F(ToolFault, SigkillDuringASaveLeavesAValidFilter) {
  Process build = start_command("exec linebloom build keys -o f --capacity 100M");
  // It writes nothing before the save.
  ASSERT_TRUE(wait_until([&] {
    std::ifstream counters("/proc/" + std::to_string(build.pid()) + "/io");
    std::string name;
    std::uint64_t bytes = 0;
    while (counters >> name >> bytes && name != "wchar:") {
    }
    return !counters || bytes > 0;
  }));
  ::kill(build.pid(), SIGKILL);
  build.wait();
  EXPECT_EQ(expect_success("linebloom query f keys -c"), "1000\n");
  expect_success("linebloom add f keys");
}

// A sanitizer reserves more address space than any limit allows.
class ToolMemoryCap : public ToolFault {
 protected:
  void SetUp() override {
    if (::dlsym(RTLD_DEFAULT, "__asan_init") != nullptr) {
      GTEST_SKIP() << "AddressSanitizer cannot run under a memory limit";
    }
  }

  static std::string limit_memory(int megabytes, const std::string& command) {
    return "(ulimit -v " + std::to_string(megabytes * 1000) + "; OMP_NUM_THREADS=1 linebloom " +
           command + ")";
  }
};

TEST_F(ToolMemoryCap, ReportsOutOfMemoryAndPreservesTheOldFilter) {
  expect_failure(limit_memory(200, "build keys -o f --capacity 1G"), "memory");
  expect_failure("(seq 6000000; seq 6000000) | " + limit_memory(80, "dedup > /dev/null"), "memory");
  expect_files_unchanged();
}

TEST_F(ToolMemoryCap, QueryAnswersWhenNoThreadCanStart) {
  expect_success("seq 1000000 > many && linebloom build many -o g --fpr 0.1");
  EXPECT_EQ(expect_success("(ulimit -v 16000; OMP_NUM_THREADS=4 linebloom query g many) | wc -l"),
            "1000000\n");
}

TEST_F(ToolMemoryCap, DeduplicatesTenMillionRepeatedLinesWithin300MiB) {
  EXPECT_EQ(
      expect_success("(seq 10000000; seq 10000000) | " + limit_memory(307, "dedup") + " | cksum"),
      expect_success("seq 10000000 | cksum"));
}

TEST_F(ToolMemoryCap, ProcessesAnInputLargerThanTheLimit) {
  const std::string repeats = "yes $'1\\n2\\n3' | head -n 30000000";
  EXPECT_EQ(expect_success(repeats + " | " + limit_memory(40, "query f -c")), "30000000\n");
  EXPECT_EQ(expect_success("export TMPDIR=missing; " + repeats + " | " + limit_memory(40, "dedup")),
            "1\n2\n3\n");
  EXPECT_EQ(
      expect_success("(seq 300000; " + repeats + ") | " + limit_memory(100, "dedup") + " | wc -l"),
      "300000\n");
  EXPECT_EQ(expect_success("seq 10000000 | " + limit_memory(100, "dedup") + " | wc -l"),
            "10000000\n");
  expect_success("(" + repeats + "; seq 1000) | " + limit_memory(120, "build -o g"));
  expect_success("linebloom build keys -o h && cmp g h");
}

}  // namespace
}  // namespace linebloom::cli
