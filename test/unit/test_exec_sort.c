/* The operator that sorts, compared with a plain sort of the same rows. */
#include <setjmp.h>
#include <stdarg.h>

#include "engine/base/os/system.h"
#include "engine/exec/sort/sort.h"

#include <cmocka.h>

#include "test/unit/check.h"
#include "test/unit/made_rows.h"

#define INTEGER PAIMON_DOMAIN_INTEGER
#define REAL PAIMON_DOMAIN_REAL
#define BYTES PAIMON_DOMAIN_BYTES

enum { MOST_TERMS = 4, WIDTH = MOST_TERMS + 2 };

typedef struct expected_order {
  const pm_sort_plan *plan;
  const paimon_vector *rows;
} expected_order;

static int compare_expected(const void *left, const void *right, void *context) {
  const expected_order *order = context;
  const uint32_t a = *(const uint32_t *)left;
  const uint32_t b = *(const uint32_t *)right;
  for (size_t i = 0; i < order->plan->term_count; i++) {
    const paimon_vector *column = order->rows->children[i];
    const pm_value x = pm_vector_get(column, a);
    const pm_value y = pm_vector_get(column, b);
    const bool are_reals = column->layout == PAIMON_LAYOUT_DOUBLE && !x.null && !y.null;
    const int result =
        are_reals ? PM_ORDER(x.real, y.real) : pm_value_compare(column->layout, &x, &y);
    if (result != 0) {
      return order->plan->columns[i].is_descending ? -result : result;
    }
  }
  return PM_ORDER(a, b);
}

static void check_plan(const made_rows *rows, const pm_sort_plan *plan, const uint32_t *expected,
                       size_t memory) {
  pm_exec exec = exec_with(memory, WIDTH);
  pm_operator *sort;
  OK(pm_sort_new(&sort, &exec, plan, &err));
  OK(push_rows(sort, rows));
  const size_t wanted = PM_MIN(rows->all->length, (size_t)plan->limit);
  size_t given = 0;
  paimon_vector *frame;
  OK(pm_sort_next(&frame, sort, &err));
  while (frame != NULL) {
    assert_in_range(frame->length, 1, PM_MIN(wanted - given, (size_t)PM_FRAME_ROWS));
    for (size_t row = 0; row < frame->length; row++, given++) {
      for (size_t i = 0; i < plan->column_count; i++) {
        if (pm_vector_compare(frame->children[i], row, rows->all->children[i], expected[given])) {
          fail_msg("row %zu differs in column %zu", given, i);
        }
      }
    }
    pm_release(frame);
    OK(pm_sort_next(&frame, sort, &err));
  }
  assert_int_equal(given, wanted);
  OK(pm_sort_next(&frame, sort, &err));
  assert_null(frame);
  pm_operator_free(sort);
  release_exec(&exec);
}

/* Sorts by all columns but the last, with several limits and budgets. Bit i of `descending` is the
 * direction of term i. */
static void check_rows(const made_rows *rows, const column_recipe *recipes, unsigned descending) {
  const size_t count = rows->all->child_count;
  const size_t length = rows->all->length;
  pm_sort_column columns[WIDTH];
  for (size_t i = 0; i < count; i++) {
    columns[i] = (pm_sort_column){i, recipes[i].domain, descending >> i & 1};
  }
  pm_sort_plan plan = {columns, count, count - 1, -1};
  uint32_t *expected = calloc(length + 1, sizeof *expected);
  assert_non_null(expected);
  for (uint32_t row = 0; row < length; row++) {
    expected[row] = row;
  }
  pm_qsort_r(expected, length, sizeof *expected, compare_expected,
             &(expected_order){&plan, rows->all});
  const int64_t limits[] = {-1, 0, 1, 10, 700, 5000, INT64_MAX};
  for (size_t i = 0; i < PM_COUNT(limits); i++) {
    plan.limit = limits[i];
    check_plan(rows, &plan, expected, AMPLE_MEMORY);
    check_plan(rows, &plan, expected, TINY_MEMORY);
  }
  free(expected);
}

