/* What expressions do beyond giving the right values: sharing, caching and declining. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "engine/exec/expr/program.h"
#include "engine/exec/expr/tree.h"
#include "test/unit/expressions.h"

/* Frames here have one input column, the variable 0. The result is the variable 1. */
static const pm_exec exec = {.width = 2, .slots = 2};
static frame_keeper keeper = {.base.push = keep_frame};

static int clean_up(void **state) {
  drop_frames(&keeper);
  return release_arena(state);
}

static pm_operator *computing(const paimon_expr *expr) {
  const paimon_binding *binding =
      pm_arena_copy(&arena, &(paimon_binding){1, expr}, sizeof *binding);
  pm_operator *op;
  OK(pm_compute_new(&op, &exec, binding, 1, (pm_variables){0}, &keeper.base, &err));
  return op;
}

/* Pushes a frame with `column`, which it releases. */
static paimon_status push(pm_operator *op, paimon_vector *column) {
  paimon_vector *frame;
  OK(pm_batch_new(&frame, exec.width, column->length, &err));
  frame->children[0] = column;
  const paimon_status status = op->push(op, frame, (pm_sender){.slot = 1}, &err);
  pm_release(frame);
  return status;
}

static const paimon_vector *last_result(void) {
  return keeper.frames[keeper.count - 1]->children[1];
}

static paimon_status compute(const paimon_expr *expr, paimon_vector *column) {
  pm_operator *op = computing(expr);
  const paimon_status status = push(op, column);
  pm_operator_free(op);
  return status;
}

static const char *computed(const paimon_expr *expr, paimon_vector *column, const char *type) {
  OK(compute(expr, column));
  return rows_of(pm_retain(last_result()), type_of(type));
}

/* `count` values from `first` on, which are `step` apart. */
static paimon_vector *series(const paimon_type *type, int64_t first, int64_t step, size_t count) {
  paimon_vector *column;
  OK(pm_vector_of_type(&column, type, count, &err));
  for (size_t i = 0; i < count; i++) {
    OK(pm_vector_append(column, (pm_value){.integer = first + step * (int64_t)i}, &err));
  }
  return column;
}

/* `count` rows that cycle through the first `used` entries. */
static paimon_vector *encoded(const paimon_vector *dictionary, size_t used, size_t count) {
  paimon_vector *column;
  OK(pm_vector_with_dictionary(&column, dictionary, count, &err));
  for (; column->length < count; column->length++) {
    PM_VALUES(column, uint32_t)[column->length] = (uint32_t)(column->length % used);
  }
  return column;
}

static void test_equal_parts_are_one_step(void **state) {
  (void)state;
  const paimon_expr *two = EXPR(ADD, INTEGER, integer_constant(1), integer_constant(1));
  const paimon_expr *exprs[3];
  const paimon_expr *factors[] = {integer_constant(2), integer_constant(2), two};
  pm_step *steps[3];
  pm_program program;
  pm_program_init(&program, 0);
  for (size_t i = 0; i < 3; i++) {
    exprs[i] = EXPR(MULTIPLY, INTEGER, variable_of(0, &pm_type_int), factors[i]);
    OK(pm_program_compile(&steps[i], &program, exprs[i], &err));
    assert_ptr_equal(steps[i], steps[0]);
  }
  pm_program_release(&program);
  assert_true(pm_expr_equal(exprs[0], exprs[1]));
  assert_false(pm_expr_equal(exprs[0], exprs[2]));
  assert_false(pm_expr_equal(text_constant("a"), text_constant("b")));
  assert_false(pm_expr_equal(variable_of(0, &pm_type_int), variable_of(1, &pm_type_int)));
  assert_false(pm_expr_equal(constant_of(PAIMON_DOMAIN_REAL, (paimon_literal){.real = 0.0}),
                             constant_of(PAIMON_DOMAIN_REAL, (paimon_literal){.real = -0.0})));
}

static void test_shared_and_deep_expressions(void **state) {
  (void)state;
  const paimon_expr *sum = variable_of(0, &pm_type_bigint);
  for (size_t i = 0; i < 60; i++) {
    sum = EXPR(ADD, INTEGER, sum, sum);
  }
  assert_string_equal(computed(sum, series(&pm_type_bigint, 0, 1, 2), "BIGINT"),
                      "[0,1152921504606846976]");
  /* A real overflow below many conditional steps is not tried again by each of them. */
  const paimon_expr *nested = sum;
  for (int64_t i = 0; i < 100; i++) {
    const paimon_expr *differs =
        EXPR(NOT_EQUAL, INTEGER, variable_of(0, &pm_type_bigint), integer_constant(i));
    nested = EXPR(CASE, INTEGER, differs, nested, integer_constant(0));
  }
  FAILS(compute(nested, series(&pm_type_bigint, 0, 1, 200)), PAIMON_UNSUPPORTED, "overflows");
  for (size_t i = 0; i < 5000; i++) {
    sum = EXPR(ABS, INTEGER, sum);
  }
  FAILS(compute(sum, series(&pm_type_bigint, 0, 1, 2)), PAIMON_UNSUPPORTED, "nested");
}

