// The commands that derive a fixed filter from others: merge, intersect and fold.
#include <memory>
#include <stdexcept>

#include "commands.h"
#include "filter_writer.h"
#include "linebloom/error.h"
#include "linebloom/open_any.h"
#include "progress_bar.h"

namespace linebloom::cli {
namespace {

void require_fixed_type(const AnyFilter& filter, const std::string& path,
                        const std::string& command) {
  const FilterType type = filter.info().type;
  if (type == FilterType::kFixed) return;
  throw std::runtime_error(path + " is a " + std::string(get_name(type)) + " filter, but " +
                           command + " requires fixed filters");
}

void combine_filters(const CombineRequest& request, const std::string& command,
                     void (AnyFilter::*operation)(const AnyFilter&)) {
  FilterWriter writer(request.output_path);
  // Locks before reading, because the output may be one of the inputs.
  writer.acquire_lock();

  const std::string& first_path = request.input_paths.front();
  const std::unique_ptr<AnyFilter> result = load_any(first_path);
  require_fixed_type(*result, first_path, command);
  ProgressBar progress_bar(command, request.input_paths.size(), ProgressBar::Unit::kFiles);
  for (std::size_t i = 1; i < request.input_paths.size(); ++i) {
    progress_bar.update(i);
    const std::string& path = request.input_paths[i];
    const std::unique_ptr<const AnyFilter> other = map_any(path);
    require_fixed_type(*other, path, command);
    try {
      ((*result).*operation)(*other);
    } catch (const Error& error) {
      std::string message = "cannot " + command + " ";
      message.append(first_path).append(" and ").append(path).append(": ").append(error.what());
      if (other->info().format_version != result->info().format_version) {
        message += " (`linebloom build --like OLDER`)";
      }
      throw std::runtime_error(message);
    }
  }
  writer.save_unless_overfull(
      *result, "build each input with a --capacity that holds the keys of all of them");
}

}  // namespace

void run_merge(const CombineRequest& request) {
  combine_filters(request, "merge", &AnyFilter::merge);
}

void run_intersect(const CombineRequest& request) {
  combine_filters(request, "intersect", &AnyFilter::intersect);
}

void run_fold(const FoldRequest& request) {
  FilterWriter writer(request.output_path);
  // Locks before reading, because the output may be the input.
  writer.acquire_lock();
  const std::unique_ptr<const AnyFilter> filter = map_any(request.filter_path);
  require_fixed_type(*filter, request.filter_path, "fold");
  writer.save_unless_overfull(*filter->folded_any(request.factor),
                              "pass a smaller --factor, or omit it");
}

}  // namespace linebloom::cli
