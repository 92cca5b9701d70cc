/* The probe by key, and the key directory that paimon_look_up keeps in front of it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
/* cmocka needs those first. */
#include <cmocka.h>
#include <pthread.h>

#include "engine/read/lookup/probe.h"
#include "paimonlite/sys/planner.h"
#include "test/unit/written_rows.h"

typedef struct bucket {
  paimon_table *table;
  pm_live live;
  pm_run files; /* In the order of their commits. */
} bucket;

static bucket open_bucket(void) {
  bucket b = {.table = open_suffix("")};
  OK(pm_live_add_snapshot(&b.live, b.table->store, b.table->store->snapshot, NULL, &err));
  b.files = pm_run_of(&b.live.files);
  return b;
}

static void close_bucket(bucket *b) {
  pm_live_release(&b->live);
  paimon_table_free(b->table);
}

/* What the probe finds, as "id@file.row". */
static const char *found_by(const pm_probe *probe, const bucket *b) {
  pm_read read;
  paimon_vector *rows = NULL;
  pm_buffer text = {0};
  OK(pm_read_keys(&read, &arena, b->table->store, &err));
  read.output_count = pm_read_add(&read, PAIMON_ROW_LOCATOR) + 1;
  OK(pm_probe_visit(probe, &read, pm_collect_batch, &rows, &err));
  for (size_t i = 0; rows != NULL && i < rows->length; i++) {
    const int64_t locator = locator_of(rows, i);
    pm_buffer_format(&text, "%s@%d.%d ",
                     json_of(rows->children[0], i, paimon_table_type(b->table)->fields[0].type),
                     (int)pm_locator_ordinal(locator), (int)pm_locator_position(locator));
  }
  pm_release(rows);
  pm_buffer_byte(&text, '.');
  return kept(&text);
}

static const char *found_for(const bucket *b, const char *keys, size_t files) {
  paimon_vector *column = vector_of(paimon_table_type(b->table)->fields[0].type, keys);
  pm_probe probe;
  OK(pm_probe_rows(&probe, &arena, b->table->store, b->files, (const paimon_vector *[]){column}, 0,
                   column->length, &err));
  pm_release(column);
  assert_int_equal(probe.files.count, files);
  return found_by(&probe, b);
}

static void a_probe_gives_the_file_and_row_of_the_newest_record(void **state) {
  (void)state;
  create(keyed, "bucket=1, write-only=true");
  OK(finish(begin_with("[[1,'a'], [2,'a'], [3,'a'], [4,'a'], [5,'a']]")));
  OK(finish(begin_with("[[20,'b'], [21,'b']]")));
  const job j = begin();
  OK(write_kinds(j, "[[2,'c'], [4,'c']]", (int8_t[]){PM_INSERT, PM_DELETE}));
  OK(finish(j));
  OK(finish(begin_with("[[1,'d'], [5,'d'], [30,'d']]")));
  bucket b = open_bucket();
  const pm_run last = {b.files.files + 3, 1};
  b.files.count = 3;
  assert_string_equal(found_for(&b, "[2]", 2), "2@2.0 .");
  assert_string_equal(found_for(&b, "[3]", 2), "3@0.2 .");
  assert_string_equal(found_for(&b, "[4]", 2), ".");
  assert_string_equal(found_for(&b, "[10]", 0), ".");
  assert_string_equal(found_for(&b, "[20, 4]", 3), "5@0.4 20@1.0 .");

  /* The keys of a small file are listed, so files between them are left out. */
  pm_probe probe;
  OK(pm_probe_files(&probe, &arena, b.table->store, b.files, last, &err));
  assert_int_equal(probe.files.count, 1);
  assert_string_equal(found_by(&probe, &b), "1@0.0 5@0.4 .");

  /* Those of a large file are not read. */
  pm_entry large = *last.files->entry;
  large.file.rows = 1 << 20;
  OK(pm_probe_files(&probe, &arena, b.table->store, b.files,
                    (pm_run){&(pm_live_file){.entry = &large}, 1}, &err));
  assert_int_equal(probe.files.count, 3);
  close_bucket(&b);
}

