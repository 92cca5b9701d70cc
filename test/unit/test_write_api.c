/* The write side of the C API. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
/* cmocka needs those first. */
#include <cmocka.h>
#include <unistd.h>

#include "engine/write/write_builder.h"
#include "paimonlite/paimon_upkeep.h"
#include "paimonlite/sys/budget.h"
#include "test/unit/written_rows.h"

static void arrow_batches_with_kinds(void **state) {
  (void)state;
  create(keyed, "bucket=7, changelog-producer=input, write-only=true");
  const job j = begin();
  struct ArrowSchema schema;
  struct ArrowArray array;
  paimon_vector *batch = batch_of(j.table, "[[1002,'a'],[1002,'a'],[1002,'b']]");
  OK(paimon_type_export(&schema, paimon_table_type(j.table), &err));
  OK(paimon_vector_export(&array, batch, paimon_table_type(j.table), &err));
  const int8_t kinds[] = {PAIMON_INSERT, PAIMON_UPDATE_BEFORE, PAIMON_UPDATE_AFTER};
  FAILS(paimon_write_arrow(j.write, &array, &schema, kinds, 3, &err), PAIMON_INVALID,
        "belongs to bucket 4");
  FAILS(paimon_write_arrow(j.write, &array, &schema, (int8_t[]){0, 4, 0}, 4, &err), PAIMON_INVALID,
        "not a row kind");
  OK(paimon_write_arrow(j.write, &array, &schema, kinds, 4, &err));
  array.release(&array);
  schema.release(&schema);
  pm_release(batch);
  OK(finish(j));
  expect("1002,'b'");
  expect_in(open_suffix("$snapshots"), "changelog_record_count", "3");
  expect_in(open_suffix("$files"), "min_sequence_number", "2");
}

static void refused_rows_leave_nothing(void **state) {
  (void)state;
  create("id INT NOT NULL, note STRING", "");
  job j = begin();
  FAILS(write_kinds(j, "[[1,'a'],[null,'b']]", NULL), PAIMON_INVALID, "column 'id'");
  FAILS(write_kinds(j, "[[1,'a'],[2,'b']]", (int8_t[]){0, PAIMON_DELETE}), PAIMON_INVALID,
        "no primary key");
  OK(finish(j));
  assert_int_equal(file_count(), 1);

  create(keyed, "merge-engine=first-row");
  j = begin_with("[[1,'a'],[1,'b']]");
  assert_int_not_equal(write_kinds(j, "[[1,'a']]", (int8_t[]){PAIMON_DELETE}), PAIMON_OK);
  FAILS(edit(j, 1, NULL), PAIMON_UNSUPPORTED, "first-row");
  FAILS(edit(j, 1, "[[1,'c']]"), PAIMON_UNSUPPORTED, "first-row");
  OK(finish(j));
  expect("1,'a'");
}

static void options_that_change_a_row(void **state) {
  (void)state;
  create(keyed, "rowkind.field=note, ignore-update-before=true");
  job j = begin_with("[[1,'+I'],[2,'+I'],[1,'-D'],[2,'-U']]");
  FAILS(write_kinds(j, "[[3,'x']]", NULL), PAIMON_INVALID, "rowkind.field");
  OK(finish(j));
  expect("2,'+I'");

  create(keyed, "ignore-delete=true");
  j = begin();
  OK(write_kinds(j, "[[1,'a'],[1,'a']]", (int8_t[]){PAIMON_INSERT, PAIMON_DELETE}));
  FAILS(edit(j, 1, NULL), PAIMON_UNSUPPORTED, "ignore-delete");
  OK(finish(j));
  expect("1,'a'");

  create(keyed, "sequence.field=note");
  j = begin_with("[[1,'c'],[1,'a'],[1,null],[2,'a']]");
  FAILS(edit(j, 1, "[[1,'b']]"), PAIMON_UNSUPPORTED, "sequence.field");
  OK(edit(j, 1, NULL));
  FAILS(edit(j, 2, "[[1,'a']]"), PAIMON_UNSUPPORTED, "newer by sequence.field");
  OK(finish(j));
  expect("2,'a'");

  create("id INT, note STRING DEFAULT 'none', n INT DEFAULT 7", "");
  OK(finish(begin_with("[[1,null,1],[2,'b',null]]")));
  expect("1,'none',1 2,'b',7");
}

