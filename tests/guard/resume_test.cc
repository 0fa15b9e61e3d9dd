#include <chrono>
#include <filesystem>
#include <future>
#include <stdexcept>

#include "tests/filters/support.h"

namespace linebloom::test {
namespace {

TEST(GuardDefaults, RebuildPeriodicallyWithARandomSeed) {
  EXPECT_GT(GuardOptions().rebuild_every.count(), 0);
  EXPECT_NE(GuardOptions().seed, GuardOptions().seed);
}

TEST(GuardResume, StaleFileBlocksNoIdByDefault) {
  const TemporaryFile file;
  IntFilter({.capacity = 100}).save(file.path);
  const IntCacheGuard guard({.resume_from = file.path}, [](const IntCacheGuard::Loader&) {
    throw std::runtime_error("connection lost");
  });
  guard.first_load().wait();
  EXPECT_FALSE(guard.stats().ready);
  EXPECT_TRUE(guard.may_exist(7));
  EXPECT_FALSE(std::filesystem::exists(file.path));
}

// Resumes from a file with seed 5, checks IDs around a rebuild, and returns the new filter's Info.
template <class Filter, class Guard, class Key>
Info resume_and_rebuild(unsigned format_version, Key saved_id, Key pending_id, Key missing_id) {
  const TemporaryFile file;
  Filter saved({.capacity = 100, .seed = 5, .format_version = format_version});
  saved.insert(saved_id);
  saved.save(file.path);
  std::promise<void> scan_start;
  Guard guard({.capacity = 100, .seed = 6, .resume_from = file.path, .resume_is_current = true},
              [&, started = scan_start.get_future().share()](const typename Guard::Loader& loader) {
                started.wait();
                loader.add(saved_id);
              });
  EXPECT_TRUE(guard.may_exist(saved_id));
  EXPECT_FALSE(guard.may_exist(missing_id));
  const PendingWrite write = guard.add(pending_id);
  scan_start.set_value();
  guard.rebuild().get();
  EXPECT_TRUE(guard.may_exist(saved_id));
  EXPECT_TRUE(guard.may_exist(pending_id));
  EXPECT_FALSE(guard.may_exist(missing_id));
  guard.seal_and_save(file.path);
  return Filter::load(file.path).info();
}

TEST(GuardResume, StringGuardKeepsTheFilesHasher) {
  for (const unsigned format_version : {1U, 2U}) {
    const Info info = resume_and_rebuild<StringFilter, StringCacheGuard, std::string_view>(
        format_version, "saved", "pending", "missing");
    EXPECT_EQ(info.seed, 5);
    EXPECT_EQ(info.format_version, format_version);
  }
}

TEST(GuardResume, IntGuardMovesToTheCurrentFormatAndItsOwnSeed) {
  const Info info = resume_and_rebuild<IntFilter, IntCacheGuard>(1, 10, 20, 30);
  EXPECT_EQ(info.seed, 6);
  EXPECT_EQ(info.format_version, kFormatVersion);
}

}  // namespace
}  // namespace linebloom::test
