/* Hash joins give what nested loops give, on random data, and key predicates lose no key. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include "engine/exec/join/join.h"

#include <cmocka.h>

#include "engine/base/budget.h"
#include "engine/exec/source.h"
#include "test/unit/check.h"

/* Each side has two keys, its row's number, a small number and a string. */
enum { KEY, SECOND_KEY, NUMBER, SMALL, NOTE, SIDE_WIDTH };
enum { LEFT = 0, RIGHT = SIDE_WIDTH, MARK = 2 * SIDE_WIDTH, WIDTH };

typedef enum key_kind { DENSE, SPARSE, EXTREME, REAL, TEXT, CODED_TEXT, KEY_KINDS } key_kind;

typedef struct shape {
  key_kind kinds[2];
  size_t key_count;
  size_t values; /* How many values each key can have. */
  size_t notes;  /* How many the string can have. */
  bool has_nulls;
  bool is_unique; /* Whether the first key is made from the row's number. */
} shape;

static pm_exec exec = {.width = WIDTH, .slots = 3};
static uint64_t random_state = 1;

static size_t below(size_t limit) {
  random_state = random_state * UINT64_C(6364136223846793005) + 1442695040888963407;
  return (size_t)(random_state >> 33) % limit;
}

static pm_value key_value(key_kind kind, size_t choice) {
  switch (kind) {
    case DENSE:
      return (pm_value){.integer = (int64_t)choice - 7};
    case SPARSE:
      return (pm_value){.integer = (int64_t)(choice << 32)};
    case EXTREME:
      return (pm_value){.integer = choice % 2 == 0 ? INT64_MIN + (int64_t)(choice / 2)
                                                   : INT64_MAX - (int64_t)(choice / 2)};
    case REAL:
      return (pm_value){.real = choice == 0 && below(2) == 0 ? -0.0 : (double)choice / 4};
    default:
      return (pm_value){
          .bytes = pm_slice_of(choice == 0 ? "" : pm_arena_format(&arena, "k%zu", choice))};
  }
}

static paimon_vector *column_of(key_kind kind, size_t values, size_t first, size_t rows,
                                bool in_order, bool has_nulls) {
  const paimon_layout layout = kind >= TEXT   ? PAIMON_LAYOUT_BYTES
                               : kind == REAL ? PAIMON_LAYOUT_DOUBLE
                                              : PAIMON_LAYOUT_INT64;
  paimon_vector *column;
  if (kind == CODED_TEXT && !in_order) {
    paimon_vector *dictionary = column_of(TEXT, values, 0, values, true, false);
    OK(pm_vector_with_dictionary(&column, dictionary, rows, &err));
    pm_release(dictionary);
  } else {
    OK(pm_vector_new(&column, layout, 0, rows, &err));
  }
  for (size_t row = 0; row < rows; row++) {
    if (has_nulls && below(9) == 0) {
      OK(pm_vector_append_nulls(column, 1, &err));
    } else if (column->dictionary != NULL) {
      PM_VALUES(column, uint32_t)[column->length++] = (uint32_t)below(values);
    } else {
      OK(pm_vector_append(column, key_value(kind, in_order ? first + row : below(values)), &err));
    }
  }
  return column;
}

static pm_variables variables_from(size_t first, size_t count) {
  size_t *items = PM_NEW(&arena, size_t, count);
  for (size_t i = 0; i < count; i++) {
    items[i] = first + i;
  }
  return (pm_variables){items, count};
}

static pm_operator *collector_of(pm_variables kept) {
  pm_operator *collect;
  OK(pm_collect_new(&collect, &exec, kept, SIZE_MAX, &err));
  return collect;
}

