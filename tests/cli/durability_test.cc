// Locking, replacing and syncing filter files: no key or line is lost.
#include <sys/wait.h>

#include <csignal>

#include "tool_fixture.h"

namespace linebloom::cli {
namespace {

class ToolDurability : public ToolTest {
 protected:
  static constexpr const char* kDedupArguments = "dedup --approximate --state s ";

  static std::string get_dedup_command() { return std::string("linebloom ") + kDedupArguments; }

  static std::string with_mock(const std::string& behavior, const std::string& arguments) {
    return "env LD_PRELOAD='" LINEBLOOM_FILE_SYSTEM_MOCK "' MOCK_BEHAVIOR=" + behavior +
           " linebloom " + arguments;
  }
};

TEST_F(ToolDurability, StateFileStaysLockedAcrossARename) {
  expect_success(get_dedup_command() + "; touch trigger");
  Process dedup =
      start_command("exec " + with_mock("stop_after_rename",
                                        std::string(kDedupArguments) + "--save-every 0 > out"));
  dedup.send("a\n");
  ASSERT_TRUE(wait_until([&] { return ::waitpid(dedup.pid(), nullptr, WUNTRACED | WNOHANG) > 0; }));
  expect_failure(get_dedup_command(), "s is in use");
  Process add = start_command("exec linebloom add s <<< added");
  ASSERT_TRUE(wait_until_blocked_on_lock(add));
  ::kill(dedup.pid(), SIGCONT);
  dedup.send("b\n");
  EXPECT_EQ(dedup.finish().exit_status, 0);
  EXPECT_EQ(add.finish().exit_status, 0);
  EXPECT_EQ(expect_success("printf 'a\nb\nadded\n' | linebloom query s -c"), "3\n");
}

TEST_F(ToolDurability, ConcurrentAddsAndDedupLoseNoKeys) {
  Process dedup = start_command("exec " + get_dedup_command() + "--save-every 0");
  dedup.send("first\n");
  EXPECT_EQ(dedup.receive(6), "first\n");
  Process adds = start_command("for i in 1 2 3; do linebloom add s <<< added$i & done; wait");
  for (int round = 10; round < 30; ++round) {
    const std::string line = std::to_string(round) + "\n";
    dedup.send(line);
    EXPECT_EQ(dedup.receive(line.size()), line);
  }
  EXPECT_EQ(dedup.finish().exit_status, 0);
  EXPECT_EQ(adds.finish().error_output, "");
  EXPECT_EQ(expect_success("(seq 10 29; seq -f added%g 3) | linebloom query s -c"), "23\n");
}

TEST_F(ToolDurability, LocksAFileOnNfs) {
  expect_success("linebloom build -o f --capacity 100");
  for (const char* arguments : {"build -o f --capacity 100 <<< a", "add f <<< b", "merge f f -o f",
                                "dedup --approximate --state s <<< a"}) {
    expect_success(with_mock("nfs", arguments));
  }
  EXPECT_EQ(expect_success("printf 'a\nb\n' | linebloom query f"), "a\nb\n");
  EXPECT_EQ(expect_success(with_mock("nfs", kDedupArguments) + "<<< $'a\nb'"), "b\n");
}

TEST_F(ToolDurability, FailedDirectorySyncRestoresTheOldFile) {
  expect_success("linebloom build -o f --capacity 2M <<< a; cp f before");
  for (const char* arguments : {"add f <<< b", "build -o f <<< b", "build -o new <<< b"}) {
    expect_failure(with_mock("directory_sync_error", arguments), "cannot sync the directory of");
    EXPECT_EQ(expect_success("cmp f before && ls -A"), "before\nf\n");
  }
}

TEST_F(ToolDurability, RejectsAnUnreplaceableStateFileBeforeAnyOutput) {
  expect_success(get_dedup_command());
  const ProcessResult result =
      run_command(with_mock("undetected_bind_mount", kDedupArguments) + "<<< a");
  expect_error(result, "s: it is a bind mount");
  EXPECT_EQ(result.output, "");
}

TEST_F(ToolDurability, RejectsABindMountBeforeReadingInput) {
  expect_success(get_dedup_command());
  const std::string mount = "unshare -rm sh -c 'mount --bind s s";
  if (run_command(mount + "'").exit_status != 0) GTEST_SKIP() << "cannot create a mount namespace";
  for (const char* arguments : {kDedupArguments, "add s", "build -o s"}) {
    expect_error(start_command(mount + " && linebloom " + arguments + "'").wait(),
                 "s: it is a bind mount");
  }
}

TEST_F(ToolDurability, DoesNotRecordLinesLeftInAClosedPipe) {
  for (const char* options : {"", "--save-every 0"}) {
    expect_success("rm -f s; seq 3 > keys");
    Process dedup = start_command("exec " + get_dedup_command() + "keys " + options);
    EXPECT_EQ(dedup.receive(2), "1\n");
    dedup.close_output();
    EXPECT_EQ(dedup.wait().exit_status, 0);
    EXPECT_TRUE(expect_success(get_dedup_command() + "keys").ends_with("2\n3\n"));
  }
}

TEST_F(ToolDurability, RecordsLinesOnceASlowConsumerHasReadThem) {
  EXPECT_EQ(expect_success("seq 3 | " + get_dedup_command() + "| (sleep 0.3; cat)"), "1\n2\n3\n");
  EXPECT_EQ(expect_success("seq 4 | " + get_dedup_command()), "4\n");
}

TEST_F(ToolDurability, TerminatesWithoutRecordingLinesThatTheConsumerNeverReads) {
  Process dedup = start_command("exec " + get_dedup_command());
  dedup.send("a\nb\n");
  EXPECT_EQ(dedup.receive(2), "a\n");
  ::kill(dedup.pid(), SIGTERM);
  // WNOWAIT leaves the exit status for wait(), which would otherwise drain the pipe.
  siginfo_t child{};
  ASSERT_TRUE(wait_until([&] {
    return ::waitid(P_PID, dedup.pid(), &child, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           child.si_pid != 0;
  }));
  EXPECT_EQ(dedup.wait().exit_status, 128 + SIGTERM);
  EXPECT_EQ(expect_success(get_dedup_command() + "<<< b"), "b\n");
}

}  // namespace
}  // namespace linebloom::cli
