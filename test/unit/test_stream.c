/* The stream scan, on a copy of a fixture whose snapshots are taken away and given back. */
#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "engine/io/fs.h"

#include <cmocka.h>

#include "paimonlite/paimon_stream.h"
#include "test/unit/check.h"

static char folder[64];
static paimon_context *context;
static paimon_read_builder *builder;
static paimon_stream_scan *stream;

static void link_in(const char *fixture, const char *name) {
  char *original =
      realpath(pm_arena_format(&arena, "test/fixtures/%s/table/%s", fixture, name), NULL);
  assert_non_null(original);
  assert_int_equal(symlink(original, pm_arena_format(&arena, "%s/%s", folder, name)), 0);
  free(original);
}

static void commit(const char *fixture, int id) {
  link_in(fixture, pm_arena_format(&arena, "snapshot/snapshot-%d", id));
}

static void lay_out(const char *fixture, int first, int last) {
  link_in(fixture, "schema");
  link_in(fixture, "manifest");
  link_in(fixture, "bucket-0");
  assert_int_equal(mkdir(pm_arena_format(&arena, "%s/snapshot", folder), 0700), 0);
  for (int id = first; id <= last; id++) {
    commit(fixture, id);
  }
}

static paimon_status start_on(const char *suffix, paimon_startup startup, int64_t at,
                              const char *consumer) {
  paimon_table *table;
  paimon_stream_scan_free(stream);
  paimon_read_builder_free(builder);
  OK(paimon_table_open(&table, context, pm_arena_format(&arena, "%s%s", folder, suffix), NULL, 0,
                       &err));
  OK(paimon_read_builder_new(&builder, table, &err));
  paimon_table_free(table);
  return paimon_stream_scan_new(&stream, builder, startup, at, consumer, &err);
}

static void start(paimon_startup startup, int64_t at, const char *consumer) {
  OK(start_on("$changes", startup, at, consumer));
}

/* `expected` has the snapshot, kind and key of each change in the next plan, as in "2+I7 ". */
static void expect(const char *expected, int64_t checkpoint) {
  paimon_scan *scan;
  paimon_reader *reader;
  const paimon_split *const *splits;
  pm_buffer text = {0};
  OK(paimon_stream_scan_plan(&scan, stream, &err));
  const size_t count = paimon_scan_splits(scan, &splits);
  OK(paimon_reader_open(&reader, builder, splits, count, &err));
  paimon_scan_free(scan);
  for (paimon_vector *batch;; paimon_vector_free(batch)) {
    OK(paimon_reader_next_batch(&batch, reader, &err));
    if (batch == NULL) {
      break;
    }
    for (size_t i = 0; i < batch->length; i++) {
      pm_buffer_format(&text, "%d%.2s%d ", (int)pm_vector_get(batch->children[0], i).integer,
                       (const char *)pm_vector_get(batch->children[1], i).bytes.data,
                       (int)pm_vector_get(batch->children[2], i).integer);
    }
  }
  paimon_reader_free(reader);
  assert_string_equal(pm_buffer_string(&text), expected);
  assert_int_equal(paimon_stream_scan_checkpoint(stream), checkpoint);
  pm_buffer_release(&text);
}

static void startup_modes(void **state) {
  (void)state;
  lay_out("history", 2, 4);
  start(PAIMON_START_LATEST_FULL, 0, NULL);
  expect("4+I1 4+I2 4+I3 4+I4 4+I5 ", 5);
  start(PAIMON_START_FROM_SNAPSHOT_FULL, 1, NULL);
  expect("2+I1 2+I2 2+I3 ", 3);
  expect("3+I3 3+I4 ", 4);
  start(PAIMON_START_FROM_SNAPSHOT, 3, NULL);
  expect("3+I3 3+I4 ", 4);
  start(PAIMON_START_FROM_TIMESTAMP, 0, NULL);
  expect("2+I2 2+I3 ", 3);
  start(PAIMON_START_FROM_TIMESTAMP, INT64_MAX, NULL);
  expect("", 5);
  start(PAIMON_START_LATEST, 0, NULL);
  expect("", 5);
  commit("history", 5);
  expect("5+I5 5+I6 ", 6);
  FAILS(start_on("", PAIMON_START_LATEST, 0, NULL), PAIMON_INVALID, "$changes");
  FAILS(start_on("$changes", PAIMON_START_FROM_SNAPSHOT, 0, NULL), PAIMON_INVALID, "cannot start");
}

/* Snapshots 1 and 3 write to level 0; 2 and 4 compact, and have the changelog. */
static void a_full_read_leaves_out_what_the_changelog_will_bring(void **state) {
  (void)state;
  lay_out("changelog_lookup", 1, 0);
  start(PAIMON_START_LATEST_FULL, 0, NULL);
  expect("", 0);
  for (int id = 1; id <= 3; id++) {
    commit("changelog_lookup", id);
  }
  expect("3+I1 3+I2 ", 4);
  commit("changelog_lookup", 4);
  expect("4-U1 4+U1 4-D2 4+I3 ", 5);
  start(PAIMON_START_COMPACTED_FULL, 0, NULL);
  expect("4+U1 4+I3 ", 5);
}

static void checkpoints_and_consumers(void **state) {
  (void)state;
  paimon_scan *scan;
  lay_out("history", 2, 5);
  start(PAIMON_START_FROM_SNAPSHOT, 2, "job");
  expect("2+I2 2+I3 ", 3);
  expect("3+I3 3+I4 ", 4);
  OK(paimon_stream_scan_notify_checkpoint_complete(stream, 3, &err));
  start(PAIMON_START_LATEST, 0, "job");
  expect("3+I3 3+I4 ", 4);
  paimon_stream_scan_restore(stream, 5);
  expect("5+I5 5+I6 ", 6);
  paimon_stream_scan_restore(stream, 1);
  FAILS(paimon_stream_scan_plan(&scan, stream, &err), PAIMON_NOT_FOUND, "has expired");
  assert_int_equal(paimon_stream_scan_checkpoint(stream), 1);
  paimon_stream_scan_restore(stream, 7);
  FAILS(paimon_stream_scan_plan(&scan, stream, &err), PAIMON_NOT_FOUND, "rolled back");
}

static int set_up(void **state) {
  (void)state;
  snprintf(folder, sizeof folder, "/tmp/paimon-stream-XXXXXX");
  /* The table's folders are links into a fixture. */
  char *fixtures = realpath("test/fixtures", NULL);
  const bool failed = fixtures == NULL || mkdtemp(folder) == NULL ||
                      paimon_context_new(&context, &err) != PAIMON_OK ||
                      paimon_context_set(context, "allow_paths", fixtures, &err) != PAIMON_OK;
  free(fixtures);
  return failed;
}

static int remove_one(const char *path, const struct stat *info, int kind, struct FTW *walk) {
  (void)info, (void)kind, (void)walk;
  return remove(path);
}

static int tear_down(void **state) {
  (void)state;
  paimon_stream_scan_free(stream);
  paimon_read_builder_free(builder);
  paimon_context_free(context);
  stream = NULL;
  builder = NULL;
  pm_arena_release(&arena);
  return nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup_teardown(startup_modes, set_up, tear_down),
      cmocka_unit_test_setup_teardown(a_full_read_leaves_out_what_the_changelog_will_bring, set_up,
                                      tear_down),
      cmocka_unit_test_setup_teardown(checkpoints_and_consumers, set_up, tear_down),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