static void test_columns_pass_without_a_copy(void **state) {
  (void)state;
  const paimon_type *types[] = {&pm_type_bigint, &pm_type_double, &pm_type_string};
  for (size_t i = 0; i < PM_COUNT(types); i++) {
    paimon_vector *column = vector_of(types[i], "[\"1\",null]");
    OK(compute(variable_of(0, types[i]), column));
    assert_ptr_equal(last_result(), column);
  }
}

static void test_filter(void **state) {
  (void)state;
  const paimon_expr *small = EXPR(LESS, INTEGER, variable_of(0, &pm_type_int), integer_constant(3));
  pm_operator *op;
  const size_t input = 0;
  OK(pm_where_new(&op, &exec, &small, 1, (pm_variables){&input, 1}, &keeper.base, &err));
  paimon_vector *all = series(&pm_type_int, 0, 1, 3);
  OK(push(op, all));
  OK(push(op, series(&pm_type_int, 3, 1, 4000)));
  OK(push(op, series(&pm_type_int, 1, 1, 4000)));
  OK(push(op, vector_of(&pm_type_int, "[5,null,-1]")));
  pm_operator_free(op);
  assert_int_equal(keeper.count, 3);
  assert_ptr_equal(keeper.frames[0]->children[0], all);
  assert_string_equal(rows_of(pm_retain(keeper.frames[1]->children[0]), &pm_type_int), "[1,2]");
  assert_string_equal(rows_of(pm_retain(keeper.frames[2]->children[0]), &pm_type_int), "[-1]");
  /* A few kept rows do not hold on to the memory of a whole frame. */
  assert_true(pm_vector_size(keeper.frames[1]->children[0]) < 1000);
}

static void test_unused_entries_do_not_decline(void **state) {
  (void)state;
  const paimon_expr *number = EXPR(TO_INTEGER, INTEGER, variable_of(0, &pm_type_string));
  paimon_vector *dictionary = vector_of(&pm_type_string, "[\"7\",\"-8\",\"x\"]");
  paimon_vector *column = encoded(dictionary, 3, 4);
  OK(pm_vector_need_validity(column, &err));
  pm_bit_clear(column->validity, 2);
  assert_string_equal(computed(number, column, "BIGINT"), "[7,-8,null,7]");
  FAILS(compute(number, encoded(dictionary, 3, 4)), PAIMON_UNSUPPORTED, "not a plain integer");
  pm_release(dictionary);
}

/* Pushes `first` and `second`, and checks that the results have one dictionary of this size. */
static void check_stable(const paimon_expr *expr, paimon_vector *first, paimon_vector *second,
                         size_t entries) {
  pm_operator *op = computing(expr);
  OK(push(op, first));
  const paimon_vector *dictionary = last_result()->dictionary;
  OK(push(op, second));
  pm_operator_free(op);
  assert_non_null(dictionary);
  assert_ptr_equal(last_result()->dictionary, dictionary);
  assert_int_equal(dictionary->length, entries);
}

static void test_text_has_a_stable_dictionary(void **state) {
  (void)state;
  const paimon_expr *day = variable_of(0, &pm_type_date);
  check_stable(
      EXPR(SUBSTRING, BYTES, EXPR(TO_TEXT, BYTES, day), integer_constant(1), integer_constant(4)),
      series(&pm_type_date, 0, 1, 1000), series(&pm_type_date, 900, -1, 500), 3);

  const paimon_type *micros = type_of("TIMESTAMP(6)");
  const int64_t step = 997000000;
  check_stable(EXPR(FORMAT_TIME, BYTES, variable_of(0, micros), text_constant("%H")),
               series(micros, 0, step, 1000), series(micros, -step, -step, 1000), 24);

  const paimon_expr *text = variable_of(0, &pm_type_string);
  paimon_vector *one = vector_of(&pm_type_string, "[\"a\",\"A\",\"b\"]");
  paimon_vector *other = vector_of(&pm_type_string, "[\"B\",\"a\"]");
  check_stable(EXPR(UPPER, BYTES, text), encoded(one, 3, 50), encoded(other, 2, 50), 2);
  const paimon_expr *is_b = EXPR(EQUAL, INTEGER, text, text_constant("b"));
  check_stable(EXPR(CASE, BYTES, is_b, text_constant("yes"), text_constant("no")),
               encoded(one, 3, 50), encoded(other, 2, 50), 2);
  check_stable(EXPR(CASE, BYTES, is_b, text_constant("yes"), text), encoded(one, 3, 50),
               encoded(one, 3, 40), 4);
  pm_release(one);
  pm_release(other);
}

