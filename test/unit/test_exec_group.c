/* The operator that groups, compared with sorting the same rows and walking through them. */
#include <setjmp.h>
#include <stdarg.h>

#include "engine/base/os/system.h"
#include "engine/base/os/thread.h"
#include "engine/exec/group/group.h"

#include <cmocka.h>

#include "test/unit/check.h"
#include "test/unit/made_rows.h"

#define INTEGER PAIMON_DOMAIN_INTEGER
#define REAL PAIMON_DOMAIN_REAL
#define BYTES PAIMON_DOMAIN_BYTES

/* The inputs are the first variables: the keys, and then the values. The outputs follow. */
enum { MOST_INPUTS = 8, FIRST_OUTPUT = MOST_INPUTS, WIDTH = 48 };

/* ---- Running the operator ---- */

/* Gathers the outputs of all frames into one batch. */
typedef struct gatherer {
  pm_operator op;
  pm_mutex lock;
  paimon_vector *groups;
  size_t least_room; /* The least that was left of the budget at any push. */
  paimon_reservation probe;
} gatherer;

static paimon_status append_outputs(paimon_vector *groups, const paimon_vector *frame,
                                    paimon_error *error) {
  if (frame->length == 0 || frame->length > PM_FRAME_ROWS || frame->child_count != WIDTH) {
    return pm_invalid(error, "a frame has the wrong shape");
  }
  for (size_t i = 0; i < groups->child_count; i++) {
    const paimon_vector *column = frame->children[FIRST_OUTPUT + i];
    if (groups->children[i] == NULL) {
      PM_TRY(pm_vector_new(&groups->children[i], column->layout, 0, 0, error));
    }
    PM_TRY(pm_vector_append_range(groups->children[i], column, 0, frame->length, error));
  }
  groups->length += frame->length;
  return PAIMON_OK;
}

static paimon_status gather(pm_operator *self, const paimon_vector *frame, pm_sender sender,
                            paimon_error *error) {
  gatherer *g = (gatherer *)self;
  if (sender.slot >= SLOTS) {
    return pm_invalid(error, "there is no slot %zu", sender.slot);
  }
  pm_lock(&g->lock);
  const paimon_status status = append_outputs(g->groups, frame, error);
  g->least_room = PM_MIN(g->least_room, paimon_reservation_room(&g->probe));
  pm_unlock(&g->lock);
  return status;
}

typedef struct query {
  pm_group_key keys[MOST_INPUTS];
  pm_group_aggregate aggregates[WIDTH];
  pm_group_plan plan;
  pm_interrupt interrupt;
  size_t least_room; /* Set by run_query. */
} query;

static void start_query(query *q, const column_recipe *recipes, size_t key_count) {
  *q = (query){.plan = {.keys = q->keys, .key_count = key_count, .aggregates = q->aggregates}};
  for (size_t k = 0; k < key_count; k++) {
    q->keys[k] = (pm_group_key){k, FIRST_OUTPUT + k, recipes[k].domain};
  }
}

static void add_aggregate(query *q, paimon_aggregate_op op, size_t input, paimon_domain domain) {
  const size_t output = FIRST_OUTPUT + q->plan.key_count + q->plan.aggregate_count;
  q->aggregates[q->plan.aggregate_count++] = (pm_group_aggregate){op, input, output, domain};
}

/* The caller releases `*out`, even after a failure. */
static paimon_status run_query(paimon_vector **out, query *q, const made_rows *rows,
                               size_t memory) {
  pm_exec exec = exec_with(memory, WIDTH);
  exec.interrupt = q->interrupt;
  OK(pm_batch_new(out, q->plan.key_count + q->plan.aggregate_count, 0, &err));
  gatherer g = {{.push = gather}, PM_MUTEX_INIT, *out, memory, paimon_reservation_of(exec.budget)};
  pm_operator *group;
  OK(pm_group_new(&group, &exec, &q->plan, &err));
  paimon_status status = push_rows(group, rows);
  if (status == PAIMON_OK) {
    status = pm_group_finish(group, &g.op, &err);
  }
  q->least_room = g.least_room;
  pm_operator_free(group);
  paimon_reservation_release(&g.probe);
  release_exec(&exec);
  return status;
}

/* ---- The expected answer ---- */

typedef struct columns {
  paimon_vector *const *items;
  size_t count;
} columns;

