#include "replayable_input.h"

#include <algorithm>
#include <array>

namespace linebloom::cli {

ReplayableInput::ReplayableInput(const Input& input, std::uint64_t initial_offset,
                                 const LineReader& reader, std::size_t memory_limit_bytes)
    : input_(input),
      start_offset_(initial_offset + reader.consumed_bytes()),
      preceding_line_count_(reader.consumed_line_count()) {
  if (!input.is_plain_file()) spool_.emplace(memory_limit_bytes);
}

void ReplayableInput::append(std::span<const std::byte> bytes) {
  size_bytes_ += bytes.size();
  if (!spool_ || bytes.empty()) return;
  spool_->append(bytes);
  // Separates a file's unterminated last line from the next file's first.
  constexpr std::array kLineFeed = {std::byte{'\n'}};
  if (bytes.back() != kLineFeed[0]) append(kLineFeed);
}

void ReplayableInput::replay(KeyReader& reader) {
  progress_bar_.emplace("reading again", size_bytes_, ProgressBar::Unit::kBytes);
  reader.replay_suffix(std::bind_front(&ReplayableInput::read, this), preceding_line_count_);
}

std::size_t ReplayableInput::read(std::span<std::byte> buffer) {
  buffer = buffer.first(std::min<std::uint64_t>(buffer.size(), size_bytes_ - replayed_bytes_));
  const std::size_t byte_count =
      spool_ ? spool_->read_at(replayed_bytes_, buffer)
             : input_.file().read_at(start_offset_ + replayed_bytes_, buffer);
  replayed_bytes_ += byte_count;
  progress_bar_->update(replayed_bytes_);
  return byte_count;
}

}  // namespace linebloom::cli
