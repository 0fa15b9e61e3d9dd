// The commands that describe a filter: `info` for a file, and `size` for given options.
#include <chrono>
#include <memory>
#include <string>

#include "commands.h"
#include "linebloom/open_any.h"
#include "standard_output.h"
#include "text_conversion.h"

namespace linebloom::cli {
namespace {

// Named fields, formatted as aligned lines or as a JSON object. No name or value is user input,
// so none needs escaping.
class Report {
 public:
  explicit Report(bool is_json) : is_json_(is_json) {}

  void add_string(std::string_view name, std::string_view value) {
    add_field(name, is_json_ ? '"' + std::string(value) + '"' : std::string(value));
  }
  void add_integer(std::string_view name, std::uint64_t value) {
    add_field(name, std::to_string(value));
  }
  void add_double(std::string_view name, double value) {
    add_field(name, is_json_ ? format_exact(value) : format_rounded(value));
  }
  void add_boolean(std::string_view name, bool value) { add_field(name, value ? "true" : "false"); }

  void add_settings(KeyKind kind, std::uint64_t capacity, double fpr) {
    add_string("keys", format_key_kind(kind));
    add_integer("capacity", capacity);
    add_double("fpr", fpr);
  }

  void add_shape(const Shape& shape) {
    add_integer("k", shape.k);
    add_integer("block_count", shape.block_count);
    const std::string bytes = std::to_string(shape.size_bytes());
    add_field("size_bytes",
              is_json_ ? bytes : bytes + " (" + format_bytes(shape.size_bytes()) + ")");
  }

  void print() const { StandardOutput().print(is_json_ ? "{" + text_ + "}\n" : text_); }

 private:
  void add_field(std::string_view name, const std::string& value) {
    constexpr std::size_t kNameWidth = 17;
    if (is_json_) {
      text_.append(text_.empty() ? "\"" : ", \"").append(name).append("\": ").append(value);
    } else {
      text_.append(name).append(kNameWidth - name.size(), ' ').append(value).append("\n");
    }
  }

  bool is_json_;
  std::string text_;
};

}  // namespace

void run_info(const InfoRequest& request) {
  const std::unique_ptr<const AnyFilter> filter = map_any(request.filter_path);
  const Info info = filter->info();
  const Stats stats = filter->stats();
  Report report(request.is_json);
  report.add_string("type", get_name(info.type));
  report.add_integer("format_version", info.format_version);
  report.add_settings(info.key_kind, info.capacity, info.fpr);
  if (info.type == FilterType::kWindow || info.type == FilterType::kExpiring) {
    const std::chrono::duration<double> span = info.span;
    report.add_double("span_seconds", span.count());
  }
  report.add_integer("seed", info.seed);
  report.add_shape({.block_count = info.block_count, .k = info.k});
  report.add_integer("part_count", info.part_count);
  report.add_double("fill", stats.fill);
  report.add_integer("estimated_count", stats.estimated_count);
  report.add_double("current_fpr", stats.current_fpr);
  report.add_boolean("overfull", stats.overfull);
  report.add_boolean("saturated", stats.saturated);
  report.print();
}

void run_size(const SizeRequest& request) {
  const Options& options = request.options;
  const Shape shape = shape_for(request.key_kind, options);
  Report report(request.is_json);
  report.add_settings(request.key_kind, options.capacity, options.fpr);
  report.add_shape(shape);
  report.add_double("bits_per_key", 8 * static_cast<double>(shape.size_bytes()) /
                                        static_cast<double>(options.capacity));
  report.add_double("expected_fpr", expected_fpr(request.key_kind, shape, options.capacity));
  report.print();
}

}  // namespace linebloom::cli