static void engines_that_combine(void **state) {
  static const char columns[] = "id INT, a INT, b INT, PRIMARY KEY (id)";
  (void)state;
  create(columns, "merge-engine=partial-update");
  OK(finish(begin_with("[[1,1,null],[1,null,2]]")));
  job j = begin_with("[[1,3,null]]");
  FAILS(edit(j, 1, "[[1,3,null]]"), PAIMON_UNSUPPORTED, "column 'b'");
  FAILS(edit(j, 1, NULL), PAIMON_UNSUPPORTED, "remove-record-on-delete");
  OK(finish(j));
  expect("1,3,2");

  create(columns,
         "merge-engine=aggregation, fields.a.aggregate-function=sum, "
         "aggregation.remove-record-on-delete=true");
  OK(finish(begin_with("[[1,1,1],[1,2,null],[2,5,5]]")));
  j = begin_with("[[1,4,null]]");
  FAILS(edit(j, 1, "[[1,0,0]]"), PAIMON_UNSUPPORTED, "aggregation");
  OK(edit(j, 2, NULL));
  OK(write_kinds(j, "[[2,6,null]]", NULL));
  OK(finish(j));
  expect("1,7,1 2,6,null");
}

static void the_later_commit_wins(void **state) {
  static const char *const modes[] = {"bucket=1", "bucket=-1"};
  (void)state;
  for (size_t i = 0; i < PM_COUNT(modes); i++) {
    create(keyed, modes[i]);
    const job late = begin_with("[[1,'late'],[9,'late']]");
    OK(finish(begin_with("[[2,'early'],[3,'early'],[1,'early']]")));
    OK(finish(late));
    expect("1,'late' 2,'early' 3,'early' 9,'late'");
    expect_in(open_suffix("$files"), "min_sequence_number", "0 3");
  }
  expect_in(open_suffix("$table_indexes"), "row_count", "4");
}

static void conflicts(void **state) {
  static const char *const tables[][3] = {
      {keyed, "bucket=1", "changed a bucket"},
      {"id INT, note STRING", "", "replaced the file"},
      {"id INT, note STRING", "deletion-vectors.enabled=true", "deleted rows"}};
  (void)state;
  for (size_t i = 0; i < PM_COUNT(tables); i++) {
    create(tables[i][0], tables[i][1]);
    OK(finish(begin_with("[[1,'a'],[2,'b']]")));
    const job first = begin();
    const job second = begin();
    OK(edit(first, 1, "[[1,'first']]"));
    OK(edit(second, 1, "[[1,'second']]"));
    OK(finish(first));
    const size_t files = file_count();
    FAILS(finish(second), PAIMON_CONFLICT, tables[i][2]);
    assert_int_equal(file_count(), files);
    expect("1,'first' 2,'b'");
  }

  create(keyed, "dynamic-bucket.target-row-num=1");
  const job other = begin_with("[[2,'b'],[1,'b']]");
  OK(finish(begin_with("[[1,'a']]")));
  FAILS(finish(other), PAIMON_CONFLICT, "assigned to bucket");
}

static void a_compaction_between_is_no_conflict(void **state) {
  (void)state;
  create(keyed, "bucket=1");
  OK(finish(begin_with("[[1,'a'],[2,'b']]")));
  OK(finish(begin_with("[[2,'c']]")));
  const job j = begin();
  int64_t id;
  OK(edit(j, 2, "[[2,'d']]"));
  OK(paimon_table_compact(&id, j.table, NULL, &err));
  assert_int_equal(id, 3);
  OK(finish(j));
  expect("1,'a' 2,'d'");
}

static void waiting_rows_refuse_edits(void **state) {
  (void)state;
  create(keyed, "bucket=1, deletion-vectors.enabled=true, write-only=true");
  OK(finish(begin_with("[[1,'a']]")));
  expect("");
  const job j = begin_with("[[2,'b']]");
  FAILS(edit(j, 2, NULL), PAIMON_UNSUPPORTED, "compact the table");
  end(j);
}

