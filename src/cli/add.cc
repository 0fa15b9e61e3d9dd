#include <memory>
#include <stdexcept>

#include "commands.h"
#include "filter_writer.h"
#include "hash_spool.h"
#include "key_reader.h"
#include "linebloom/open_any.h"

namespace linebloom::cli {

void run_add(const AddRequest& request) {
  Input input(request.input_paths, request.input_format.encoding);
  FilterWriter writer(request.filter_path);
  // The keys are read before the lock is acquired, so a slow pipe blocks no other writer.
  const Info initial_info = map_any(request.filter_path, {.verify = false})->info();
  const KeyHasher hasher(initial_info.key_kind, initial_info.seed, initial_info.format_version);
  KeyReader reader(input, request.input_format, hasher, request.filter_path);
  HashSpool hashes = HashSpool::read_keys(reader, hasher);

  writer.acquire_lock();
  const std::unique_ptr<AnyFilter> filter =
      load_any(request.filter_path, {.key_kind = initial_info.key_kind});
  if (filter->info().seed != initial_info.seed ||
      filter->info().format_version != initial_info.format_version) {
    throw std::runtime_error(request.filter_path +
                             " was replaced by a filter with another seed or format version while "
                             "the keys were being read, so none was added; run again");
  }
  hashes.insert_into(*filter);
  writer.save_unless_overfull(
      *filter, "rebuild it from all the keys, with a larger --capacity or with --grow");
  ProgressBar::print_summary("added " + std::to_string(hashes.size()) + " keys");
}

}  // namespace linebloom::cli