static pm_operator *side_of(size_t side, const shape *s, size_t rows) {
  pm_operator *collect = collector_of(variables_from(side, SIDE_WIDTH));
  for (size_t first = 0, count; first < rows; first += count) {
    paimon_vector *frame;
    count = below(2) == 0 ? PM_FRAME_ROWS : 1 + below(200);
    count = PM_MIN(count, rows - first);
    OK(pm_batch_new(&frame, WIDTH, count, &err));
    paimon_vector **columns = frame->children + side;
    columns[KEY] = column_of(s->kinds[0], s->values, first, count, s->is_unique, s->has_nulls);
    columns[SECOND_KEY] = column_of(s->kinds[1], 2 + below(2), first, count, false, s->has_nulls);
    columns[NUMBER] = column_of(DENSE, 0, first, count, true, false);
    columns[SMALL] = column_of(DENSE, 10, first, count, false, s->has_nulls);
    columns[NOTE] =
        column_of(below(2) == 0 ? TEXT : CODED_TEXT, s->notes, first, count, false, s->has_nulls);
    OK(collect->push(collect, frame, (pm_sender){0, first}, &err));
    pm_release(frame);
  }
  return collect;
}

typedef struct row {
  const paimon_vector *frame; /* NULL for a row of NULLs. */
  size_t index;
} row;

static row *rows_in(pm_operator *collect) {
  paimon_vector *const *frames;
  const size_t count = pm_collect_frames(&frames, collect);
  row *rows = PM_NEW(&arena, row, pm_collect_rows(collect) + 1);
  for (size_t f = 0, at = 0; f < count; f++) {
    assert_in_range(frames[f]->length, 1, PM_FRAME_ROWS);
    for (size_t i = 0; i < frames[f]->length; i++) {
      rows[at++] = (row){frames[f], i};
    }
  }
  return rows;
}

static pm_value value_at(row r, size_t variable) {
  return r.frame == NULL ? PM_NULL_VALUE : pm_vector_get(r.frame->children[variable], r.index);
}

static bool rows_match(row left, row right, size_t key_count, bool has_condition) {
  for (size_t k = 0; k < key_count; k++) {
    const pm_value a = value_at(left, LEFT + k);
    const pm_value b = value_at(right, RIGHT + k);
    const paimon_layout layout = left.frame->children[LEFT + k]->layout;
    if (a.null || b.null ||
        (layout == PAIMON_LAYOUT_DOUBLE ? a.real != b.real
                                        : pm_value_compare(layout, &a, &b) != 0)) {
      return false;
    }
  }
  const pm_value a = value_at(left, LEFT + SMALL);
  const pm_value b = value_at(right, RIGHT + SMALL);
  return !has_condition || (!a.null && !b.null && a.integer < b.integer);
}

static void expect_side(row actual, row expected, size_t side) {
  assert_non_null(actual.frame);
  for (size_t v = side; v < side + SIDE_WIDTH; v++) {
    const pm_value a = value_at(actual, v);
    const pm_value b = value_at(expected, v);
    assert_true(a.null == b.null &&
                (a.null || pm_value_compare(actual.frame->children[v]->layout, &a, &b) == 0));
  }
}

static void compare_with_loops(pm_operator *output, const pm_probe_plan *plan, pm_operator *left,
                               pm_operator *right) {
  const row *actual = rows_in(output);
  const row *lefts = rows_in(left);
  const row *rights = rows_in(right);
  const size_t right_count = pm_collect_rows(right);
  for (const row *l = lefts; l->frame != NULL; l++) {
    bool matched = false;
    bool unknown = right_count > 0 && value_at(*l, LEFT + KEY).null;
    for (size_t r = 0; r < right_count; r++) {
      const bool matches = rows_match(*l, rights[r], plan->keys.count, plan->condition_count > 0);
      matched |= matches;
      unknown |= plan->kind == PM_JOIN_IN && value_at(rights[r], RIGHT + KEY).null;
      if (matches && plan->kind <= PM_JOIN_LEFT) {
        expect_side(*actual, *l, LEFT);
        expect_side(*actual++, rights[r], RIGHT);
      }
    }
    if (plan->kind == PM_JOIN_LEFT && !matched) {
      expect_side(*actual, *l, LEFT);
      expect_side(*actual++, (row){0}, RIGHT);
    } else if (plan->kind == PM_JOIN_SEMI && matched) {
      expect_side(*actual++, *l, LEFT);
    } else if (plan->kind >= PM_JOIN_EXISTS) {
      expect_side(*actual, *l, LEFT);
      const pm_value mark = value_at(*actual++, MARK);
      assert_int_equal(mark.null, plan->kind == PM_JOIN_IN && unknown && !matched);
      assert_true(mark.null || mark.integer == matched);
    }
  }
  assert_null(actual->frame);
}

