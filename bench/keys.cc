#include "bench/keys.h"

#include <array>
#include <cerrno>
#include <fstream>
#include <memory>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace linebloom::bench {
namespace {

void append_hex(std::uint64_t random, std::size_t digits, std::string& out) {
  std::array<char, 16> text{};
  for (std::size_t i = 0; i < digits; ++i) {
    if (i > 0 && i % text.size() == 0) {
      out.append(text.data(), text.size());
      random = splitmix64(random);
    }
    text[i % text.size()] = "0123456789abcdef"[(random >> (4 * (i % text.size()))) % 16];
  }
  out.append(text.data(), (digits - 1) % text.size() + 1);
}

std::vector<std::string> read_lines(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) {
    if (lines.empty() && (line.starts_with("\xFF\xFE") || line.starts_with("\xFE\xFF"))) {
      throw std::runtime_error(path.string() + " is UTF-16; save it as UTF-8");
    }
    if (lines.empty() && line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    if (line.ends_with('\r')) line.pop_back();
    if (!line.empty()) lines.push_back(std::move(line));
  }
  if (!file.eof()) {
    throw std::system_error(errno, std::generic_category(), "cannot read " + path.string());
  }
  if (lines.empty()) throw std::runtime_error(path.string() + " contains no keys");
  return lines;
}

}  // namespace

KeySource make_uuid_source() {
  return {[](std::uint64_t id, std::string& out) {
    const std::size_t start = out.size();
    append_hex(splitmix64(id), 36, out);
    for (const std::size_t dash : {8, 13, 18, 23}) out[start + dash] = '-';
  }};
}

KeySource make_url_source() {
  return {[](std::uint64_t id, std::string& out) {
    constexpr std::string_view kPrefix = "https://www.example.com/catalog/items/";
    out += kPrefix;
    append_hex(splitmix64(id), 60 + reduce_range(41, splitmix64(~id)) - kPrefix.size(), out);
  }};
}

KeySource make_hex_string_source(std::size_t length) {
  return {[length](std::uint64_t id, std::string& out) {
    // Short keys have few bits, so the first byte separates absent keys from members.
    out += id < kAbsentId ? 'm' : 'x';
    append_hex(splitmix64(id), length - 1, out);
  }};
}

KeyFile read_key_file(const std::filesystem::path& path) {
  auto lines = std::make_shared<std::vector<std::string>>(read_lines(path));
  std::ranges::stable_sort(*lines);
  lines->erase(std::unique(lines->begin(), lines->end()), lines->end());
  for (std::size_t i = 1; i < lines->size(); ++i) {
    std::swap((*lines)[i], (*lines)[reduce_range(i + 1, splitmix64(i))]);
  }
  const auto append = [lines](std::uint64_t id, std::string& out) {
    out += (*lines)[id % kAbsentId % lines->size()];
    if (id < kAbsentId) return;
    // No line contains a newline. The cycle index keeps absent keys distinct when lines repeat.
    out += '\n';
    const std::uint64_t cycle_index = (id - kAbsentId) / lines->size();
    if (cycle_index > 0) out += std::to_string(cycle_index);
  };
  return {{append}, lines->size()};
}

Batch KeyList::convert_ids_to_keys(const KeySource& source) {
  if (source.kind() == KeyKind::kInt) {
    for (std::uint64_t& id : ints_) {
      id = source.sorted ? 2 * (id % kAbsentId) + id / kAbsentId : splitmix64(id);
    }
    return {ints_, {}};
  }
  bytes_.clear();
  for (std::uint64_t& id_or_end_offset : ints_) {
    source.append_string(id_or_end_offset, bytes_);
    id_or_end_offset = bytes_.size();
  }
  strings_.clear();
  std::size_t start = 0;
  for (const std::uint64_t end : ints_) {
    strings_.emplace_back(bytes_.data() + start, end - start);
    start = end;
  }
  return {{}, strings_};
}

}  // namespace linebloom::bench
