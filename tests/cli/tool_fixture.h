// Runs the real tool from bash, in an empty temporary directory.
#pragma once

#include <gtest/gtest.h>
#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace linebloom::cli {

struct ProcessResult {
  int exit_status = 0;  // 128 + N after signal N
  std::string output;
  std::string error_output;
};

// A command whose stdin and stdout are pipes to the test. Prefix it with `exec` to signal the tool
// itself. File permissions apply to it even if the tests run as root.
class Process {
 public:
  Process(const std::filesystem::path& directory, const std::string& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  void send(std::string_view text) const;
  // Blocks until `size` bytes of output or end of file.
  std::string receive(std::size_t size) const;
  void close_input();
  void close_output();
  // Waits for the process to exit, leaving its input open.
  ProcessResult wait();
  // Closes the input, then waits.
  ProcessResult finish();

 private:
  pid_t pid_ = 0;
  int input_ = -1;
  int output_ = -1;
  int error_output_ = -1;
};

// Polls `condition`, and returns false if it is still false at the timeout.
bool wait_until(const std::function<bool()>& condition);

class ToolTest : public testing::Test {
 protected:
  ToolTest();
  ~ToolTest() override;

  Process start_command(const std::string& command) const { return {directory_, command}; }
  ProcessResult run_command(const std::string& command) const {
    return start_command(command).finish();
  }

  // Expects status 0 and empty standard error, and returns the output.
  std::string expect_success(const std::string& command) const;
  // Expects status 2 and an error that contains `cause`.
  static void expect_error(const ProcessResult& result, std::string_view cause);
  void expect_failure(const std::string& command, std::string_view cause) const;

  // Returns false if `process` is not blocked in flock() by the timeout.
  bool wait_until_blocked_on_lock(const Process& process) const;

  // Returns one field of `linebloom info`.
  std::string get_info_field(const std::string& filter, const std::string& name) const;
  double get_info_number(const std::string& filter, const std::string& name) const {
    return std::stod(get_info_field(filter, name));
  }

  std::filesystem::path get_path(const std::string& name) const { return directory_ / name; }
  void write_file(const std::string& name, std::string_view bytes) const;
  std::string read_file(const std::string& name) const;

 private:
  std::filesystem::path directory_;
};

}  // namespace linebloom::cli
