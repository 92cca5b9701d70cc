/* The sources of a pipeline push what an ordinary reader gives, whichever threads do the work. */
#include <setjmp.h>
#include <stdarg.h>

#include "engine/exec/source.h"

#include <cmocka.h>

#include "test/unit/writing.h"

#include "engine/meta/context.h"
#include "test/unit/reading.h"

enum { SLOTS = 4, WIDTH = 32, ORDER = WIDTH - 1 };

/* Checks the rules for senders and frames, and passes each frame on. Since it runs on several
 * threads, it reports a broken rule as an error. */
typedef struct checker {
  pm_operator base;
  pm_operator *next;
  atomic_bool busy[SLOTS];
  atomic_size_t frames;
  atomic_size_t frames_of_workers;
  size_t failing_frame; /* Counted from 1; 0 for none. */
} checker;

static paimon_status check_push(pm_operator *self, const paimon_vector *frame, pm_sender sender,
                                paimon_error *error) {
  checker *c = (checker *)self;
  if (sender.slot >= SLOTS || frame->length == 0 || frame->length > PM_FRAME_ROWS ||
      atomic_exchange(&c->busy[sender.slot], true)) {
    return pm_invalid(error, "a frame of %zu rows came in slot %zu", frame->length, sender.slot);
  }
  c->frames_of_workers += sender.slot > 0;
  const paimon_status status = ++c->frames == c->failing_frame
                                   ? pm_unsupported(error, "the operator declines")
                                   : c->next->push(c->next, frame, sender, error);
  c->busy[sender.slot] = false;
  return status;
}

static pm_exec exec;

static int set_up(void **state) {
  if (set_up_writing(state) != 0) {
    return 1;
  }
  context->threads = SLOTS - 1;
  exec = (pm_exec){.context = context, .budget = context->budget, .width = WIDTH, .slots = SLOTS};
  return 0;
}

/* Pushes the first `width` columns and the read order through `check` into a new collector. */
static paimon_status push(checker *check, paimon_read_builder *builder, size_t width) {
  paimon_source_column *columns = PM_NEW(&arena, paimon_source_column, width + 1);
  size_t *variables = PM_NEW(&arena, size_t, width + 1);
  for (size_t c = 0; c < width; c++) {
    columns[c] = (paimon_source_column){variables[c] = c, c};
  }
  columns[width] = (paimon_source_column){variables[width] = ORDER, PAIMON_READ_ORDER};
  check->base.push = check_push;
  OK(pm_collect_new(&check->next, &exec, (pm_variables){variables, width + 1}, SIZE_MAX, &err));
  paimon_scan *scan;
  OK(paimon_scan_plan(&scan, builder, &err));
  const paimon_status status =
      pm_push_table(&exec, builder, scan, columns, width + 1, &check->base, &err);
  paimon_scan_free(scan);
  return status;
}

/* Compares collected rows with a reader's, and returns a digest of their read order. */
static uint64_t compare_with_reader(pm_operator *collect, const paimon_read_builder *builder) {
  paimon_reader *reader = reader_of(builder);
  paimon_vector *const *frames;
  const size_t count = pm_collect_frames(&frames, collect);
  paimon_vector *batch = NULL;
  size_t used = 0;
  int64_t last = -1;
  uint64_t digest = 0;
  for (size_t f = 0; f < count; f++) {
    for (size_t row = 0; row < frames[f]->length; row++, used++) {
      if (batch == NULL || used == batch->length) {
        pm_release(batch);
        OK(paimon_reader_next_batch(&batch, reader, &err));
        assert_non_null(batch);
        used = 0;
      }
      const int64_t order = PM_VALUES(frames[f]->children[ORDER], int64_t)[row];
      bool same = order > last;
      for (size_t c = 0; c < batch->child_count; c++) {
        same &= pm_vector_compare(frames[f]->children[c], row, batch->children[c], used) == 0;
      }
      assert_true(same);
      last = order;
      digest = digest * 31 + (uint64_t)order;
    }
  }
  assert_int_equal(used, batch == NULL ? 0 : batch->length);
  pm_release(batch);
  OK(paimon_reader_next_batch(&batch, reader, &err));
  assert_null(batch);
  paimon_reader_free(reader);
  return digest;
}

static paimon_write *open_write; /* If not NULL, tables are read with its uncommitted rows. */

static paimon_read_builder *builder_of(const char *suffix) {
  paimon_table *table;
  if (open_write != NULL) {
    OK(paimon_write_view(&table, open_write, &err));
  } else {
    table = open_suffix(suffix);
  }
  paimon_read_builder *builder;
  OK(paimon_read_builder_new(&builder, table, &err));
  paimon_table_free(table);
  return builder;
}