static int compare_rows(const void *a, const void *b, void *context) {
  const columns *by = context;
  int order = 0;
  for (size_t i = 0; order == 0 && i < by->count; i++) {
    order =
        pm_vector_compare(by->items[i], *(const uint32_t *)a, by->items[i], *(const uint32_t *)b);
  }
  return order;
}

static uint32_t *sort_by_keys(const paimon_vector *batch, size_t key_count) {
  uint32_t *order = calloc(batch->length + 1, sizeof *order);
  assert_non_null(order);
  for (uint32_t row = 0; row < batch->length; row++) {
    order[row] = row;
  }
  pm_qsort_r(order, batch->length, sizeof *order, compare_rows,
             &(columns){batch->children, key_count});
  return order;
}

/* It reorders `rows`. The made-up reals are eighths, so their plain sum is exact. */
static pm_value aggregate_rows(const pm_group_aggregate *aggregate, const paimon_vector *all,
                               uint32_t *rows, size_t count) {
  if (aggregate->input == PAIMON_NO_VARIABLE) {
    return (pm_value){.integer = count};
  }
  const paimon_vector *column = all->children[aggregate->input];
  columns by = {&all->children[aggregate->input], 1};
  pm_qsort_r(rows, count, sizeof *rows, compare_rows, &by);
  for (; count > 0 && pm_vector_is_null(column, rows[0]); count--) {
    rows++;
  }
  if (aggregate->op == PAIMON_AGGREGATE_COUNT) {
    return (pm_value){.integer = count};
  }
  pm_value total = {.integer = 0};
  if (aggregate->op == PAIMON_AGGREGATE_COUNT_DISTINCT) {
    for (size_t i = 0; i < count; i++) {
      total.integer += i == 0 || compare_rows(&rows[i - 1], &rows[i], &by) != 0;
    }
    return total;
  }
  if (count == 0) {
    return PM_NULL_VALUE;
  }
  if (aggregate->op != PAIMON_AGGREGATE_SUM) {
    return pm_vector_get(column, rows[aggregate->op == PAIMON_AGGREGATE_MIN ? 0 : count - 1]);
  }
  for (size_t i = 0; i < count; i++) {
    if (aggregate->domain == REAL) {
      total.real += pm_vector_real(column, rows[i]);
    } else {
      total.integer += pm_vector_integer(column, rows[i]);
    }
  }
  return total;
}

static void check_group(const query *q, const paimon_vector *groups, size_t group,
                        const paimon_vector *all, uint32_t *rows, size_t count) {
  for (size_t i = 0; i < groups->child_count; i++) {
    const paimon_vector *column = groups->children[i];
    const pm_value given = pm_vector_get(column, group);
    const pm_value expected =
        i < q->plan.key_count
            ? pm_vector_get(all->children[i], rows[0])
            : aggregate_rows(&q->aggregates[i - q->plan.key_count], all, rows, count);
    if (pm_value_compare(column->layout, &given, &expected) != 0) {
      fail_msg("group %zu differs in output %zu", group, i);
    }
  }
}

static void check_query(query *q, const made_rows *rows, size_t memory) {
  paimon_vector *groups;
  OK(run_query(&groups, q, rows, memory));
  const size_t length = rows->all->length;
  columns keys = {rows->all->children, q->plan.key_count};
  uint32_t *row_order = sort_by_keys(rows->all, keys.count);
  uint32_t *group_order = sort_by_keys(groups, keys.count);
  size_t count = 0;
  for (size_t start = 0, end = 0; start < length || (keys.count == 0 && count == 0); start = end) {
    while (end < length && compare_rows(&row_order[start], &row_order[end], &keys) == 0) {
      end++;
    }
    assert_true(count < groups->length);
    check_group(q, groups, group_order[count++], rows->all, row_order + start, end - start);
  }
  assert_int_equal(count, groups->length);
  free(row_order);
  free(group_order);
  pm_release(groups);
}