static void overwrites(void **state) {
  static const char columns[] = "id INT, day DATE, PARTITIONED BY (day)";
  static const char rows[] = "[[1,'2026-01-01'],[2,'2026-01-02'],[3,null]]";
  (void)state;
  create(columns, "");
  OK(finish(begin_with(rows)));
  job j = begin_with("[[4,'2026-01-02']]");
  paimon_table *view;
  OK(paimon_write_overwrite(j.write, NULL, 0, &err));
  OK(paimon_write_view(&view, j.write, &err));
  expect_in(view, "id", "1 3 4");
  OK(finish(j));
  expect_in(open_suffix(""), "id", "1 3 4");

  create(columns, "dynamic-partition-overwrite=false");
  OK(finish(begin_with(rows)));
  j = begin();
  FAILS(paimon_write_overwrite(j.write, &(paimon_option){"id", "1"}, 1, &err), PAIMON_INVALID,
        "no partition column");
  OK(paimon_write_overwrite(j.write, &(paimon_option){"day", NULL}, 1, &err));
  FAILS(write_kinds(j, "[[5,'2026-01-01']]", NULL), PAIMON_INVALID, "outside the partition");
  OK(finish(j));
  expect_in(open_suffix(""), "id", "1 2");

  create(keyed, "deletion-vectors.enabled=true, write-only=true");
  OK(finish(begin_with("[[1,'a'],[2,'b']]")));
  j = begin_with("[[3,'c']]");
  OK(paimon_write_builder_set_overwrite(j.builder, NULL, 0, &err));
  OK(finish(j));
  expect("3,'c'");
  expect_in(open_suffix("$table_indexes"), "row_count", "1");
}

static void a_failed_recovery_keeps_the_files_of_an_uncertain_commit(void **state) {
  (void)state;
  create(keyed, "bucket=1, write-only=true");
  const job j = begin_with("[[1,'a']]");
  paimon_commit *commit;
  paimon_commit_message *message;
  bool committed;
  OK(paimon_commit_new(&commit, j.builder, &err));
  OK(paimon_write_prepare_commit(&message, j.write, &err));
  message->keep_files = message->uncertain = true; /* As a lost reply leaves it. */
  const char *obstacle = pm_arena_format(&arena, "%s/manifest", location);
  OK(pm_fs_write_all(&pm_local_fs, obstacle, pm_slice_of(""), &err));
  assert_int_not_equal(paimon_commit_filter_and_commit(&committed, commit, 1, &message, 1, &err),
                       PAIMON_OK);
  paimon_commit_abort(&message, 1);
  assert_int_equal(unlink(obstacle), 0);
  OK(paimon_commit_filter_and_commit(&committed, commit, 1, &message, 1, &err));
  expect("1,'a'");
  paimon_commit_message_free(message);
  paimon_commit_free(commit);
  end(j);
}

static void streams_commit_each_identifier_once(void **state) {
  (void)state;
  create(keyed, "bucket=1, write-only=true");
  job j = {.table = open_suffix("")};
  paimon_commit *commit;
  paimon_commit *rival;
  paimon_commit_message *message;
  bool answer;
  OK(paimon_write_builder_new_stream(&j.builder, j.table, "feed", &err));
  OK(paimon_write_new(&j.write, j.builder, &err));
  OK(paimon_commit_new(&commit, j.builder, &err));
  OK(paimon_commit_new(&rival, j.builder, &err));
  for (int id = 1; id <= 3; id++) {
    OK(write_kinds(j, pm_arena_format(&arena, "[[1,'%d']]", id), NULL));
    OK(paimon_write_prepare_commit(&message, j.write, &err));
    OK(paimon_commit_filter_and_commit(&answer, commit, id, &message, 1, &err));
    assert_true(answer);
    assert_int_equal(paimon_commit_snapshot_id(commit), id);
    FAILS(paimon_commit_commit(commit, 10, &message, 1, &err), PAIMON_INVALID, "committed");
    paimon_commit_message_free(message);
  }
  OK(write_kinds(j, "[[1,'again']]", NULL));
  OK(paimon_write_prepare_commit(&message, j.write, &err));
  FAILS(paimon_commit_commit(commit, 3, &message, 1, &err), PAIMON_INVALID, "does not follow");
  FAILS(paimon_commit_commit(rival, 3, &message, 1, &err), PAIMON_CONFLICT, "user 'feed'");
  OK(paimon_commit_filter_and_commit(&answer, rival, 2, &message, 1, &err));
  assert_false(answer);
  expect("1,'3'");

  OK(paimon_table_was_committed(&answer, j.table, "other", 1, &err));
  assert_false(answer);
  assert_int_equal(unlink(pm_arena_format(&arena, "%s/snapshot/snapshot-1", location)), 0);
  FAILS(paimon_table_was_committed(&answer, j.table, "other", 1, &err), PAIMON_NOT_FOUND,
        "expired");
  OK(paimon_table_was_committed(&answer, j.table, "feed", 1, &err));
  assert_true(answer);
  paimon_commit_message_free(message);
  paimon_commit_free(commit);
  paimon_commit_free(rival);
  end(j);
}