static const paimon_expr *less_than(void) {
  static const paimon_expr left = {.variable = LEFT + SMALL};
  static const paimon_expr right = {.variable = RIGHT + SMALL};
  static const paimon_expr *const arguments[] = {&left, &right};
  static const paimon_expr less = {
      .op = PAIMON_EXPR_LESS, .arguments = arguments, .argument_count = 2};
  return &less;
}

static void check_join(const shape *s, size_t left_rows, size_t right_rows, pm_join_kind kind,
                       bool has_condition) {
  pm_operator *left = side_of(LEFT, s, left_rows);
  pm_operator *right = side_of(RIGHT, s, right_rows);
  paimon_vector *const *frames;
  pm_collect_frames(&frames, left);
  pm_payload payload[SIDE_WIDTH];
  for (size_t v = 0; v < SIDE_WIDTH; v++) {
    payload[v] = (pm_payload){RIGHT + v, frames[0]->children[LEFT + v]->layout};
  }
  pm_join_table *table;
  OK(pm_join_table_new(&table, &exec, right, variables_from(RIGHT, s->key_count), &err));
  const paimon_expr *condition = less_than();
  const pm_probe_plan plan = {
      .kind = kind,
      .table = table,
      .keys = variables_from(LEFT, s->key_count),
      .conditions = &condition,
      .condition_count = has_condition,
      .tested = {(size_t[]){LEFT + SMALL, RIGHT + SMALL}, has_condition ? 2 : 0},
      .kept = variables_from(LEFT, SIDE_WIDTH),
      .payload = payload,
      .payload_count = kind <= PM_JOIN_LEFT ? SIDE_WIDTH : 0,
      .mark = MARK};
  const size_t marked[] = {KEY, SECOND_KEY, NUMBER, SMALL, NOTE, MARK};
  pm_operator *output = collector_of(
      kind <= PM_JOIN_LEFT ? variables_from(0, MARK)
                           : (pm_variables){marked, SIDE_WIDTH + (kind != PM_JOIN_SEMI)});
  pm_operator *probe;
  OK(pm_join_probe_new(&probe, &exec, &plan, output, &err));
  OK(pm_push_collected(&exec, left, probe, &err));
  pm_operator_free(probe);
  pm_join_table_free(table);
  compare_with_loops(output, &plan, left, right);
  pm_operator_free(output);
  pm_operator_free(right);
  pm_operator_free(left);
  pm_arena_release(&arena);
}

static void random_joins_equal_nested_loops(void **state) {
  (void)state;
  static const size_t sizes[] = {0, 1, 3, 40, 300};
  for (size_t round = 0; round < 1500; round++) {
    const pm_join_kind kind = (pm_join_kind)(round % (PM_JOIN_IN + 1));
    const shape s = {{(key_kind)below(KEY_KINDS), (key_kind)below(KEY_KINDS)},
                     kind == PM_JOIN_IN ? 1 : 1 + below(2),
                     1 + below(below(2) == 0 ? 8 : 200),
                     1 + below(20),
                     below(2) == 0,
                     below(3) == 0};
    check_join(&s, 1 + below(100), sizes[below(PM_COUNT(sizes))], kind,
               kind != PM_JOIN_IN && below(2) == 0);
  }
}

