// Bulk calls, and the objects that they use.
#include <functional>

#include "src/bindings/c/batch.h"
#include "src/bindings/c/handles.h"

using namespace linebloom;
using namespace linebloom::c_api;

namespace {

class CallbackExecutor final : public Executor {
 public:
  CallbackExecutor(linebloom_submit_function submit, void* pool, unsigned thread_count)
      : submit_(submit), pool_(pool), thread_count_(thread_count) {}

  unsigned get_thread_count() const override { return thread_count_; }

  void submit(std::function<void()> task) override {
    auto* pending_task = new Task(std::move(task));
    if (!submit_(pool_, run_task, pending_task)) delete pending_task;
  }

 private:
  using Task = std::function<void()>;

  static void run_task(void* task) noexcept {
    (*std::unique_ptr<Task>(static_cast<Task*>(task)))();
  }

  linebloom_submit_function submit_;
  void* pool_;
  unsigned thread_count_;
};

}  // namespace

struct linebloom_workspace {
  Workspace workspace;
};

struct linebloom_executor {
  CallbackExecutor executor;
};

struct linebloom_inserter {
  BulkInserter inserter;
};

namespace {

template <class T>
std::span<T> get_buffer(const linebloom_results& results) {
  return make_span<T>(results.data, results.capacity, "results->data");
}

Answers wrap_results(const linebloom_results* results) {
  if (!results) return {};
  switch (results->format) {
    case LINEBLOOM_RESULTS_BYTES:
      return get_buffer<std::uint8_t>(*results);
    case LINEBLOOM_RESULTS_BITMAP:
      return Bitmap{get_buffer<std::uint8_t>(*results)};
    case LINEBLOOM_RESULTS_INDICES64:
      return Indices{get_buffer<std::uint64_t>(*results)};
    default:
      throw_invalid_argument("results->format must be a LINEBLOOM_RESULTS_ constant, got ",
                             results->format);
  }
}

Selection convert_selection(const linebloom_selection* selection) {
  if (!selection) return {};
  require_struct(selection, "selection");
  Selection converted{.validity = {selection->validity, selection->validity_offset}};
  if (selection->has_rows) {
    converted.rows =
        make_span<const std::uint32_t>(selection->rows, selection->row_count, "selection->rows");
  } else if (selection->rows || selection->row_count != 0) {
    throw_invalid_argument("rows or row_count is set, but has_rows is false");
  }
  return converted;
}

RowOutput wrap_row_output(const linebloom_row_output* out) {
  require_pointer(out, "out");
  const auto rows = make_span<std::uint32_t>(out->rows, out->capacity, "out->rows");
  if (out->format == LINEBLOOM_ROWS_HITS) return Hits{rows};
  if (out->format == LINEBLOOM_ROWS_MISSES) return Misses{rows};
  throw_invalid_argument("out->format must be a LINEBLOOM_ROWS_ constant, got ", out->format);
}

BulkOptions convert_options(const linebloom_bulk_options* options) {
  if (!options) return {};
  BulkOptions converted{.threads = require_struct(options, "options").thread_count};
  if (options->has_scratch_bytes) {
    converted.scratch_bytes = options->scratch_bytes;
  } else if (options->scratch_bytes != 0) {
    throw_invalid_argument("scratch_bytes is ", options->scratch_bytes,
                           ", but has_scratch_bytes is false");
  }
  if (options->workspace) converted.workspace = &options->workspace->workspace;
  if (options->executor) converted.executor = &options->executor->executor;
  return converted;
}

}  // namespace

linebloom_status linebloom_create_workspace(linebloom_workspace** out) {
  return create_handle(out, [] { return Workspace(); });
}

void linebloom_destroy_workspace(linebloom_workspace* workspace) { delete workspace; }

linebloom_status linebloom_create_executor(linebloom_submit_function submit, void* pool,
                                           uint32_t thread_count, linebloom_executor** out) {
  return create_handle(out, [&] {
    if (thread_count == 0) throw_invalid_argument("thread_count must be at least 1, got 0");
    return CallbackExecutor(require_pointer(submit, "submit"), pool, thread_count);
  });
}

void linebloom_destroy_executor(linebloom_executor* executor) { delete executor; }

