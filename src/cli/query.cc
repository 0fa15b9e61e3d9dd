#include <memory>

#include "commands.h"
#include "key_reader.h"
#include "linebloom/open_any.h"
#include "page_array.h"
#include "standard_output.h"

namespace linebloom::cli {

bool run_query(const QueryRequest& request) {
  StandardOutput output;
  Input input(request.input_paths, request.input_format.encoding);
  if (!request.count_only) output.prepare_streaming(input);
  // Loaded rather than mapped: a copy uses huge pages, and is unaffected by writes to the file.
  const std::unique_ptr<const AnyFilter> filter = load_any(request.filter_path);

  KeyReader reader(input, request.input_format, filter->hasher(), request.filter_path);
  PageArray<std::uint8_t> result_buffer;
  std::uint64_t selected_count = 0;
  while (reader.read_batch()) {
    const Keys keys = reader.get_keys();
    const std::span<std::uint8_t> results = result_buffer.get_scratch(keys.size());
    const std::size_t positive_count = filter->may_contain_many(keys, results);
    selected_count +=
        request.select_absent ? reader.get_records().size() - positive_count : positive_count;
    if (request.count_only) continue;
    output.print_records(reader, results, !request.select_absent, /*null_result=*/false);
  }
  if (request.count_only) output.print(std::to_string(selected_count) + "\n");
  ProgressBar::print_summary("selected " + std::to_string(selected_count) + " of " +
                             std::to_string(reader.get_record_count()) + " records");
  return selected_count > 0;
}

}  // namespace linebloom::cli
