/* Random transactions beside an array of the rows that they should leave, in every bucket mode and
 * with buffers so small that most of them spill. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
/* cmocka needs those first. */
#include <cmocka.h>

#include "paimonlite/paimon_upkeep.h"
#include "paimonlite/sys/rows.h"
#include "test/unit/writing.h"

enum { IDS = 600, PARTS = 3, DEPTH = 4, TRANSACTIONS = 8, STEPS = 40, ABSENT = -1 };
enum { ID, PART, NUMBER, NOTE };

/* A row is (id, id % PARTS, number, a note that follows from the number). */
typedef struct model {
  int64_t numbers[IDS];
} model;

typedef struct trial {
  job job;
  bool keyed;
  uint64_t seed;
  int64_t clock;
  model now;
  model marked[DEPTH];
  size_t depth;
  paimon_vector *row;
} trial;

static size_t draw(trial *t, size_t bound) {
  t->seed = t->seed * 6364136223846793005ULL + 1442695040888963407ULL;
  return (size_t)(t->seed >> 33) % bound;
}

static pm_slice note_of(int64_t number) {
  static const char letters[] = "abcdefghijklmnopqrstuvwxyz0123456789";
  return (pm_slice){(const uint8_t *)letters + number % 7, (size_t)number % 29};
}

static const paimon_vector *const *make_row(trial *t, size_t id) {
  t->clock++;
  pm_vector_truncate(t->row, 0);
  OK(pm_vector_append(t->row->children[ID], (pm_value){.integer = id}, &err));
  OK(pm_vector_append(t->row->children[PART], (pm_value){.integer = id % PARTS}, &err));
  OK(pm_vector_append(t->row->children[NUMBER], (pm_value){.integer = t->clock}, &err));
  OK(pm_vector_append_bytes(t->row->children[NOTE], note_of(t->clock), &err));
  return (const paimon_vector *const *)t->row->children;
}

static size_t check_row(const model *m, const paimon_vector *rows, size_t row) {
  const size_t id = (size_t)pm_vector_integer(rows->children[ID], row);
  assert_in_range(id, 0, IDS - 1);
  assert_int_equal((int64_t)pm_vector_integer(rows->children[NUMBER], row), m->numbers[id]);
  assert_int_equal((int64_t)pm_vector_integer(rows->children[PART], row), id % PARTS);
  assert_true(pm_slice_equal(pm_vector_bytes(rows->children[NOTE], row), note_of(m->numbers[id])));
  return id;
}

/* The rows with ids from `low` on, checked against the model. */
static paimon_vector *checked_rows(const model *m, const paimon_table *table, size_t low) {
  paimon_predicate *filter;
  OK(paimon_predicate_new(&filter, table, ID, PAIMON_GREATER_OR_EQUAL,
                          &(paimon_literal){.integer = low}, 1, &err));
  paimon_vector *rows = read_all(table, filter);
  paimon_predicate_free(filter);
  int seen[IDS] = {0};
  for (size_t row = 0; rows != NULL && row < rows->length; row++) {
    seen[check_row(m, rows, row)]++;
  }
  for (size_t id = 0; id < IDS; id++) {
    assert_int_equal(seen[id], id >= low && m->numbers[id] != ABSENT);
  }
  return rows;
}

static void insert_some(trial *t) {
  const bool ignoring = t->keyed && draw(t, 2) == 0;
  for (size_t left = draw(t, 4) == 0 ? 300 : 1 + draw(t, 3); left > 0; left--) {
    const size_t id = draw(t, IDS);
    const paimon_vector *const *row = make_row(t, id);
    bool exists = !t->keyed && t->now.numbers[id] != ABSENT;
    if (ignoring) {
      OK(paimon_write_contains(&exists, t->job.write, row, 0, &err));
      assert_int_equal(exists, t->now.numbers[id] != ABSENT);
    }
    if (!exists) {
      OK(paimon_write_row(t->job.write, row, 0, &err));
      t->now.numbers[id] = t->clock;
    }
  }
}

static void edit_row(trial *t, const paimon_table *view, int64_t locator, size_t id) {
  const size_t choice = draw(t, 3);
  const size_t target = choice == 1 ? draw(t, IDS) : id;
  const bool taken = target != id && t->now.numbers[target] != ABSENT;
  if (choice == 0) {
    OK(paimon_write_delete(t->job.write, view, locator, &err));
    t->now.numbers[id] = ABSENT;
  } else if (!taken) {
    const paimon_vector *columns[NOTE + 1];
    memcpy(columns, make_row(t, target), sizeof columns);
    if (target == id) {
      columns[ID] = columns[PART] = NULL;
    }
    OK(paimon_write_update(t->job.write, view, locator, columns, 0, false, &err));
    t->now.numbers[id] = ABSENT;
    t->now.numbers[target] = t->clock;
  } else if (t->keyed) {
    FAILS(paimon_write_update(t->job.write, view, locator, make_row(t, target), 0, false, &err),
          PAIMON_EXISTS, "primary key");
  }
  if (!taken) {
    OK(paimon_write_delete(t->job.write, view, locator, &err)); /* A repeat does nothing. */
  }
}

