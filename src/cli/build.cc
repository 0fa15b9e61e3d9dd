#include <algorithm>
#include <memory>
#include <stdexcept>
#include <vector>

#include "commands.h"
#include "filter_writer.h"
#include "hash_spool.h"
#include "key_reader.h"
#include "linebloom/auto_sizing.h"
#include "linebloom/block_filter.h"
#include "linebloom/growing_filter.h"
#include "linebloom/open_any.h"
#include "text_conversion.h"

namespace linebloom::cli {
namespace {

KeyKind get_key_kind(const BuildRequest& request) {
  const std::size_t field_count = std::max<std::size_t>(request.input_format.columns.size(), 1);
  return request.key_kind.value_or(make_tuple_kind(std::vector(field_count, KeyKind::kString)));
}

std::unique_ptr<AnyFilter> create_filter(const BuildRequest& request, std::uint64_t capacity) {
  if (request.is_growing) {
    return std::make_unique<GrowingFilter>(
        get_key_kind(request),
        GrowingOptions{.capacity = capacity, .fpr = request.fpr, .seed = request.seed});
  }
  return std::make_unique<BlockFilter>(
      get_key_kind(request),
      Options{.capacity = capacity, .fpr = request.fpr, .seed = request.seed});
}

std::unique_ptr<AnyFilter> build_with_capacity(const BuildRequest& request, Input& input) {
  std::unique_ptr<AnyFilter> filter =
      request.template_path ? map_any(*request.template_path, {.verify = false})->clone_empty_any()
                            : create_filter(request, *request.capacity);
  KeyReader reader(input, request.input_format, filter->hasher(), request.output_path);
  BulkInserter inserter = filter->create_bulk_inserter();
  while (reader.read_batch()) inserter.insert_many(reader.get_keys());
  return filter;
}

std::unique_ptr<AnyFilter> build_with_fitted_capacity(const BuildRequest& request, Input& input) {
  const KeyHasher hasher(get_key_kind(request), request.seed);
  // Validates fpr before the input is read.
  shape_for(hasher.key_kind(), {.capacity = 1, .fpr = request.fpr});
  KeyReader reader(input, request.input_format, hasher, request.output_path);
  HashSpool hashes = HashSpool::read_keys(reader, hasher);
  // A small first part would make a growing filter add many more parts.
  const std::uint64_t min_capacity = request.is_growing ? GrowingOptions{}.capacity : 1;
  return build_fitted_filter(std::max(min_capacity, hashes.estimate_distinct_count()),
                             [&](std::uint64_t capacity) {
                               std::unique_ptr<AnyFilter> filter = create_filter(request, capacity);
                               hashes.insert_into(*filter);
                               return filter;
                             });
}

}  // namespace

void run_build(const BuildRequest& request) {
  Input input(request.input_paths, request.input_format.encoding);
  if (input.find_file(request.output_path)) {
    throw std::runtime_error(request.output_path + " is also the input; pass another file to -o");
  }
  FilterWriter writer(request.output_path);
  const std::unique_ptr<AnyFilter> filter = request.capacity || request.template_path
                                                ? build_with_capacity(request, input)
                                                : build_with_fitted_capacity(request, input);
  writer.save_unless_overfull(
      *filter, "pass a larger --capacity, or omit it to size the filter from its input");
  ProgressBar::print_summary("wrote " + request.output_path + ": " +
                             format_bytes(filter->info().size_bytes()) + " for " +
                             std::to_string(filter->info().capacity) + " keys");
}

}  // namespace linebloom::cli
