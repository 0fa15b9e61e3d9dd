#include "standard_output.h"

#include <cerrno>
#include <cstring>
#include <stdexcept>

#include "line_reader.h"
#include "linebloom/error.h"
#include "progress_bar.h"

namespace linebloom::cli {
namespace {

constexpr std::size_t kShortLineBytes = 48;
static_assert(kShortLineBytes <= kLinePaddingBytes);

template <class Operation>
auto translate_broken_pipe(const Operation& operation) {
  try {
    return operation();
  } catch (const Error& error) {
    if (error.system_error() == EPIPE) throw BrokenPipeError();
    throw;
  }
}

}  // namespace

void StandardOutput::prepare_streaming(const Input& input) const {
  if (const std::optional<std::string> name = input.find_file(file_)) {
    throw std::runtime_error(*name + " is also the output; write to another file");
  }
  if (file_.is_terminal()) ProgressBar::disable_terminal_output();
}

void StandardOutput::print(std::string_view text) const {
  translate_broken_pipe([&] { file_.write(std::as_bytes(std::span(text))); });
}

void StandardOutput::print_records(KeyReader& reader, std::span<const std::uint8_t> key_results,
                                   bool selected_result, bool null_result) {
  print(reader.get_header());
  const std::span<const std::string_view> lines = reader.get_records();
  const std::span<const std::uint8_t> results = reader.get_record_results(key_results, null_result);
  const std::size_t invert_mask = selected_result ? 0 : 1;
  if (lines.empty()) return;
  if (std::memchr(results.data(), selected_result ? 1 : 0, lines.size()) == nullptr) return;
  const std::size_t batch_bytes = lines.back().data() + lines.back().size() - lines.front().data();
  char* const begin = buffer_.get_scratch(batch_bytes + 1 + kShortLineBytes).data();
  char* end = begin;
  std::size_t selected_count = 0;
  // Every short line is copied, and the next line overwrites an unselected one: a branch on the
  // result would mispredict, and a fixed-size memcpy is inlined.
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::string_view line = lines[i];
    const std::size_t is_selected = results[i] ^ invert_mask;
    if (line.size() <= kShortLineBytes) {
      std::memcpy(end, line.data(), kShortLineBytes);
    } else {
      std::memcpy(end, line.data(), line.size() * is_selected);
    }
    end[line.size()] = '\n';
    end += (line.size() + 1) * is_selected;
    selected_count += is_selected;
  }
  printed_count_ += selected_count;
  print({begin, end});
}

void StandardOutput::print_summary(const KeyReader& reader) const {
  ProgressBar::print_summary("printed " + std::to_string(printed_count_) + " of " +
                             std::to_string(reader.get_record_count()) + " records");
}

bool StandardOutput::wait_until_delivered(std::chrono::milliseconds timeout) const {
  file_.sync_data();
  return translate_broken_pipe([&] { return file_.wait_until_drained(timeout); });
}

}  // namespace linebloom::cli
