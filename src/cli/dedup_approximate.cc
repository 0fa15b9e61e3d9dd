// Single-pass deduplication with a growing or window filter, optionally persisted in a state file.
// The state is saved only between batches, once every inserted line has been delivered. After a
// failure the next run may therefore repeat lines, but does not lose any.
#include <chrono>
#include <memory>
#include <optional>
#include <stdexcept>

#include "commands.h"
#include "filter_writer.h"
#include "key_reader.h"
#include "linebloom/growing_filter.h"
#include "linebloom/open_any.h"
#include "linebloom/window_filter.h"
#include "page_array.h"
#include "src/platform/signals.h"
#include "standard_output.h"
#include "text_conversion.h"

namespace linebloom::cli {
namespace {

using Clock = std::chrono::steady_clock;

// The interval at which a blocked run checks for a termination signal or a due save.
constexpr std::chrono::milliseconds kPollInterval(100);
// How long the consumer may take to drain the pipe after a termination signal.
constexpr std::chrono::seconds kShutdownTimeout(2);
// Each part of a growing filter adds a probe to every later line, so the first part is large.
constexpr std::uint64_t kInitialCapacity = 1'000'000;

std::unique_ptr<AnyFilter> create_filter(const DedupRequest& request) {
  const double fpr = request.fpr.value_or(kDefaultDedupFpr);
  if (request.window_size) {
    return std::make_unique<WindowStringFilter>(
        WindowOptions{.capacity = *request.window_size, .fpr = fpr});
  }
  return std::make_unique<GrowingStringFilter>(
      GrowingOptions{.capacity = kInitialCapacity, .fpr = fpr});
}

void validate_state_file(const Info& info, const DedupRequest& request) {
  const auto require = [&](bool condition, const std::string& reason) {
    if (condition) return;
    throw std::runtime_error(*request.state_path + " " + reason + "; pass a new file to --state");
  };
  const bool is_window = info.type == FilterType::kWindow;
  require(info.key_kind == KeyKind::kString,
          "holds " + get_name(info.key_kind) + " keys, but dedup compares text");
  require(info.span.count() == 0, "has a time-based window, but dedup counts lines");
  require(is_window || info.type == FilterType::kGrowing,
          "has a fixed size, so its false-positive rate would grow without bound");
  require(!request.window_size || is_window, "was created without --window");
  require(!request.window_size || *request.window_size == info.capacity,
          "was created with --window " + std::to_string(info.capacity));
  require(!request.fpr || *request.fpr == info.fpr,
          "was created with --fpr " + format_exact(info.fpr));
}

class ApproximateDeduplicator {
 public:
  explicit ApproximateDeduplicator(const DedupRequest& request)
      : input_(request.input_paths, request.input_format.encoding),
        reader_(input_, request.input_format),
        save_interval_(request.save_interval) {
    output_.prepare_streaming(input_);
    if (request.state_path) {
      platform::defer_termination_signals();
      open_state_file(request);
    } else {
      filter_ = create_filter(request);
    }
  }

  void run() {
    while (!platform::is_termination_requested()) {
      if (!state_writer_ || input_.wait_until_readable(kPollInterval)) {
        if (!read_batch()) break;
        print_new_records();
      }
      if (Clock::now() - last_save_time_ >= save_interval_) save_state();
    }
    save_state();
    if (!platform::is_termination_requested()) output_.print_summary(reader_);
  }

 private:
  // The initial save creates a file to lock, and detects an unreplaceable one before any output.
  void open_state_file(const DedupRequest& request) {
    state_writer_.emplace(*request.state_path, FilterWriter::LockMode::kNonBlocking);
    do {
      if (state_writer_->acquire_lock()) {
        filter_ = load_any(state_writer_->path());
        validate_state_file(filter_->info(), request);
      } else {
        filter_ = create_filter(request);
      }
    } while (!state_writer_->try_save(*filter_));
    last_save_time_ = Clock::now();
  }

  bool read_batch() {
    try {
      return reader_.read_batch();
    } catch (const std::runtime_error&) {
      // The lines before the invalid input were printed, so the state must record them.
      save_state();
      throw;
    }
  }

  void print_new_records() {
    const Keys keys = reader_.get_keys();
    const std::span<std::uint8_t> is_new = result_buffer_.get_scratch(keys.size());
    filter_->insert_if_absent_many(keys, is_new);
    output_.print_new_records(reader_, is_new);
    is_dirty_ = is_dirty_ || keys.size() > 0;
  }

  bool wait_until_output_delivered() const {
    while (!platform::is_termination_requested()) {
      if (output_.wait_until_delivered(kPollInterval)) return true;
    }
    return output_.wait_until_delivered(kShutdownTimeout);
  }

  void save_state() {
    if (!state_writer_ || !is_dirty_ || !wait_until_output_delivered()) return;
    state_writer_->try_save(*filter_);  // cannot return false, since the lock is held
    is_dirty_ = false;
    last_save_time_ = Clock::now();
  }

  StandardOutput output_;
  Input input_;
  KeyReader reader_;
  std::chrono::duration<double> save_interval_;
  std::optional<FilterWriter> state_writer_;
  std::unique_ptr<AnyFilter> filter_;
  PageArray<std::uint8_t> result_buffer_;
  Clock::time_point last_save_time_;
  bool is_dirty_ = false;
};

}  // namespace

void run_approximate_dedup(const DedupRequest& request) {
  try {
    ApproximateDeduplicator(request).run();
  } catch (const BrokenPipeError&) {
    // A signal to the whole pipeline also terminates the consumer.
    platform::raise_deferred_signal();
    throw;
  }
  platform::raise_deferred_signal();
}

}  // namespace linebloom::cli