static void a_probe_finds_a_key_that_is_not_a_number(void **state) {
  (void)state;
  create("id DOUBLE, PRIMARY KEY (id)", "bucket=1, write-only=true");
  const job j = begin();
  paimon_vector *batch = batch_of(j.table, "[[1.5], [2.5]]");
  PM_VALUES(batch->children[0], double)[1] = NAN;
  OK(paimon_write_batch(j.write, batch, NULL, PAIMON_ANY_BUCKET, &err));
  OK(finish(j));
  bucket b = open_bucket();
  pm_probe probe;
  OK(pm_probe_rows(&probe, &arena, b.table->store, b.files,
                   (const paimon_vector *const *)batch->children, 1, 1, &err));
  assert_non_null(strstr(found_by(&probe, &b), "@0.1 ."));
  pm_release(batch);
  close_bucket(&b);
}

typedef struct one_batch {
  pm_stream stream;
  paimon_vector *batch;
} one_batch;

static paimon_status give_batch(paimon_vector **out, pm_stream *stream, paimon_error *error) {
  (void)error;
  *out = ((one_batch *)stream)->batch;
  ((one_batch *)stream)->batch = NULL;
  return PAIMON_OK;
}

/* NULL has the same key prefix as the smallest value. */
static void a_merge_tells_a_null_key_from_the_smallest(void **state) {
  (void)state;
  const char *rows[] = {"[[null,1], [-2147483648,null], [3,null], [3,0]]",
                        "[[null,null], [null,1], [-2147483648,1], [3,-2147483648], [3,0]]"};
  create("a INT, b INT, PRIMARY KEY (a, b)", "bucket=1");
  paimon_table *table = open_suffix("");
  pm_store store = *table->store; /* We cannot create such a table, so the option is put in here. */
  store.options =
      (pm_options){&(paimon_option){pm_opt_key(PM_OPT_PRIMARY_KEY_NULLABLE), "true"}, 1};
  pm_read read;
  pm_key_merge *merge;
  one_batch inputs[2];
  OK(pm_read_keys(&read, &arena, &store, &err));
  OK(pm_key_merge_new(&merge, &read, 2, &err));
  for (size_t i = 0; i < 2; i++) {
    inputs[i] = (one_batch){{give_batch, pm_stream_free_nothing}, batch_of(table, rows[i])};
    *pm_key_merge_input(merge, i) = &inputs[i].stream;
  }
  pm_chunk chunk;
  pm_buffer groups = {0}; /* For each key its only input, or * if both have it. */
  OK(pm_key_merge_next(&chunk, merge, &err));
  for (size_t g = 0; g < chunk.group_count; g++) {
    const size_t start = chunk.group_starts[g];
    pm_buffer_byte(&groups,
                   chunk.group_starts[g + 1] - start > 1 ? '*' : '0' + chunk.places[start].source);
  }
  assert_string_equal(kept(&groups), "1*0101*");
  pm_key_merge_free(merge);
  paimon_table_free(table);
}

/* ---- The key directory ---- */

enum { DECLINED = -1, FAILED = -2 };

static paimon_predicate *equals(const paimon_table *table, size_t column, int value) {
  paimon_predicate *filter = NULL;
  paimon_error error;
  (void)paimon_predicate_new(&filter, table, column, PAIMON_EQUAL,
                             &(paimon_literal){.integer = value}, 1, &error);
  return filter;
}