/* The caches grow, overflow, start again and at last give up, and the values stay right. */
static void test_more_results_than_a_cache_holds(void **state) {
  (void)state;
  const paimon_expr *digits = EXPR(TO_TEXT, BYTES, variable_of(0, &pm_type_bigint));
  const paimon_expr *either = EXPR(CASE, BYTES, EXPR(GLOB, INTEGER, digits, text_constant("*7")),
                                   EXPR(LOWER, BYTES, digits), digits);
  pm_operator *op = computing(EXPR(TO_INTEGER, INTEGER, either));
  for (int64_t frame = 0, first = 0; frame < 90; frame++) {
    OK(push(op, series(&pm_type_bigint, first, 1, PM_FRAME_ROWS)));
    for (int64_t row = 0; row < PM_FRAME_ROWS; row++) {
      assert_int_equal(PM_VALUES(last_result(), int64_t)[row], first + row);
    }
    first += frame < 60 ? 600 : PM_FRAME_ROWS;
    drop_frames(&keeper);
  }
  pm_operator_free(op);
}

static void test_too_much_text_is_declined(void **state) {
  (void)state;
  enum { SIZE = 1 << 20 };
  const paimon_expr *large = text_constant(memset(PM_NEW(&arena, char, SIZE + 1), 'x', SIZE));
  const paimon_expr *joined =
      EXPR(CONCATENATE, BYTES, large, EXPR(TO_TEXT, BYTES, variable_of(0, &pm_type_int)));
  FAILS(compute(joined, series(&pm_type_int, 0, 1, 100)), PAIMON_UNSUPPORTED, "64 MiB");
}

static void test_parse_time(void **state) {
  (void)state;
  paimon_expr *parse = EXPR(PARSE_TIME, TIME, variable_of(0, &pm_type_string));
  parse->type = paimon_timestamp_type();
  const char *good =
      "[\"1970-01-02\",\"1969-12-31T23:59Z\",\"1970-01-01 00:00:01\",null,"
      "\"1969-12-31 23:59:59.9994\",\"1970-01-01 00:00:00.123999999Z\",\"0000-02-29\"]";
  assert_string_equal(computed(parse, vector_of(&pm_type_string, good), "BIGINT"),
                      "[86400000,-60000,1000,null,-1,123,-62162121600000]");
  static const char *const bad[] = {"",
                                    "1970-1-02",
                                    "1970-02-29",
                                    "1970-01-01Z",
                                    " 1970-01-01",
                                    "1970-01-01 24:00",
                                    "1970-01-01t10:00",
                                    "1970-01-01 10:00:60",
                                    "1970-01-01 10:00:00.",
                                    "1970-01-01 10:00+01:00",
                                    "1970-01-01 10:00:00.9995",
                                    "1970-01-01 10:00:00.0000000000"};
  for (size_t i = 0; i < PM_COUNT(bad); i++) {
    paimon_vector *text = vector_of(&pm_type_string, pm_arena_format(&arena, "[\"%s\"]", bad[i]));
    assert_int_equal(compute(parse, text), PAIMON_UNSUPPORTED);
  }
  parse = EXPR(PARSE_TIME, TIME, variable_of(0, &pm_type_string), integer_constant(1));
  parse->type = paimon_timestamp_type();
  assert_string_equal(
      computed(parse, vector_of(&pm_type_string, "[\"1970-01-01 00:00:00.9999\"]"), "BIGINT"),
      "[999]");
}

static void test_parse_time_checks_every_character(void **state) {
  (void)state;
  paimon_expr *parse = EXPR(PARSE_TIME, TIME, variable_of(0, &pm_type_string));
  parse->type = paimon_timestamp_type();
  const char *const valid = "[\"2024-11-30 17:48:59.25Z\"]";
  assert_string_equal(computed(parse, vector_of(&pm_type_string, valid), "BIGINT"),
                      "[1732988939250]");
  for (size_t at = 2; valid[at] != '"'; at++) {
    for (const char *wrong = "/;,x"; *wrong != 0; wrong++) {
      char *changed = pm_arena_text(&arena, valid);
      changed[at] = *wrong;
      assert_int_equal(compute(parse, vector_of(&pm_type_string, changed)), PAIMON_UNSUPPORTED);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_teardown(test_equal_parts_are_one_step, clean_up),
      cmocka_unit_test_teardown(test_shared_and_deep_expressions, clean_up),
      cmocka_unit_test_teardown(test_columns_pass_without_a_copy, clean_up),
      cmocka_unit_test_teardown(test_filter, clean_up),
      cmocka_unit_test_teardown(test_unused_entries_do_not_decline, clean_up),
      cmocka_unit_test_teardown(test_text_has_a_stable_dictionary, clean_up),
      cmocka_unit_test_teardown(test_more_results_than_a_cache_holds, clean_up),
      cmocka_unit_test_teardown(test_too_much_text_is_declined, clean_up),
      cmocka_unit_test_teardown(test_parse_time, clean_up),
      cmocka_unit_test_teardown(test_parse_time_checks_every_character, clean_up),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
