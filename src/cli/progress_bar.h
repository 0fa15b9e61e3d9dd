// Progress on standard error. By default it is a bar, drawn only on a terminal, after an initial
// delay, and erased on destruction. With logging enabled it is a line at intervals.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace linebloom::cli {

class ProgressBar {
 public:
  enum class Unit : std::uint8_t { kBytes, kKeys, kFiles };

  // `total` is 0 if unknown.
  ProgressBar(std::string_view label, std::uint64_t total, Unit unit);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  // Call this when the input or the output uses the terminal.
  static void disable_terminal_output() noexcept;
  static void enable_logging() noexcept;
  // Prints a command's result and duration, if progress is shown at all.
  static void print_summary(const std::string& text);

  void update(std::uint64_t completed);

 private:
  std::string format_amount(std::uint64_t amount) const;
  std::string format_status(std::uint64_t completed) const;

  std::string_view label_;
  std::uint64_t total_;
  Unit unit_;
  std::chrono::steady_clock::time_point start_time_;
  std::chrono::steady_clock::time_point next_draw_time_;
  bool is_drawn_ = false;
};

}  // namespace linebloom::cli
