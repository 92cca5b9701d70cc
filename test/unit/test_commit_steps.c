/* Publishing a commit step by step, and making it depend on reads. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
/* cmocka needs those first. */
#include <cmocka.h>

#include "engine/write/write_builder.h"
#include "test/unit/written_rows.h"

typedef struct pending {
  job job;
  paimon_commit_message *message;
  paimon_commit *commit;
} pending;

static pending prepare(const char *rows) {
  pending p = {.job = begin_with(rows)};
  OK(paimon_write_prepare_commit(&p.message, p.job.write, &err));
  OK(paimon_commit_new(&p.commit, p.job.builder, &err));
  return p;
}

static void dispose(pending p) {
  paimon_commit_free(p.commit);
  paimon_commit_abort(&p.message, 1);
  paimon_commit_message_free(p.message);
  end(p.job);
}

static int64_t latest_id(void) {
  paimon_table *table = open_suffix("");
  const int64_t id = paimon_table_snapshot_id(table);
  paimon_table_free(table);
  return id;
}

static void compaction_waits_for_the_last_step(void **state) {
  (void)state;
  create(keyed, "bucket=1, full-compaction.delta-commits=1");
  pending p = prepare("[[1,'a']]");
  FAILS(paimon_commit_publish_snapshot(p.commit, &err), PAIMON_INVALID, "no commit is staged");
  OK(paimon_commit_stage(p.commit, 0, &p.message, 1, &err));
  FAILS(paimon_commit_reveal_rows(p.commit, &err), PAIMON_INVALID, "has been published");
  OK(paimon_commit_publish_snapshot(p.commit, &err));
  OK(paimon_commit_reveal_rows(p.commit, &err));
  expect("1,'a'");
  assert_int_equal(latest_id(), 1);
  paimon_commit_run_upkeep(p.commit);
  assert_int_equal(latest_id(), 2);
  dispose(p);
}

static void the_first_step_makes_rows_visible_unless_it_is_overtaken(void **state) {
  (void)state;
  create(keyed, "bucket=2, deletion-vectors.enabled=true");
  pending first = prepare("[[1,'a'],[2,'a']]");
  pending second = prepare("[[2,'b'],[3,'b']]");
  OK(paimon_commit_stage(first.commit, 0, &first.message, 1, &err));
  OK(paimon_commit_stage(second.commit, 0, &second.message, 1, &err));
  OK(paimon_commit_publish_snapshot(first.commit, &err));
  expect("1,'a' 2,'a'");
  OK(paimon_commit_publish_snapshot(second.commit, &err));
  expect("1,'a' 2,'a'");
  OK(paimon_commit_reveal_rows(second.commit, &err));
  expect("1,'a' 2,'b' 3,'b'");
  dispose(first);
  dispose(second);
}

static void another_can_reveal_the_rows_of_a_writer_that_died(void **state) {
  (void)state;
  create(keyed, "bucket=2, merge-engine=first-row");
  pending p = prepare("[[1,'a'],[2,'a']]");
  OK(paimon_commit_stage(p.commit, 0, &p.message, 1, &err));
  OK(finish(begin_with("[[3,'b']]")));
  OK(paimon_commit_publish_snapshot(p.commit, &err));
  dispose(p);
  expect("3,'b'");
  for (int round = 0; round < 2; round++) {
    paimon_table *table = open_suffix("");
    bool outdated;
    OK(paimon_table_reveal_rows(&outdated, table, &err));
    assert_int_equal(outdated, round == 0);
    paimon_table_free(table);
    expect("1,'a' 2,'a' 3,'b'");
  }
}

static void a_commit_depends_on_the_reads_that_it_is_given(void **state) {
  (void)state;
  for (size_t count = 0; count <= 1; count++) {
    create(keyed, "bucket=1");
    OK(finish(begin_with("[[1,'a']]")));
    pending p = prepare("[[2,'a']]");
    paimon_read_set *reads;
    paimon_read_builder *builder;
    OK(paimon_read_set_new(&reads, &err));
    OK(paimon_read_builder_new(&builder, p.job.table, &err));
    OK(paimon_read_set_add(reads, builder, &err));
    OK(paimon_read_set_add(reads, builder, &err));
    paimon_read_builder_free(builder);
    assert_int_equal(paimon_read_set_count(reads), 1);
    FAILS(paimon_commit_depend_on_reads(p.commit, reads, 2, &err), PAIMON_INVALID, "in the set");
    OK(paimon_commit_depend_on_reads(p.commit, reads, count, &err));
    OK(finish(begin_with("[[1,'b']]")));
    assert_int_equal(paimon_commit_commit(p.commit, 0, &p.message, 1, &err),
                     count == 0 ? PAIMON_OK : PAIMON_CONFLICT);
    dispose(p);
    paimon_read_set_free(reads);
    expect(count == 0 ? "1,'b' 2,'a'" : "1,'b'");
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(compaction_waits_for_the_last_step),
      cmocka_unit_test(the_first_step_makes_rows_visible_unless_it_is_overtaken),
      cmocka_unit_test(another_can_reveal_the_rows_of_a_writer_that_died),
      cmocka_unit_test(a_commit_depends_on_the_reads_that_it_is_given),
  };
  return cmocka_run_group_tests(tests, set_up_writing, tear_down_writing);
}
