/* The batch sizer, Arrow streams, real-time splits, and what a scan tells a planner. */
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>

#include "paimonlite/paimon.h"

#include <cmocka.h>

#include "test/unit/writing.h"

#include "paimonlite/sys/planner.h"
#include "test/unit/reading.h"

enum { ROWS = 2400, FILE_ROWS = 200 };

static paimon_vector *plain;

static paimon_read_builder *builder_of(paimon_table *table) {
  paimon_read_builder *builder;
  OK(paimon_read_builder_new(&builder, table, &err));
  paimon_table_free(table);
  return builder;
}

static paimon_read_builder *sized_builder(paimon_batch_sizer **sizer) {
  location = "test/fixtures/pruning_append/table";
  paimon_read_builder *builder = builder_of(open_suffix(""));
  if (plain == NULL) {
    plain = read_all(paimon_read_builder_table(builder), NULL);
  }
  OK(paimon_batch_sizer_new(sizer, &err));
  paimon_read_builder_set_batch_sizer(builder, *sizer);
  return builder;
}

/* The length of the next batch, which goes on from row `*next` of a plain read; 0 at the end. */
static size_t next_length(paimon_reader *reader, int64_t *next) {
  paimon_vector *batch;
  OK(paimon_reader_next_batch(&batch, reader, &err));
  const size_t length = batch == NULL ? 0 : batch->length;
  for (size_t i = 0; i < length; i++, ++*next) {
    for (size_t c = 0; c < batch->child_count; c++) {
      assert_int_equal(pm_vector_compare(batch->children[c], i, plain->children[c], (size_t)*next),
                       0);
    }
  }
  for (size_t c = 0; batch != NULL && c < batch->child_count; c++) {
    assert_int_equal(batch->children[c]->length, length);
  }
  paimon_vector_free(batch);
  return length;
}

static void the_latest_size_applies_to_the_next_batch_of_every_reader(void **state) {
  (void)state;
  paimon_batch_sizer *sizer;
  paimon_read_builder *builder = sized_builder(&sizer);
  paimon_reader *readers[] = {reader_of(builder), reader_of(builder)};
  int64_t next[] = {0, 0};
  static const int64_t sizes[] = {7, 1, 1000, 3};
  for (size_t i = 0; i < PM_COUNT(sizes); i++) {
    OK(paimon_batch_sizer_set(sizer, 55, &err));
    OK(paimon_batch_sizer_set(sizer, sizes[i], &err));
    assert_int_equal(next_length(readers[0], &next[0]), sizes[i]);
    assert_int_equal(next_length(readers[1], &next[1]), sizes[i]);
  }
  FAILS(paimon_batch_sizer_set(sizer, 0, &err), PAIMON_INVALID, "positive");
  FAILS(paimon_batch_sizer_set(sizer, -1, &err), PAIMON_INVALID, "positive");
  assert_int_equal(paimon_batch_sizer_get(sizer), 3);
  paimon_batch_sizer_clear(sizer);
  assert_int_equal(paimon_batch_sizer_get(sizer), 0);
  assert_in_range(next_length(readers[0], &next[0]), 4, FILE_ROWS);

  OK(paimon_batch_sizer_set(sizer, INT64_MAX, &err));
  paimon_batch_sizer_free(sizer);
  assert_int_equal(next_length(readers[1], &next[1]), ROWS - 1011);
  assert_int_equal(next_length(readers[1], &next[1]), 0);
  assert_int_equal(paimon_read_builder_counter(builder, PAIMON_ROWS_RETURNED), next[0] + ROWS);
  paimon_reader_free(readers[0]);
  paimon_reader_free(readers[1]);
  paimon_read_builder_free(builder);
}

static bool resize_to_five(void *sizer) {
  paimon_error ignored;
  return paimon_batch_sizer_set(sizer, 5, &ignored) != PAIMON_OK;
}

static void a_batch_in_flight_keeps_its_size(void **state) {
  (void)state;
  paimon_batch_sizer *sizer;
  paimon_read_builder *builder = sized_builder(&sizer);
  paimon_read_builder_set_interrupt(builder, resize_to_five, sizer);
  paimon_reader *reader = reader_of(builder);
  int64_t next = 0;
  OK(paimon_batch_sizer_set(sizer, 900, &err));
  assert_int_equal(next_length(reader, &next), 900);
  assert_int_equal(next_length(reader, &next), 5);
  paimon_reader_free(reader);
  paimon_batch_sizer_free(sizer);
  paimon_read_builder_free(builder);
}