/* Groups by `keys` with every kind of aggregate, in memory and with spilling. */
static void check_keys(const column_recipe *keys, size_t key_count, size_t length) {
  const column_recipe values[] = {
      {INTEGER, 1000, .first = -500, .step = 1, .null_percent = 30},
      {REAL, 300, .first = -1000, .step = 7, .null_percent = key_count % 2 * 40},
      {BYTES, 200, .step = 9, .null_percent = 30, .has_dictionaries = key_count % 2 == 0}};
  column_recipe recipes[MOST_INPUTS];
  pm_copy(recipes, keys, key_count * sizeof *keys);
  memcpy(recipes + key_count, values, sizeof values);
  const size_t input_count = key_count + PM_COUNT(values);
  made_rows rows = make_rows(recipes, input_count, WIDTH, length);
  query q;
  start_query(&q, recipes, key_count);
  add_aggregate(&q, PAIMON_AGGREGATE_COUNT, PAIMON_NO_VARIABLE, INTEGER);
  for (size_t input = key_count; input < input_count; input++) {
    for (int op = PAIMON_AGGREGATE_COUNT; op <= PAIMON_AGGREGATE_MAX; op++) {
      if (op != PAIMON_AGGREGATE_SUM || recipes[input].domain != BYTES) {
        add_aggregate(&q, (paimon_aggregate_op)op, input, recipes[input].domain);
      }
    }
  }
  check_query(&q, &rows, AMPLE_MEMORY);
  check_query(&q, &rows, TINY_MEMORY);
  release_rows(&rows);
}

#define CHECK_KEYS(length, ...)                 \
  do {                                          \
    const column_recipe keys[] = {__VA_ARGS__}; \
    check_keys(keys, PM_COUNT(keys), (length)); \
  } while (0)

/* ---- Tests ---- */

static void no_keys_give_one_group(void **state) {
  (void)state;
  check_keys(NULL, 0, 0);
  check_keys(NULL, 0, 20000);
  CHECK_KEYS(0, {INTEGER, 1, .step = 1});
}

static void few_groups_and_runs(void **state) {
  (void)state;
  CHECK_KEYS(20000, {BYTES, 3, .has_dictionaries = true}, {BYTES, 3, .null_percent = 5});
  CHECK_KEYS(20000, {INTEGER, 40, IN_RUNS, .step = 1});
}

static void integer_keys_of_every_spread(void **state) {
  (void)state;
  CHECK_KEYS(30000, {INTEGER, 9000, ASCENDING, .first = -100, .step = 4});
  CHECK_KEYS(30000, {INTEGER, 9000, DESCENDING, .step = 150, .null_percent = 1});
  CHECK_KEYS(30000, {INTEGER, 9000, .step = INT64_C(1) << 45, .null_percent = 1});
  CHECK_KEYS(30000, {INTEGER, 500, DESCENDING, .first = INT64_MIN, .step = 1, .null_percent = 1});
  CHECK_KEYS(30000, {INTEGER, 500, DESCENDING, .first = INT64_MAX, .step = -1});
  CHECK_KEYS(20000, {INTEGER, 6, .first = INT64_MAX - 2, .step = 1});
  CHECK_KEYS(20000, {INTEGER, 1, .null_percent = 100}, {INTEGER, 50, ASCENDING, .step = 1});
}

static void keys_of_several_domains(void **state) {
  (void)state;
  CHECK_KEYS(30000, {REAL, 700, .first = -300, .step = 1, .null_percent = 2});
  CHECK_KEYS(30000, {BYTES, 200000, .step = 3, .null_percent = 2, .has_dictionaries = true});
  CHECK_KEYS(30000, {BYTES, 20, .step = 300}, {REAL, 9, .step = 1}, {INTEGER, 9, .step = 99999},
             {BYTES, 5, .null_percent = 10, .has_dictionaries = true});
}

/* With little memory, each spill has combined so few rows that the next ones are not searched. */
static void rows_that_were_spilled_apart_are_combined_later(void **state) {
  (void)state;
  CHECK_KEYS(90000, {BYTES, 5000, .step = 70}, {BYTES, 2, .null_percent = 1},
             {INTEGER, 2, .step = 1, .null_percent = 5});
}

static void check_sums(column_recipe key, size_t length, size_t memory) {
  const column_recipe recipes[] = {key, {REAL, 1000, .step = 1}};
  made_rows rows = make_rows(recipes, 2, WIDTH, length);
  query q;
  start_query(&q, recipes, 1);
  add_aggregate(&q, PAIMON_AGGREGATE_SUM, 1, REAL);
  check_query(&q, &rows, memory);
  assert_true(memory == TINY_MEMORY || q.least_room > 0);
  release_rows(&rows);
}

static void many_groups_are_merged_by_partition(void **state) {
  (void)state;
  check_sums((column_recipe){INTEGER, 150000, .step = 1000003}, 200000, AMPLE_MEMORY);
  /* These keys are too sparse for a direct array until many have been seen. */
  check_sums((column_recipe){INTEGER, 1500000, .step = 1}, 300000, AMPLE_MEMORY);
  check_sums((column_recipe){BYTES, 150000, .step = 20}, 200000, 8 << 20);
}

