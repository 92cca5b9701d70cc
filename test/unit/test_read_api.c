/* The read side of the public API, on a table that Java wrote: ids 0 to 1999 without 600 to 609. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include "paimonlite/paimon.h"

#include <cmocka.h>

#include "engine/read/table.h"
#include "test/unit/reading.h"

enum { ID, NAME, AMOUNT, VERSION, IDS = 2000, LIVE_ROWS = 1990 };

/* The builder alone keeps its table and context alive. */
static paimon_read_builder *builder_with(paimon_operator op, size_t column, int64_t value) {
  paimon_context *context;
  paimon_table *table;
  paimon_read_builder *builder;
  paimon_predicate *filter;
  OK(paimon_context_new(&context, &err));
  OK(paimon_context_set(context, "threads", "3", &err));
  OK(paimon_table_open(&table, context, "test/fixtures/pruning_keys/table", NULL, 0, &err));
  OK(paimon_read_builder_new(&builder, table, &err));
  OK(paimon_predicate_new(&filter, table, column, op, &(paimon_literal){.integer = value}, 1,
                          &err));
  paimon_read_builder_set_filter(builder, filter);
  paimon_predicate_free(filter);
  paimon_table_free(table);
  paimon_context_free(context);
  return builder;
}

/* Checks a batch of name and id, marks its ids in `seen`, and releases it. */
static size_t take_batch(struct ArrowArray *batch, bool *seen) {
  const size_t length = (size_t)batch->length;
  assert_true(length > 0 && batch->offset == 0 && batch->n_children == 2);
  const struct ArrowArray *names = batch->children[0];
  const int32_t *offsets = (const int32_t *)names->buffers[1] + names->offset;
  const int64_t *ids = (const int64_t *)batch->children[1]->buffers[1] + batch->children[1]->offset;
  for (size_t i = 0; i < length; i++) {
    char name[24];
    assert_in_range(ids[i], 0, IDS - 1);
    assert_false(seen[ids[i]]);
    seen[ids[i]] = true;
    assert_int_equal(offsets[i + 1] - offsets[i],
                     snprintf(name, sizeof name, "n%05d", (int)ids[i]));
    assert_memory_equal((const char *)names->buffers[2] + offsets[i], name, strlen(name));
  }
  batch->release(batch);
  assert_null(batch->release);
  return length;
}

static size_t take_all(paimon_read_builder *builder, bool *seen) {
  OK(paimon_read_builder_set_projection(builder, (size_t[]){NAME, ID}, 2, &err));
  paimon_reader *reader = reader_of(builder);
  for (size_t rows = 0;;) {
    struct ArrowArray batch;
    OK(paimon_reader_next(&batch, reader, &err));
    if (batch.release == NULL) {
      paimon_reader_free(reader);
      return rows;
    }
    rows += take_batch(&batch, seen);
  }
}

static void filters_on_a_column_that_is_not_projected(void **state) {
  (void)state;
  bool seen[IDS] = {0};
  paimon_read_builder *builder = builder_with(PAIMON_EQUAL, VERSION, 1);
  const size_t rows = take_all(builder, seen);
  for (int id = 0; id < IDS; id++) {
    assert_int_equal(seen[id], id % 7 == 0 && (id < 500 || id >= 610));
  }
  assert_int_equal(paimon_read_builder_counter(builder, PAIMON_ROWS_RETURNED), rows);
  paimon_read_builder_free(builder);
}

static void shards_cover_the_table_once(void **state) {
  (void)state;
  bool seen[IDS] = {0};
  size_t rows = 0;
  paimon_read_builder *builder = builder_with(PAIMON_GREATER_OR_EQUAL, ID, 0);
  for (int32_t shard = 0; shard < 3; shard++) {
    OK(paimon_read_builder_set_shard(builder, shard, 3, &err));
    rows += take_all(builder, seen);
  }
  assert_int_equal(rows, LIVE_ROWS);
  paimon_read_builder_free(builder);
}

