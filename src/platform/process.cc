#include "src/platform/process.h"

#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <fstream>
#include <string>

namespace linebloom::platform {
namespace {

namespace fs = std::filesystem;

bool is_forked = false;
[[maybe_unused]] const int kForkHandler =
    pthread_atfork(nullptr, nullptr, [] { is_forked = true; });

// With no quota, v2 has "max" and v1 has -1.
std::optional<unsigned> read_directory_quota(const fs::path& directory) {
  long long quota = 0;
  long long period = 0;
  if (!(std::ifstream(directory / "cpu.max") >> quota >> period)) {
    std::ifstream(directory / "cpu.cfs_quota_us") >> quota;
    std::ifstream(directory / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<unsigned>(std::clamp<long long>(quota / period, 1, 1 << 20));
}

}  // namespace

std::optional<unsigned> read_cpu_quota(const fs::path& root) {
  std::optional<unsigned> min_quota;
  std::ifstream memberships(root / "proc/self/cgroup");
  // Each line is "id:controllers:path", with no controllers in v2.
  for (std::string id, controllers, path; std::getline(memberships, id, ':') &&
                                          std::getline(memberships, controllers, ':') &&
                                          std::getline(memberships, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos)
      continue;
    const fs::path mount = root / "sys/fs/cgroup" / (controllers.empty() ? "" : "cpu");
    // A container may mount its own cgroup as the root, so that only the last directory exists.
    for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
      if (const auto quota = read_directory_quota(mount / group))
        min_quota = std::min(*quota, min_quota.value_or(*quota));
      if (group.empty()) break;
    }
  }
  return min_quota;
}

bool has_address_space_limit() noexcept {
  return std::ranges::any_of(std::array{RLIMIT_AS, RLIMIT_DATA}, [](auto resource) {
    rlimit limit{};
    return getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
  });
}

bool is_forked_child() noexcept { return is_forked; }

std::thread try_start_thread(const std::function<void()>& body) noexcept {
  sigset_t blocked;
  sigset_t previous;
  sigfillset(&blocked);
  for (const int synchronous : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS})
    sigdelset(&blocked, synchronous);
  pthread_sigmask(SIG_BLOCK, &blocked, &previous);
  std::thread thread;
  try {
    thread = std::thread(body);
  } catch (const std::exception&) {
    // The caller sees a thread that is not joinable.
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  return thread;
}

}  // namespace linebloom::platform