/* Groups by both keys, with no aggregate. */
static void check_pairs(column_recipe first, column_recipe second, size_t length) {
  const column_recipe recipes[] = {first, second};
  made_rows rows = make_rows(recipes, 2, WIDTH, length);
  query q;
  start_query(&q, recipes, 2);
  check_query(&q, &rows, AMPLE_MEMORY);
  release_rows(&rows);
}

static void keys_whose_first_column_ascends(void **state) {
  (void)state;
  const column_recipe sparse = {INTEGER, 6, .step = 1000003, .null_percent = 10};
  check_pairs((column_recipe){INTEGER, 30000, ASCENDING, .first = -999, .step = 3}, sparse, 300000);
  /* Here the first column starts again from the beginning, after its early keys were left out. */
  check_pairs(
      (column_recipe){INTEGER, 40000, ASCENDING, .first = INT64_MIN, .step = INT64_C(1) << 49},
      sparse, 300000);
}

static void dense_keys_are_merged_by_range(void **state) {
  (void)state;
  check_sums((column_recipe){INTEGER, 400000, .first = -5000, .step = 1, .null_percent = 1}, 600000,
             AMPLE_MEMORY);
}

static void a_partition_that_is_too_large_is_divided_again(void **state) {
  (void)state;
  check_sums((column_recipe){BYTES, 2000, .step = 30000}, 3000, TINY_MEMORY);
  check_sums((column_recipe){BYTES, 4, .step = 1 << 20}, 12, TINY_MEMORY);
}

static void distinct_values_alone_give_the_keys(void **state) {
  (void)state;
  const column_recipe recipes[] = {{INTEGER, 5000, .step = 1, .null_percent = 5},
                                   {INTEGER, 90000, .step = 77, .null_percent = 70}};
  made_rows rows = make_rows(recipes, 2, WIDTH, 40000);
  query q;
  start_query(&q, recipes, 1);
  check_query(&q, &rows, AMPLE_MEMORY);
  add_aggregate(&q, PAIMON_AGGREGATE_COUNT_DISTINCT, 1, INTEGER);
  add_aggregate(&q, PAIMON_AGGREGATE_COUNT_DISTINCT, 1, INTEGER);
  check_query(&q, &rows, TINY_MEMORY);
  add_aggregate(&q, PAIMON_AGGREGATE_COUNT_DISTINCT, 0, INTEGER);
  check_query(&q, &rows, AMPLE_MEMORY);
  release_rows(&rows);
}

/* Aggregates the second of two columns, and groups by the first. */
static paimon_status try_aggregate(const made_rows *rows, const column_recipe *recipes,
                                   paimon_aggregate_op op, bool is_partial) {
  query q;
  start_query(&q, recipes, 1);
  add_aggregate(&q, op, 1, recipes[1].domain);
  q.plan.is_partial = is_partial;
  paimon_vector *groups;
  const paimon_status status = run_query(&groups, &q, rows, AMPLE_MEMORY);
  pm_release(groups);
  return status;
}

static void sums_of_integers_decline_only_near_an_overflow(void **state) {
  (void)state;
  column_recipe recipes[] = {{INTEGER, 100, .step = 1}, {INTEGER, 1, .first = -(INT64_C(1) << 50)}};
  made_rows rows = make_rows(recipes, 2, WIDTH, 20000);
  OK(try_aggregate(&rows, recipes, PAIMON_AGGREGATE_SUM, false));
  FAILS(try_aggregate(&rows, recipes, PAIMON_AGGREGATE_SUM, true), PAIMON_UNSUPPORTED, "overflow");
  release_rows(&rows);
  recipes[0].distinct = 2;
  rows = make_rows(recipes, 2, WIDTH, 20000);
  FAILS(try_aggregate(&rows, recipes, PAIMON_AGGREGATE_SUM, false), PAIMON_UNSUPPORTED, "overflow");
  release_rows(&rows);
}