linebloom_status linebloom_insert_many(linebloom_filter* filter, const linebloom_batch* batch,
                                       const linebloom_bulk_options* options) {
  return catch_errors([&] {
    visit_writable_filter(filter, [&](auto& target) {
      target.insert_many(BatchView(batch).get_keys(), convert_options(options));
    });
  });
}

linebloom_status linebloom_may_contain_many(const linebloom_filter* filter,
                                            const linebloom_batch* batch,
                                            const linebloom_results* results,
                                            const linebloom_bulk_options* options,
                                            size_t* result_count) {
  return store_result(result_count, "result_count", [&] {
    return visit_filter(filter, [&](const auto& source) {
      return source.may_contain_many(BatchView(batch).get_keys(), wrap_results(results),
                                     convert_options(options));
    });
  });
}

linebloom_status linebloom_insert_if_absent_many(linebloom_filter* filter,
                                                 const linebloom_batch* batch,
                                                 const linebloom_results* results,
                                                 const linebloom_bulk_options* options,
                                                 size_t* result_count) {
  return store_result(result_count, "result_count", [&] {
    return get_writable_whole(filter).insert_if_absent_many(
        BatchView(batch).get_keys(), wrap_results(results), convert_options(options));
  });
}

linebloom_status linebloom_insert_selected(linebloom_filter* filter, const linebloom_batch* batch,
                                           const linebloom_selection* selection) {
  return catch_errors([&] {
    const Selection rows = convert_selection(selection);
    get_writable_whole(filter).insert_selected(BatchView(batch, rows.validity).get_keys(), rows);
  });
}

linebloom_status linebloom_may_contain_selected(const linebloom_filter* filter,
                                                const linebloom_batch* batch,
                                                const linebloom_selection* selection,
                                                const linebloom_row_output* out,
                                                size_t* result_count) {
  return store_result(result_count, "result_count", [&] {
    const Selection rows = convert_selection(selection);
    return get_whole(filter).may_contain_selected(BatchView(batch, rows.validity).get_keys(), rows,
                                                  wrap_row_output(out));
  });
}

linebloom_status linebloom_insert_if_absent_selected(linebloom_filter* filter,
                                                     const linebloom_batch* batch,
                                                     const linebloom_selection* selection,
                                                     const linebloom_row_output* out,
                                                     size_t* result_count) {
  return store_result(result_count, "result_count", [&] {
    const Selection rows = convert_selection(selection);
    return get_writable_whole(filter).insert_if_absent_selected(
        BatchView(batch, rows.validity).get_keys(), rows, wrap_row_output(out));
  });
}

linebloom_status linebloom_append_selected_to_inserter(linebloom_inserter* inserter,
                                                       const linebloom_batch* batch,
                                                       const linebloom_selection* selection) {
  return catch_errors([&] {
    const Selection rows = convert_selection(selection);
    require_pointer(inserter, "inserter")
        ->inserter.insert_selected(BatchView(batch, rows.validity).get_keys(), rows);
  });
}

linebloom_status linebloom_get_preferred_batch_size(const linebloom_filter* filter,
                                                    size_t* row_count) {
  return store_result(row_count, "row_count",
                      [&] { return get_whole(filter).get_preferred_batch_size(); });
}

linebloom_status linebloom_create_inserter(linebloom_filter* filter,
                                           const linebloom_bulk_options* options,
                                           linebloom_inserter** out) {
  return create_handle(out, [&] {
    return get_writable_whole(filter).create_bulk_inserter(convert_options(options));
  });
}

linebloom_status linebloom_append_to_inserter(linebloom_inserter* inserter,
                                              const linebloom_batch* batch) {
  return catch_errors([&] {
    require_pointer(inserter, "inserter")->inserter.insert_many(BatchView(batch).get_keys());
  });
}

linebloom_status linebloom_flush_inserter(linebloom_inserter* inserter) {
  return catch_errors([&] { require_pointer(inserter, "inserter")->inserter.flush(); });
}

void linebloom_destroy_inserter(linebloom_inserter* inserter) { delete inserter; }

linebloom_status linebloom_find_shards(const linebloom_sharding* sharding,
                                       const linebloom_batch* batch, uint32_t* shard_indices,
                                       size_t capacity) {
  return catch_errors([&] {
    require_pointer(sharding, "sharding")
        ->sharding.shards_of(BatchView(batch).get_keys(),
                             make_span<std::uint32_t>(shard_indices, capacity, "shard_indices"));
  });
}