static void a_batch_and_its_schema_outlive_every_handle(void **state) {
  (void)state;
  bool seen[IDS] = {0};
  struct ArrowSchema schema;
  struct ArrowArray batch;
  paimon_read_builder *builder = builder_with(PAIMON_EQUAL, ID, 21);
  OK(paimon_read_builder_set_projection(builder, (size_t[]){NAME, ID}, 2, &err));
  paimon_reader *reader = reader_of(builder);
  paimon_read_builder_free(builder);
  OK(paimon_type_export(&schema, paimon_reader_type(reader), &err));
  OK(paimon_reader_next(&batch, reader, &err));
  paimon_reader_free(reader);
  assert_string_equal(schema.format, "+s");
  assert_string_equal(schema.children[0]->name, "name");
  assert_string_equal(schema.children[0]->format, "u");
  assert_string_equal(schema.children[1]->format, "l");
  schema.release(&schema);
  assert_int_equal(take_batch(&batch, seen), 1);
  assert_true(seen[21]);
}

static bool is_set(void *flag) {
  return *(bool *)flag;
}

static void a_failure_lasts(void **state) {
  (void)state;
  bool stop = false;
  struct ArrowArray batch;
  paimon_read_builder *builder = builder_with(PAIMON_LESS, AMOUNT, 50);
  FAILS(paimon_read_builder_set_projection(builder, (size_t[]){4}, 1, &err), PAIMON_INVALID,
        "position 4");
  paimon_read_builder_set_interrupt(builder, is_set, &stop);
  paimon_reader *reader = reader_of(builder);
  for (int i = 0; i < 2; i++) {
    stop = i == 0;
    FAILS(paimon_reader_next(&batch, reader, &err), PAIMON_INTERRUPTED, "interrupted");
    assert_null(batch.release);
  }
  paimon_reader_free(reader);
  paimon_read_builder_free(builder);
}

static void a_format_table_from_a_catalog_keeps_what_that_settled(void **state) {
  (void)state;
  static const char schema[] =
      "{\"version\":3,\"id\":0,\"highestFieldId\":0,\"partitionKeys\":[],\"primaryKeys\":[],"
      "\"fields\":[{\"id\":0,\"name\":\"id\",\"type\":\"BIGINT\"}],"
      "\"options\":{\"type\":\"format-table\"}}";
  paimon_context *context;
  paimon_context *other;
  paimon_table *table;
  paimon_table *again;
  OK(paimon_context_new(&context, &err));
  OK(paimon_context_new(&other, &err));
  const paimon_table_settings refused[] = {{.size = sizeof *refused, .schema = schema},
                                           {.size = sizeof *refused, .context = other},
                                           {.size = sizeof *refused, .branch = "b"}};
  static const char *const words[] = {"a given schema", "another file system", "a branch"};
  OK(paimon_table_open_with(&table, context, "test/fixtures/pruning_keys/table/bucket-0",
                            &refused[0], &err));
  OK(paimon_table_reopen(&again, table, &refused[1], &err));
  paimon_table_free(again);
  table->from_catalog = true;
  for (size_t i = 0; i < PM_COUNT(refused); i++) {
    FAILS(paimon_table_reopen(&again, table, &refused[i], &err), PAIMON_INVALID, words[i]);
  }
  OK(paimon_table_reopen(&again, table, NULL, &err));
  paimon_table_free(again);
  paimon_table_free(table);
  paimon_context_free(other);
  paimon_context_free(context);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(filters_on_a_column_that_is_not_projected),
      cmocka_unit_test(shards_cover_the_table_once),
      cmocka_unit_test(a_batch_and_its_schema_outlive_every_handle),
      cmocka_unit_test(a_failure_lasts),
      cmocka_unit_test(a_format_table_from_a_catalog_keeps_what_that_settled),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