static void large_sides_and_many_matches_are_cut_into_frames(void **state) {
  (void)state;
  for (pm_join_kind kind = PM_JOIN_INNER; kind <= PM_JOIN_EXISTS; kind++) {
    for (int has_condition = 0; has_condition < 2; has_condition++) {
      check_join(&(shape){{DENSE}, 1, 1, 6000, true, false}, 8, 9000, kind, has_condition);
      check_join(&(shape){{SPARSE}, 1, 9, 3, true, false}, 9000, 30, kind, has_condition);
      check_join(&(shape){{TEXT}, 1, 9, 3, false, true}, 40, 9000, kind, has_condition);
    }
  }
  check_join(&(shape){{DENSE}, 1, 9, 3, true, true}, 40000, 20, PM_JOIN_LEFT, false);
  check_join(&(shape){{DENSE}, 1, 9, 3, true, true}, 10, 140000, PM_JOIN_INNER, false);
}

/* Keeps the last frame, and counts the frames. */
typedef struct watcher {
  pm_operator base;
  paimon_vector *last;
  size_t frames;
} watcher;

static paimon_status watch(pm_operator *self, const paimon_vector *frame, pm_sender sender,
                           paimon_error *error) {
  (void)sender, (void)error;
  watcher *w = (watcher *)self;
  pm_release(w->last);
  w->last = pm_retain(frame);
  w->frames++;
  return PAIMON_OK;
}

static bool has_seen_three(void *w) {
  return ((watcher *)w)->frames >= 3;
}

static paimon_status join_into(watcher *w, pm_operator *left, pm_operator *right) {
  pm_join_table *table;
  pm_operator *probe = NULL;
  w->base.push = watch;
  paimon_status status = pm_join_table_new(&table, &exec, right, variables_from(RIGHT, 1), &err);
  const pm_probe_plan plan = {.table = table,
                              .keys = variables_from(LEFT, 1),
                              .kept = variables_from(LEFT, SIDE_WIDTH),
                              .payload = &(pm_payload){RIGHT + NOTE, PAIMON_LAYOUT_BYTES},
                              .payload_count = 1};
  PM_STEP(status);
  PM_STEP(pm_join_probe_new(&probe, &exec, &plan, &w->base, &err));
  PM_STEP(pm_push_collected(&exec, left, probe, &err));

done:
  pm_operator_free(probe);
  pm_join_table_free(table);
  return status;
}

static void single_matches_share_columns_and_a_small_dictionary(void **state) {
  (void)state;
  const shape s = {{DENSE}, 1, 1, 5, false, true};
  pm_operator *left = side_of(LEFT, &s, 1000);
  pm_operator *right = side_of(RIGHT, &s, 20000);
  watcher w = {0};
  OK(join_into(&w, left, right));
  paimon_vector *const *frames;
  const size_t count = pm_collect_frames(&frames, left);
  assert_ptr_equal(w.last->children[LEFT + NOTE], frames[count - 1]->children[LEFT + NOTE]);
  assert_int_equal(w.last->children[RIGHT + NOTE]->dictionary->length, 5);
  pm_release(w.last);
  pm_operator_free(right);
  pm_operator_free(left);
}

static void a_join_stops_when_interrupted_or_out_of_budget(void **state) {
  (void)state;
  const shape one_value = {{DENSE}, 1, 1, 5, false, false};
  pm_operator *left = side_of(LEFT, &one_value, 1);
  pm_operator *right = side_of(RIGHT, &one_value, 40000);
  watcher w = {0};
  exec.interrupt = (pm_interrupt){has_seen_three, &w};
  FAILS(join_into(&w, left, right), PAIMON_INTERRUPTED, "interrupted");
  assert_int_equal(w.frames, 3);
  exec.interrupt = (pm_interrupt){0};
  pm_operator_free(right);

  right = side_of(RIGHT, &(shape){{SPARSE}, 1, 1, 5, false, true}, 60000);
  pm_budget_set_limit(exec.budget, 1);
  FAILS(join_into(&w, left, right), PAIMON_UNSUPPORTED, "memory");
  pm_budget_set_limit(exec.budget, SIZE_MAX);
  pm_release(w.last);
  pm_operator_free(right);
  pm_operator_free(left);
}

