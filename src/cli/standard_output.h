// Unbuffered standard output: each call has written all of its bytes when it returns.
#pragma once

#include <chrono>
#include <cstdint>
#include <exception>
#include <span>
#include <string_view>

#include "key_reader.h"
#include "page_array.h"
#include "src/platform/file.h"

namespace linebloom::cli {

// The reader has closed the pipe, as `head` does.
class BrokenPipeError : public std::exception {};

class StandardOutput {
 public:
  // Construct it before opening any file, which could reuse the descriptor of a closed stdout.
  StandardOutput() : file_(platform::File::open_standard_output()) {}

  // Prepares to print while `input` is being read. Throws if both are the same file.
  void prepare_streaming(const Input& input) const;

  void print(std::string_view text) const;

  // Prints the batch's header, and each record whose key's result, 0 or 1, equals
  // `selected_result`. A record without a key has the result `null_result`.
  void print_records(KeyReader& reader, std::span<const std::uint8_t> key_results,
                     bool selected_result, bool null_result);

  // Prints the records whose key is new. Null keys are never duplicates of each other.
  void print_new_records(KeyReader& reader, std::span<const std::uint8_t> is_new) {
    print_records(reader, is_new, /*selected_result=*/true, /*null_result=*/true);
  }

  // Returns whether everything printed has been delivered: synced to storage for a file, or read
  // by the consumer for a pipe or socket, which it waits for until `timeout`.
  bool wait_until_delivered(std::chrono::milliseconds timeout) const;

  // Reports the count of printed records with the progress.
  void print_summary(const KeyReader& reader) const;

 private:
  std::uint64_t printed_count_ = 0;
  platform::File file_;
  PageArray<char> buffer_;
};

}  // namespace linebloom::cli