static void a_staged_commit_survives_a_lost_race(void **state) {
  (void)state;
  create(keyed, "bucket=1, write-only=true");
  const job j = begin_with("[[1,'staged']]");
  paimon_commit *commit;
  paimon_commit_message *message;
  OK(paimon_write_prepare_commit(&message, j.write, &err));
  FAILS(write_kinds(j, "[[2,'b']]", NULL), PAIMON_INVALID, "only one commit");
  OK(paimon_commit_new(&commit, j.builder, &err));
  OK(paimon_commit_stage(commit, 0, &message, 1, &err));
  expect("");
  OK(finish(begin_with("[[0,'other'],[1,'other']]")));
  OK(paimon_commit_publish(commit, &err));
  FAILS(paimon_commit_commit(commit, 0, NULL, 0, &err), PAIMON_INVALID, "only once");
  expect("0,'other' 1,'staged'");
  /* The schema and two hints; for each commit a data file, a manifest, two lists and a snapshot. */
  assert_int_equal(file_count(), 3 + 2 * 5);
  paimon_commit_message_free(message);
  paimon_commit_free(commit);
  end(j);
}

static void writers_share_dynamic_buckets(void **state) {
  enum { ROWS = 8, WRITERS = 2 };
  (void)state;
  create(keyed, "dynamic-bucket.target-row-num=2");
  OK(finish(begin_with("[[1,'old'],[2,'old'],[3,'old']]")));
  const job j = begin();
  paimon_vector *batch =
      batch_of(j.table, "[[1,'a'],[2,'a'],[3,'a'],[4,'a'],[5,'a'],[6,'a'],[7,'a'],[7,'b']]");
  struct ArrowSchema schema;
  struct ArrowArray array;
  paimon_write_selector *selector;
  int32_t writers[ROWS];
  int32_t buckets[ROWS];
  OK(paimon_type_export(&schema, paimon_table_type(j.table), &err));
  OK(paimon_vector_export(&array, batch, paimon_table_type(j.table), &err));
  OK(paimon_write_selector_new(&selector, j.builder, WRITERS, &err));
  OK(paimon_write_selector_select(writers, buckets, selector, &array, &schema, &err));
  assert_memory_equal(buckets, ((int32_t[]){0, 0, 1}), 3 * sizeof *buckets);
  assert_int_not_equal(writers[0], writers[2]);
  paimon_commit_message *messages[WRITERS];
  for (int32_t w = 0; w < WRITERS; w++) {
    paimon_write *write;
    OK(paimon_write_new(&write, j.builder, &err));
    for (size_t i = 0; i < ROWS; i++) {
      paimon_vector *row;
      OK(pm_vector_slice(&row, batch, i, 1, &err));
      OK(writers[i] == w ? paimon_write_batch(write, row, NULL, buckets[i], &err) : PAIMON_OK);
      pm_release(row);
    }
    OK(paimon_write_prepare_commit(&messages[w], write, &err));
    paimon_write_free(write);
  }
  paimon_commit *commit;
  OK(paimon_commit_new(&commit, j.builder, &err));
  OK(paimon_commit_commit(commit, 0, messages, WRITERS, &err));
  expect("1,'a' 2,'a' 3,'a' 4,'a' 5,'a' 6,'a' 7,'b'");
  paimon_commit_free(commit);
  paimon_commit_message_free(messages[0]);
  paimon_commit_message_free(messages[1]);
  paimon_write_selector_free(selector);
  array.release(&array);
  schema.release(&schema);
  pm_release(batch);
  end(j);

  create("id INT", "");
  const job unaware = begin();
  OK(paimon_write_selector_new(&selector, unaware.builder, WRITERS, &err));
  assert_null(selector);
  end(unaware);
}

static void updated_rows_keep_their_ids(void **state) {
  (void)state;
  create("id INT, note STRING", "row-tracking.enabled=true");
  OK(finish(begin_with("[[1,'a'],[2,'b'],[3,'c']]")));
  const job j = begin_with("[[4,'d']]");
  OK(edit(j, 2, "[[2,'x']]"));
  OK(edit(j, 2, "[[2,'y']]"));
  OK(edit(j, 1, NULL));
  OK(finish(j));
  expect_in(open_suffix("$row_tracking"), NULL, "2,'y',1,2 3,'c',2,1 4,'d',3,2");
}