static atomic_bool stop_resizing;

static void *keep_resizing(void *sizer) {
  paimon_error ignored;
  for (int64_t turn = 0; !stop_resizing; turn++) {
    paimon_batch_sizer_set(sizer, turn % 2 == 0 ? 3 : 30, &ignored);
  }
  return NULL;
}

static void another_thread_may_resize_at_any_time(void **state) {
  (void)state;
  paimon_batch_sizer *sizer;
  paimon_read_builder *builder = sized_builder(&sizer);
  paimon_reader *reader = reader_of(builder);
  pthread_t thread;
  OK(paimon_batch_sizer_set(sizer, 3, &err));
  assert_int_equal(pthread_create(&thread, NULL, keep_resizing, sizer), 0);
  for (int64_t next = 0; next < ROWS;) {
    const size_t length = next_length(reader, &next);
    assert_true(length == 3 || length == 30 || next == ROWS);
  }
  stop_resizing = true;
  pthread_join(thread, NULL);
  paimon_reader_free(reader);
  paimon_batch_sizer_free(sizer);
  paimon_read_builder_free(builder);
}

static void a_batch_stops_growing_at_the_memory_setting(void **state) {
  (void)state;
  paimon_batch_sizer *sizer;
  paimon_read_builder *builder = sized_builder(&sizer);
  OK(paimon_context_set(context, "memory", "16 kb", &err));
  OK(paimon_batch_sizer_set(sizer, ROWS, &err));
  paimon_reader *reader = reader_of(builder);
  assert_in_range(next_length(reader, &(int64_t){0}), FILE_ROWS + 1, ROWS / 2);
  OK(paimon_context_set(context, "memory", "256 mb", &err));
  paimon_reader_free(reader);
  paimon_batch_sizer_free(sizer);
  paimon_read_builder_free(builder);
}

static bool is_set(void *flag) {
  return *(bool *)flag;
}

static void a_stream_owns_its_reader_and_reports_errors(void **state) {
  (void)state;
  bool stop = false;
  paimon_batch_sizer *sizer;
  paimon_read_builder *builder = sized_builder(&sizer);
  paimon_read_builder_set_interrupt(builder, is_set, &stop);
  struct ArrowArrayStream stream;
  struct ArrowSchema schema;
  struct ArrowArray batch;
  OK(paimon_reader_export(&stream, reader_of(builder), &err));
  paimon_batch_sizer_free(sizer);
  paimon_read_builder_free(builder);
  assert_int_equal(stream.get_schema(&stream, &schema), 0);
  assert_string_equal(schema.children[2]->name, "name");
  schema.release(&schema);
  assert_int_equal(stream.get_next(&stream, &batch), 0);
  assert_null(stream.get_last_error(&stream));
  batch.release(&batch);
  stop = true;
  assert_int_equal(stream.get_next(&stream, &batch), EINTR);
  assert_non_null(strstr(stream.get_last_error(&stream), "interrupted"));
  stream.release(&stream);
  assert_null(stream.release);
}

static void put(job j, const char *rows) {
  paimon_vector *batch = vector_of(paimon_table_type(j.table), quoted(rows));
  OK(paimon_write_batch(j.write, batch, NULL, PAIMON_ANY_BUCKET, &err));
  pm_release(batch);
}

