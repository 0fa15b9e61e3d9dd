// The C99 interface. Link the same library as from C++. No exception or abort crosses it.
//
// Threads: any number may pass one filter to functions that take it as const. Other calls need
// exclusive access, unless the filter is concurrent.
//
// Zero each struct, and set struct_size to its sizeof if it has one: only those gain fields.
// A function that creates a handle sets *out to null if it fails. Destroying null does nothing.
#ifndef LINEBLOOM_C_API_H_
#define LINEBLOOM_C_API_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "linebloom/detail/export.h"

#ifdef __cplusplus
extern "C" {
#endif

// Enumerations are passed as integers, so that any value from another language can be validated.
typedef int32_t linebloom_status;
enum {
  LINEBLOOM_OK = 0,
  LINEBLOOM_ERROR_INVALID_ARGUMENT = 1,
  LINEBLOOM_ERROR_OUT_OF_MEMORY = 2,
  LINEBLOOM_ERROR_UNSUPPORTED_TARGET = 3,
  LINEBLOOM_ERROR_WRONG_KEY_KIND = 4,
  LINEBLOOM_ERROR_INCOMPATIBLE = 5,
  LINEBLOOM_ERROR_FULL = 6,
  LINEBLOOM_ERROR_IO = 7,
  LINEBLOOM_ERROR_CORRUPT = 8,
  LINEBLOOM_ERROR_NEWER_FORMAT = 9,
  LINEBLOOM_ERROR_INTERNAL = 100
};

// The message of this thread's latest failure. The next failure overwrites it. Never null.
LINEBLOOM_API const char* linebloom_get_error_message(void);

typedef uint64_t linebloom_key_kind;
enum {
  LINEBLOOM_KIND_INT = 1,
  LINEBLOOM_KIND_STRING = 2,
  LINEBLOOM_KIND_UUID = 3,
  LINEBLOOM_KIND_TIME = 4,
  LINEBLOOM_KIND_DECIMAL = 5,
  LINEBLOOM_KIND_INT128 = 6
};

// Also gives a tuple's kind, from a name such as "uuid,integer".
LINEBLOOM_API linebloom_status linebloom_parse_key_kind(const char* name, linebloom_key_kind* out);

// Memory

// Returns memory of this size and alignment, or null. It need not be zeroed.
typedef void* (*linebloom_allocate_function)(void* context, size_t size_bytes, size_t alignment);
typedef void (*linebloom_deallocate_function)(void* context, void* memory, size_t size_bytes,
                                              size_t alignment);

// The source of filters' blocks, which must outlive those filters. Wherever one is passed, null
// means linebloom's own.
typedef struct linebloom_allocator linebloom_allocator;
LINEBLOOM_API linebloom_status linebloom_create_allocator(linebloom_allocate_function allocate,
                                                          linebloom_deallocate_function deallocate,
                                                          void* context, linebloom_allocator** out);
LINEBLOOM_API void linebloom_destroy_allocator(linebloom_allocator* allocator);

// Filters

typedef struct linebloom_filter linebloom_filter;

enum {
  LINEBLOOM_TYPE_FIXED = 1,
  LINEBLOOM_TYPE_GROWING = 2,
  LINEBLOOM_TYPE_WINDOW = 3,
  LINEBLOOM_TYPE_SHARD = 4,
  LINEBLOOM_TYPE_EXPIRING = 5
};

// The fields from `seed` on are optional. One that the type does not use must be 0.
typedef struct linebloom_options {
  size_t struct_size;
  int32_t type;  // LINEBLOOM_TYPE_*
  linebloom_key_kind key_kind;
  uint64_t capacity;  // for a shard, that of the whole filter
  double fpr;
  uint64_t seed;
  uint32_t format_version;  // 0 is the newest
  uint32_t k;               // fixed and shard: bits set per key
  uint64_t size_bytes;      // fixed and shard: a memory budget, which overrides `fpr`
  uint64_t max_bytes;       // growing: a memory limit
  uint32_t expansion;       // growing: the capacity ratio of consecutive parts
  int64_t span_ns;          // window, and required for expiring: how long keys stay
  uint32_t shard_count;     // required for a shard
  uint32_t shard_index;
  bool concurrent;                 // fixed: whether any number of threads may insert
  linebloom_allocator* allocator;  // any type but shard
} linebloom_options;

typedef struct linebloom_info {
  size_t struct_size;
  int32_t type;
  linebloom_key_kind key_kind;
  uint64_t capacity;
  double fpr;
  uint64_t seed;
  uint32_t format_version;
  uint32_t k;
  uint64_t size_bytes;
  uint64_t max_bytes;
  uint32_t expansion;
  int64_t span_ns;
  uint32_t shard_count;
  uint32_t shard_index;
  bool concurrent;
  bool read_only;
} linebloom_info;

typedef struct linebloom_stats {
  size_t struct_size;
  uint64_t estimated_count;
  double fill;
  double current_fpr;
  bool overfull;
  bool saturated;
  bool holds_whole_span;
} linebloom_stats;

LINEBLOOM_API linebloom_status linebloom_create_filter(const linebloom_options* options,
                                                       linebloom_filter** out);
LINEBLOOM_API void linebloom_destroy_filter(linebloom_filter* filter);
// Writable copies, with and without the keys. That of a concurrent filter is concurrent.
LINEBLOOM_API linebloom_status linebloom_clone(const linebloom_filter* filter,
                                               linebloom_allocator* allocator,
                                               linebloom_filter** out);
LINEBLOOM_API linebloom_status linebloom_clone_empty(const linebloom_filter* filter,
                                                     linebloom_allocator* allocator,
                                                     linebloom_filter** out);
// A copy of a fixed filter, `factor` times smaller. 0 selects the largest that keeps the rate.
LINEBLOOM_API linebloom_status linebloom_fold(const linebloom_filter* filter, uint64_t factor,
                                              linebloom_filter** out);

// Also merges two copies of a shard, a shard into a whole non-concurrent filter, and the reverse.
LINEBLOOM_API linebloom_status linebloom_merge(linebloom_filter* filter,
                                               const linebloom_filter* other);
LINEBLOOM_API linebloom_status linebloom_intersect(linebloom_filter* filter,
                                                   const linebloom_filter* other);
LINEBLOOM_API linebloom_status linebloom_clear(linebloom_filter* filter);
// Sets the clock of a filter that has a span.
LINEBLOOM_API linebloom_status linebloom_advance_to(linebloom_filter* filter, int64_t now_ns);
LINEBLOOM_API linebloom_status linebloom_get_info(const linebloom_filter* filter,
                                                  linebloom_info* out);
// Takes one pass over the bit array.
LINEBLOOM_API linebloom_status linebloom_get_stats(const linebloom_filter* filter,
                                                   linebloom_stats* out);

// Files and byte buffers

// Bits of `flags`.
enum {
  LINEBLOOM_READ_SHARD = 1,       // expects a shard in place of a whole filter
  LINEBLOOM_READ_CONCURRENT = 2,  // expects a fixed filter, and makes it concurrent
  LINEBLOOM_READ_UNVERIFIED = 4   // skips the blocks' checksum: corruption can then lose keys
};

// Replaces `path` atomically and durably.
LINEBLOOM_API linebloom_status linebloom_save(const linebloom_filter* filter, const char* path);
LINEBLOOM_API linebloom_status linebloom_get_serialized_size(const linebloom_filter* filter,
                                                             uint64_t* size_bytes);
// Writes the file's bytes to the front of `buffer`.
LINEBLOOM_API linebloom_status linebloom_serialize(const linebloom_filter* filter, void* buffer,
                                                   size_t capacity_bytes);

LINEBLOOM_API linebloom_status linebloom_load(const char* path, uint32_t flags,
                                              linebloom_allocator* allocator,
                                              linebloom_filter** out);
LINEBLOOM_API linebloom_status linebloom_deserialize(const void* bytes, size_t size_bytes,
                                                     uint32_t flags, linebloom_allocator* allocator,
                                                     linebloom_filter** out);
// Read-only filters that copy nothing. `bytes` must be 8-byte aligned and outlive the filter.
LINEBLOOM_API linebloom_status linebloom_map_file(const char* path, uint32_t flags,
                                                  linebloom_filter** out);
LINEBLOOM_API linebloom_status linebloom_view_bytes(const void* bytes, size_t size_bytes,
                                                    uint32_t flags, linebloom_filter** out);

// Single keys

// A uint64_t key is the int64_t key with the same bits.
LINEBLOOM_API linebloom_status linebloom_insert_int(linebloom_filter* filter, int64_t key);
LINEBLOOM_API linebloom_status linebloom_may_contain_int(const linebloom_filter* filter,
                                                         int64_t key, bool* out);
LINEBLOOM_API linebloom_status linebloom_insert_if_absent_int(linebloom_filter* filter, int64_t key,
                                                              bool* out);

LINEBLOOM_API linebloom_status linebloom_insert_string(linebloom_filter* filter, const char* key,
                                                       size_t length);
LINEBLOOM_API linebloom_status linebloom_may_contain_string(const linebloom_filter* filter,
                                                            const char* key, size_t length,
                                                            bool* out);
LINEBLOOM_API linebloom_status linebloom_insert_if_absent_string(linebloom_filter* filter,
                                                                 const char* key, size_t length,
                                                                 bool* out);

// A key of any kind is one field, or one for each member of a tuple.
typedef struct linebloom_field {
  linebloom_key_kind kind;  // LINEBLOOM_KIND_*
  int64_t integer;          // an integer, or a time's count of units since 1970-01-01 UTC
  int64_t unit_ns;          // of a time
  // A string; the 16 bytes of a UUID; or, in little-endian two's complement, the 16 bytes of a
  // 128-bit integer or a decimal's coefficient.
  const void* bytes;
  size_t byte_count;
  int32_t scale;  // a decimal is coefficient / 10^scale
  bool is_text;   // `bytes` is the value's text; docs/format.md gives the syntax
} linebloom_field;

LINEBLOOM_API linebloom_status linebloom_insert_key(linebloom_filter* filter,
                                                    const linebloom_field* fields,
                                                    size_t field_count);
LINEBLOOM_API linebloom_status linebloom_may_contain_key(const linebloom_filter* filter,
                                                         const linebloom_field* fields,
                                                         size_t field_count, bool* out);
LINEBLOOM_API linebloom_status linebloom_insert_if_absent_key(linebloom_filter* filter,
                                                              const linebloom_field* fields,
                                                              size_t field_count, bool* out);

// Bulk calls

// What a column's `values` holds, and the valid widths.
enum {
  LINEBLOOM_COLUMN_SIGNED = 1,       // integers: 1, 2, 4 or 8
  LINEBLOOM_COLUMN_UNSIGNED = 2,     // integers: 1, 2, 4 or 8
  LINEBLOOM_COLUMN_OFFSETS = 3,      // row_count + 1 offsets of strings in `data`: 4 or 8
  LINEBLOOM_COLUMN_FIXED_WIDTH = 4,  // strings: 1 or more
  LINEBLOOM_COLUMN_ARROW_VIEWS = 5,  // Arrow's string views, which are not validated: 16
  LINEBLOOM_COLUMN_UUIDS = 6,        // 16
  LINEBLOOM_COLUMN_TIMES = 7,        // signed counts of unit_ns: 4 or 8
  LINEBLOOM_COLUMN_DECIMALS = 8,     // coefficients: 1 or more
  LINEBLOOM_COLUMN_INT128S = 9,      // 16
  LINEBLOOM_COLUMN_HASHES = 10       // the caller's own hashes, for a filter of any kind: 8
};

// Values are encoded as in linebloom_field.
typedef struct linebloom_column {
  int32_t layout;  // LINEBLOOM_COLUMN_*
  int32_t scale;
  const void* values;
  size_t width;      // of one value, in bytes
  const void* data;  // the bytes that offsets index, or the array of pointers to the views' buffers
  size_t data_count;  // of those bytes or pointers
  int64_t unit_ns;
  linebloom_key_kind text_kind;  // if not 0, the strings are the text of this kind
} linebloom_column;

// Borrowed keys. Several columns are the fields of tuples.
typedef struct linebloom_batch {
  size_t struct_size;
  const linebloom_column* columns;
  size_t column_count;
  size_t row_count;
} linebloom_batch;

enum {
  LINEBLOOM_RESULTS_BYTES = 1,     // a uint8_t per row
  LINEBLOOM_RESULTS_BITMAP = 2,    // a bit per row, lowest first, in uint8_t elements
  LINEBLOOM_RESULTS_INDICES64 = 3  // a uint64_t per true result; needs an element per row
};

// An output buffer. It must not overlap the keys.
typedef struct linebloom_results {
  int32_t format;  // LINEBLOOM_RESULTS_*
  void* data;
  size_t capacity;  // in elements
} linebloom_results;

// Scratch memory that is kept between bulk calls, for one call at a time.
typedef struct linebloom_workspace linebloom_workspace;
LINEBLOOM_API linebloom_status linebloom_create_workspace(linebloom_workspace** out);
LINEBLOOM_API void linebloom_destroy_workspace(linebloom_workspace* workspace);

// Schedules one call of run(task) on the caller's thread pool, or returns false. That call frees
// the task, and is safe after the bulk call has returned. Any thread may submit.
typedef bool (*linebloom_submit_function)(void* pool, void (*run)(void* task), void* task);

// `thread_count` includes the thread that makes the bulk call.
typedef struct linebloom_executor linebloom_executor;
LINEBLOOM_API linebloom_status linebloom_create_executor(linebloom_submit_function submit,
                                                         void* pool, uint32_t thread_count,
                                                         linebloom_executor** out);
LINEBLOOM_API void linebloom_destroy_executor(linebloom_executor* executor);

// Results never depend on these. All are optional.
typedef struct linebloom_bulk_options {
  size_t struct_size;
  uint32_t thread_count;  // the maximum
  bool has_scratch_bytes;
  size_t scratch_bytes;  // the limit on memory for sorting a large batch by block
  linebloom_workspace* workspace;
  linebloom_executor* executor;
} linebloom_bulk_options;

// `options` may be null, and so may `results`, to only count.
LINEBLOOM_API linebloom_status linebloom_insert_many(linebloom_filter* filter,
                                                     const linebloom_batch* batch,
                                                     const linebloom_bulk_options* options);
LINEBLOOM_API linebloom_status linebloom_may_contain_many(const linebloom_filter* filter,
                                                          const linebloom_batch* batch,
                                                          const linebloom_results* results,
                                                          const linebloom_bulk_options* options,
                                                          size_t* result_count);
LINEBLOOM_API linebloom_status linebloom_insert_if_absent_many(
    linebloom_filter* filter, const linebloom_batch* batch, const linebloom_results* results,
    const linebloom_bulk_options* options, size_t* result_count);
// The row count worth accumulating for a call with a workspace; 0 if any is as fast.
LINEBLOOM_API linebloom_status linebloom_get_preferred_batch_size(const linebloom_filter* filter,
                                                                  size_t* row_count);

// Some rows of a batch of fewer than 2^32 rows.
typedef struct linebloom_selection {
  size_t struct_size;
  bool has_rows;         // false selects every row
  const uint32_t* rows;  // a selection vector, in any order
  size_t row_count;
  // Optional: row i is null unless bit validity_offset + i is set, lowest bit first. A null key is
  // never inserted, and its result is false.
  const uint8_t* validity;
  size_t validity_offset;
} linebloom_selection;

enum { LINEBLOOM_ROWS_HITS = 1, LINEBLOOM_ROWS_MISSES = 2 };

// Receives the selected rows whose result is true, or false. `rows` needs an element per selected
// row, and may be the selection vector itself.
typedef struct linebloom_row_output {
  int32_t format;  // LINEBLOOM_ROWS_*
  uint32_t* rows;
  size_t capacity;
} linebloom_row_output;

// These run on the calling thread. A null `selection` selects every row.
LINEBLOOM_API linebloom_status linebloom_insert_selected(linebloom_filter* filter,
                                                         const linebloom_batch* batch,
                                                         const linebloom_selection* selection);
LINEBLOOM_API linebloom_status linebloom_may_contain_selected(const linebloom_filter* filter,
                                                              const linebloom_batch* batch,
                                                              const linebloom_selection* selection,
                                                              const linebloom_row_output* out,
                                                              size_t* result_count);
LINEBLOOM_API linebloom_status linebloom_insert_if_absent_selected(
    linebloom_filter* filter, const linebloom_batch* batch, const linebloom_selection* selection,
    const linebloom_row_output* out, size_t* result_count);

// Builds a large filter from many batches. Each thread needs its own inserter, which the options'
// workspace and executor must outlive. Reading the filter or destroying the inserter flushes it.
typedef struct linebloom_inserter linebloom_inserter;
LINEBLOOM_API linebloom_status linebloom_create_inserter(linebloom_filter* filter,
                                                         const linebloom_bulk_options* options,
                                                         linebloom_inserter** out);
LINEBLOOM_API linebloom_status linebloom_append_to_inserter(linebloom_inserter* inserter,
                                                            const linebloom_batch* batch);
LINEBLOOM_API linebloom_status
linebloom_append_selected_to_inserter(linebloom_inserter* inserter, const linebloom_batch* batch,
                                      const linebloom_selection* selection);
LINEBLOOM_API linebloom_status linebloom_flush_inserter(linebloom_inserter* inserter);
LINEBLOOM_API void linebloom_destroy_inserter(linebloom_inserter* inserter);

// Routes keys to the shards that `options` describe. It holds no blocks.
typedef struct linebloom_sharding linebloom_sharding;
LINEBLOOM_API linebloom_status linebloom_create_sharding(const linebloom_options* options,
                                                         linebloom_sharding** out);
LINEBLOOM_API void linebloom_destroy_sharding(linebloom_sharding* sharding);
// Writes each row's shard index.
LINEBLOOM_API linebloom_status linebloom_find_shards(const linebloom_sharding* sharding,
                                                     const linebloom_batch* batch,
                                                     uint32_t* shard_indices, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif  // LINEBLOOM_C_API_H_