static void odd_reals_are_declined(void **state) {
  (void)state;
  const column_recipe recipes[] = {{REAL, 3, .step = 1}, {REAL, 3, .step = 1}};
  made_rows rows = make_rows(recipes, 2, WIDTH, 10);
  double *values = rows.frames[0]->children[1]->values;
  values[4] = -0.0;
  OK(try_aggregate(&rows, recipes, PAIMON_AGGREGATE_SUM, false));
  FAILS(try_aggregate(&rows, recipes, PAIMON_AGGREGATE_MAX, false), PAIMON_UNSUPPORTED, "-0.0");
  const double huge[] = {1e308, -INFINITY};
  for (size_t i = 0; i < PM_COUNT(huge); i++) {
    values[4] = huge[i];
    OK(try_aggregate(&rows, recipes, PAIMON_AGGREGATE_MIN, false));
    FAILS(try_aggregate(&rows, recipes, PAIMON_AGGREGATE_SUM, false), PAIMON_UNSUPPORTED, "finite");
  }
  PM_VALUES(rows.frames[0]->children[0], double)[9] = -0.0;
  FAILS(try_aggregate(&rows, recipes, PAIMON_AGGREGATE_COUNT, false), PAIMON_UNSUPPORTED, "-0.0");
  release_rows(&rows);
}

/* Each group has as many of 1e17 as of -1e17, between which a plain sum would lose the ones. */
static void sums_of_reals_keep_their_rounding_errors(void **state) {
  (void)state;
  const size_t group_counts[] = {1, 4, 50};
  const double cycle[] = {1e17, 1, -1e17};
  for (size_t i = 0; i < PM_COUNT(group_counts); i++) {
    const column_recipe recipes[] = {{INTEGER, 1, .step = 1}, {REAL, 1, .step = 1}};
    made_rows rows = make_rows(recipes, 2, WIDTH, 30000);
    for (size_t f = 0, number = 0; f < rows.frame_count; f++) {
      const paimon_vector *frame = rows.frames[f];
      for (size_t row = 0; row < frame->length; row++, number++) {
        PM_VALUES(frame->children[0], uint64_t)[row] = number % group_counts[i];
        PM_VALUES(frame->children[1], double)[row] = cycle[number % 3];
      }
    }
    query q;
    start_query(&q, recipes, 1);
    add_aggregate(&q, PAIMON_AGGREGATE_SUM, 1, REAL);
    paimon_vector *groups;
    OK(run_query(&groups, &q, &rows, AMPLE_MEMORY));
    assert_int_equal(groups->length, group_counts[i]);
    for (size_t group = 0; group < groups->length; group++) {
      assert_true(pm_vector_real(groups->children[1], group) == 10000.0 / (double)group_counts[i]);
    }
    pm_release(groups);
    release_rows(&rows);
  }
}

static void partial_groups_are_declined_if_rows_do_not_combine(void **state) {
  (void)state;
  column_recipe recipes[] = {{INTEGER, 700000, ASCENDING, .step = 1}, {INTEGER, 1, .step = 1}};
  made_rows rows = make_rows(recipes, 2, WIDTH, 700000);
  FAILS(try_aggregate(&rows, recipes, PAIMON_AGGREGATE_COUNT, true), PAIMON_UNSUPPORTED, "its own");
  release_rows(&rows);
  recipes[0].distinct /= 2;
  rows = make_rows(recipes, 2, WIDTH, 700000);
  OK(try_aggregate(&rows, recipes, PAIMON_AGGREGATE_COUNT, true));
  release_rows(&rows);
}

static void an_interrupt_stops_the_merge(void **state) {
  (void)state;
  const column_recipe key = {INTEGER, 100, .step = 1};
  made_rows rows = make_rows(&key, 1, WIDTH, 20000);
  query q;
  start_query(&q, &key, 1);
  q.interrupt.interrupted = always_interrupted;
  paimon_vector *groups;
  FAILS(run_query(&groups, &q, &rows, AMPLE_MEMORY), PAIMON_INTERRUPTED, "interrupted");
  pm_release(groups);
  release_rows(&rows);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(no_keys_give_one_group),
      cmocka_unit_test(few_groups_and_runs),
      cmocka_unit_test(integer_keys_of_every_spread),
      cmocka_unit_test(keys_of_several_domains),
      cmocka_unit_test(rows_that_were_spilled_apart_are_combined_later),
      cmocka_unit_test(many_groups_are_merged_by_partition),
      cmocka_unit_test(keys_whose_first_column_ascends),
      cmocka_unit_test(dense_keys_are_merged_by_range),
      cmocka_unit_test(a_partition_that_is_too_large_is_divided_again),
      cmocka_unit_test(distinct_values_alone_give_the_keys),
      cmocka_unit_test(sums_of_integers_decline_only_near_an_overflow),
      cmocka_unit_test(odd_reals_are_declined),
      cmocka_unit_test(sums_of_reals_keep_their_rounding_errors),
      cmocka_unit_test(partial_groups_are_declined_if_rows_do_not_combine),
      cmocka_unit_test(an_interrupt_stops_the_merge),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