static void statistics_are_cut_as_asked(void **state) {
  (void)state;
  create("a STRING, b STRING, c INT, d INT",
         "metadata.stats-mode=truncate(2), fields.c.stats-mode=none, fields.d.stats-mode=counts");
  OK(finish(begin_with("[['abc','a',1,null],['x\\u00e9z','b\\u007fz',2,4]]")));
  expect_in(open_suffix("$files"), "min_value_stats", "'{a=ab, b=a, c=null, d=null}'");
  expect_in(open_suffix("$files"), "max_value_stats", "'{a=x\xC3\xAA, b=c, c=null, d=null}'");
  expect_in(open_suffix("$files"), "null_value_counts", "'{a=0, b=0, c=null, d=1}'");
}

static void manifests_stay_few(void **state) {
  (void)state;
  create("id INT", "manifest.merge-min-count=8");
  for (int i = 0; i < 60; i++) {
    OK(finish(begin_with("[[1]]")));
  }
  paimon_table *manifests = open_suffix("$manifests");
  paimon_table *table = open_suffix("");
  paimon_vector *listed = read_all(manifests, NULL);
  paimon_vector *rows = read_all(table, NULL);
  assert_in_range(listed->length, 1, 8);
  assert_int_equal(rows->length, 60);
  pm_release(listed);
  pm_release(rows);
  paimon_table_free(manifests);
  paimon_table_free(table);
}

static void tables_that_we_refuse(void **state) {
  static const char *const refused[][2] = {{"bucket_cross_partition/table", "cross-partition"},
                                           {"data_evolution/table", "data-evolution.enabled"},
                                           {"deduplicate/table$audit_log", "read-only"}};
  (void)state;
  for (size_t i = 0; i < PM_COUNT(refused); i++) {
    location = "test/fixtures/";
    paimon_table *table = open_suffix(refused[i][0]);
    assert_int_not_equal(paimon_table_check_writable(table, &err), PAIMON_OK);
    assert_non_null(strstr(err.message, refused[i][1]));
    paimon_table_free(table);
  }
}

/* Writes about 4 MB, and returns the number of data files that the rows end up in. */
static size_t files_of_a_large_write(void) {
  create(keyed, "bucket=1, write-only=true, write-buffer-size=16 mb");
  const job j = begin();
  for (int id = 4000; id > 0; id--) { /* Rising keys would continue the same file after a flush. */
    OK(write_kinds(j, pm_arena_format(&arena, "[[%d,'%01000d']]", id, id), NULL));
  }
  OK(finish(j));
  paimon_table *files = open_suffix("$files");
  paimon_vector *rows = read_all(files, NULL);
  const size_t count = rows->length;
  pm_release(rows);
  paimon_table_free(files);
  return count;
}

static void a_write_flushes_early_when_others_hold_the_memory(void **state) {
  (void)state;
  paimon_budget *budget = paimon_context_budget(context);
  const size_t limit = paimon_budget_limit(budget);
  assert_int_equal(files_of_a_large_write(), 1);
  paimon_reservation other = paimon_reservation_of(budget);
  assert_int_equal(paimon_reservation_resize(&other, 0, limit), limit);
  assert_in_range(files_of_a_large_write(), 2, 10);
  paimon_reservation_release(&other);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(arrow_batches_with_kinds),
      cmocka_unit_test(refused_rows_leave_nothing),
      cmocka_unit_test(options_that_change_a_row),
      cmocka_unit_test(engines_that_combine),
      cmocka_unit_test(the_later_commit_wins),
      cmocka_unit_test(conflicts),
      cmocka_unit_test(a_compaction_between_is_no_conflict),
      cmocka_unit_test(waiting_rows_refuse_edits),
      cmocka_unit_test(overwrites),
      cmocka_unit_test(a_failed_recovery_keeps_the_files_of_an_uncertain_commit),
      cmocka_unit_test(streams_commit_each_identifier_once),
      cmocka_unit_test(a_staged_commit_survives_a_lost_race),
      cmocka_unit_test(writers_share_dynamic_buckets),
      cmocka_unit_test(updated_rows_keep_their_ids),
      cmocka_unit_test(statistics_are_cut_as_asked),
      cmocka_unit_test(manifests_stay_few),
      cmocka_unit_test(a_write_flushes_early_when_others_hold_the_memory),
      cmocka_unit_test(tables_that_we_refuse),
  };
  return cmocka_run_group_tests(tests, set_up_writing, tear_down_writing);
}
