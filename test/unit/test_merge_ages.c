/* A merge reads sequence numbers only if the manifests do not tell which run is newer. */
#include <setjmp.h>
#include <stdarg.h>

#include "paimonlite/paimon.h"

#include <cmocka.h>

#include "test/unit/writing.h"

#include "test/unit/reading.h"
#include "test/unit/written_rows.h"

/* How many pages it takes to read the table's two columns. */
static int64_t pages_of_a_read(void) {
  paimon_table *table = open_suffix("");
  paimon_read_builder *builder;
  paimon_vector *batch;
  OK(paimon_read_builder_new(&builder, table, &err));
  paimon_reader *reader = reader_of(builder);
  do {
    OK(paimon_reader_next_batch(&batch, reader, &err));
    paimon_vector_free(batch);
  } while (batch != NULL);
  const int64_t pages = paimon_read_builder_counter(builder, PAIMON_PAGES_READ);
  paimon_reader_free(reader);
  paimon_read_builder_free(builder);
  paimon_table_free(table);
  return pages;
}

static void runs_of_successive_commits_need_no_sequence_numbers(void **state) {
  (void)state;
  create(keyed, "bucket=1,write-only=true");
  OK(finish(begin_with("[[3,'a'],[2,'a'],[1,'a']]")));
  OK(finish(begin_with("[[1,'b'],[3,'b']]")));
  OK(finish(begin_with("[[3,'c'],[4,'c']]")));
  assert_int_equal(pages_of_a_read(), 3 * 2);
  expect("1,'b' 2,'a' 3,'c' 4,'c'");
  /* A file of one record may be older than it seems: see pm_could_precede_range. */
  OK(finish(begin_with("[[3,'d']]")));
  assert_int_equal(pages_of_a_read(), 4 * 3);
  expect("1,'b' 2,'a' 3,'d' 4,'c'");
}

/* Changes the lowest sequence number in the cached manifest entry of the file with `rows` rows. */
static void set_min_sequence(int64_t rows, int64_t min_sequence) {
  paimon_table *table = open_suffix("");
  paimon_read_builder *builder;
  paimon_scan *scan;
  const paimon_split *const *splits;
  OK(paimon_read_builder_new(&builder, table, &err));
  OK(paimon_scan_plan(&scan, builder, &err));
  assert_int_equal(paimon_scan_splits(scan, &splits), 1);
  const pm_run files = splits[0]->sections->files;
  for (size_t i = 0; i < files.count; i++) {
    if (files.files[i].entry->file.rows == rows) {
      ((pm_entry *)files.files[i].entry)->file.min_sequence = min_sequence;
    }
  }
  paimon_scan_free(scan);
  paimon_read_builder_free(builder);
  paimon_table_free(table);
}

static void runs_whose_ranges_overlap_are_compared_record_by_record(void **state) {
  (void)state;
  create(keyed, "bucket=1,write-only=true");
  OK(finish(begin_with("[[1,'a'],[2,'a'],[3,'a'],[4,'a']]")));
  OK(finish(begin_with("[[3,'b'],[2,'b']]")));
  OK(finish(begin_with("[[3,'c'],[4,'c'],[5,'c']]")));
  set_min_sequence(2, 0);
  assert_int_equal(pages_of_a_read(), 3 + 3 + 2);
  expect("1,'a' 2,'b' 3,'c' 4,'c' 5,'c'");
  /* This range has one number for two records. */
  set_min_sequence(2, 5);
  assert_int_equal(pages_of_a_read(), 3 * 3);
  expect("1,'a' 2,'b' 3,'c' 4,'c' 5,'c'");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(runs_of_successive_commits_need_no_sequence_numbers),
      cmocka_unit_test(runs_whose_ranges_overlap_are_compared_record_by_record),
  };
  return cmocka_run_group_tests(tests, set_up_writing, tear_down_writing);
}
