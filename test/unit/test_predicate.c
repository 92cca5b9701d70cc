#include <float.h>
#include <setjmp.h>
#include <stdarg.h>

#include "engine/data/kernels/kernels.h"
#include "engine/data/predicate/predicate.h"
#include "test/unit/check.h"

#include <cmocka.h>

/* A column for each scalar layout, then strings with a short and with a long dictionary. */
enum { COLUMNS = 10, ROWS = 77 };

static uint32_t seed = 1;

static uint32_t below(uint32_t bound) {
  seed = seed * 1664525 + 1013904223;
  return (seed >> 8) % bound;
}

static paimon_layout layout_of(size_t column) {
  return (paimon_layout)PM_MIN(column, (size_t)PAIMON_LAYOUT_BYTES);
}

/* A bound may lie outside what the layout can hold. */
static pm_value random_value(paimon_layout layout, bool bound) {
  if (pm_layout_is_integer(layout)) {
    const pm_int128 max = pm_layout_max(layout);
    const pm_int128 edges[] = {max, ~max, max - 1, max >> 63, PM_INT128_MAX, PM_INT128_MIN};
    return (pm_value){.integer = below(8) == 0 ? edges[below(bound ? 6 : 4)] : (int)below(99) - 49};
  }
  if (pm_layout_is_real(layout)) {
    const double edges[] = {0.0, -0.0, NAN, INFINITY, -INFINITY, FLT_MAX, 1e300, -1e300, 1e-300};
    const double real = below(5) == 0 ? edges[below(bound ? 9 : 6)] : ((int)below(99) - 49) / 10.0;
    const bool narrow = layout == PAIMON_LAYOUT_FLOAT && (!bound || below(2) == 0);
    return (pm_value){.real = narrow ? (float)real : real};
  }
  const size_t size = below(4);
  uint8_t *bytes = PM_NEW(&arena, uint8_t, size);
  for (size_t i = 0; i < size; i++) {
    bytes[i] = (uint8_t) "\0ab\xff"[below(4)];
  }
  return (pm_value){.bytes = {bytes, size}};
}

static paimon_vector *random_vector(paimon_layout layout, size_t length, bool nulls) {
  paimon_vector *vector;
  OK(pm_vector_new(&vector, layout, 0, length, &err));
  for (size_t row = 0; row < length; row++) {
    const bool null = nulls && below(6) == 0;
    OK(pm_vector_append(vector, null ? PM_NULL_VALUE : random_value(layout, false), &err));
  }
  return vector;
}

static paimon_vector *random_column(size_t column) {
  if (column <= PAIMON_LAYOUT_BYTES) {
    return random_vector(layout_of(column), ROWS, below(2));
  }
  paimon_vector *entries = random_vector(PAIMON_LAYOUT_BYTES, column == 8 ? 9 : 2 * ROWS, false);
  paimon_vector *vector;
  OK(pm_vector_with_dictionary(&vector, entries, ROWS, &err));
  OK(pm_vector_need_validity(vector, &err));
  for (; vector->length < ROWS; vector->length++) {
    PM_VALUES(vector, uint32_t)[vector->length] = below(entries->length);
  }
  pm_bit_clear(vector->validity, below(ROWS));
  pm_release(entries);
  return vector;
}

/* For each layout, a test that accepts about half of all values. */
static pm_value_test even_tests[PAIMON_LAYOUT_BYTES + 1];

static bool is_even(const pm_value_test *self, const pm_value *value) {
  const paimon_layout layout = (paimon_layout)(self - even_tests);
  if (pm_layout_is_real(layout)) {
    return value->real > 1;
  }
  return (layout == PAIMON_LAYOUT_BYTES ? (pm_int128)value->bytes.size : value->integer) % 2 == 0;
}

static void mark_even(uint8_t *mask, const pm_value_test *self, const paimon_vector *vector) {
  for (size_t row = 0; row < vector->length; row++) {
    const pm_value value = pm_vector_get(vector, row);
    mask[row] = value.null ? below(2) : is_even(self, &value);
  }
}

static const pm_value_test *even_test(paimon_layout layout) {
  pm_value_test *test = &even_tests[layout];
  if (test->accepts == NULL) {
    pm_retain(test); /* It is static, so it must never lose its last owner. */
    test->evaluate = mark_even;
    test->accepts = is_even;
  }
  return test;
}

