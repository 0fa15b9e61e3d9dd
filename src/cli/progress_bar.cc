#include "progress_bar.h"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "src/platform/file.h"
#include "text_conversion.h"

namespace linebloom::cli {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kInitialDelay(500);
constexpr std::chrono::milliseconds kRedrawInterval(100);
constexpr std::chrono::milliseconds kLogInterval(5000);
constexpr std::uint64_t kBarWidth = 20;

enum class Mode : std::uint8_t { kSilent, kTerminal, kLog };

Mode mode = platform::is_standard_error_terminal() ? Mode::kTerminal : Mode::kSilent;
const Clock::time_point kProcessStartTime = Clock::now();

double get_elapsed_seconds(Clock::time_point start_time) {
  return std::chrono::duration<double>(Clock::now() - start_time).count();
}

}  // namespace

ProgressBar::ProgressBar(std::string_view label, std::uint64_t total, Unit unit)
    : label_(label),
      total_(total),
      unit_(unit),
      start_time_(Clock::now()),
      next_draw_time_(start_time_ + kInitialDelay) {}

ProgressBar::~ProgressBar() {
  if (is_drawn_) std::fputs("\r\033[K", stderr);
}

void ProgressBar::disable_terminal_output() noexcept {
  if (mode == Mode::kTerminal) mode = Mode::kSilent;
}

void ProgressBar::enable_logging() noexcept { mode = Mode::kLog; }

void ProgressBar::print_summary(const std::string& text) {
  if (mode == Mode::kSilent) return;
  std::fprintf(stderr, "%s, in %.1f s\n", text.c_str(), get_elapsed_seconds(kProcessStartTime));
}

void ProgressBar::update(std::uint64_t completed) {
  if (mode == Mode::kSilent || Clock::now() < next_draw_time_) return;
  is_drawn_ = mode == Mode::kTerminal;
  next_draw_time_ = Clock::now() + (is_drawn_ ? kRedrawInterval : kLogInterval);
  std::fprintf(stderr, is_drawn_ ? "\r%s\033[K" : "%s\n", format_status(completed).c_str());
}

std::string ProgressBar::format_amount(std::uint64_t amount) const {
  if (unit_ == Unit::kBytes) return format_bytes(amount);
  return std::to_string(amount) + (unit_ == Unit::kKeys ? " keys" : " files");
}

std::string ProgressBar::format_status(std::uint64_t completed) const {
  std::string status = std::string(label_) + " ";
  if (total_ == 0) {
    status += format_amount(completed);
  } else {
    completed = std::min(completed, total_);
    const std::uint64_t percent = completed * 100 / total_;
    std::string bar(percent * kBarWidth / 100, '#');
    bar.resize(kBarWidth, ' ');
    if (mode == Mode::kTerminal) status += "[" + bar + "] ";
    status += std::to_string(percent) + "%";
  }
  const double rate = static_cast<double>(completed) / get_elapsed_seconds(start_time_);
  status += ", " + format_amount(std::llround(rate)) + "/s";
  if (total_ == 0 || completed == 0) return status;
  const auto remaining_seconds = std::llround(static_cast<double>(total_ - completed) / rate);
  return status + ", " + std::to_string(remaining_seconds) + " s left";
}

}  // namespace linebloom::cli
