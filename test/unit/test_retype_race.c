/* A commit that lands between the check of a new type and the publishing of its schema. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
/* cmocka needs those first. */
#include <cmocka.h>

#include "test/unit/written_rows.h"

static const char *late_rows;

static paimon_status commit_and_publish(bool *uncertain, const pm_fs *fs, const char *path,
                                        pm_slice bytes, paimon_error *error) {
  if (late_rows != NULL) {
    OK(finish(begin_with(late_rows)));
    late_rows = NULL;
  }
  return fs->wrapped->publish(uncertain, fs->wrapped, path, bytes, error);
}

static paimon_status alter_beside(const char *change, const char *rows) {
  pm_fs racing = pm_local_fs;
  racing.wrapped = &pm_local_fs;
  racing.publish = commit_and_publish;
  paimon_table *table = open_suffix("");
  ((pm_store *)table->store)->branch.fs = &racing;
  late_rows = rows;
  const paimon_status status = paimon_table_alter(table, change, &err);
  paimon_table_free(table);
  assert_null(late_rows);
  return status;
}

static int32_t length_of_note(void) {
  paimon_table *table = open_suffix("");
  const int32_t length = paimon_table_type(table)->fields[1].type->precision;
  paimon_table_free(table);
  return length;
}

static void rows_that_fit_leave_the_change_standing(void **state) {
  (void)state;
  create(keyed, "bucket=1");
  OK(finish(begin_with("[[1,'a']]")));
  OK(alter_beside("ALTER note TYPE VARCHAR(2)", "[[2,'bc']]"));
  expect("1,'a' 2,'bc'");
  assert_int_equal(length_of_note(), 2);
}

static void rows_that_would_be_cut_take_the_change_back(void **state) {
  (void)state;
  create(keyed, "bucket=1");
  FAILS(alter_beside("ALTER note TYPE VARCHAR(2)", "[[2,'bcd']]"), PAIMON_INVALID,
        "\"bcd\" would become \"bc\"");
  expect("2,'bcd'");
  assert_int_equal(length_of_note(), PM_UNBOUNDED);
}

static void a_later_commit_of_older_rows_is_a_conflict(void **state) {
  (void)state;
  create(keyed, "bucket=1");
  const job writer = begin_with("[[2,'bcd']]");
  OK(alter_beside("ALTER note TYPE VARCHAR(2)", "[[1,'a']]"));
  FAILS(finish(writer), PAIMON_CONFLICT, "type of column 'note'");
  expect("1,'a'");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(rows_that_fit_leave_the_change_standing),
      cmocka_unit_test(rows_that_would_be_cut_take_the_change_back),
      cmocka_unit_test(a_later_commit_of_older_rows_is_a_conflict),
  };
  return cmocka_run_group_tests(tests, set_up_writing, tear_down_writing);
}
