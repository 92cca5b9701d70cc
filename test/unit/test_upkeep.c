/* What follows a commit that only the C API can make. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
/* cmocka needs those first. */
#include <cmocka.h>

#include "test/unit/written_rows.h"

static int64_t latest_id(void) {
  paimon_table *table = open_suffix("");
  const int64_t id = paimon_table_snapshot_id(table);
  paimon_table_free(table);
  return id;
}

static void an_idle_stream_compacts_when_that_is_due(void **state) {
  (void)state;
  create(keyed, "bucket=1, changelog-producer=full-compaction, full-compaction.delta-commits=3");
  job j = {.table = open_suffix("")};
  paimon_commit *commit;
  OK(paimon_write_builder_new_stream(&j.builder, j.table, "feed", &err));
  OK(paimon_write_new(&j.write, j.builder, &err));
  OK(paimon_commit_new(&commit, j.builder, &err));
  OK(write_kinds(j, "[[1,'a']]", NULL));
  for (int identifier = 1; identifier <= 6; identifier++) {
    paimon_commit_message *message;
    OK(paimon_write_prepare_commit(&message, j.write, &err));
    OK(paimon_commit_commit(commit, identifier, &message, 1, &err));
    paimon_commit_message_free(message);
    assert_null(paimon_commit_compaction_error(commit));
    assert_int_equal(latest_id(), identifier < 3 ? 1 : 2);
  }
  expect("1,'a'");
  paimon_commit_free(commit);
  end(j);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(an_idle_stream_compacts_when_that_is_due)};
  return cmocka_run_group_tests(tests, set_up_writing, tear_down_writing);
}
