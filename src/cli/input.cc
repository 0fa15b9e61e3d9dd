#include "input.h"

#include <algorithm>
#include <filesystem>
#include <utility>

namespace linebloom::cli {
namespace {

constexpr std::string_view kStandardInputPath = "-";

std::filesystem::path resolve_path(const std::string& path) {
  return path == kStandardInputPath ? "/dev/stdin" : path;
}

}  // namespace

Input::Input(std::vector<std::string> paths, std::optional<std::string> encoding)
    : paths_(std::move(paths)), encoding_(std::move(encoding)) {
  if (paths_.empty()) paths_.emplace_back(kStandardInputPath);
  open_next_file();
}

bool Input::open_next_file() {
  progress_bar_.reset();
  if (next_path_index_ == paths_.size()) return false;
  const std::string& path = paths_[next_path_index_++];
  file_ = path == kStandardInputPath ? platform::File::open_standard_input()
                                     : platform::File::open_to_read(path);
  if (file_.is_terminal()) ProgressBar::disable_terminal_output();
  const std::uint64_t size_bytes = file_.size_bytes().value_or(0);
  progress_bar_.emplace("reading", size_bytes - std::min(size_bytes, file_.get_offset()),
                        ProgressBar::Unit::kBytes);
  read_bytes_ = 0;
  decompressor_.reset();
  if (encoding_) {
    converter_.emplace(std::bind_front(&Input::read_decompressed, this),
                       create_utf8_converter(*encoding_), file_.name());
  }
  return true;
}

std::size_t Input::read(std::span<std::byte> buffer) {
  return converter_ ? converter_->read(buffer) : read_decompressed(buffer);
}

std::size_t Input::read_decompressed(std::span<std::byte> buffer) {
  if (decompressor_) return decompressor_->read(buffer);
  if (read_bytes_ > 0) return read_file(buffer);
  const std::span<std::byte> prefix = buffer.first(read_file(buffer));
  Decoder decoder = create_decompressor({reinterpret_cast<char*>(prefix.data()), prefix.size()});
  if (!decoder) return prefix.size();
  decompressor_.emplace(std::bind_front(&Input::read_file, this), std::move(decoder), file_.name(),
                        prefix);
  return decompressor_->read(buffer);
}

std::size_t Input::read_file(std::span<std::byte> buffer) {
  const std::size_t byte_count = file_.read(buffer);
  read_bytes_ += byte_count;
  progress_bar_->update(read_bytes_);
  return byte_count;
}

bool Input::wait_until_readable(std::chrono::milliseconds timeout) const noexcept {
  return (decompressor_ && decompressor_->may_have_buffered_output()) ||
         (converter_ && converter_->may_have_buffered_output()) ||
         file_.wait_until_readable(timeout);
}

bool Input::is_plain_file() const {
  return paths_.size() == 1 && !decompressor_ && !converter_ && file_.is_regular();
}

std::optional<std::string> Input::find_file(const platform::File& output) const {
  if (file_.is_same_file(output)) return file_.name();
  for (const std::string& path : std::span(paths_).subspan(next_path_index_)) {
    if (output.is_same_file(resolve_path(path))) return path;
  }
  return std::nullopt;
}

std::optional<std::string> Input::find_file(const std::string& output_path) const {
  if (file_.is_same_file(output_path)) return file_.name();
  for (const std::string& path : std::span(paths_).subspan(next_path_index_)) {
    std::error_code error;
    if (std::filesystem::equivalent(resolve_path(path), output_path, error)) return path;
  }
  return std::nullopt;
}

}  // namespace linebloom::cli