/* The model: a tree as it was written down, with no order among its intervals. */
static pm_predicate *random_model(unsigned depth, size_t first_column) {
  pm_predicate *model = PM_NEW(&arena, pm_predicate, 1);
  if (depth > 0 && below(4) > 0) {
    const pm_predicate **children = PM_NEW(&arena, const pm_predicate *, 4);
    *model = (pm_predicate){below(2) ? PM_AND : PM_OR, {0}, children, below(5)};
    for (size_t i = 0; i < model->child_count; i++) {
      children[i] = random_model(depth - 1, first_column);
    }
    return model;
  }
  const size_t column = (first_column + below(2)) % COLUMNS;
  const paimon_layout layout = layout_of(column);
  const size_t count = below(4) == 0 ? 60 : below(4);
  pm_interval *intervals = PM_NEW(&arena, pm_interval, count);
  for (size_t i = 0; i < count; i++) {
    intervals[i].low = intervals[i].high = random_value(layout, true);
    if (below(count) == 0 && below(4) > 0) {
      const bool bytes = layout == PAIMON_LAYOUT_BYTES;
      intervals[i].high = bytes && below(4) == 0 ? PM_NULL_VALUE : random_value(layout, true);
      intervals[i].high_open = bytes && below(2);
    }
  }
  model->leaf = (pm_leaf){column, layout, intervals, count, below(3) == 0, below(3) == 0, NULL};
  model->leaf.test = below(4) == 0 ? even_test(layout) : NULL;
  return model;
}

static bool model_contains(const pm_leaf *leaf, pm_value value) {
  if (value.null) {
    return leaf->null;
  }
  bool found = pm_layout_is_real(leaf->layout) && isnan(value.real) && leaf->nan;
  for (size_t i = 0; i < leaf->interval_count; i++) {
    const pm_interval in = leaf->intervals[i];
    if (pm_layout_is_integer(leaf->layout)) {
      found |= in.low.integer <= value.integer && value.integer <= in.high.integer;
    } else if (pm_layout_is_real(leaf->layout)) {
      found |= in.low.real <= value.real && value.real <= in.high.real;
    } else if (pm_slice_compare(in.low.bytes, value.bytes) <= 0) {
      const int order = in.high.null ? -1 : pm_slice_compare(value.bytes, in.high.bytes);
      found |= in.high_open ? order < 0 : order <= 0;
    }
  }
  return found && (leaf->test == NULL || is_even(leaf->test, &value));
}

static bool model_holds(const pm_predicate *model, paimon_vector **columns, size_t row) {
  if (model->node == PM_LEAF) {
    return model_contains(&model->leaf, pm_vector_get(columns[model->leaf.column], row));
  }
  size_t holding = 0;
  for (size_t i = 0; i < model->child_count; i++) {
    holding += model_holds(model->children[i], columns, row);
  }
  return model->node == PM_AND ? holding == model->child_count : holding > 0;
}

static const pm_predicate *build(const pm_predicate *model, pm_arena *in) {
  const pm_predicate *built;
  const pm_predicate *children[4];
  for (size_t i = 0; i < model->child_count; i++) {
    children[i] = build(model->children[i], in);
  }
  OK(model->node == PM_LEAF
         ? pm_predicate_leaf(&built, in, &model->leaf, &err)
         : pm_predicate_join(&built, in, model->node, children, model->child_count, &err));
  return built;
}

static paimon_status exact_rows(pm_ranges *out, const pm_leaf *leaf, void *columns,
                                paimon_error *error) {
  for (int64_t row = 0; row < ROWS; row++) {
    const pm_value value = pm_vector_get(((paimon_vector **)columns)[leaf->column], row);
    pm_ranges_add(out, row, row + pm_leaf_contains(leaf, &value));
  }
  for (size_t i = 1; i < leaf->interval_count; i++) {
    assert_true(pm_value_compare(leaf->layout, &leaf->intervals[i - 1].high,
                                 &leaf->intervals[i].low) < leaf->intervals[i - 1].high_open);
  }
  return pm_buffer_check(&out->buffer, error);
}

static bool first_row_may_match(const pm_leaf *leaf, void *columns) {
  const pm_value value = pm_vector_get(((paimon_vector **)columns)[leaf->column], 0);
  return pm_leaf_may_match(leaf, &(pm_bounds){value, value, value.null, !value.null});
}