/* Checks the source twice, and the collected rows as a source. Returns the number of rows. */
static size_t check_table(const char *suffix, size_t width, const char *column, const char *value) {
  uint64_t digests[2];
  size_t rows = 0;
  for (size_t run = 0; run < PM_COUNT(digests); run++) {
    paimon_read_builder *builder = builder_of(suffix);
    paimon_predicate *filter = NULL;
    if (column != NULL) {
      OK(paimon_predicate_parse(&filter, paimon_read_builder_table(builder), column, PAIMON_EQUAL,
                                &value, 1, &err));
    }
    paimon_read_builder_set_filter(builder, filter);
    paimon_predicate_free(filter);
    checker check = {0};
    OK(push(&check, builder, width));
    rows = pm_collect_rows(check.next);
    assert_int_equal(paimon_read_builder_counter(builder, PAIMON_ROWS_RETURNED), rows);
    digests[run] = compare_with_reader(check.next, builder);

    size_t variables[WIDTH] = {ORDER};
    for (size_t c = 0; c < width; c++) {
      variables[c + 1] = c;
    }
    checker again = {.base.push = check_push};
    OK(pm_collect_new(&again.next, &exec, (pm_variables){variables, width + 1}, SIZE_MAX, &err));
    OK(pm_push_collected(&exec, check.next, &again.base, &err));
    assert_int_equal(compare_with_reader(again.next, builder), digests[run]);
    pm_operator_free(again.next);
    pm_operator_free(check.next);
    paimon_read_builder_free(builder);
  }
  assert_int_equal(digests[0], digests[1]);
  return rows;
}

/* Writes `count` rows whose ids are the multiples of `step`. */
static job write_rows(size_t count, size_t step, int8_t kind) {
  static const char *const notes[] = {"red", "green", "blue"};
  const job j = begin();
  paimon_vector *batch;
  int8_t *kinds = PM_NEW(&arena, int8_t, count);
  memset(kinds, kind, count);
  OK(pm_vector_of_type(&batch, paimon_table_type(j.table), count, &err));
  for (size_t i = 0; i < count; i++) {
    OK(pm_vector_append(batch->children[0], (pm_value){.integer = (pm_int128)i * step}, &err));
    OK(pm_vector_append_bytes(batch->children[1], pm_slice_of(notes[(i + step) % 3]), &err));
  }
  batch->length = count;
  OK(paimon_write_batch(j.write, batch, kinds, PAIMON_ANY_BUCKET, &err));
  pm_release(batch);
  return j;
}

static void commit_rows(size_t count, size_t step, int8_t kind) {
  OK(finish(write_rows(count, step, kind)));
}

static void one_large_file_is_shared_among_threads(void **state) {
  (void)state;
  create("id INT, note STRING", "");
  commit_rows(450000, 1, PM_INSERT);
  assert_int_equal(check_table("", 2, NULL, NULL), 450000);
  assert_int_equal(check_table("", 1, "note", "red"), 150000);
  assert_int_equal(check_table("", 0, NULL, NULL), 450000);
  assert_int_equal(check_table("", 2, "id", "-1"), 0);
  assert_int_equal(check_table("$snapshots", 3, NULL, NULL), 1);
  /* Outside its table, the bucket's folder is a folder of bare files. */
  assert_int_equal(rename(pm_arena_format(&arena, "%s/bucket-0", location),
                          pm_arena_format(&arena, "%s-bare", location)),
                   0);
  assert_int_equal(check_table("-bare", 2, NULL, NULL), 450000);
}

static void merges_give_their_rows_in_key_order(void **state) {
  (void)state;
  static const char *const options[] = {"bucket=1,write-only=true", "bucket=3,write-only=true",
                                        "bucket=2,deletion-vectors.enabled=true"};
  for (size_t i = 0; i < PM_COUNT(options); i++) {
    create("id INT, note STRING, PRIMARY KEY (id)", options[i]);
    commit_rows(90000, 1, PM_INSERT);
    commit_rows(45000, 2, PM_INSERT);
    commit_rows(10000, 9, PM_DELETE);
    assert_int_equal(check_table("", 2, NULL, NULL), 80000);
    assert_true(check_table("", 1, "note", "blue") > 0);
    assert_int_equal(check_table("", 0, NULL, NULL), 80000);
    assert_true(check_table("$audit_log", 3, "rowkind", "+I") >= 80000);
  }
}