static void edit_some(trial *t) {
  paimon_table *view;
  OK(paimon_write_view(&view, t->job.write, &err));
  paimon_vector *rows = checked_rows(&t->now, view, draw(t, IDS));
  const model before = t->now;
  const size_t rarity = 1 + draw(t, 30);
  for (size_t row = 0; rows != NULL && row < rows->length; row++) {
    if (draw(t, rarity) == 0) {
      const paimon_vector *fetched;
      size_t at;
      OK(paimon_write_fetch(&fetched, &at, t->job.write, view, locator_of(rows, row), &err));
      assert_int_equal(check_row(&before, fetched, at), check_row(&before, rows, row));
      edit_row(t, view, locator_of(rows, row), check_row(&before, rows, row));
    }
  }
  pm_release(checked_rows(&before, view, 0));
  pm_release(rows);
  paimon_table_free(view);
}

static void move_marks(trial *t) {
  const size_t choice = draw(t, 4);
  size_t mark = t->depth == 0 ? 0 : draw(t, t->depth);
  if (t->depth == 0 || (choice < 2 && t->depth < DEPTH)) {
    OK(paimon_write_mark(&mark, t->job.write, &err));
    assert_int_equal(mark, t->depth);
    t->marked[t->depth++] = t->now;
  } else if (choice == 2) {
    paimon_write_release(t->job.write, t->depth = mark);
  } else {
    OK(paimon_write_rollback(t->job.write, mark, &err));
    t->now = t->marked[mark];
    t->depth = mark + 1;
  }
}

static void run_transaction(trial *t, bool commits) {
  const model before = t->now;
  const size_t files = file_count();
  t->job = begin();
  t->depth = 0;
  OK(pm_vector_of_type(&t->row, paimon_table_type(t->job.table), 1, &err));
  for (int step = 0; step < STEPS; step++) {
    const size_t choice = draw(t, 3);
    (choice == 0 ? insert_some : choice == 1 ? edit_some : move_marks)(t);
  }
  pm_release(t->row);
  if (commits) {
    OK(finish(t->job));
  } else {
    end(t->job);
    t->now = before;
    assert_int_equal(file_count(), files);
  }
}

static void run_trial(const char *keys, const char *options) {
  static uint64_t seed;
  trial t = {.keyed = strstr(keys, "PRIMARY") != NULL, .seed = ++seed};
  memset(&t.now, 0xFF, sizeof t.now);
  create(pm_arena_format(&arena, "id INT, part INT, number BIGINT, note STRING%s", keys), options);
  for (int i = 0; i < TRANSACTIONS; i++) {
    OK(paimon_context_set(context, "memory", i % 2 == 0 ? "32 kb" : "16 mb", &err));
    OK(paimon_context_set(context, "threads", i % 4 < 2 ? "2" : "0", &err));
    run_transaction(&t, i % 3 != 2);
    paimon_table *table = open_suffix("");
    if (strstr(options, "bucket=-2") != NULL) {
      OK(paimon_table_compact(&(int64_t){0}, table, NULL, &err));
      paimon_table_free(table);
      table = open_suffix("");
    }
    pm_release(checked_rows(&t.now, table, 0));
    paimon_table_free(table);
  }
}

static void tables_with_no_key(void **state) {
  (void)state;
  run_trial("", "");
  run_trial(", PARTITIONED BY (part)", "file.format=orc, target-file-row-num=40");
  run_trial("", "deletion-vectors.enabled=true");
  run_trial(", PARTITIONED BY (part)", "deletion-vectors.enabled=true, row-tracking.enabled=true");
  run_trial("", "row-tracking.enabled=true, file.format=avro");
  run_trial("", "bucket=3, bucket-key=id, manifest.merge-min-count=2");
}

static void tables_with_a_key(void **state) {
  static const char key[] = ", PRIMARY KEY (id)";
  static const char partitioned[] = ", PRIMARY KEY (part, id), PARTITIONED BY (part)";
  (void)state;
  run_trial(key, "bucket=1, write-only=true");
  run_trial(partitioned, "bucket=2, changelog-producer=input, manifest.merge-min-count=2");
  run_trial(key, "dynamic-bucket.target-row-num=150, data-file.thin-mode=true, file.format=avro");
  run_trial(partitioned, "bucket=-2");
  run_trial(key, "bucket=2, deletion-vectors.enabled=true, manifest.format=orc");
  run_trial(key, "bucket=1, sequence.field=number, file.format.per.level=0:avro");
  run_trial(key, "bucket=1, sequence.snapshot-ordering=true, write-only=true");
  run_trial(key,
            "bucket=2, merge-engine=partial-update, partial-update.remove-record-on-delete=true");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(tables_with_no_key),
                                     cmocka_unit_test(tables_with_a_key)};
  return cmocka_run_group_tests(tests, set_up_writing, tear_down_writing);
}
