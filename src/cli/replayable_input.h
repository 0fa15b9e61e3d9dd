// The input after a reader's current position, for a second pass. One plain file is read again;
// any other input is spooled.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "key_reader.h"
#include "spool.h"

namespace linebloom::cli {

class ReplayableInput {
 public:
  // `initial_offset` is the file offset at which `reader` started.
  ReplayableInput(const Input& input, std::uint64_t initial_offset, const LineReader& reader,
                  std::size_t memory_limit_bytes);

  // Takes each later batch's KeyReader::get_record_bytes().
  void append(std::span<const std::byte> bytes);
  // `reader` then ends where the first pass did, so it ignores lines appended since.
  void replay(KeyReader& reader);

 private:
  std::size_t read(std::span<std::byte> buffer);

  const Input& input_;
  std::uint64_t start_offset_;
  std::uint64_t preceding_line_count_;
  std::uint64_t size_bytes_ = 0;
  std::uint64_t replayed_bytes_ = 0;
  std::optional<Spool> spool_;
  std::optional<ProgressBar> progress_bar_;
};

}  // namespace linebloom::cli