static void uncommitted_rows_are_pushed_too(void **state) {
  (void)state;
  static const char *const definitions[] = {"id INT, note STRING, PRIMARY KEY (id)",
                                            "id INT, note STRING"};
  for (size_t i = 0; i < PM_COUNT(definitions); i++) {
    create(definitions[i], i == 0 ? "bucket=2" : "");
    commit_rows(70000, 1, PM_INSERT);
    const job j = write_rows(50000, 2, PM_INSERT);
    open_write = j.write;
    assert_int_equal(check_table("", 2, NULL, NULL), i == 0 ? 85000 : 120000);
    open_write = NULL;
    end(j);
  }
}

static void a_small_table_is_read_on_the_calling_thread(void **state) {
  (void)state;
  create("id INT, note STRING, PRIMARY KEY (id)", "bucket=2");
  commit_rows(20000, 1, PM_INSERT);
  paimon_read_builder *builder = builder_of("");
  checker check = {0};
  OK(push(&check, builder, 2));
  assert_int_equal(check.frames_of_workers, 0);
  pm_operator_free(check.next);
  paimon_read_builder_free(builder);
}

static void many_small_files_keep_their_order(void **state) {
  (void)state;
  location = "test/fixtures/pruning_append/table";
  assert_int_equal(check_table("", 2, NULL, NULL), 2400);
}

static bool is_third_call(void *calls) {
  return ++*(int *)calls >= 3;
}

static void failures_and_interrupts_end_the_push(void **state) {
  (void)state;
  create("id INT, note STRING, PRIMARY KEY (id)", "bucket=2,write-only=true");
  commit_rows(150000, 1, PM_INSERT);
  commit_rows(50000, 3, PM_INSERT);
  paimon_read_builder *builder = builder_of("");
  for (size_t frame = 1; frame < 36; frame += 5) {
    checker check = {.failing_frame = frame};
    FAILS(push(&check, builder, 2), PAIMON_UNSUPPORTED, "the operator declines");
    pm_operator_free(check.next);
  }
  int calls = 0;
  checker check = {0};
  exec.interrupt = (pm_interrupt){is_third_call, &calls};
  FAILS(push(&check, builder, 2), PAIMON_INTERRUPTED, "interrupted");
  exec.interrupt = (pm_interrupt){0};
  pm_operator_free(check.next);
  paimon_read_builder_free(builder);
}

/* An operator keeps a pointer to its list of variables. */
static const pm_variables first_variable = {(const size_t[]){0}, 1};

static void collecting_declines_beyond_its_limit(void **state) {
  (void)state;
  paimon_vector *frame;
  pm_operator *collect;
  OK(pm_batch_new(&frame, WIDTH, PM_FRAME_ROWS, &err));
  OK(pm_vector_repeat(&frame->children[0], &pm_type_bigint, (pm_value){0}, PM_FRAME_ROWS, &err));
  OK(pm_collect_new(&collect, &exec, first_variable, 50000, &err));
  OK(collect->push(collect, frame, (pm_sender){0, 0}, &err));
  FAILS(collect->push(collect, frame, (pm_sender){0, 1}, &err), PAIMON_UNSUPPORTED, "memory");
  pm_operator_free(collect);
  pm_release(frame);
}

static void a_collected_slice_does_not_keep_its_whole_vector(void **state) {
  (void)state;
  paimon_vector *whole;
  paimon_vector *frame;
  pm_operator *collect;
  OK(pm_vector_repeat(&whole, &pm_type_bigint, (pm_value){.integer = 7}, 100000, &err));
  OK(pm_batch_new(&frame, WIDTH, 2, &err));
  OK(pm_vector_slice(&frame->children[0], whole, 5, 2, &err));
  OK(pm_collect_new(&collect, &exec, first_variable, SIZE_MAX, &err));
  OK(collect->push(collect, frame, (pm_sender){0, 0}, &err));
  pm_release(frame);
  assert_int_equal(whole->object.owners, 1);
  pm_release(whole);
  paimon_vector *const *frames;
  assert_int_equal(pm_collect_frames(&frames, collect), 1);
  assert_int_equal(pm_vector_integer(frames[0]->children[0], 1), 7);
  pm_operator_free(collect);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(one_large_file_is_shared_among_threads),
      cmocka_unit_test(merges_give_their_rows_in_key_order),
      cmocka_unit_test(uncommitted_rows_are_pushed_too),
      cmocka_unit_test(a_small_table_is_read_on_the_calling_thread),
      cmocka_unit_test(many_small_files_keep_their_order),
      cmocka_unit_test(failures_and_interrupts_end_the_push),
      cmocka_unit_test(collecting_declines_beyond_its_limit),
      cmocka_unit_test(a_collected_slice_does_not_keep_its_whole_vector),
  };
  return cmocka_run_group_tests(tests, set_up, tear_down_writing);
}
