#include "decoder.h"

#include <iconv.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <new>
#include <stdexcept>
#include <utility>

#include "binary_input.h"
#include "text_conversion.h"

namespace linebloom::cli {
namespace {

using Bytes = std::span<std::byte>;

constexpr std::size_t kBufferBytes = std::size_t{256} << 10;
constexpr std::size_t kMaxCharacterBytes = 4;

// zlib and liblzma name their streams' members alike.
template <class Stream, class Operation>
auto run_stream(Stream& stream, Bytes& input, Bytes& output, const Operation& operation) {
  stream.next_in = reinterpret_cast<unsigned char*>(input.data());
  stream.avail_in = input.size();
  stream.next_out = reinterpret_cast<unsigned char*>(output.data());
  stream.avail_out = output.size();
  const auto status = operation();
  input = input.last(stream.avail_in);
  output = output.last(stream.avail_out);
  return status;
}

// Each decompressor restarts at the end of a stream, since files may be concatenated.
Decoder create_gzip_decoder() {
  constexpr int kGzipWindowBits = 16 + MAX_WBITS;
  const std::shared_ptr<z_stream> stream(new z_stream{}, [](z_stream* pointer) {
    inflateEnd(pointer);
    delete pointer;
  });
  if (inflateInit2(stream.get(), kGzipWindowBits) != Z_OK) throw std::bad_alloc();
  return [stream](Bytes& input, Bytes& output) {
    const int status =
        run_stream(*stream, input, output, [&] { return inflate(stream.get(), Z_NO_FLUSH); });
    if (status == Z_OK || status == Z_BUF_ERROR) return false;
    if (status != Z_STREAM_END) throw std::runtime_error("invalid gzip data");
    return inflateReset(stream.get()) == Z_OK;
  };
}

Decoder create_xz_decoder() {
  const std::shared_ptr<lzma_stream> stream(new lzma_stream{}, [](lzma_stream* pointer) {
    lzma_end(pointer);
    delete pointer;
  });
  const auto restart = [stream] {
    if (lzma_stream_decoder(stream.get(), UINT64_MAX, 0) != LZMA_OK) throw std::bad_alloc();
  };
  restart();
  return [stream, restart](Bytes& input, Bytes& output) {
    const lzma_ret status =
        run_stream(*stream, input, output, [&] { return lzma_code(stream.get(), LZMA_RUN); });
    if (status == LZMA_OK || status == LZMA_BUF_ERROR) return false;
    if (status == LZMA_MEM_ERROR) throw std::bad_alloc();
    if (status != LZMA_STREAM_END) throw std::runtime_error("invalid xz data");
    restart();
    return true;
  };
}

Decoder create_zstd_decoder() {
  const std::shared_ptr<ZSTD_DStream> stream(ZSTD_createDStream(), ZSTD_freeDStream);
  if (!stream) throw std::bad_alloc();
  return [stream](Bytes& input, Bytes& output) {
    ZSTD_inBuffer source{input.data(), input.size(), 0};
    ZSTD_outBuffer destination{output.data(), output.size(), 0};
    const std::size_t status = ZSTD_decompressStream(stream.get(), &destination, &source);
    if (ZSTD_isError(status) != 0) {
      throw std::runtime_error(std::string("invalid zstd data: ") + ZSTD_getErrorName(status));
    }
    input = input.subspan(source.pos);
    output = output.subspan(destination.pos);
    return status == 0;
  };
}

}  // namespace

Decoder create_decompressor(std::string_view prefix) {
  if (prefix.starts_with(kGzipSignature)) return create_gzip_decoder();
  if (prefix.starts_with(kZstdSignature)) return create_zstd_decoder();
  if (prefix.starts_with(kXzSignature)) return create_xz_decoder();
  return {};
}

Decoder create_utf8_converter(const std::string& encoding) {
  const iconv_t descriptor = iconv_open("UTF-8", encoding.c_str());
  if (descriptor == reinterpret_cast<iconv_t>(-1)) {
    throw std::runtime_error("--encoding must be one of `iconv --list`, got " +
                             quote_text(encoding));
  }
  const std::shared_ptr<void> converter(descriptor, iconv_close);
  return [converter, encoding](Bytes& input, Bytes& output) {
    auto* source = reinterpret_cast<char*>(input.data());
    auto* destination = reinterpret_cast<char*>(output.data());
    std::size_t input_bytes = input.size();
    std::size_t output_bytes = output.size();
    const std::size_t status =
        iconv(converter.get(), &source, &input_bytes, &destination, &output_bytes);
    if (status == static_cast<std::size_t>(-1) && errno == EILSEQ) {
      throw std::runtime_error("invalid " + encoding + " text");
    }
    input = input.last(input_bytes);
    output = output.last(output_bytes);
    return true;
  };
}

DecodedStream::DecodedStream(ByteSource source, Decoder decoder, std::string name,
                             std::span<const std::byte> prefix)
    : source_(std::move(source)),
      decoder_(std::move(decoder)),
      name_(std::move(name)),
      buffer_(std::max(kBufferBytes, prefix.size())),
      pending_input_(buffer_.data(), prefix.size()) {
  std::ranges::copy(prefix, buffer_.begin());
}

std::size_t DecodedStream::read(std::span<std::byte> buffer) {
  Bytes output = buffer;
  while (true) {
    const std::size_t remaining_bytes = pending_input_.size() + output.size();
    bool is_complete = false;
    try {
      is_complete = decoder_(pending_input_, output);
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(name_ + " has " + error.what());
    }
    const bool has_advanced = pending_input_.size() + output.size() < remaining_bytes;
    if (has_advanced) is_complete_ = is_complete;
    was_output_full_ = output.size() < kMaxCharacterBytes;
    if (has_advanced && !was_output_full_) continue;
    if (output.size() < buffer.size()) return buffer.size() - output.size();
    if (fill_buffer()) continue;
    if (is_complete_ && pending_input_.empty()) return 0;
    throw std::runtime_error(name_ + " is truncated");
  }
}

bool DecodedStream::fill_buffer() {
  const std::size_t pending_bytes = pending_input_.size();
  std::memmove(buffer_.data(), pending_input_.data(), pending_bytes);
  const std::size_t byte_count = source_(Bytes(buffer_).subspan(pending_bytes));
  pending_input_ = Bytes(buffer_).first(pending_bytes + byte_count);
  return byte_count > 0;
}

}  // namespace linebloom::cli