/* The number of rows that paimon_look_up finds. It frees `filter`, and any thread may call it. */
static int look_up(const paimon_table *table, paimon_predicate *filter) {
  paimon_read_builder *builder = NULL;
  paimon_vector *batch = NULL;
  paimon_error error;
  bool answered;
  int result = FAILED;
  if (filter != NULL && paimon_read_builder_new(&builder, table, &error) == PAIMON_OK) {
    paimon_read_builder_set_filter(builder, filter);
    if (paimon_look_up(&batch, &answered, builder, &error) == PAIMON_OK) {
      result = !answered ? DECLINED : batch == NULL ? 0 : (int)batch->length;
    }
  }
  paimon_vector_free(batch);
  paimon_read_builder_free(builder);
  paimon_predicate_free(filter);
  return result;
}

enum { KEYS = 2100, THREADS = 4 };

typedef struct asker {
  pthread_t thread;
  const paimon_table *table;
  int first;
  int answered;
  int wrong;
} asker;

static void *ask_for_keys(void *self) {
  asker *a = self;
  for (int key = a->first; key < KEYS; key += THREADS) {
    const int rows = look_up(a->table, equals(a->table, 0, key));
    a->answered += rows != DECLINED;
    a->wrong += rows != DECLINED && rows != (key % 3 == 0 || key % 5 == 0);
  }
  return NULL;
}

static void threads_share_a_table(void **state) {
  (void)state;
  create(keyed, "bucket=2, write-only=true");
  for (int step = 3; step <= 5; step += 2) {
    pm_buffer rows = {0};
    for (int key = 0; key < KEYS; key += step) {
      pm_buffer_format(&rows, "%c[%d,'x']", key == 0 ? '[' : ',', key);
    }
    pm_buffer_byte(&rows, ']');
    OK(finish(begin_with(kept(&rows))));
  }
  paimon_table *table = open_suffix("");
  asker askers[THREADS];
  int answered = 0;
  for (int i = 0; i < THREADS; i++) {
    askers[i] = (asker){.table = table, .first = i};
    assert_int_equal(pthread_create(&askers[i].thread, NULL, ask_for_keys, &askers[i]), 0);
  }
  for (int i = 0; i < THREADS; i++) {
    assert_int_equal(pthread_join(askers[i].thread, NULL), 0);
    assert_int_equal(askers[i].wrong, 0);
    answered += askers[i].answered;
  }
  assert_true(answered > 0);
  paimon_table_free(table);
}

/* Looks up p = 1 AND q = 1 AND k = 1 AND (p = other OR q = 7) until the directory has settled. */
static int look_up_with_either(const paimon_table *table, int other) {
  int rows = FAILED;
  for (int round = 0; round < 3; round++) {
    paimon_predicate *parts[] = {equals(table, 0, other), equals(table, 1, 7), NULL,
                                 equals(table, 0, 1),     equals(table, 1, 1), equals(table, 2, 1)};
    paimon_predicate *all;
    OK(paimon_predicate_or(&parts[2], parts, 2, &err));
    OK(paimon_predicate_and(&all, parts + 2, 4, &err));
    rows = look_up(table, all);
    for (size_t i = 0; i < PM_COUNT(parts); i++) {
      paimon_predicate_free(parts[i]);
    }
  }
  return rows;
}

static void one_filter_does_not_narrow_what_the_next_finds(void **state) {
  (void)state;
  create("p INT, q INT, k INT, PRIMARY KEY (p, q, k), PARTITIONED BY (p, q)", "bucket=1");
  OK(finish(begin_with("[[1,1,1], [1,1,2], [2,2,1]]")));
  paimon_table *table = open_suffix("");
  assert_int_equal(look_up_with_either(table, 7), 0);
  assert_int_equal(look_up_with_either(table, 1), 1);
  paimon_table_free(table);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_probe_gives_the_file_and_row_of_the_newest_record),
      cmocka_unit_test(a_probe_finds_a_key_that_is_not_a_number),
      cmocka_unit_test(a_merge_tells_a_null_key_from_the_smallest),
      cmocka_unit_test(threads_share_a_table),
      cmocka_unit_test(one_filter_does_not_narrow_what_the_next_finds),
  };
  return cmocka_run_group_tests(tests, set_up_writing, tear_down_writing);
}
