#include "line_reader.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "binary_input.h"

namespace linebloom::cli {
namespace {

// Small enough that a batch's text, views and hashes fit in the L2 cache together.
constexpr std::size_t kReadBytes = std::size_t{256} << 10;
constexpr std::size_t kScanBlockBytes = 64;
// The longest incomplete line that can still be within kMaxLineBytes after trimming.
constexpr std::size_t kMaxIncompleteLineBytes = kByteOrderMark.size() + kMaxLineBytes + 1;

static_assert(kLinePaddingBytes >= kScanBlockBytes);
static_assert(std::endian::native == std::endian::little);

// Bit i is set if text[i] is a line feed. These vectors compile to plain SSE2 or NEON.
std::uint64_t compute_line_feed_mask(const char* text) noexcept {
  using Bytes = std::uint8_t __attribute__((vector_size(16)));
  using Words = std::uint64_t __attribute__((vector_size(16)));
  constexpr std::uint64_t kBitPerByte = 0x8040201008040201;
  constexpr std::uint64_t kSumBytes = 0x0101010101010101;
  std::uint64_t mask = 0;
#pragma GCC unroll 4
  for (std::size_t offset = 0; offset < kScanBlockBytes; offset += sizeof(Bytes)) {
    Bytes bytes;
    std::memcpy(&bytes, text + offset, sizeof bytes);
    const Words bits = std::bit_cast<Words>(bytes == '\n') & kBitPerByte;
    mask |= (bits[0] * kSumBytes >> 56) << offset;
    mask |= (bits[1] * kSumBytes >> 56) << (offset + 8);
  }
  return mask;
}

// Stores the offsets of the line feeds in text[begin, end), and returns their count. The next
// kScanBlockBytes bytes must not contain any, and `offsets` needs one additional element.
std::size_t find_line_feeds(const char* text, std::size_t begin, std::size_t end,
                            std::uint32_t* offsets) noexcept {
  std::size_t count = 0;
  for (std::size_t block_offset = begin; block_offset < end; block_offset += kScanBlockBytes) {
    std::uint64_t mask = compute_line_feed_mask(text + block_offset);
    // Eight unconditional stores at a time: a branch per line would mispredict in every block.
    while (mask != 0) {
#pragma GCC unroll 8
      for (int i = 0; i < 8; ++i) {
        offsets[count] =
            static_cast<std::uint32_t>(block_offset + std::countr_zero(mask | (1ULL << 63)));
        count += mask != 0 ? 1 : 0;
        mask &= mask - 1;
      }
    }
  }
  return count;
}

std::string_view trim_carriage_returns(std::string_view line) noexcept {
  while (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

// Concatenating files puts a byte-order mark at the start of any line, not only the first.
inline std::string_view trim_line(std::string_view line) noexcept {
  while (line.starts_with(kByteOrderMark.front()) && line.starts_with(kByteOrderMark)) {
    line.remove_prefix(kByteOrderMark.size());
  }
  return trim_carriage_returns(line);
}

}  // namespace

LineReader::LineReader(ByteSource source, std::string name, const InputFormat& format,
                       std::uint64_t preceding_line_count)
    : source_(std::move(source)),
      name_(std::move(name)),
      buffer_(2 * kReadBytes),
      end_offsets_(kReadBytes + 1),
      preceding_line_count_(preceding_line_count),
      is_first_line_pending_(preceding_line_count == 0) {
  if (format.record_format == RecordFormat::kCsv) quote_scanner_.emplace(format.get_delimiter());
}

bool LineReader::read_batch() {
  discard_batch();
  if (is_at_end_) return false;
  const std::size_t scan_offset = buffered_bytes_;
  is_at_end_ = fill_buffer() == 0;
  std::size_t line_count =
      find_line_feeds(buffer_.data(), scan_offset, buffered_bytes_, end_offsets_.data());
  if (quote_scanner_) {
    line_count = quote_scanner_->remove_quoted_line_feeds(
        {buffer_.data(), buffered_bytes_}, scan_offset, end_offsets_.span().first(line_count));
  }
  if (is_at_end_ && buffered_bytes_ > 0) {
    validate_quotes_closed();
    end_offsets_[line_count++] = static_cast<std::uint32_t>(buffered_bytes_);
  }
  if (line_count > 0) split_lines(end_offsets_.span().first(line_count));
  validate_batch();
  return true;
}

void LineReader::discard_batch() {
  if (batch_bytes_ == 0) return;
  buffered_bytes_ -= batch_bytes_;
  std::memmove(buffer_.data(), &buffer_[batch_bytes_], buffered_bytes_);
  preceding_bytes_ += std::exchange(batch_bytes_, 0);
  preceding_line_count_ += std::exchange(batch_line_count_, 0);
  batch_ = {};
}

std::size_t LineReader::fill_buffer() {
  if (buffered_bytes_ + kReadBytes + kLinePaddingBytes > buffer_.size()) {
    PageArray<char> larger_buffer(kMaxIncompleteLineBytes + kReadBytes + kLinePaddingBytes);
    std::memcpy(larger_buffer.data(), buffer_.data(), buffered_bytes_);
    buffer_ = std::move(larger_buffer);
  }
  const std::size_t byte_count =
      source_(std::as_writable_bytes(buffer_.span().subspan(buffered_bytes_, kReadBytes)));
  buffered_bytes_ += byte_count;
  std::memset(&buffer_[buffered_bytes_], 0, kLinePaddingBytes);
  return byte_count;
}

void LineReader::split_lines(std::span<const std::uint32_t> end_offsets) {
  const char* text = buffer_.data();
  const std::span<std::string_view> views = line_views_.get_scratch(end_offsets.size());
  std::size_t line_count = 0;
  std::size_t start = 0;
  for (const std::size_t end : end_offsets) {
    const std::string_view line = trim_line({text + start, end - start});
    views[line_count] = line;
    line_count += line.empty() ? 0 : 1;
    start = end + 1;
  }
  batch_ = views.first(line_count);
  batch_bytes_ = std::min(start, buffered_bytes_);
  batch_line_count_ =
      quote_scanner_ ? std::count(text, text + batch_bytes_, '\n') : end_offsets.size();
}

void LineReader::validate_batch() {
  if (!batch_.empty()) {
    if (std::exchange(is_first_line_pending_, false)) validate_first_line(batch_.front());
    // Only the first line of a batch can be longer than one read.
    if (batch_.front().size() > kMaxLineBytes) throw_line_length_error(batch_.front().data());
  }
  // Finds a binary file that was concatenated to a text file.
  if (std::memchr(buffer_.data(), 0, batch_bytes_) != nullptr) {
    for (const std::string_view line : batch_) {
      if (has_binary_signature(line) && line.find('\0') != std::string_view::npos) {
        throw_binary_input_error(line.data());
      }
    }
  }
  const std::string_view incomplete_line(&buffer_[batch_bytes_], buffered_bytes_ - batch_bytes_);
  if (incomplete_line.size() > kMaxIncompleteLineBytes) {
    if (is_first_line_pending_) validate_first_line(trim_line(incomplete_line));
    validate_quotes_closed();
    throw_line_length_error(incomplete_line.data());
  }
}

void LineReader::validate_quotes_closed() const {
  if (!quote_scanner_ || !quote_scanner_->is_in_quotes()) return;
  throw std::runtime_error(describe_position(&buffer_[batch_bytes_]) +
                           " has an unterminated quoted field");
}

void LineReader::validate_first_line(std::string_view line) const {
  if (has_binary_signature(line) || has_short_nul_run(line)) throw_binary_input_error(line.data());
  // A file with CR line endings would otherwise be a single key.
  if (quote_scanner_) line = line.substr(0, line.find('"'));
  if (line.find('\r') != std::string_view::npos) {
    throw std::runtime_error(describe_position(line.data()) +
                             " has a carriage return without a line feed; pipe the input through "
                             "`tr '\\r' '\\n'`");
  }
}

void LineReader::throw_binary_input_error(const char* line) const {
  throw std::runtime_error(describe_position(line) +
                           " has a NUL byte or a binary signature, so the input is probably UTF-16 "
                           "or compressed; pass --encoding UTF-16, or decompress it first");
}

void LineReader::throw_line_length_error(const char* line) const {
  throw std::runtime_error(describe_position(line) + " is longer than the limit of " +
                           std::to_string(kMaxLineBytes >> 20) + " MiB");
}

std::string LineReader::describe_position(const char* position) const {
  const char* text = buffer_.data();
  const std::uint64_t line_number = preceding_line_count_ + 1 + std::count(text, position, '\n');
  return "line " + std::to_string(line_number) + " of " + name_;
}

}  // namespace linebloom::cli
