#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <future>
#include <iostream>

#include "tests/format/support.h"

namespace linebloom::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::ExitedWithCode;

constexpr uid_t kNobodyUid = 65534;

class Save : public testing::Test {
 protected:
  Save() { old_filter_.save(path_); }

  void expect_only_the_old_file() const {
    EXPECT_EQ(read_file(path_), old_filter_.to_bytes());
    EXPECT_THAT(directory_.list_file_names(), ElementsAre("ids.lbf"));
  }

  // Runs in a child process: prints the error and exits with its errno.
  [[noreturn]] void save_and_exit() const {
    try {
      new_filter_.save(path_);
    } catch (const Error& error) {
      std::cerr << error.what();
      std::_Exit(error.system_error());
    }
    std::_Exit(0);
  }

  // Root ignores permissions.
  [[noreturn]] void save_unprivileged_and_exit() const {
    if (geteuid() == 0 && setuid(kNobodyUid) != 0) std::abort();
    save_and_exit();
  }

  // `signal_handler` receives SIGXFSZ when the file reaches RLIMIT_FSIZE.
  [[noreturn]] void save_with_size_limit_and_exit(void (*signal_handler)(int)) const {
    const rlimit limit{300'000, 300'000};
    setrlimit(RLIMIT_FSIZE, &limit);
    std::signal(SIGXFSZ, signal_handler);
    save_and_exit();
  }

  const TemporaryDirectory directory_;
  const fs::path path_ = directory_ / "ids.lbf";
  const IntFilter old_filter_ = make_sample_filter(100);
  const IntFilter new_filter_{{.capacity = 1'000'000}};
};

TEST_F(Save, ReplacesTheFileAndLeavesNothingElse) {
  new_filter_.save(path_);
  EXPECT_EQ(read_file(path_), new_filter_.to_bytes());
  EXPECT_THAT(directory_.list_file_names(), ElementsAre("ids.lbf"));
}

TEST_F(Save, WriteFailurePreservesTheOldFile) {
  EXPECT_EXIT(save_with_size_limit_and_exit(SIG_IGN), ExitedWithCode(EFBIG),
              "cannot write .*ids.lbf: File too large");
  expect_only_the_old_file();
}

TEST_F(Save, SigkillDuringAWritePreservesTheOldFile) {
  EXPECT_EXIT(save_with_size_limit_and_exit([](int) { raise(SIGKILL); }),
              testing::KilledBySignal(SIGKILL), "");
  expect_only_the_old_file();
}

TEST_F(Save, ReadOnlyDirectoryPreservesTheOldFile) {
  fs::permissions(path_, fs::perms{0666});
  fs::permissions(directory_.path(), fs::perms{0555});
  EXPECT_EXIT(save_unprivileged_and_exit(), ExitedWithCode(EACCES), "directory of .*ids.lbf");
  fs::permissions(directory_.path(), fs::perms::owner_all);
  expect_only_the_old_file();
}

TEST_F(Save, ReadOnlyFileIsNotReplaced) {
  fs::permissions(path_, fs::perms{0444});
  fs::permissions(directory_.path(), fs::perms::all);
  EXPECT_EXIT(save_unprivileged_and_exit(), ExitedWithCode(EACCES), "Permission denied");
  expect_only_the_old_file();
}

TEST_F(Save, PreservesPermissionsAndOwner) {
  const uid_t owner = geteuid() == 0 ? kNobodyUid : geteuid();
  ASSERT_EQ(chown(path_.c_str(), owner, static_cast<gid_t>(-1)), 0);
  for (const unsigned mode : {0600, 0664}) {
    fs::permissions(path_, fs::perms{mode});
    new_filter_.save(path_);
    struct stat status {};
    ASSERT_EQ(stat(path_.c_str(), &status), 0);
    EXPECT_EQ(status.st_mode & ALLPERMS, mode);
    EXPECT_EQ(status.st_uid, owner);
  }
}

TEST_F(Save, AppliesTheUmaskToANewFile) {
  const mode_t previous = umask(0027);
  old_filter_.save(directory_ / "new.lbf");
  umask(previous);
  EXPECT_EQ(fs::status(directory_ / "new.lbf").permissions(), fs::perms{0640});
}

TEST_F(Save, WritesThroughSymbolicLinks) {
  fs::create_directory(directory_ / "links");
  fs::create_symlink("../ids.lbf", directory_ / "links/near");
  fs::create_symlink(directory_ / "links/near", directory_ / "far");
  new_filter_.save(directory_ / "far");
  EXPECT_TRUE(fs::is_symlink(directory_ / "far"));
  EXPECT_TRUE(IntFilter::load(path_) == new_filter_);

  fs::create_symlink("later.lbf", directory_ / "dangling");
  old_filter_.save(directory_ / "dangling");
  EXPECT_TRUE(IntFilter::load(directory_ / "later.lbf") == old_filter_);
}

TEST_F(Save, AcceptsARelativePathOfMaximumNameLength) {
  const std::string name(255, 'x');
  const fs::path previous = fs::current_path();
  fs::current_path(directory_.path());
  EXPECT_NO_THROW(old_filter_.save(name));
  fs::current_path(previous);
  EXPECT_TRUE(IntFilter::load(directory_ / name) == old_filter_);
}

TEST_F(Save, ReportsTheCauseOfAnInvalidPath) {
  const auto make_save_call = [&](const fs::path& path) {
    return [this, path] { new_filter_.save(path); };
  };
  EXPECT_THAT(make_save_call(directory_ / "gone/a.lbf"),
              ThrowsError(ErrorCode::kIo, "a.lbf: No such file"));
  EXPECT_THAT(make_save_call(directory_.path()), ThrowsError(ErrorCode::kIo, "Is a directory"));
  EXPECT_THAT(make_save_call(""), ThrowsError(ErrorCode::kInvalidArgument, "empty"));
  EXPECT_THAT(make_save_call(path_.native() + '\0' + "2"),
              ThrowsError(ErrorCode::kInvalidArgument, "NUL"));
  expect_only_the_old_file();

  fs::create_symlink("loop", directory_ / "loop");
  EXPECT_THAT(make_save_call(directory_ / "loop"), ThrowsError(ErrorCode::kIo, "symbolic links"));
}

TEST_F(Save, ReadersSeeACompleteFileWithConcurrentWriters) {
  std::atomic<int> active_writer_count = 2;
  const auto save_repeatedly = [&](const IntFilter* filter) {
    for (int round = 0; round < 10; ++round) EXPECT_NO_THROW(filter->save(path_));
    --active_writer_count;
  };
  const auto first = std::async(std::launch::async, save_repeatedly, &old_filter_);
  const auto second = std::async(std::launch::async, save_repeatedly, &new_filter_);
  do {
    const IntFilter loaded = IntFilter::load(path_);
    EXPECT_TRUE(loaded == old_filter_ || loaded == new_filter_);
  } while (active_writer_count > 0);
  EXPECT_THAT(directory_.list_file_names(), ElementsAre("ids.lbf"));
}

}  // namespace
}  // namespace linebloom::test
