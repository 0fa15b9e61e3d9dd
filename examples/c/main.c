// Inserts a batch of IDs and queries another. docs/c_api.md shows how to compile it.
#include <linebloom/c_api.h>
#include <stdio.h>
#include <stdlib.h>

static void check_status(linebloom_status status) {
  if (status == LINEBLOOM_OK) return;
  fprintf(stderr, "%s\n", linebloom_get_error_message());
  exit(EXIT_FAILURE);
}

int main(void) {
  const linebloom_options options = {.struct_size = sizeof options,
                                     .type = LINEBLOOM_TYPE_FIXED,
                                     .key_kind = LINEBLOOM_KIND_INT,
                                     .capacity = 1000,
                                     .fpr = 0.001};
  linebloom_filter* filter;
  check_status(linebloom_create_filter(&options, &filter));

  const int64_t ids[] = {10, 20, 30};
  linebloom_column column = {
      .layout = LINEBLOOM_COLUMN_SIGNED, .values = ids, .width = sizeof *ids};
  const linebloom_batch batch = {
      .struct_size = sizeof batch, .columns = &column, .column_count = 1, .row_count = 3};
  check_status(linebloom_insert_many(filter, &batch, NULL));

  const int64_t queries[] = {10, 11, 30};
  size_t hit_count;
  column.values = queries;
  check_status(linebloom_may_contain_many(filter, &batch, NULL, NULL, &hit_count));
  printf("%zu of 3 keys may be present\n", hit_count);
  linebloom_destroy_filter(filter);
  return EXIT_SUCCESS;
}
