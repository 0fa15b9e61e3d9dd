#include "tool_fixture.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <thread>
#include <utility>

namespace linebloom::cli {
namespace {

constexpr std::chrono::milliseconds kTimeout = std::chrono::minutes(3);

void require(bool condition, const char* message) {
  if (!condition) throw std::runtime_error(message);
}

std::string read_up_to(int descriptor, std::size_t size) {
  std::string text;
  std::array<char, 65536> buffer{};
  while (text.size() < size) {
    pollfd request{descriptor, POLLIN, 0};
    require(::poll(&request, 1, kTimeout.count()) > 0, "the command timed out");
    const ssize_t count =
        ::read(descriptor, buffer.data(), std::min(buffer.size(), size - text.size()));
    if (count <= 0) break;
    text.append(buffer.data(), count);
  }
  return text;
}

}  // namespace

Process::Process(const std::filesystem::path& directory, const std::string& command)
    : error_output_(::memfd_create("errors", MFD_CLOEXEC)) {
  std::array<int, 2> input_pipe{};
  std::array<int, 2> output_pipe{};
  require(::pipe2(input_pipe.data(), O_CLOEXEC) == 0 && ::pipe2(output_pipe.data(), O_CLOEXEC) == 0,
          "cannot create a pipe");
  const std::string script = "PATH=$1:$PATH; cd \"$2\" || exit; " + command;
  pid_ = ::fork();
  require(pid_ >= 0, "cannot fork");
  if (pid_ == 0) {
    ::setpgid(0, 0);
    ::dup2(input_pipe[0], STDIN_FILENO);
    ::dup2(output_pipe[1], STDOUT_FILENO);
    ::dup2(error_output_, STDERR_FILENO);
    ::prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) std::signal(signal, SIG_DFL);
    ::execlp("bash", "bash", "-c", script.c_str(), "bash", LINEBLOOM_TOOL_DIRECTORY,
             directory.c_str(), nullptr);
    ::_exit(127);
  }
  ::close(input_pipe[0]);
  ::close(output_pipe[1]);
  input_ = input_pipe[1];
  output_ = output_pipe[0];
}

Process::~Process() {
  if (pid_ > 0) {
    ::kill(-pid_, SIGKILL);
    ::kill(pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
  }
  close_input();
  close_output();
  ::close(error_output_);
}

void Process::send(std::string_view text) const {
  require(::write(input_, text.data(), text.size()) == std::ssize(text), "cannot send input");
}

std::string Process::receive(std::size_t size) const { return read_up_to(output_, size); }

void Process::close_input() {
  if (input_ >= 0) ::close(std::exchange(input_, -1));
}

void Process::close_output() {
  if (output_ >= 0) ::close(std::exchange(output_, -1));
}

ProcessResult Process::wait() {
  ProcessResult result;
  if (output_ >= 0) result.output = receive(std::string::npos);
  int status = 0;
  require(wait_until([&] { return ::waitpid(pid_, &status, WNOHANG) > 0; }),
          "the command timed out");
  pid_ = 0;
  result.exit_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  ::lseek(error_output_, 0, SEEK_SET);
  result.error_output = read_up_to(error_output_, std::string::npos);
  return result;
}

ProcessResult Process::finish() {
  close_input();
  return wait();
}

bool wait_until(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + kTimeout;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

ToolTest::ToolTest() {
  std::string name = std::filesystem::temp_directory_path() / "linebloom-test-XXXXXX";
  require(::mkdtemp(name.data()) != nullptr, "cannot create a directory");
  directory_ = name;
}

ToolTest::~ToolTest() {
  std::error_code ignored;
  std::filesystem::permissions(directory_, std::filesystem::perms::owner_all, ignored);
  std::filesystem::remove_all(directory_, ignored);
}

std::string ToolTest::expect_success(const std::string& command) const {
  ProcessResult result = run_command(command);
  EXPECT_EQ(result.exit_status, 0) << command;
  EXPECT_EQ(result.error_output, "") << command;
  return std::move(result.output);
}

void ToolTest::expect_error(const ProcessResult& result, std::string_view cause) {
  EXPECT_EQ(result.exit_status, 2);
  EXPECT_TRUE(result.error_output.starts_with("linebloom: ")) << result.error_output;
  EXPECT_NE(result.error_output.find(cause), std::string::npos)
      << result.error_output << "does not contain: " << cause;
}

void ToolTest::expect_failure(const std::string& command, std::string_view cause) const {
  SCOPED_TRACE(command);
  expect_error(run_command(command), cause);
}

bool ToolTest::wait_until_blocked_on_lock(const Process& process) const {
  const std::string command =
      "grep -q -e '-> FLOCK.* " + std::to_string(process.pid()) + " ' /proc/locks";
  return wait_until([&] { return run_command(command).exit_status == 0; });
}

std::string ToolTest::get_info_field(const std::string& filter, const std::string& name) const {
  std::istringstream lines(expect_success("linebloom info " + filter));
  for (std::string key, value; lines >> key >> std::ws && std::getline(lines, value);) {
    if (key == name) return value;
  }
  throw std::runtime_error("info has no field " + name);
}

void ToolTest::write_file(const std::string& name, std::string_view bytes) const {
  std::ofstream(get_path(name), std::ios::binary) << bytes;
}

std::string ToolTest::read_file(const std::string& name) const {
  std::ostringstream bytes;
  bytes << std::ifstream(get_path(name), std::ios::binary).rdbuf();
  return bytes.str();
}

}  // namespace linebloom::cli