static void a_real_time_split_serves_one_reader(void **state) {
  (void)state;
  create("p INT, id INT, PRIMARY KEY (p, id), PARTITIONED BY (p)", "bucket=1");
  job j = begin();
  put(j, "[{'p':1,'id':1},{'p':2,'id':1}]");
  OK(finish(j));
  j = begin();
  put(j, "[{'p':2,'id':1},{'p':2,'id':2},{'p':3,'id':1}]");
  paimon_read_builder *builder = builder_of(open_suffix(""));
  paimon_read_builder *other = builder_of(open_suffix(""));
  paimon_scan *scan;
  const paimon_split *const *splits;
  OK(paimon_scan_plan_realtime(&scan, builder, j.write, &err));
  put(j, "[{'p':3,'id':2}]");
  assert_int_equal(paimon_scan_splits(scan, &splits), 3);
  assert_false(paimon_split_is_realtime(splits[0]));
  assert_true(paimon_split_is_realtime(splits[1]) && paimon_split_is_realtime(splits[2]));

  paimon_bytes bytes;
  paimon_reader *reader;
  int64_t rows;
  FAILS(paimon_split_serialize(&bytes, splits[1], &err), PAIMON_UNSUPPORTED, "real-time");
  OK(paimon_split_serialize(&bytes, splits[0], &err));
  paimon_bytes_free(&bytes);
  FAILS(paimon_reader_open(&reader, other, splits, 3, &err), PAIMON_INVALID, "another");
  OK(paimon_count_rows(&rows, builder, splits + 2, 1, &err));
  assert_int_equal(rows, 1);
  /* The last is used up, and the attempt must leave the one before it for the next. */
  FAILS(paimon_reader_open(&reader, builder, splits, 3, &err), PAIMON_INVALID, "one reader");
  OK(paimon_count_rows(&rows, builder, splits, 2, &err));
  assert_int_equal(rows, 3);
  FAILS(paimon_count_rows(&rows, builder, splits, 2, &err), PAIMON_INVALID, "one reader");
  OK(paimon_count_rows(&rows, builder, splits, 1, &err));
  paimon_scan_free(scan);

  OK(paimon_read_builder_add_partition(builder, &(paimon_option){"p", "3"}, 1, &err));
  OK(paimon_scan_plan_realtime(&scan, builder, j.write, &err));
  assert_int_equal(paimon_scan_splits(scan, &splits), 1);
  OK(paimon_count_rows(&rows, builder, splits, 1, &err));
  assert_int_equal(rows, 2);
  paimon_scan_free(scan);

  const paimon_option narrowing[] = {{"scan.partitions", "p=1"}, {"scan.bucket", "0"}};
  for (size_t i = 0; i < PM_COUNT(narrowing); i++) {
    paimon_table *part;
    OK(paimon_table_open(&part, context, location, &narrowing[i], 1, &err));
    paimon_read_builder *narrow = builder_of(part);
    FAILS(paimon_scan_plan_realtime(&scan, narrow, j.write, &err), PAIMON_UNSUPPORTED,
          narrowing[i].key);
    paimon_read_builder_free(narrow);
  }

  paimon_table *view;
  OK(paimon_write_view(&view, j.write, &err));
  FAILS(paimon_table_serialize(&bytes, view, &err), PAIMON_UNSUPPORTED, "view of a write");
  paimon_table_free(view);
  paimon_read_builder_free(other);
  create("p INT, id INT", "");
  other = builder_of(open_suffix(""));
  FAILS(paimon_scan_plan_realtime(&scan, other, j.write, &err), PAIMON_INVALID, "another table");
  paimon_read_builder_free(other);
  paimon_read_builder_free(builder);
  end(j);
}

static void manifests_bound_the_values_of_integer_columns(void **state) {
  (void)state;
  create("p INT, id BIGINT, wide BIGINT, s STRING, n INT, PARTITIONED BY (p)", "bucket=-1");
  job j = begin();
  put(j,
      "[{'p':1,'id':-2,'wide':-9000000000000000000,'s':'a'},"
      "{'p':3,'id':7,'wide':9000000000000000000,'n':5}]");
  OK(finish(j));
  paimon_read_builder *builder = builder_of(open_suffix(""));
  paimon_scan *scan;
  OK(paimon_scan_plan(&scan, builder, &err));
  const int64_t wanted[] = {3, 10, 0, 0, 1, 0};
  for (size_t column = 0; column < PM_COUNT(wanted); column++) {
    assert_int_equal(paimon_scan_most_values(scan, paimon_read_builder_table(builder), column),
                     wanted[column]);
  }
  paimon_scan_free(scan);
  paimon_read_builder_free(builder);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_latest_size_applies_to_the_next_batch_of_every_reader),
      cmocka_unit_test(a_batch_in_flight_keeps_its_size),
      cmocka_unit_test(another_thread_may_resize_at_any_time),
      cmocka_unit_test(a_batch_stops_growing_at_the_memory_setting),
      cmocka_unit_test(a_stream_owns_its_reader_and_reports_errors),
      cmocka_unit_test(a_real_time_split_serves_one_reader),
      cmocka_unit_test(manifests_bound_the_values_of_integer_columns),
  };
  const int failed = cmocka_run_group_tests(tests, set_up_writing, tear_down_writing);
  pm_release(plain);
  return failed;
}