/* A last column of row numbers shows the order of ties. */
static void check_terms(const column_recipe *terms, size_t count, size_t length) {
  column_recipe recipes[WIDTH];
  memcpy(recipes, terms, count * sizeof *terms);
  recipes[count] = (column_recipe){INTEGER, length, ASCENDING, .step = 1};
  made_rows rows = make_rows(recipes, count + 1, WIDTH, length);
  check_rows(&rows, recipes, 0xA);
  check_rows(&rows, recipes, 0x5);
  release_rows(&rows);
}

#define CHECK_TERMS(length, ...)                   \
  do {                                             \
    const column_recipe terms[] = {__VA_ARGS__};   \
    check_terms(terms, PM_COUNT(terms), (length)); \
  } while (0)

static void one_term_of_each_domain(void **state) {
  (void)state;
  CHECK_TERMS(0, {INTEGER, 1, .step = 1});
  CHECK_TERMS(60000, {INTEGER, 9000, .first = -4000, .step = 1, .null_percent = 1});
  CHECK_TERMS(20000, {REAL, 50, .first = -70, .step = 3, .null_percent = 20});
  CHECK_TERMS(20000, {BYTES, 3000, .null_percent = 5});
  CHECK_TERMS(20000, {BYTES, 3000, .step = 21, .null_percent = 5, .has_dictionaries = true});
}

static void rows_that_arrive_in_order(void **state) {
  (void)state;
  CHECK_TERMS(30000, {INTEGER, 11000, ASCENDING, .step = 5});
}

static void later_terms_break_ties(void **state) {
  (void)state;
  CHECK_TERMS(20000, {BYTES, 3, .step = 40, .null_percent = 10}, {INTEGER, 2, .step = 1},
              {REAL, 4, .step = 1, .null_percent = 10}, {BYTES, 100, .step = 17});
}

static void null_comes_before_the_smallest_integer(void **state) {
  (void)state;
  CHECK_TERMS(12000, {INTEGER, 2, .first = INT64_MIN, .step = -1, .null_percent = 30},
              {INTEGER, 3, .first = INT64_MAX, .step = 1, .null_percent = 30});
}

static void the_two_zeros_tie(void **state) {
  (void)state;
  const column_recipe recipes[] = {{REAL, 3, .first = -1, .step = 1},
                                   {INTEGER, 100, ASCENDING, .step = 1}};
  made_rows rows = make_rows(recipes, 2, WIDTH, 100);
  for (size_t row = 0; row < 100; row += 2) {
    PM_VALUES(rows.all->children[0], double)[row] = -0.0;
    PM_VALUES(rows.frames[0]->children[0], double)[row] = -0.0;
  }
  check_rows(&rows, recipes, 0);
  check_rows(&rows, recipes, 1);
  release_rows(&rows);
}

static void an_interrupt_stops_the_sort(void **state) {
  (void)state;
  made_rows rows = make_rows(&(column_recipe){INTEGER, 100, .step = 1}, 1, WIDTH, 10000);
  pm_exec exec = exec_with(TINY_MEMORY, WIDTH);
  exec.interrupt.interrupted = always_interrupted;
  const pm_sort_column column = {0, INTEGER, false};
  pm_operator *sort;
  paimon_vector *frame;
  OK(pm_sort_new(&sort, &exec, &(pm_sort_plan){&column, 1, 1, -1}, &err));
  OK(push_rows(sort, &rows));
  FAILS(pm_sort_next(&frame, sort, &err), PAIMON_INTERRUPTED, "interrupted");
  pm_operator_free(sort);
  release_exec(&exec);
  release_rows(&rows);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(one_term_of_each_domain),
      cmocka_unit_test(rows_that_arrive_in_order),
      cmocka_unit_test(later_terms_break_ties),
      cmocka_unit_test(null_comes_before_the_smallest_integer),
      cmocka_unit_test(the_two_zeros_tie),
      cmocka_unit_test(an_interrupt_stops_the_sort),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