static void check_against_model(const pm_predicate *model, paimon_vector **columns) {
  pm_arena passing = {0};
  const pm_predicate *predicate;
  OK(pm_predicate_copy(&predicate, &arena, build(model, &passing), &err));
  pm_arena_release(&passing);

  uint32_t rows[ROWS + 8];
  size_t count;
  pm_ranges narrowed = {0};
  pm_ranges_add(&narrowed, 0, ROWS);
  OK(pm_predicate_select(rows, &count, predicate, columns, ROWS, &err));
  OK(pm_predicate_narrow(&narrowed, predicate, exact_rows, columns, &err));
  pm_ranges expected = {0};
  size_t matches = 0;
  for (int64_t row = 0; row < ROWS; row++) {
    if (model_holds(model, columns, row)) {
      assert_true(matches < count);
      assert_int_equal(rows[matches++], row);
      pm_ranges_add(&expected, row, row + 1);
    }
  }
  assert_int_equal(count, matches);
  assert_true(pm_slice_equal(pm_buffer_slice(&narrowed.buffer), pm_buffer_slice(&expected.buffer)));
  assert_true(pm_predicate_may_match(predicate, first_row_may_match, columns) >=
              model_holds(model, columns, 0));
  pm_ranges_release(&narrowed);
  pm_ranges_release(&expected);
}

static void random_predicates_agree_with_the_model(void **state) {
  (void)state;
  for (size_t round = 0; round < 100; round++) {
    paimon_vector *columns[COLUMNS];
    for (size_t c = 0; c < COLUMNS; c++) {
      columns[c] = random_column(c);
    }
    for (size_t i = 0; i < 4 * COLUMNS; i++) {
      check_against_model(random_model(i / COLUMNS, i), columns);
    }
    for (size_t c = 0; c < COLUMNS; c++) {
      pm_release(columns[c]);
    }
    pm_arena_release(&arena);
  }
}

static const pm_predicate *integers(size_t column, pm_int128 low, pm_int128 high) {
  const pm_interval interval = {{.integer = low}, {.integer = high}, false};
  return build(&(pm_predicate){.leaf = {column, PAIMON_LAYOUT_INT32, &interval, 1}}, &arena);
}

static const pm_predicate *reals(paimon_layout layout, double low, double high) {
  const pm_interval interval = {{.real = low}, {.real = high}, false};
  return build(&(pm_predicate){.leaf = {0, layout, &interval, 1}}, &arena);
}

static const pm_predicate *join(pm_node node, const pm_predicate *a, const pm_predicate *b) {
  const pm_predicate *joined;
  OK(pm_predicate_join(&joined, &arena, node, (const pm_predicate *[]){a, b}, 2, &err));
  return joined;
}

static bool may_match_reals(const pm_leaf *leaf, double min, double max) {
  return pm_leaf_may_match(leaf, &(pm_bounds){{.real = min}, {.real = max}, false, true});
}

static void statistics_rule_out_only_what_they_can(void **state) {
  (void)state;
  pm_leaf zero = reals(PAIMON_LAYOUT_DOUBLE, 0, 0)->leaf;
  assert_true(may_match_reals(&zero, -1, -0.0));
  assert_true(may_match_reals(&zero, 0.0, 1));
  assert_true(may_match_reals(&zero, 1, NAN));
  assert_true(may_match_reals(&zero, 2, 1));
  assert_false(may_match_reals(&zero, 1, 2));
  assert_false(pm_leaf_is_points(&zero));
  zero.nan = true;
  assert_true(may_match_reals(&zero, 1, 2));
  assert_false(pm_leaf_may_match(&zero, &(pm_bounds){PM_NULL_VALUE, PM_NULL_VALUE, true, false}));

  const pm_leaf *ends = &join(PM_OR, integers(0, 1, 1), integers(0, 9, 9))->leaf;
  assert_true(pm_leaf_may_match(ends, &PM_UNKNOWN_BOUNDS));
  assert_true(pm_leaf_may_match(ends, &(pm_bounds){{.integer = 2}, {.integer = 9}, true, true}));
  assert_false(pm_leaf_may_match(ends, &(pm_bounds){{.integer = 2}, {.integer = 8}, true, true}));
  assert_false(pm_leaf_may_match(ends, &(pm_bounds){PM_NULL_VALUE, {.integer = 0}, true, true}));
  assert_false(pm_leaf_may_match(ends, &(pm_bounds){{.integer = 10}, PM_NULL_VALUE, true, true}));
  pm_arena_release(&arena);
}