/* Returns how many of 1000 random values pass the predicate. Up to an eighth of them are keys. */
static size_t check_predicate(key_kind kind, size_t rows) {
  const shape s = {{kind}, 1, 8 * rows + 1, 1, true, false};
  const paimon_type *type = kind >= TEXT ? &pm_type_string : &pm_type_bigint;
  pm_operator *side = side_of(LEFT, &s, rows);
  const pm_predicate *predicate;
  OK(pm_key_predicate(&predicate, &arena, side, KEY, KEY, type, &err));
  assert_non_null(predicate);
  paimon_vector *const *frames;
  uint32_t passed[PM_FRAME_ROWS + 8];
  size_t count;
  for (size_t f = pm_collect_frames(&frames, side); f-- > 0;) {
    const paimon_vector *keys = frames[f]->children[KEY];
    OK(pm_predicate_select(passed, &count, predicate, frames[f]->children, keys->length, &err));
    assert_int_equal(
        count, keys->validity == NULL ? keys->length : pm_bits_count(keys->validity, keys->length));
    for (size_t i = 0; i < count; i++) {
      const pm_value key = pm_vector_get(keys, passed[i]);
      assert_true(pm_leaf_contains(&predicate->leaf, &key));
      assert_true(pm_leaf_may_match(&predicate->leaf, &(pm_bounds){key, key, false, true}));
    }
  }
  pm_operator_free(side);
  paimon_vector *others = column_of(kind, s.values, 0, 1000, false, false);
  OK(pm_predicate_select(passed, &count, predicate, &others, others->length, &err));
  pm_release(others);
  pm_arena_release(&arena);
  return count;
}

static void key_predicates_pass_all_keys_and_few_others(void **state) {
  (void)state;
  static const size_t sizes[] = {0, 1, 8, 9, 500, 6000};
  static const key_kind kinds[] = {DENSE, SPARSE, EXTREME, TEXT};
  for (size_t k = 0; k < PM_COUNT(kinds); k++) {
    for (size_t i = 0; i < PM_COUNT(sizes); i++) {
      assert_in_range(check_predicate(kinds[k], sizes[i]), 0, 200);
    }
  }
}

static void a_key_predicate_tests_narrow_columns(void **state) {
  (void)state;
  pm_operator *side = side_of(LEFT, &(shape){{DENSE}, 1, 1000, 1, false, false}, 300);
  const row *keys = rows_in(side);
  const paimon_type *const types[] = {&pm_type_tinyint, &pm_type_int};
  for (size_t t = 0; t < PM_COUNT(types); t++) {
    const pm_predicate *predicate;
    OK(pm_key_predicate(&predicate, &arena, side, KEY, 0, types[t], &err));
    for (int value = INT8_MIN; value <= INT8_MAX; value++) {
      paimon_vector *column;
      uint8_t mask[1 + PM_PADDING];
      OK(pm_vector_repeat(&column, types[t], (pm_value){.integer = value}, 1, &err));
      pm_leaf_evaluate(mask, &predicate->leaf, column);
      pm_release(column);
      bool is_key = false;
      for (const row *key = keys; key->frame != NULL; key++) {
        is_key |= value_at(*key, KEY).integer == value;
      }
      assert_int_equal(mask[0], is_key);
    }
  }
  pm_operator_free(side);
}

static int set_up(void **state) {
  (void)state;
  return pm_budget_new(&exec.budget, SIZE_MAX, &err) != PAIMON_OK;
}

static int tear_down(void **state) {
  (void)state;
  pm_release(exec.budget);
  pm_arena_release(&arena);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(key_predicates_pass_all_keys_and_few_others),
      cmocka_unit_test(a_key_predicate_tests_narrow_columns),
      cmocka_unit_test(single_matches_share_columns_and_a_small_dictionary),
      cmocka_unit_test(a_join_stops_when_interrupted_or_out_of_budget),
      cmocka_unit_test(random_joins_equal_nested_loops),
      cmocka_unit_test(large_sides_and_many_matches_are_cut_into_frames),
  };
  return cmocka_run_group_tests(tests, set_up, tear_down);
}