static void joins_fold_and_remap(void **state) {
  (void)state;
  assert_true(pm_predicate_is_false(reals(PAIMON_LAYOUT_FLOAT, 0.1, 0.1)));
  assert_true(pm_predicate_is_false(join(PM_AND, integers(0, 1, 2), integers(0, 3, 4))));
  assert_null(join(PM_OR, integers(0, 1, 2), NULL));
  assert_true(pm_leaf_is_points(&join(PM_OR, integers(0, 1, 1), integers(0, 2, 2))->leaf));

  const pm_predicate *both =
      join(PM_AND, join(PM_AND, integers(0, 1, 5), integers(2, 0, 1)), integers(0, 5, 9));
  assert_int_equal(both->child_count, 2);
  assert_true(pm_leaf_is_points(pm_predicate_required(both, 0)));
  assert_null(pm_predicate_required(both, 1));
  bool used[3] = {0};
  pm_predicate_columns(both, used);
  assert_true(used[0] && !used[1] && used[2]);

  const size_t columns[] = {PM_ABSENT, PM_ABSENT, 7};
  const pm_predicate *either = join(PM_OR, integers(0, 1, 5), integers(2, 0, 1));
  assert_null(pm_predicate_required(either, 0));
  OK(pm_predicate_remap(&both, &arena, both, columns, &err));
  OK(pm_predicate_remap(&either, &arena, either, columns, &err));
  assert_true(both->node == PM_LEAF && both->leaf.column == 7);
  assert_null(either);
  pm_arena_release(&arena);
}

/* Quadratic work would take minutes here. */
static void long_lists_join(void **state) {
  (void)state;
  enum { COUNT = 100000 };
  const pm_predicate **equal = PM_NEW(&arena, const pm_predicate *, COUNT);
  const pm_predicate **unequal = PM_NEW(&arena, const pm_predicate *, COUNT);
  for (size_t i = 0; i < COUNT; i++) {
    const int64_t value = (int64_t)(i * 7919 % COUNT) * 2;
    const pm_interval others[] = {{{.integer = INT32_MIN}, {.integer = value - 1}, false},
                                  {{.integer = value + 1}, {.integer = INT32_MAX}, false}};
    equal[i] = integers(0, value, value);
    unequal[i] = build(&(pm_predicate){.leaf = {0, PAIMON_LAYOUT_INT32, others, 2}}, &arena);
  }
  const pm_predicate *in;
  const pm_predicate *not_in;
  OK(pm_predicate_join(&in, &arena, PM_OR, equal, COUNT, &err));
  OK(pm_predicate_join(&not_in, &arena, PM_AND, unequal, COUNT, &err));
  assert_int_equal(in->leaf.interval_count, COUNT);
  assert_int_equal(not_in->leaf.interval_count, COUNT + 1);
  assert_true(pm_predicate_is_false(join(PM_AND, in, not_in)));
  pm_arena_release(&arena);
}

static void check_kernels(const pm_kernels *tuned, paimon_layout layout, size_t length) {
  const pm_kernels *kernels[] = {&pm_portable_kernels, tuned};
  uint8_t masks[2][200] = {0};
  uint32_t rows[2][208];
  size_t counts[2];
  paimon_vector *vector = random_vector(layout, length, true);
  OK(pm_vector_need_validity(vector, &err));
  for (size_t pass = 0; pass < 3; pass++) {
    const pm_value low = random_value(layout, false);
    const pm_value high = random_value(layout, false);
    for (size_t k = 0; k < 2; k++) {
      kernels[k]->between[layout](masks[k], vector->values, length, &low, &high);
      kernels[k]->set_nulls(masks[k], vector->validity, length, pass % 2);
      counts[k] = kernels[k]->select(rows[k], masks[k], length, 5);
    }
    assert_memory_equal(masks[0], masks[1], sizeof masks[0]);
    assert_int_equal(counts[0], counts[1]);
    assert_memory_equal(rows[0], rows[1], counts[0] * sizeof(uint32_t));
  }
  pm_release(vector);
}

static void tuned_kernels_agree_with_portable_ones(void **state) {
  (void)state;
  if (pm_avx2_kernels() == NULL) {
    skip();
  }
  for (size_t length = 1; length < 200; length++) {
    for (paimon_layout layout = 0; pm_layout_is_fixed(layout); layout++) {
      check_kernels(pm_avx2_kernels(), layout, length);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(random_predicates_agree_with_the_model),
      cmocka_unit_test(statistics_rule_out_only_what_they_can),
      cmocka_unit_test(joins_fold_and_remap),
      cmocka_unit_test(long_lists_join),
      cmocka_unit_test(tuned_kernels_agree_with_portable_ones),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
